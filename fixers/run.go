package fixers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/check"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/memory"
	"github.com/fixperms/fixperms/fixers/internal/project"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A task is a failure, with the fixer that knows it and the report that holds it.
type task struct {
	fixer.Failure
	fixer  string
	report int
	// audit is set in place of report where an audit found it.
	audit string
	// createsRole is set once its cure is known to give an account its first cluster-wide role.
	createsRole bool
}

func rolesFirst(a, b task) int {
	switch {
	case a.createsRole == b.createsRole:
		return 0
	case a.createsRole:
		return -1
	}
	return 1
}

// run deals with the tasks one after another, each on the files as the earlier ones left them.
func run(ctx context.Context, files fs.FS, opts plan.Options, find func(fixer.Env) ([]task, error)) (_ *plan.Plan, err error) {
	defer stopped(ctx, &err)
	original, err := open(ctx, files, opts)
	if err != nil {
		return nil, err
	}
	defer original.Close()
	if opts.Hints, err = cleanHints(original, opts.Hints); err != nil {
		return nil, err
	}
	env := fixer.Env{Repo: original, Options: opts}
	tasks, err := find(env)
	if err != nil {
		return nil, err
	}
	p := takeAll(ctx, env, tasks)
	if !slices.IsSortedFunc(tasks, rolesFirst) {
		// The others may go into a new role, and a second run must find nothing left to do.
		slices.SortStableFunc(tasks, rolesFirst)
		p = takeAll(ctx, env, tasks)
	}
	if ctx.Err() != nil { // renders fail once it ends, and the plan would say less than it should
		return nil, ctx.Err()
	}
	p.bumpCharts()
	changes := p.repo.Changes()
	for i := range changes {
		changes[i].Program = slices.Contains(p.programs, changes[i].Path)
	}
	result := &plan.Plan{Findings: p.findings, Changes: changes, Skipped: p.repo.Skipped(), Suppressed: p.suppressed}
	if project.Follow(original, result, opts); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return result, nil
}

// stopped is deferred. Files read as empty once the context has ended, so that the work ends soon.
// An offset from before then lies outside its file, and the panic that follows is no fault.
func stopped(ctx context.Context, err *error) {
	if ctx.Err() != nil && recover() != nil {
		*err = ctx.Err()
	}
}

func open(ctx context.Context, files fs.FS, opts plan.Options) (*install.Repo, error) {
	repo, err := install.Open(memory.With(ctx, opts.Reserve), files, opts.Policy)
	if errors.Is(err, tree.ErrTooManyFiles) {
		err = fmt.Errorf("%w: %w", ErrLimit, err)
	}
	return repo, err
}

func cleanHints(repo *install.Repo, hints plan.Hints) (plan.Hints, error) {
	if hints.Install != "" {
		hints.Install = path.Clean(hints.Install)
		if !repo.Exists(hints.Install) && len(repo.Under(hints.Install)) == 0 {
			return hints, fmt.Errorf("%w: the install %q is no file or folder of the repository", ErrUsage, hints.Install)
		}
	}
	if hints.Path != "" {
		if hints.Path = path.Clean(hints.Path); !path.IsAbs(hints.Path) || hints.Path == "/" {
			return hints, fmt.Errorf("%w: the path %q must be an absolute path below /", ErrUsage, hints.Path)
		}
	}
	for _, verb := range kube.SplitVerbs(hints.Verbs) {
		if !slices.Contains(kube.Verbs, verb) {
			return hints, fmt.Errorf("%w: %q is not one of the verbs %s", ErrUsage, verb, strings.Join(kube.Verbs, ", "))
		}
	}
	return hints, nil
}

type planner struct {
	original   fixer.Env
	repo       *install.Repo
	findings   []plan.Finding
	programs   []string
	suppressed []plan.Suppression
}

func takeAll(ctx context.Context, env fixer.Env, tasks []task) *planner {
	p := &planner{original: env, repo: env.Repo, findings: []plan.Finding{}}
	for i := 0; i < len(tasks) && ctx.Err() == nil; i++ {
		p.take(&tasks[i])
	}
	return p
}

func (p *planner) take(t *task) {
	proposal := fixer.Proposal{Finding: plan.Finding{Cause: t.Key, Title: "The " + text.Code(t.fixer) + " fixer is off"}}.
		Decline(plan.Disallowed, "The repository's config turns off the fixer that handles this error.")
	if !slices.Contains(p.original.Policy.Disabled, t.fixer) {
		proposal = t.Propose(fixer.Env{Repo: p.repo, Options: p.original.Options})
	}
	proposal.Fixer, proposal.Cause, proposal.Evidence, proposal.Report = t.fixer, t.fixer+" "+proposal.Cause, t.Evidence, t.report
	needless := proposal.Reason == plan.AlreadyRight
	repeat := len(proposal.Steps) == 0 && slices.ContainsFunc(p.findings, func(f plan.Finding) bool { return f.Cause == proposal.Cause })
	if repeat || needless && t.Evidence == "" || slices.Contains(p.original.Skip, proposal.Cause) {
		return
	}
	t.createsRole = slices.ContainsFunc(proposal.Steps, func(s fixer.Step) bool { return slices.Contains(s.Creates, "ClusterRoleBinding") })
	if len(proposal.Steps) > 0 && gocode.TimedOut(p.repo.Tree) {
		proposal.Checks = append(proposal.Checks, plan.Check{Status: plan.Unverified, What: "The analysis of the Go code ran out of time, so the code may need more than this."})
	}
	result := check.Settle(p.repo, proposal)
	if proposal.AllOrNothing && slices.ContainsFunc(result.Finding.Copies, func(c plan.Copy) bool { return c.Status == plan.Manual }) {
		return
	}
	if needless && p.repo != p.original.Repo && len(t.Propose(p.original).Steps) > 0 {
		f := &result.Finding
		f.Outcome, f.Reason, f.Copies, f.Next = plan.Fixed, "", nil, nil
		f.Diagnosis = []string{"The change for an error above cures this one too."}
	}
	if result.Finding.Audit = t.audit; p.suppress(result.Finding) {
		return
	}
	p.repo, p.programs, p.findings = result.Repo, append(p.programs, result.Programs...), append(p.findings, result.Finding)
}
