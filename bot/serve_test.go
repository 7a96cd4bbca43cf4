package bot

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fixperms/fixperms/bot/internal/standin"
)

// holdAt stops the first POST to a path before it is served. It tells of that on reached, and
// goes on when release is called.
func (s *site) holdAt(path string) (reached <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var once sync.Once
	s.Intercept(func(r *http.Request) standin.Fault {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, path) {
			once.Do(func() {
				close(arrived)
				<-released
			})
		}
		return nil
	})
	release = sync.OnceFunc(func() { close(released) })
	s.tb.Cleanup(release)
	return arrived, release
}

func answers(url string) bool {
	response, err := http.Get(url)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func TestServe(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	server, repo := s.start(), s.toyRepo("acme/operator")
	if !answers(server.URL+"/healthz") || !answers(server.URL+"/readyz") || answers(server.URL+"/metrics") {
		t.Error("the listener must serve health and readiness, and no metrics")
	}
	var once sync.Once
	s.Intercept(func(r *http.Request) (fault standin.Fault) {
		if strings.HasSuffix(r.URL.Path, "/git/refs") {
			once.Do(func() { fault = standin.Refuse(http.StatusBadGateway, "a proxy saw "+r.Header.Get("Authorization")) })
		}
		return fault
	})
	issue := ask(repo, "denied: pods")
	command := s.Deliveries()[1]
	s.Deliver(command)
	s.check(server.Idle())
	wantFixed(t, repo, issue)

	seen := server.Metrics() + server.Log()
	for _, want := range []string{
		`fixperms_deliveries_total{event="issue_comment",result="stored"} 1`,
		`fixperms_deliveries_total{event="issue_comment",result="duplicate"} 1`,
		`fixperms_jobs_total{outcome="retried",trigger="command"} 1`,
		`fixperms_jobs_total{outcome="opened",trigger="command"} 1`,
		`fixperms_job_duration_seconds_count{trigger="command"} 2`,
		`"msg":"job done","delivery":"` + command.GUID,
	} {
		if !strings.Contains(seen, want) {
			t.Errorf("%s is missing from:\n%s", want, seen)
		}
	}

	s.check(server.Stop())
	database, err := os.ReadFile(filepath.Join(s.dir, "fixperms.db"))
	s.check(err)
	for _, text := range []string{string(database), server.Log()} {
		if !strings.Contains(text, "a proxy saw") || strings.Contains(text, "ghs_") {
			t.Error("the database and the log must hold the error, and no token")
		}
	}
}

func TestAKilledJobResumes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	server, repo := s.start(), s.toyRepo("acme/operator")
	reached, release := s.holdAt("/git/commits")
	issue := ask(repo, "denied: pods")
	<-reached
	server.Kill()
	release()
	s.check(s.start().Idle())
	wantFixed(t, repo, issue)
}

func TestWhatWasMissedWhileDownIsAskedForAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.start().Kill()
	repo := s.toyRepo("acme/operator")
	issue := ask(repo, "denied: pods")
	server := s.start()
	s.await("the pull request", func() bool { return len(repo.Pulls()) > 0 })
	s.check(server.Idle())
	wantFixed(t, repo, issue)
}

func TestSIGTERMDrains(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	server, repo := s.start(), s.toyRepo("acme/operator")
	reached, release := s.holdAt("/git/commits")
	issue := ask(repo, "denied: pods")
	<-reached
	stopped := make(chan error)
	go func() { stopped <- server.Stop() }()
	s.await("the listener to close", func() bool { return !answers(server.URL + "/readyz") })
	release()
	s.check(<-stopped)
	wantFixed(t, repo, issue)
}

func TestARateLimitIsWaitedOutByItsInstallationAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	server, limited, other := s.start(), s.toyRepo("busy/operator"), s.toyRepo("quiet/operator")
	s.Intercept(func(r *http.Request) standin.Fault {
		if strings.Contains(r.URL.Path, "/busy/") {
			return standin.PrimaryLimit(http.StatusForbidden, time.Now().Add(time.Hour))
		}
		return nil
	})
	ask(limited, "denied: pods")
	s.await("the limit", func() bool { return strings.Contains(server.Log(), "waits for a rate limit") })
	ask(other, "denied: pods")
	s.await("the other's pull request", func() bool { return len(other.Pulls()) == 1 })
	if waits := strings.Count(server.Log(), "waits for a rate limit"); waits != 1 {
		t.Errorf("the limited job ran %d times", waits)
	}
}

func TestACommandInterruptsAStrangersIssue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	server, repo := s.start(), s.toyRepo("acme/operator")
	reached, release := s.holdAt("/git-upload-pack")
	theirs := repo.OpenIssue("stranger", "Refused", "denied: pods")
	<-reached
	ours, asked := repo.OpenIssue(maintainer, "Question", ""), time.Now()
	repo.Comment(ours, maintainer, "/fix-perms help")
	s.await("the answer", func() bool { return len(repo.Issue(ours).Comments) == 2 })
	t.Log("the answer took", time.Since(asked))
	release()
	s.check(server.Idle())
	if comments := repo.Issue(theirs).Comments; len(comments) != 1 || !strings.Contains(server.Log(), "a command goes first") {
		t.Errorf("the issue has the comments %+v, and the log is:\n%s", comments, server.Log())
	}
}
