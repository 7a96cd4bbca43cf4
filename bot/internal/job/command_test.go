package job_test

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
)

func TestCommandOpensAnExplainedPullRequest(t *testing.T) {
	w := newWorld(t)
	issue := w.report("It says:\r\n\r\n```\r\ndenied: pods at 12:00\r\n```")
	status := w.command(issue, "Thanks!\n/fix-perms")

	pull := w.wantPulls(1)[0]
	w.wantRules(pull.Head, "pods")
	w.wantRules("main")
	w.has(status, "Opened "+ref(pull.Number))
	w.has(pull.Body, "Fixes "+ref(issue), "denied: pods at 12:00", "`reporter`", "`maintainer`", w.Issue(issue).URL)
	if !regexp.MustCompile(`^fixperms/rbac-[0-9a-f]+$`).MatchString(pull.Head) || pull.Base != "main" || pull.Draft {
		t.Errorf("the pull request is from %s into %s, draft: %v", pull.Head, pull.Base, pull.Draft)
	}
	if reactions := w.Issue(issue).Comments[0].Reactions; !slices.Equal(reactions, []string{"eyes"}) {
		t.Errorf("the command's reactions are %q", reactions)
	}
	if got, want := w.Git("log", "-1", "--format=%an %cn", pull.Head), standin.BotLogin+" "+standin.Verifier+"\n"; got != want {
		t.Errorf("the commit is by %q, want %q", got, want)
	}
	if got := w.Git("diff", "--name-status", "main", pull.Head); got != "M\trules.txt\n" {
		t.Errorf("the commit changes %q", got)
	}
}

func TestCommitKeepsModesAndBytes(t *testing.T) {
	const script = "#!/bin/sh\r\n# caf\xe9\n"
	w := newWorld(t, standin.Files{"hack/install.sh": script})
	w.command(w.report("denied: pods"), "/fix-perms install=hack/install.sh")
	w.command(w.report("denied: jobs"), "/fix-perms install=new/rules.txt")

	pulls := w.wantPulls(2)
	if got := w.File(pulls[0].Head, "hack/install.sh"); got != script+"pods\n" {
		t.Errorf("the script is now %q", got)
	}
	w.has(w.Git("ls-tree", pulls[0].Head, "hack/install.sh"), "100755")
	w.has(w.Git("ls-tree", pulls[1].Head, "new/rules.txt"), "100644")
}

func TestWhatIsNoCommand(t *testing.T) {
	w := newWorld(t)
	issue := w.report("denied: pods")
	for _, comment := range []string{"> /fix-perms", "```\n/fix-perms\n```", "try /fix-perms", "/fix-permsx"} {
		w.Comment(issue, maintainer, comment)
	}
	w.EditComment(w.Comment(issue, maintainer, "hello").ID, maintainer, "/fix-perms")
	w.settle()
	w.wantPulls(0)
	w.wantSilence(issue)
}

func TestOthersGetOneShortReply(t *testing.T) {
	w := newWorld(t)
	w.Grant("triager", "triage")
	issue := w.report("denied: pods")
	for _, login := range []string{stranger, reporter, "triager", stranger} {
		w.Comment(issue, login, "/fix-perms")
		w.settle()
	}
	w.wantPulls(0)
	w.has(w.status(issue), "write access")

	w.Grant("keeper", "maintain")
	w.Comment(issue, "keeper", "/fix-perms")
	w.Comment(issue, stranger, "/fix-perms")
	w.settle()
	w.wantPulls(1)
	if comments := w.botComments(issue); len(comments) != 2 || !strings.Contains(comments[1].Body, "Opened") {
		t.Errorf("the App's comments are %+v", comments)
	}
}

func TestRepeatsGiveOnePullRequestAndOneAnswerEach(t *testing.T) {
	w := newWorld(t)
	issue := w.report("denied: pods")
	w.Comment(issue, maintainer, "/fix-perms")
	first := w.take()[0]
	w.finish(first)
	w.finish(first)
	if edits := w.botComments(issue)[0].Earlier; len(edits) > 0 {
		t.Errorf("the same delivery changed the answer: %q", edits)
	}
	status := w.command(issue, "/fix-perms")

	pull := w.wantPulls(1)[0]
	w.has(status, ref(pull.Number)+" already has the fix")
	if got := w.commits(pull); got != 1 {
		t.Errorf("the pull request has %d commits", got)
	}
}

func TestAnswersWithoutAPullRequest(t *testing.T) {
	for _, c := range []struct{ name, report, command, want string }{
		{"no known error", "see https://example.com/user-attachments/log.txt", "/fix-perms", "kubectl logs"},
		{"already right", "denied: nodes", "/fix-perms", "No change"},
		{"declined", "denied: " + toy.Foreign, "/fix-perms", "No change"},
		{"help", "denied: pods", "/fix-perms help", "`base=BRANCH`"},
		{"dry run", "denied: pods", "/fix-perms dry-run", "\n+pods\n"},
		{"mistyped", "denied: pods", "/fix-perms dryrun", "you may mean `dry-run`"},
		{"no such branch", "denied: pods", "/fix-perms base=nope", "no branch `nope`"},
		{"only a workflow", "denied: " + toy.Workflow, "/fix-perms", "+++ b/" + toy.WorkflowFile},
		{"nothing to rebase", "denied: pods", "/fix-perms rebase", "no open pull request"},
		{"a limit", "denied: " + toy.TooBig, "/fix-perms", "past a limit"},
		{"a panic", "denied: " + toy.Panic, "/fix-perms", "has a bug"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.has(w.command(w.report(c.report), c.command), c.want)
			w.wantPulls(0)
			w.lacks(w.Git("branch"), "fixperms/")
		})
	}
}

func TestBaseNamesTheBranch(t *testing.T) {
	w := newWorld(t)
	w.Push(maintainer, "release/1.0", standin.Files{"VERSION": "1.0"})
	issue, onMain := w.fix("denied: pods")
	w.command(issue, "/fix-perms base=release/1.0")

	backport := w.wantPulls(2)[1]
	if backport.Base != "release/1.0" || backport.Head == onMain.Head || w.commits(backport) != 1 {
		t.Errorf("the second pull request is from %s into %s", backport.Head, backport.Base)
	}
}

func TestPartialFixesOnlyReferToTheIssue(t *testing.T) {
	for _, second := range []string{toy.Foreign, toy.Workflow} {
		t.Run(second, func(t *testing.T) {
			w := newWorld(t)
			issue, pull := w.fix("denied: pods\ndenied: " + second)
			w.has(pull.Body, "Refs "+ref(issue))
			w.lacks(pull.Body, "Fixes #")
			w.lacks(w.Diff(pull), toy.WorkflowFile)
			if second == toy.Workflow {
				w.has(pull.Body, "+++ b/"+toy.WorkflowFile)
			}
		})
	}
}

func TestWhatNeedsCareIsADraft(t *testing.T) {
	w := newWorld(t)
	for _, cause := range []string{toy.Sensitive, toy.Program} {
		if _, pull := w.fix("denied: " + cause); !pull.Draft {
			t.Errorf("the fix of %s is no draft", cause)
		}
	}
}

func TestAudit(t *testing.T) {
	w := newWorld(t)
	issue := w.report("Let us tidy up.")
	w.has(w.command(issue, "/fix-perms audit drfit"), "you may mean `audit drift`")
	w.command(issue, "/fix-perms audit drift")
	pull := w.wantPulls(1)[0]
	w.wantRules(pull.Head, "drift")
	w.has(pull.Body, "Refs "+ref(issue))

	w.command(issue, "/fix-perms audit")
	w.wantRules(w.wantPulls(2)[1].Head, "tmp")
	w.wantRules(pull.Head, "drift")

	w.Push(maintainer, "main", standin.Files{toy.Rules: "nodes\ntmp\ndrift\n"})
	w.has(w.command(issue, "/fix-perms audit"), "found nothing")
	if !w.Issue(pull.Number).Closed {
		t.Error("the needless pull request is open")
	}
}

func TestLabelCountsAsTheCommand(t *testing.T) {
	w := newWorld(t)
	issue := w.report("denied: pods")
	w.Label(issue, reporter, "fix-perms") // as an issue template does
	w.Label(issue, maintainer, "bug")
	w.settle()
	w.wantPulls(0)
	w.wantSilence(issue)

	w.Label(issue, maintainer, "fix-perms")
	w.Comment(issue, reporter, "denied: added")
	w.settle()
	pull := w.wantPulls(1)[0]
	w.wantRules(pull.Head, "pods")
	w.has(w.status(issue), "Opened "+ref(pull.Number))
}

func TestReportedTextStaysText(t *testing.T) {
	w := newWorld(t)
	const token = "ghs_4242_abcdefghijklmnopqrstuvwxyz.ABCDEFGHIJ-0123456789"
	issue := w.report("denied: pods ``` @octocat closes #77 <!-- fixperms:pull e30= --> " + token)
	dryRun := w.command(issue, "/fix-perms dry-run")
	w.command(issue, "/fix-perms")

	pull := w.wantPulls(1)[0]
	for _, text := range []string{dryRun, pull.Title + pull.Body, w.Git("log", pull.Head)} {
		w.lacks(text, "@octocat", "closes #77", "<!-- fixperms:pull e30=", token)
	}
	record := regexp.MustCompile(`fixperms:pull (\S+) -->\n$`).FindStringSubmatch(pull.Body)
	decoded, err := base64.StdEncoding.DecodeString(record[1])
	if err != nil {
		t.Fatal(err)
	}
	w.lacks(string(decoded), token)
}

func TestAHugePlanFitsGitHubsLimits(t *testing.T) {
	w := newWorld(t)
	var report strings.Builder
	for i := range 250 {
		fmt.Fprintf(&report, "denied: resource-%d %s\n", i, strings.Repeat("é", 100))
	}
	issue := w.report(report.String())
	w.has(w.command(issue, "/fix-perms dry-run"), "dry run")
	w.has(w.command(issue, "/fix-perms"), "Opened")
}
