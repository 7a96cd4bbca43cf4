package bot

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
	"github.com/fixperms/fixperms/config"
)

func TestTheActionFallsBackToASummaryAndAnnotations(t *testing.T) {
	t.Parallel()
	const login = "github-actions[bot]"
	s := newSite(t)
	s.recordEvents()
	repo := s.toyRepo("acme/operator")
	run := func(token string) (summary, commands string, err error) {
		repo.OpenForkPull("stranger", "main", standin.Files{toy.Code: "pods"})
		var page, output strings.Builder
		e := s.lastEvent(repo, login)
		e.Token, e.Summary, e.Commands = token, &page, &output
		err = handleEvent(t.Context(), e, slog.New(slog.DiscardHandler), toy.Engine{})
		return page.String(), output.String(), err
	}

	for _, token := range []string{repo.ForkToken(login), repo.Token("machine-user")} {
		summary, commands, err := run(token)
		if err != nil || !strings.Contains(summary, "1 new finding") || strings.Count(commands, "\n") != 1 ||
			!strings.HasPrefix(commands, "::warning file=main.go,line=1,title=Allow pods::It is called here.%0A") {
			t.Errorf("got %v, the commands %q and the summary\n%s", err, commands, summary)
		}
	}
	summary, _, err := run(repo.Token(login))
	if reviews := repo.Reviews(); err != nil || summary != "" || len(reviews) != 1 || len(reviews[0].Buttons) > 0 {
		t.Errorf("with a token that can write: got %v and %+v", err, reviews)
	}
	repo.Push(maintainer, "main", standin.Files{config.RepositoryPath: "review: {conclusion: failure}"})
	if _, commands, err := run(repo.ForkToken(login)); err == nil || !strings.HasPrefix(commands, "::error ") {
		t.Errorf("the step must fail, but got %v and %q", err, commands)
	}
}

func TestAPullRequestFollowsTheProjectsOwnRules(t *testing.T) {
	t.Parallel()
	repo, handle := demoSite(t)
	repo.Push(maintainer, "main", standin.Files{"DCO": "", ".chloggen/TEMPLATE.yaml": "", config.RepositoryPath: `commits: {prefix: "[{chart}]"}`})
	ask(repo, forbidden("list", "nodes"))
	handle()
	pull := repo.Pulls()[0]
	message, diff := repo.Git("log", "-1", "--format=%B", pull.Head), repo.Diff(pull)
	if !strings.HasPrefix(message, "[website-operator] Grant") || !strings.Contains(message, "Signed-off-by: ") || !strings.Contains(diff, "+issues:\n+- 1\n") {
		t.Errorf("the commit is:\n%s\n%s", message, diff)
	}

	repo.Push(maintainer, "main", standin.Files{config.RepositoryPath: "commits: {sign-off: false}"})
	repo.Comment(pull.Number, maintainer, "/fix-perms rebase")
	handle()
	if message := repo.Git("log", "-1", "--format=%B", pull.Head); strings.Contains(message, "Signed-off-by") || repo.Diff(pull) != diff {
		t.Errorf("the rebuilt commit is:\n%s\n%s", message, repo.Diff(pull))
	}
}

func TestSuppressingAFindingClosesItsPullRequest(t *testing.T) {
	t.Parallel()
	repo, handle := demoSite(t)
	repo.Comment(repo.OpenIssue(maintainer, "Audit", ""), maintainer, "/fix-perms audit calls")
	handle()
	_, setting, _ := strings.Cut(repo.Pulls()[0].Body, "or add `")
	setting, _, _ = strings.Cut(setting, "`")
	repo.Push(maintainer, "main", standin.Files{config.RepositoryPath: "audits: {suppress: [" + setting + "]}"})
	handle()
	if pull := repo.Pulls()[0]; !pull.Closed || !strings.Contains(pull.Comments[0].Body, "now suppresses") {
		t.Errorf("got %+v", pull)
	}
}
