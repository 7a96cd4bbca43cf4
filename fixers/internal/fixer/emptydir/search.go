package emptydir

import (
	"cmp"
	"path"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A search looks for the container that made a write.
type search struct {
	write
	env    fixer.Env
	survey *pods.Survey
	images image.Catalog
	// noGuesses leaves out the evidence that rests on what a container or its image is called.
	noGuesses bool

	source       string
	sourceSought bool
}

func newSearch(env fixer.Env, w write) *search {
	w.container = cmp.Or(env.Hints.Container, w.container)
	needles := slices.Concat(w.pod.Needles(), tellingPaths(w.path), tellingWords(w.path), []string{w.container, w.workDir, w.program})
	if w.chart != "" {
		needles = append(needles, "name: "+w.chart)
	}
	for _, name := range w.mentioned {
		needles = append(needles, name.Stem)
	}
	if w.operator {
		needles = append(needles, "leader-elect", "name: manager", "operator")
	}
	return &search{write: w, env: env, survey: pods.Look(env.Repo, env.Hints.Install, needles...).WithBuilt(), images: image.Open(env.Repo.Tree)}
}

// find returns the writer and says how it is known, or else returns nil and declines.
func (s *search) find(p fixer.Proposal) (*pods.Container, fixer.Proposal) {
	named, how := s.named()
	if len(named) == 0 || s.pod.Stem != "" && how == nil {
		s.survey.AddOptional(append(s.pod.Needles(), s.container)...)
		named, how = s.named()
	}
	if len(named) == 0 {
		return nil, s.notOurs(p)
	}
	best := s.likeliest(named, how != nil)
	if len(best) == 1 && best[0].guessed { // the choice must stand without the guess
		sober := *s
		sober.noGuesses = true
		if tied := s.distinct(append(best, sober.likeliest(named, how != nil)...)); len(tied) > 1 {
			best = tied
		}
	}
	switch {
	case len(best) == 0:
		return nil, s.notOurs(p)
	case len(best) > 1:
		return nil, s.ask(p, best)
	}
	writer, reasons := best[0], slices.Concat(how, best[0].reasons)
	if len(how) == 0 && s.env.Hints.Install == "" {
		if doubt := s.doubt(writer); doubt != "" {
			p.Next = []string{"Paste the `kubectl logs` command with its output, or say which container failed with `container=` or `install=`."}
			return nil, p.Decline(plan.Unclear, "Nothing shows that "+writer.String()+" made this write. "+doubt)
		}
	}
	if len(reasons) == 0 {
		reasons = []string{"no other in the repository fits"}
	}
	p.Diagnosis = append(p.Diagnosis, "The writer is "+writer.String()+": "+text.Join(reasons...)+".")
	return writer.Container, p
}

// likeliest returns the containers for which most speaks, one copy of each.
func (s *search) likeliest(containers []*pods.Container, pointedAt bool) []suspect {
	var suspects []suspect
	for _, c := range containers {
		found := s.weigh(c)
		plausible := found.weight >= fair || s.couldWrite(c, pointedAt || s.env.Hints.Install != "")
		if s.container != "" || len(containers) == 1 && pointedAt || plausible && !s.cannotWrite(c) {
			suspects = append(suspects, found)
		}
	}
	best := s.distinct(pods.Leading(suspects, suspect.outdoes))
	for _, settle := range []func([]suspect) []suspect{s.corroborated, s.notTheOperator, s.exposed} {
		if len(best) > 1 {
			best = settle(best)
		}
	}
	return best
}

// named returns the containers that the hints and the names in the report allow, and in prose
// which of those names point at them.
func (s *search) named() (containers []*pods.Container, how []string) {
	allowed := slices.DeleteFunc(slices.Clone(s.survey.Pods), func(p *pods.Pod) bool { return !p.Within(s.env.Hints.Install) })
	hinted := s.env.Hints.Install != "" || s.env.Hints.Container != ""
	if fitting := s.pod.Among(allowed); len(fitting) > 0 || !hinted {
		if allowed = fitting; len(fitting) > 0 && s.pod.Fit(fitting[0]) > pods.Possible {
			how = append(how, "the report shows that pod")
		}
	}
	for _, pod := range allowed {
		containers = append(containers, pod.Containers...)
	}
	if s.container == "" {
		return slices.DeleteFunc(containers, func(c *pods.Container) bool { return s.initFailed && !c.Init }), how
	}
	containers = pods.Called(containers, s.container)
	if len(containers) > 0 && containers[0].Fit(s.container) > pods.Possible {
		how = append(how, "that container is named")
	}
	return containers, how
}

// distinct keeps one copy of each container, one with a read-only root where there is such.
func (s *search) distinct(suspects []suspect) []suspect {
	var kept []suspect
	var seen []*pods.Container
	readOnly := slices.DeleteFunc(slices.Clone(suspects), func(c suspect) bool { return !readOnlyRoot(c.Container) })
	for _, c := range append(readOnly, suspects...) {
		if slices.Contains(seen, c.Container) {
			continue
		}
		kept = append(kept, c)
		for _, pod := range s.survey.Copies(c.Pod) {
			seen = append(seen, c.In(pod))
		}
	}
	return kept
}

// exposed settles a tie in favour of the containers whose root is read-only. Of those, one that has
// the mount already gives way only to a close relative: the report may be older than that mount.
func (s *search) exposed(tied []suspect) []suspect {
	readOnly := slices.DeleteFunc(slices.Clone(tied), func(c suspect) bool { return !readOnlyRoot(c.Container) })
	mounted := func(c suspect) bool { m := mountOver(c.Container, s.path); return m != nil && m.writable() }
	bare := slices.DeleteFunc(slices.Clone(readOnly), mounted)
	if len(bare) == 0 && len(readOnly) > 0 {
		return readOnly[:1] // whichever it was, there is nothing to add
	}
	if len(bare) != 1 {
		return tied
	}
	stranger := func(c suspect) bool { return mounted(c) && c.Image != bare[0].Image }
	if slices.ContainsFunc(tied, stranger) {
		return tied
	}
	bare[0].reasons = append(bare[0].reasons, "it alone has a read-only root and no volume there")
	return bare
}

// doubt says in prose why a container that the report does not name may not be the writer.
func (s *search) doubt(writer suspect) string {
	switch {
	case writer.weight >= fair:
		return ""
	case !s.survey.Complete():
		return "The repository has too many installs to choose one by elimination."
	case writer.weight == 0 && !readOnlyRoot(writer.Container) && writer.Pod.Install.HasDependencies():
		return "It may come from one of the charts that this one depends on."
	case isBuilt(writer):
		return s.builtDoubt(writer)
	case !writer.Operator():
		return ""
	}
	if rival := s.exposedOperand(writer); rival != nil {
		return "It may come from " + rival.String() + "."
	}
	builders := pods.Builders(s.env.Repo.Tree)
	if len(builders) > 0 && (s.language != golang || writer.weight == 0 && !readOnlyRoot(writer.Container)) {
		return "It may come from a pod that the operator builds, as at " + builders[0].Place() + "."
	}
	return ""
}

func (s *search) ask(p fixer.Proposal, tied []suspect) fixer.Proposal {
	var names, paths, described []string
	for _, c := range tied {
		names, paths = append(names, c.Label()), append(paths, c.Pod.Object.Path)
		name := text.Code(c.Pod.Label() + "/" + c.Label())
		if m := mountOver(c.Container, s.path); m != nil {
			name += " (which already mounts " + m.String() + ")"
		}
		described = append(described, name)
	}
	const most = 8
	if len(described) > most {
		described = append(described[:most], "others")
	}
	why := "The report does not show which container wrote. It could be any of " + text.Join(described...) + "."
	names, paths = slices.Compact(slices.Sorted(slices.Values(names))), slices.Compact(slices.Sorted(slices.Values(paths)))
	if len(names) < len(tied) && len(paths) > 1 {
		return p.Ask("install", paths, why)
	}
	return p.Ask("container", names, why)
}

func (s *search) notOurs(p fixer.Proposal) fixer.Proposal {
	what := "a container that could make this write to " + text.Code(s.path)
	switch {
	case s.container != "":
		what = "a container " + text.Code(s.container)
	case s.pod.Stem != "":
		what = "a workload that fits the pod name " + text.Code(s.pod.Stem)
	}
	p = p.Decline(plan.NotOurs, "No live manifest of this repository has "+what+".")
	if why, next := s.objection(s.env, nil, nil, s.folder()); why != "" && path.IsAbs(s.path) {
		p.Diagnosis, p.Next = append(p.Diagnosis, why), []string{next}
		return p
	}
	p.Next = []string{"If a manifest has it under another name, point at it with `install=` or `container=`."}
	if built := pods.Likeliest(pods.Builders(s.env.Repo.Tree), pods.Builder.Source, s.pod, s.container); len(built) > 0 {
		p.Diagnosis = append(p.Diagnosis, "The pod may be the one that "+built[0].Place()+" builds at run time.")
		p.Next = slices.Insert(p.Next, 0, "Add an emptyDir volume and a mount at "+text.Code(s.folder())+" in that code.")
	}
	return p
}
