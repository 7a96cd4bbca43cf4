// Package fixers is the engine: files and reports go in, and a checked plan comes out.
// It writes no file, needs no cluster and runs none of a repository's programs.
package fixers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/render"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/plan"
)

// ErrLimit is wrapped by errors that refuse input past a stated limit. Trying again cannot help.
var ErrLimit = errors.New("past a limit")

// ErrUsage is wrapped by errors about a bad hint or an unknown audit. Trying again cannot help.
var ErrUsage = errors.New("bad argument")

// maxFailures is the most distinct failures that one call of Fix takes on.
const maxFailures = 100

// Init must be the first call of main and TestMain. Templates are rendered in a child process of
// the same binary: there Init does that work and exits, and anywhere else it returns at once.
func Init() { render.ServeIfChild() }

// KeepWarm is for a server. Until the context ends, it keeps one idle child process started, which
// spares each plan the wait for its own.
func KeepWarm(ctx context.Context) { render.KeepSpare(ctx) }

// Fix plans the cure of every known failure in the reports.
//
// files must be safe for concurrent use, and should implement [fs.ReadLinkFS] if it holds links.
func Fix(ctx context.Context, files fs.FS, reports []string, opts plan.Options) (*plan.Plan, error) {
	return run(ctx, files, opts, func(env fixer.Env) ([]task, error) {
		var tasks []task
		for i, raw := range reports {
			condensed, err := ReadReport(contextReader{ctx, strings.NewReader(raw)})
			if err != nil {
				return nil, err
			}
			found, _ := recognize(condensed, i, env)
			tasks = append(tasks, found...)
		}
		if tasks = distinct(tasks); len(tasks) > maxFailures {
			return nil, fmt.Errorf("%w: the report holds more than %d distinct failures", ErrLimit, maxFailures)
		}
		return tasks, nil
	})
}

// Audit plans the cure of faults that nobody has reported yet. With no names it runs every audit.
// One that is named alone also reports what a project may have chosen, such as a CRD in `all`,
// unless the hint Sure is set.
func Audit(ctx context.Context, files fs.FS, names []string, opts plan.Options) (*plan.Plan, error) {
	for _, name := range names {
		if !slices.Contains(AuditNames(), name) {
			return nil, fmt.Errorf("%w: there is no audit %q; there are %s", ErrUsage, name, strings.Join(AuditNames(), ", "))
		}
	}
	withChoices := len(names) == 1 && !opts.Hints.Sure
	return run(ctx, files, opts, func(env fixer.Env) ([]task, error) { return auditTasks(env, withChoices, names...), nil })
}

func auditTasks(env fixer.Env, withChoices bool, names ...string) []task {
	var tasks []task
	for _, f := range all {
		for _, audit := range f.Audits {
			if (len(names) > 0 && !slices.Contains(names, audit.Name)) || slices.Contains(env.Policy.Disabled, f.Name) {
				continue
			}
			failures := audit.Find(env)
			if withChoices && audit.Choices != nil {
				failures = append(audit.Choices(env), failures...)
			}
			for _, failure := range failures {
				tasks = append(tasks, task{Failure: failure, fixer: f.Name, audit: audit.Name})
			}
		}
	}
	return distinct(tasks)
}

// Recognize lists the distinct known failures in a report, and those that only a repository can
// confirm. It is cheap and needs no repository. It finds none in a report that is past the limits
// of ReadReport.
func Recognize(report string) []plan.Failure {
	condensed, _ := ReadReport(strings.NewReader(report))
	tasks, unconfirmed := recognize(condensed, 0, fixer.Env{})
	var failures []plan.Failure
	for _, t := range distinct(tasks) {
		failures = append(failures, plan.Failure{Fixer: t.fixer, Evidence: t.Evidence})
	}
	return append(failures, unconfirmed...)
}

// recognize returns a report's failures. With no repository, it also returns one for each fixer that has a lead.
func recognize(raw string, index int, env fixer.Env) (tasks []task, unconfirmed []plan.Failure) {
	normalised := report.New(raw)
	for _, f := range all {
		var failures []fixer.Failure
		if f.Recognize != nil {
			failures = f.Recognize(normalised)
		}
		if env.Repo != nil && f.Infer != nil {
			failures = append(failures, f.Infer(normalised, env)...)
		} else if f.Leads != nil && len(f.Leads(normalised)) > 0 {
			unconfirmed = append(unconfirmed, plan.Failure{Fixer: f.Name})
		}
		for _, failure := range failures {
			tasks = append(tasks, task{Failure: failure, fixer: f.Name, report: index})
		}
	}
	return tasks, unconfirmed
}

func distinct(tasks []task) []task {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(tasks, func(t task) bool {
		key := [2]string{t.fixer, t.Key}
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}
