package bot

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fixperms/fixperms/bot/internal/rig"
	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

const (
	stormSeed       = 2026
	stormDeliveries = 500
	// A replica is killed after this many deliveries, and stays down for the next few.
	killEvery, downFor = 80, 6
)

func TestStormOnSQLite(t *testing.T) {
	t.Parallel()
	storm(t, newSite(t), 1)
}

// A project is a repository in the storm, with what must become of it.
type project struct {
	*standin.Repo
	causeOf  map[int]string // by issue
	issues   []int
	wanted   map[string]bool
	commands map[int][]standin.Comment // by issue
}

// storm sends deliveries with duplicates among them, while GitHub fails and replicas are killed.
func storm(t *testing.T, s *site, replicas int) {
	random := rand.New(rand.NewPCG(stormSeed, 0))
	var projects []*project
	for i := range 12 {
		repo := s.toyRepo(fmt.Sprintf("owner-%d/operator-%d", i%6, i))
		projects = append(projects, &project{Repo: repo, causeOf: map[int]string{}, wanted: map[string]bool{}, commands: map[int][]standin.Comment{}})
	}
	var servers []*rig.Server
	for range replicas {
		servers = append(servers, s.start())
	}
	s.Intercept(unreliable())

	for sent := 1; sent <= stormDeliveries; sent++ {
		victim := sent / killEvery % replicas
		switch {
		case sent%killEvery == 0:
			servers[victim].Kill()
		case sent%killEvery == downFor && sent > killEvery:
			servers[victim] = s.start()
		}
		if past := s.Deliveries(); len(past) > 0 && random.IntN(5) == 0 {
			s.Deliver(past[random.IntN(len(past))])
		} else {
			projects[random.IntN(len(projects))].act(random)
		}
	}
	s.await("every delivery to arrive", s.allArrived)
	s.check(servers[0].Idle())
	for _, p := range projects {
		p.verify(t)
	}
}

// unreliable fails one call in a hundred.
func unreliable() func(*http.Request) standin.Fault {
	faults := []standin.Fault{
		standin.Refuse(http.StatusBadGateway, "Server Error"), standin.LoseReply, standin.LoseReply,
		standin.SecondaryLimit(http.StatusForbidden, time.Second), standin.SecondaryLimit(http.StatusTooManyRequests, time.Second),
	}
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(stormSeed, 1))
	return func(*http.Request) standin.Fault {
		mu.Lock()
		defer mu.Unlock()
		if n := random.IntN(100 * len(faults)); n < len(faults) {
			return faults[n]
		}
		return nil
	}
}

func (s *site) allArrived() bool {
	arrived := map[string]bool{}
	for _, d := range s.Deliveries() {
		arrived[d.GUID] = arrived[d.GUID] || d.Status/100 == 2
	}
	return !slices.Contains(slices.Collect(maps.Values(arrived)), false)
}

// act does one thing that a person or CI might.
func (p *project) act(random *rand.Rand) {
	cause := fmt.Sprint("kind-", random.IntN(5))
	report := fmt.Sprintf("denied: %s at %d", cause, random.Int())
	switch n := random.IntN(4); {
	case n == 0:
		p.RunCheck(standin.Run{Branch: "main"}, standin.Check{Name: "e2e-" + cause, Output: report})
		p.wanted[cause] = true
	case n == 1 || len(p.issues) == 0:
		issue := p.OpenIssue("reporter", "Refused", report)
		p.issues, p.causeOf[issue] = append(p.issues, issue), cause
	default:
		issue := p.issues[random.IntN(len(p.issues))]
		p.commands[issue] = append(p.commands[issue], p.Comment(issue, maintainer, "/fix-perms"))
		p.wanted[p.causeOf[issue]] = true
	}
}

func (p *project) verify(t *testing.T) {
	var fixed []string
	for _, pull := range p.Pulls() {
		fixed = append(fixed, strings.TrimSpace(strings.TrimPrefix(p.File(pull.Head, toy.Rules), "nodes\n")))
	}
	if want := slices.Sorted(maps.Keys(p.wanted)); !slices.Equal(slices.Sorted(slices.Values(fixed)), want) {
		t.Errorf("%s has pull requests for %q, want one each for %q", p.FullName, fixed, want)
	}
	for _, issue := range p.issues {
		own := slices.DeleteFunc(p.Issue(issue).Comments, func(c standin.Comment) bool { return c.Author != standin.BotLogin })
		// The issue's diagnosis is left out where a command was quicker.
		if commands := len(p.commands[issue]); len(own) < max(commands, 1) || len(own) > commands+1 {
			t.Errorf("%s#%d has %d comments for %d commands", p.FullName, issue, len(own), commands)
		}
		for _, command := range p.commands[issue] {
			answers := slices.DeleteFunc(slices.Clone(own), func(c standin.Comment) bool { return !strings.Contains(c.Body, "("+command.URL+")") })
			if len(answers) != 1 || !strings.Contains(answers[0].Body, "Opened #") && !strings.Contains(answers[0].Body, "already has the fix") {
				t.Errorf("%s has the answers %+v", command.URL, answers)
			}
		}
	}
}
