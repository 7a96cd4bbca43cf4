package fixers

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Review compares two states of a repository. It lists the permissions that accounts gain and
// lose, and plans on head the cure of what the audits find there and not in base.
func Review(ctx context.Context, base, head fs.FS, opts plan.Options) (*plan.Review, error) {
	before, err := open(ctx, base, opts)
	if err != nil {
		return nil, err
	}
	defer before.Close()
	// What the change broke was never released.
	opts.Base, opts.Policy.Changelog.Off = base, true
	review := &plan.Review{}
	review.Plan, err = run(ctx, head, opts, func(env fixer.Env) (tasks []task, _ error) {
		review.Permissions, tasks = compare(fixer.Env{Repo: before, Options: env.Options}, env)
		return tasks, nil
	})
	if err != nil {
		return nil, err
	}
	for _, skipped := range before.Skipped() {
		if !slices.Contains(review.Plan.Skipped, skipped) {
			review.Plan.Skipped = append(review.Plan.Skipped, plan.Skipped{Path: skipped.Path, Why: "In the base: " + skipped.Why})
		}
	}
	return review, nil
}

// compare reads the two states side by side. It runs an audit on base only if head fails it.
func compare(base, head fixer.Env) ([]plan.Difference, []task) {
	together(func() { base.Repo.Installs() }, func() { head.Repo.Installs() })
	changed := access.Changed(base.Repo, head.Repo)
	var before, after access.State
	var old, current []fault
	failed := make(chan string, len(AuditNames()))
	together(func() {
		before = access.Read(base.Repo, changed)
		for audit := range failed {
			old = append(old, faultsOf(base, audit)...)
		}
	}, func() {
		defer close(failed)
		for _, f := range all {
			for _, audit := range f.Audits {
				if found := faultsOf(head, audit.Name); len(found) > 0 {
					current = append(current, found...)
					failed <- audit.Name
				}
			}
		}
		after = access.Read(head.Repo, changed)
	})
	var tasks []task
	for _, f := range current {
		if f.isNew(old, current) && !f.isHabit(old) {
			tasks = append(tasks, f.task)
		}
	}
	return access.Compare(before, after), distinct(tasks)
}

// together runs two functions at once. If either panics, it does so where the caller can recover.
func together(first, second func()) {
	var group sync.WaitGroup
	var reason string
	group.Go(func() {
		defer func() {
			if r := recover(); r != nil {
				reason = fmt.Sprintf("%v\n%s", r, debug.Stack())
			}
		}()
		first()
	})
	defer func() {
		if group.Wait(); reason != "" {
			panic(reason)
		}
	}()
	second()
}

// A fault is what an audit finds in one state, before any edit is tried.
type fault struct {
	task
	cause string
	// grants holds what the fix would grant, and leftOver the names in what it leaves to a person.
	grants, leftOver []string
	unsure           bool // only the audit's Choices has it
}

func faultsOf(env fixer.Env, audit string) []fault {
	var faults []fault
	sure := auditTasks(env, false, audit)
	for _, t := range distinct(auditTasks(env, true, audit)) {
		proposal := t.Propose(env)
		if proposal.Reason == plan.AlreadyRight {
			continue
		}
		f := fault{task: t, cause: t.fixer + " " + proposal.Cause, leftOver: namesIn(env.Repo, proposal.Next...)}
		f.unsure = !slices.ContainsFunc(sure, func(s task) bool { return s.Key == t.Key })
		if len(proposal.Grants) == 0 {
			for _, place := range proposal.Places {
				f.leftOver = append(f.leftOver, namesIn(env.Repo, place.Note)...)
			}
		}
		for _, g := range proposal.Grants {
			f.grants = append(f.grants, fmt.Sprint(g.Account, " ", g.Verb, " ", g.Group, " ", g.Resource, g.Names))
		}
		faults = append(faults, f)
	}
	return faults
}

var (
	quotedName = regexp.MustCompile("`[^`]+`")
	lineSuffix = regexp.MustCompile(`:\d+$`)
)

// namesIn lists the names in prose, but for paths and lines, which move while a fault stays.
func namesIn(repo *install.Repo, prose ...string) []string {
	return slices.DeleteFunc(quotedName.FindAllString(strings.Join(prose, " "), -1), func(name string) bool {
		name = lineSuffix.ReplaceAllString(strings.Trim(name, "`"), "")
		return repo.Exists(name) || len(repo.Under(name)) > 0
	})
}

// isNew reports whether no old fault accounts for this one. One with the same cause does, unless
// more is lacking now. So does one with the same grants whose cause has gone, as when a copy moves.
func (f fault) isNew(old, current []fault) bool {
	var same []fault
	for _, o := range old {
		gone := !slices.ContainsFunc(current, func(c fault) bool { return c.cause == o.cause })
		if o.cause == f.cause || gone && o.audit == f.audit && len(f.grants) > 0 {
			same = append(same, o)
		}
	}
	lackedBefore := func(name string) bool {
		return slices.ContainsFunc(same, func(o fault) bool { return slices.Contains(o.grants, name) || slices.Contains(o.leftOver, name) })
	}
	return len(same) == 0 || slices.ContainsFunc(slices.Concat(f.grants, f.leftOver), func(name string) bool { return !lackedBefore(name) })
}

// isHabit reports whether the fault is unsure, and the base has several such. The project then
// chooses so, or the audit misreads it.
func (f fault) isHabit(old []fault) bool {
	const several = 3
	return f.unsure && len(slices.DeleteFunc(slices.Clone(old), func(o fault) bool { return !o.unsure || o.audit != f.audit })) >= several
}
