package copies

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// A profile holds the facts about an account that can link it to another.
type profile struct {
	*rbac.Account
	label    string
	stem     []string
	programs []Program
	images   []string
	// groups are the custom API groups in its rules, and controls the repository's kinds that it reconciles.
	groups, controls []string
	// reports is set where it writes the status of what it controls, which a mere user of a kind does not.
	reports bool
	// owns lists the CRDs that the CSV which runs it owns.
	owns []string
	// places are where its ServiceAccount and its bindings are written.
	places []place
}

type place struct {
	path string
	line int
	name string
}

func (s *Survey) profile(a *rbac.Account) *profile {
	if s.profiles[a] != nil {
		return s.profiles[a]
	}
	p := &profile{Account: a, label: a.Label(), programs: programs(a.Workloads), groups: customGroups(a.Rules()), controls: Controlled(s.Repo, a.Rules())}
	p.stem, p.reports = names.Stem(p.label), slices.ContainsFunc(p.controls, func(kind string) bool {
		plural, group, _ := strings.Cut(kind, ".")
		return writesStatus(kube.NewIndex(a.Rules()), group, plural)
	})
	for _, program := range p.programs {
		if program.Image != "" {
			p.images = append(p.images, program.Image)
		}
	}
	for _, w := range a.Workloads {
		for _, crd := range w.Object.Node().Get("spec", "customresourcedefinitions", "owned").Items() {
			p.owns = append(p.owns, crd.Get("name").Value())
		}
	}
	objects := []*install.Object{a.Object}
	for _, h := range a.Holdings {
		objects = append(objects, h.Object)
	}
	for _, object := range objects {
		if object != nil && object.Line() > 0 {
			p.places = append(p.places, place{object.Path, object.Line(), a.WrittenName})
		}
	}
	s.profiles[a] = p
	return p
}

func customGroups(rules []rbacv1.PolicyRule) []string {
	var groups []string
	for _, rule := range rules {
		groups = append(groups, rule.APIGroups...)
	}
	groups = slices.Compact(slices.Sorted(slices.Values(groups)))
	return slices.DeleteFunc(groups, func(group string) bool { return !kube.IsCustomGroup(group) })
}

// Controlled lists the repository's own kinds that the rules let a controller reconcile: those
// whose status they write, or where they write none, those that they watch and change.
func Controlled(repo *install.Repo, rules []rbacv1.PolicyRule) []string {
	rules = slices.DeleteFunc(slices.Clone(rules), func(rule rbacv1.PolicyRule) bool {
		return !slices.ContainsFunc(rule.APIGroups, func(group string) bool {
			return group == "*" && !slices.Contains(rule.Resources, "*") || group != "*" && !kube.IsPlatformGroup(group)
		})
	})
	if len(rules) == 0 {
		return nil
	}
	index := kube.NewIndex(rules)
	var reported, changed []string
	for _, kind := range repo.OwnKinds() {
		may := func(verb string) bool {
			return index.Gives(kube.Permission{Verb: verb, Group: kind.Group, Resource: kind.Plural})
		}
		if writesStatus(index, kind.Group, kind.Plural) {
			reported = append(reported, kind.Plural+"."+kind.Group)
		} else if may("watch") && (may("update") || may("patch")) {
			changed = append(changed, kind.Plural+"."+kind.Group)
		}
	}
	if len(reported) > 0 {
		return reported
	}
	return changed
}

func writesStatus(index kube.Index, group, plural string) bool {
	return index.Gives(kube.Permission{Verb: "update", Group: group, Resource: plural + "/status"}) ||
		index.Gives(kube.Permission{Verb: "patch", Group: group, Resource: plural + "/status"})
}

func shared[T comparable](a, b []T) int {
	return len(slices.DeleteFunc(slices.Clone(a), func(value T) bool { return !slices.Contains(b, value) }))
}

// differ reports whether both sides say something, and none of it agrees.
func differ[T comparable](a, b []T) bool { return len(a) > 0 && len(b) > 0 && shared(a, b) == 0 }

var accountGraph = Graph[*profile, *install.Install]{
	Install:  func(p *profile) *install.Install { return p.Install().Default() },
	Facts:    []Fact[*profile]{sameSource, If(sameName), sameProgram, sameKinds, sameOwned, If(sameStem), If(sameInChart)},
	Distinct: distinct,
}

// distinct holds of two accounts of one install, of the controllers of different kinds, and of two
// that each have markers of their own, unless they run the very same images.
func distinct(a, b *profile) bool {
	if a.Install().Default() == b.Install().Default() {
		// A name that nothing creates or uses is a slip, and a folder may hold alternatives for other namespaces.
		inUse := func(p *profile) bool { return p.Created() && len(p.Workloads)+len(p.Holdings) > 0 }
		return inUse(a) && inUse(b) && (a.label != b.label || a.Namespace != b.Namespace && !a.Install().Loose || differ(a.images, b.images))
	}
	return a.label != b.label && len(a.programs) > 0 && len(b.programs) > 0 &&
		(differ(a.controls, b.controls) || !runSameImages(a, b) && differ(a.markedFiles(), b.markedFiles()))
}

func runSameImages(a, b *profile) bool {
	return len(a.images) > 0 && shared(a.images, b.images) == len(a.images) && shared(b.images, a.images) == len(b.images)
}

// markedFiles lists the Go files from whose markers the account's roles are generated.
func (p *profile) markedFiles() []string {
	var files []string
	for _, source := range SourcesOf(p.Account) {
		files = append(files, source.Sources...)
	}
	return files
}

// conflict holds where two accounts of one name run other images, and their namespaces or API groups differ too.
func conflict(a, b *profile) bool {
	apart := a.Namespace != b.Namespace && a.Namespace != rbac.Chosen && b.Namespace != rbac.Chosen
	return differ(a.images, b.images) && (apart || differ(a.groups, b.groups)) || differ(a.controls, b.controls) && (len(a.stem) == 0 || apart) ||
		(a.Install().Standing == install.Operand) != (b.Install().Standing == install.Operand)
}

func sameSource(a, b *profile) int { return shared(a.places, b.places) }

// sameName needs a second fact for a name that any scaffold gives.
func sameName(a, b *profile) bool {
	if len(a.stem) > 0 && slices.Equal(a.stem, b.stem) {
		return (a.label == b.label || names.Parse(a.Name).Matches(b.label) || names.Parse(b.Name).Matches(a.label) || names.Same(a.Name, b.Name)) && !conflict(a, b)
	}
	if a.WrittenName != b.WrittenName || !names.Parse(a.WrittenName).Literal() || conflict(a, b) {
		return false
	}
	sameGroups := len(a.groups) > 0 && slices.Equal(a.groups, b.groups) && len(a.Workloads)+len(b.Workloads) == 0
	return len(names.Stem(a.WrittenName)) > 0 || shared(a.controls, b.controls) > 0 || len(a.controls)+len(b.controls) == 0 && (holdSameRole(a, b) || sameGroups)
}

func holdSameRole(a, b *profile) bool {
	return slices.ContainsFunc(a.Holdings, func(x rbac.Holding) bool {
		return len(names.Stem(x.Role.WrittenName)) > 0 && !x.Role.SinglePurpose() &&
			slices.ContainsFunc(b.Holdings, func(y rbac.Holding) bool { return x.Role.WrittenName == y.Role.WrittenName })
	})
}

// sameProgram does not link a controller to an account that only shares its binary, as a webhook may.
func sameProgram(a, b *profile) int {
	weight := 0
	for _, x := range a.programs {
		best := 0
		for _, y := range b.programs {
			best = max(best, x.Is(y))
		}
		weight += best // two products may share one image, such as a webhook's
	}
	if weight == 0 || (len(a.controls) == 0) != (len(b.controls) == 0) && len(a.Holdings) > 0 && len(b.Holdings) > 0 {
		return 0
	}
	return weight
}

func onEveryNode(p *profile) bool {
	return !slices.ContainsFunc(p.Workloads, func(w install.Workload) bool { return w.Kind != "DaemonSet" })
}

// mayRunTheSame reports whether no image, command or kind of workload tells two accounts apart.
func mayRunTheSame(a, b *profile) bool {
	return onEveryNode(a) == onEveryNode(b) && slices.ContainsFunc(a.programs, func(x Program) bool {
		return slices.ContainsFunc(b.programs, func(y Program) bool {
			return x.MayBe(y) || (x.Image == "" || y.Image == "") && x.Words == y.Words // a chart may run its image another way
		})
	})
}

// sameOwned links two bundles whatever their images are called, since OLM lets only one operator own a CRD.
func sameOwned(a, b *profile) int {
	if a.Model == b.Model || (len(a.controls) == 0) != (len(b.controls) == 0) {
		return 0
	}
	return shared(a.owns, b.owns)
}

func hasAgent(p *profile) bool {
	return slices.ContainsFunc(p.Workloads, func(w install.Workload) bool { return w.Kind == "DaemonSet" })
}

// sameKinds links the controllers of one kind. An operator's agents on the nodes and its tests work
// with its kinds too, so the accounts must agree in more than that.
func sameKinds(a, b *profile) int {
	alike := a.reports == b.reports || slices.Equal(a.groups, b.groups) && slices.Equal(a.stem, b.stem)
	unknown := (len(a.Workloads) == 0 || len(b.Workloads) == 0) && alike || runVariants(a, b)
	count := shared(a.controls, b.controls)
	if count > 0 && (mayRunTheSame(a, b) && hasAgent(a) == hasAgent(b) || unknown && slices.Equal(a.controls, b.controls) && a.Created() && b.Created()) {
		return count
	}
	return 0
}

// runVariants reports whether two accounts run one command from images such as NAME, NAME-nightly and k8s-NAME.
func runVariants(a, b *profile) bool {
	return slices.Equal(a.groups, b.groups) && onEveryNode(a) == onEveryNode(b) && slices.ContainsFunc(a.programs, func(x Program) bool {
		return slices.ContainsFunc(b.programs, func(y Program) bool {
			return x.Command != "" && x.Command == y.Command && x.Words == y.Words && (extends(x.Image, y.Image) || extends(y.Image, x.Image))
		})
	})
}

func extends(image, shorter string) bool {
	return strings.HasPrefix(image, shorter+"-") || strings.HasSuffix(image, "-"+shorter)
}

// sameStem links names that differ only in a scaffold's words, where both run what may be one program.
func sameStem(a, b *profile) bool {
	return len(a.stem) > 0 && slices.Equal(a.stem, b.stem) && mayRunTheSame(a, b) && !conflict(a, b) &&
		(shared(a.groups, b.groups) > 0 || shared(a.controls, b.controls) > 0 || len(a.groups)+len(b.groups) == 0)
}

// sameInChart links a chart's account to one whose name lacks only the chart's own.
func sameInChart(a, b *profile) bool {
	prefixed := func(inChart, other *profile) bool {
		return inChart.Install().HasValues && !other.Install().HasValues && len(names.Stem(other.WrittenName)) > 0 &&
			inChart.label == inChart.Install().ChartName()+"-"+other.WrittenName
	}
	return (prefixed(a, b) || prefixed(b, a)) && !differ(a.images, b.images) && !differ(a.groups, b.groups) && !conflict(a, b)
}
