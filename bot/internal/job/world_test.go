package job_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/event"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/job"
	"github.com/fixperms/fixperms/bot/internal/memory"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/rig"
	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
	"github.com/fixperms/fixperms/bot/internal/webhook"
	"github.com/fixperms/fixperms/config"
)

const (
	maintainer = "maintainer"
	reporter   = "reporter"
	stranger   = "stranger"
	patience   = 6
)

// A world is a repository on the stand-in, and the App with the toy engine. In the queue's place
// is a list, which settle works off at once, so that no test waits.
type world struct {
	*standin.Repo
	t      *testing.T
	hub    *standin.GitHub
	runner *job.Runner
	log    strings.Builder

	mu      sync.Mutex
	waiting []delivery
}

type delivery struct {
	id    string
	event *event.Event
}

// newWorld makes a repository that has the toy engine's rules, and any other files.
func newWorld(t *testing.T, files ...standin.Files) *world {
	t.Helper()
	t.Parallel()
	hub, err := rig.GitHub(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	app, err := gh.NewApp(hub.APIURL(), standin.AppID, hub.PrivateKey())
	if err != nil {
		t.Fatal(err)
	}
	all := standin.Files{toy.Rules: "nodes\n", "README.md": "An operator.\n"}
	for _, more := range files {
		maps.Copy(all, more)
	}
	w := &world{Repo: hub.NewRepo("acme/operator", all), t: t, hub: hub}
	w.Grant(maintainer, "write")
	w.runner = &job.Runner{
		Engine: toy.Engine{}, Limits: clone.DefaultLimits, Memory: memory.NewBudget(1<<30, 1<<20),
		Patience: patience, Log: slog.New(slog.NewTextHandler(&w.log, nil)),
		Connect: func(ctx context.Context, e *event.Event) (*gh.Repo, error) {
			return app.Repo(ctx, e.Installation.ID, e.Repository)
		},
	}
	receiver := httptest.NewServer(&webhook.Handler{
		Secret: []byte(standin.WebhookSecret), Store: w.store, Count: func(string, webhook.Result) {}, Log: slog.New(slog.DiscardHandler),
	})
	hub.SetWebhook(receiver.URL)
	t.Cleanup(func() {
		receiver.Close()
		if t.Failed() {
			t.Log(w.log.String())
		}
	})
	return w
}

func settings(text string) standin.Files { return standin.Files{config.RepositoryPath: text} }

func (w *world) store(_ context.Context, id string, e *event.Event) (bool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.runner.Heed(e)
	w.waiting = append(w.waiting, delivery{id, e})
	return true, nil
}

// take removes the deliveries that are waiting.
func (w *world) take() []delivery {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken := w.waiting
	w.waiting = nil
	return taken
}

// settle runs each job to its end, those that others cause included.
func (w *world) settle() {
	w.t.Helper()
	for batch := w.take(); len(batch) > 0; batch = w.take() {
		for _, d := range batch {
			w.finish(d)
		}
	}
}

func (w *world) finish(d delivery) {
	w.t.Helper()
	for attempt := 1; attempt <= patience; attempt++ {
		if _, err := w.runner.Run(w.t.Context(), d.id, d.event, attempt); err == nil || retry.IsFinal(err) {
			return
		}
	}
	w.t.Fatalf("the job for %s does not end", d.event.Trigger)
}

// report files an issue, and drops the job that would diagnose it.
func (w *world) report(body string) int {
	number := w.OpenIssue(reporter, "It is refused", body)
	w.take()
	return number
}

// command comments as the maintainer, and returns the answer, which must be one new comment.
func (w *world) command(issue int, comment string) string {
	w.t.Helper()
	asked := w.Comment(issue, maintainer, comment)
	w.settle()
	return w.answerTo(issue, asked)
}

// answerTo returns the one comment of the App's that answers a command.
func (w *world) answerTo(issue int, asked standin.Comment) string {
	w.t.Helper()
	answers := slices.DeleteFunc(w.botComments(issue), func(c standin.Comment) bool { return !strings.Contains(c.Body, asked.URL+") from") })
	if len(answers) != 1 || answers[0].ID < asked.ID {
		w.t.Fatalf("the answers to %q are %+v, among %+v", asked.Body, answers, w.botComments(issue))
	}
	return answers[0].Body
}

// fix gets a pull request for a new issue.
func (w *world) fix(body string) (issue int, pull standin.Issue) {
	w.t.Helper()
	issue = w.report(body)
	before := len(w.Pulls())
	w.command(issue, "/fix-perms")
	return issue, w.wantPulls(before + 1)[before]
}

func (w *world) botComments(issue int) []standin.Comment {
	return slices.DeleteFunc(w.Issue(issue).Comments, func(c standin.Comment) bool { return c.Author != standin.BotLogin })
}

// status returns the App's one comment on an issue.
func (w *world) status(issue int) string {
	w.t.Helper()
	comments := w.botComments(issue)
	if len(comments) != 1 {
		w.t.Fatalf("the App has %d comments on #%d, want 1: %+v", len(comments), issue, comments)
	}
	return comments[0].Body
}

func (w *world) wantSilence(issue int) {
	w.t.Helper()
	if comments := w.botComments(issue); len(comments) > 0 {
		w.t.Errorf("the App commented on #%d: %s", issue, comments[0].Body)
	}
}

func (w *world) wantPulls(count int) []standin.Issue {
	w.t.Helper()
	pulls := w.Pulls()
	if len(pulls) != count {
		w.t.Fatalf("there are %d pull requests, want %d: %+v", len(pulls), count, pulls)
	}
	return pulls
}

// wantRules checks the causes that a branch adds to the first rules.
func (w *world) wantRules(branch string, causes ...string) {
	w.t.Helper()
	if got, want := strings.Fields(w.File(branch, toy.Rules)), append([]string{"nodes"}, causes...); !slices.Equal(got, want) {
		w.t.Errorf("the rules on %s are %q, want %q", branch, got, want)
	}
}

// commits counts the commits that a pull request adds to its base.
func (w *world) commits(pull standin.Issue) int {
	return len(strings.Fields(w.Git("rev-list", pull.Base+".."+pull.Head)))
}

func (w *world) has(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (w *world) lacks(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			w.t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// failing gives a fault to the first few requests that have a method, and part in their path.
func (w *world) failing(method, part string, times int32, fault standin.Fault) {
	var seen atomic.Int32
	w.hub.Intercept(func(r *http.Request) standin.Fault {
		if r.Method == method && strings.Contains(r.URL.Path, part) && seen.Add(1) <= times {
			return fault
		}
		return nil
	})
}

func ref(number int) string { return fmt.Sprintf("#%d", number) }
