// Demo starts the GitHub stand-in and the real server, files an issue on a sample operator,
// comments /fix-perms, and prints the pull request and its diff. On the sample, a contributor's
// pull request then gets its check and its fix. It uses only loopback.
//
//	go run ./bot/internal/demo [-repo DIR -report FILE] [-comment TEXT]
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/rig"
	"github.com/fixperms/fixperms/bot/internal/standin"
)

type scenario struct {
	repo, report, comment string
	serverLog             bool
}

func main() {
	var s scenario
	flag.StringVar(&s.repo, "repo", "", "serve the HEAD of this git checkout, or this `folder`, in place of the sample operator")
	flag.StringVar(&s.report, "report", "", "post this `file` as the issue")
	flag.StringVar(&s.comment, "comment", "/fix-perms", "the maintainer's `comment`")
	flag.BoolVar(&s.serverLog, "log", false, "print the server's log too")
	flag.Parse()
	if err := s.run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func (s scenario) run(out io.Writer) error {
	root, err := rig.Root()
	if err != nil {
		return err
	}
	report, err := os.ReadFile(cmp.Or(s.report, filepath.Join(root, "testdata/demo/issue.md")))
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "fixperms-demo")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	fmt.Fprintln(out, "Building fixperms, and starting it with a stand-in for GitHub.")
	binary, err := rig.Build(dir)
	if err != nil {
		return err
	}
	hub, err := rig.GitHub(dir)
	if err != nil {
		return err
	}
	defer hub.Close()
	repo, err := hub.Import("acme/operator", cmp.Or(s.repo, filepath.Join(root, "testdata/demo/operator")))
	if err != nil {
		return err
	}
	server, err := rig.Serve(hub, binary, dir)
	if err != nil {
		return err
	}
	defer server.Kill()

	repo.Grant("maintainer", "write")
	issue := repo.OpenIssue("reporter", "The operator is refused something", string(report))
	show(out, fmt.Sprintf("reporter opens issue #%d", issue), string(report))
	repo.Comment(issue, "maintainer", s.comment)
	show(out, "maintainer comments", s.comment)
	if err = server.Idle(); err == nil {
		err = showResult(out, repo, issue)
	}
	if err == nil && s.repo == "" {
		err = showReview(out, repo, server)
	}
	err = errors.Join(err, server.Stop())
	if s.serverLog {
		show(out, "the server's log", server.Log())
	}
	return err
}

// showResult prints the answer on an issue, and the pull requests that came after it.
func showResult(out io.Writer, repo *standin.Repo, issue int) error {
	for _, comment := range repo.Issue(issue).Comments {
		if comment.Author == standin.BotLogin {
			show(out, comment.Author+" answers", comment.Body)
		}
	}
	pulls := slices.DeleteFunc(repo.Pulls(), func(pull standin.Issue) bool { return pull.Number <= issue })
	if len(pulls) == 0 {
		return errors.New("no pull request was opened")
	}
	for _, pull := range pulls {
		kind := "pull request"
		if pull.Draft {
			kind = "draft pull request"
		}
		show(out, fmt.Sprintf("%s #%d, from %s into %s", kind, pull.Number, pull.Head, pull.Base), "# "+pull.Title+"\n\n"+pull.Body)
		show(out, "its diff", repo.Diff(pull))
	}
	return nil
}

// hidden matches the App's own records, which GitHub does not show either.
var hidden = regexp.MustCompile(`<!-- fixperms:.* -->`)

func show(out io.Writer, heading, text string) {
	fmt.Fprintf(out, "\n━━━ %s ━━━\n\n%s\n", heading, strings.TrimSpace(hidden.ReplaceAllString(text, "")))
}
