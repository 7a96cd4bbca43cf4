//go:build integration

package bot

import (
	"testing"

	"github.com/fixperms/fixperms/bot/internal/rig"
)

func TestStormOnPostgres(t *testing.T) {
	storm(t, newSite(t, "FIXPERMS_DATABASE="+rig.Postgres(t)), 2)
}

func TestAReplicaTakesOverAKilledOnesJob(t *testing.T) {
	s := newSite(t, "FIXPERMS_DATABASE="+rig.Postgres(t))
	first, repo := s.start(), s.toyRepo("acme/operator")
	reached, release := s.holdAt("/git/commits")
	issue := ask(repo, "denied: pods")
	<-reached
	second := s.start()
	first.Kill()
	release()
	s.check(second.Idle())
	wantFixed(t, repo, issue)
}
