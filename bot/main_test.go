package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/pflag"

	"github.com/fixperms/fixperms/bot/internal/rig"
	"github.com/fixperms/fixperms/bot/internal/standin"
	"github.com/fixperms/fixperms/bot/internal/toy"
	"github.com/fixperms/fixperms/config"
	"github.com/fixperms/fixperms/fixers"
)

const maintainer = "maintainer"

// TestMain lets the test binary be a server with the toy engine: a process that tests can kill.
func TestMain(m *testing.M) {
	fixers.Init()
	if !slices.Equal(os.Args[1:], []string{"serve"}) {
		os.Exit(m.Run())
	}
	if err := serveToy(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serveToy() error {
	flags := pflag.NewFlagSet("serve", pflag.ExitOnError)
	config.AddServerFlags(flags)
	settings, err := config.LoadServer(flags)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return serve(ctx, settings, slog.New(slog.NewJSONHandler(os.Stderr, nil)), toy.Engine{})
}

// A site is a stand-in, and the folder and settings of the servers that work for it.
type site struct {
	*standin.GitHub
	tb     testing.TB
	binary string
	dir    string
	env    []string
}

func newSite(tb testing.TB, env ...string) *site {
	tb.Helper()
	s := &site{tb: tb, dir: tb.TempDir(), env: env}
	hub, hubErr := rig.GitHub(tb.TempDir())
	binary, err := os.Executable()
	s.check(errors.Join(hubErr, err))
	s.GitHub, s.binary = hub, binary
	tb.Cleanup(hub.Close)
	return s
}

func (s *site) check(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

func (s *site) start() *rig.Server {
	s.tb.Helper()
	server, err := rig.Serve(s.GitHub, s.binary, s.dir, s.env...)
	s.check(err)
	s.tb.Cleanup(func() {
		server.Kill()
		if strings.Contains(server.Log(), "DATA RACE") {
			s.tb.Error(server.Log())
		}
	})
	return server
}

func (s *site) await(what string, holds func() bool) {
	s.tb.Helper()
	s.check(rig.Await(what, holds))
}

// toyRepo makes a repository for the toy engine.
func (s *site) toyRepo(name string) *standin.Repo {
	repo := s.NewRepo(name, standin.Files{toy.Rules: "nodes\n"})
	repo.Grant(maintainer, "write")
	return repo
}

// ask files an issue with the command and an error in a comment.
func ask(repo *standin.Repo, report string) int {
	issue := repo.OpenIssue("reporter", "Refused", "")
	repo.Comment(issue, maintainer, "/fix-perms\n\n"+report)
	return issue
}

// wantFixed checks that an issue has one answer, and that its repository has one pull request.
func wantFixed(tb testing.TB, repo *standin.Repo, issue int) {
	tb.Helper()
	comments := repo.Issue(issue).Comments
	if pulls := repo.Pulls(); len(pulls) != 1 || len(comments) != 2 || !strings.Contains(comments[1].Body, "Opened") {
		tb.Errorf("there are %d pull requests, and the comments %+v", len(pulls), comments)
	}
}
