package bot

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/rig"
	"github.com/fixperms/fixperms/bot/internal/standin"
)

func forbidden(verb, resource string) string {
	const account = "system:serviceaccount:website-operator-system:website-operator-controller-manager"
	return fmt.Sprintf(`{"level":"error","error":"%s is forbidden: User \"%s\" cannot %s resource \"%[1]s\" in API group \"\" at the cluster scope"}`+"\n",
		resource, account, verb)
}

// The other tests use the toy engine. This one shows that the App's assumptions hold of the real one.
func TestAPullRequestsLifeWithTheRealEngine(t *testing.T) {
	t.Parallel()
	repo, handle := demoSite(t)
	adds := func(pull standin.Issue, resource string) bool {
		return strings.Contains(repo.Diff(pull), "resources="+resource+",")
	}

	repo.RunWorkflow(standin.Run{Branch: "main"}, standin.Check{Name: "e2e", Log: "##[group]Run\n" + forbidden("list", "nodes")})
	handle()
	issue := ask(repo, forbidden("list", "nodes")+forbidden("get", "services"))
	handle()
	comment := repo.Comment(issue, maintainer, "/fix-perms\n"+forbidden("get", "pods"))
	handle()
	pulls := repo.Pulls()
	if len(pulls) != 2 {
		t.Fatalf("the pull requests are %+v", pulls)
	}
	if !adds(pulls[0], "nodes") || adds(pulls[1], "nodes") || !adds(pulls[1], "services") || !adds(pulls[1], "pods") {
		t.Errorf("the diffs are:\n%s\nand:\n%s", repo.Diff(pulls[0]), repo.Diff(pulls[1]))
	}

	// With the comment's text gone, the evidence in the record must do.
	repo.EditComment(comment.ID, maintainer, "Never mind.")
	repo.Comment(pulls[1].Number, maintainer, "/fix-perms rebase")
	handle()
	if commits := repo.Git("rev-list", "--count", "main.."+pulls[1].Head); commits != "1\n" || adds(pulls[1], "nodes") || !adds(pulls[1], "pods") {
		t.Errorf("the rebuilt branch has %s commits, and the diff:\n%s", commits, repo.Diff(pulls[1]))
	}

	byHand := standin.Files{}
	for path := range strings.FieldsSeq(repo.Git("diff", "--name-only", "main", pulls[0].Head)) {
		byHand[path] = repo.File(pulls[0].Head, path)
	}
	repo.Push(maintainer, "main", byHand)
	handle()
	if pulls = repo.Pulls(); !pulls[0].Closed || pulls[1].Closed {
		t.Errorf("closed: %v and %v; want only the first", pulls[0].Closed, pulls[1].Closed)
	}
}

// demoRepo makes a repository of the demo's operator.
func (s *site) demoRepo() *standin.Repo {
	root, err := rig.Root()
	s.check(err)
	repo, err := s.Import("acme/operator", filepath.Join(root, "testdata/demo/operator"))
	s.check(err)
	repo.Grant(maintainer, "write")
	return repo
}

// demoSite returns the demo's operator, and a function that handles its latest event with the real engine.
func demoSite(t *testing.T) (*standin.Repo, func()) {
	s := newSite(t)
	repo := s.demoRepo()
	s.recordEvents()
	return repo, func() {
		s.check(HandleEvent(t.Context(), s.lastEvent(repo, standin.BotLogin), slog.New(slog.DiscardHandler)))
	}
}

func TestAnErrorThatAnOpenPullRequestCuresGetsItsLink(t *testing.T) {
	repo, handle := demoSite(t)
	for _, verb := range []string{"list", "get"} {
		ask(repo, forbidden(verb, "nodes"))
		handle()
	}
	if pulls := repo.Pulls(); len(pulls) != 1 {
		t.Errorf("there are %d pull requests", len(pulls))
	}
}

func TestAnAuditsPullRequestOutlivesAFileThatStopsParsing(t *testing.T) {
	repo, handle := demoSite(t)
	const role = "config/rbac/role.yaml"
	drifted := strings.Replace(repo.File("main", role), "  - watch\n", "", 1)
	repo.Push(maintainer, "main", standin.Files{role: drifted})
	repo.Comment(repo.OpenIssue(maintainer, "Audit", ""), maintainer, "/fix-perms audit drift")
	handle()
	repo.Push(maintainer, "main", standin.Files{role: drifted + "  bad: [\n"})
	handle()
	if pulls := repo.Pulls(); len(pulls) != 1 || pulls[0].Closed {
		t.Errorf("got %+v", pulls)
	}
}
