package pods

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// A profile holds the facts about a pod that can link it to another.
type profile struct {
	*Pod
	label string
	// stem has the words that set the workload's name apart.
	stem []string
	// These are of the container that the pod exists for:
	container string
	program   copies.Program
	operator  bool
	// stock is set where it runs a bare system or an official server, as unrelated workloads do too.
	stock bool
}

// packagingWords say how a workload is shipped, and not which it is.
var packagingWords = []string{"deployment", "chart", "helm"}

func profileOf(pod *Pod) *profile {
	main := pod.main()
	p := &profile{Pod: pod, label: pod.Label(), container: main.Label(), program: copies.ProgramOf(main.Node), operator: main.Operator()}
	p.stem = slices.DeleteFunc(names.Stem(p.label), func(word string) bool { return slices.Contains(packagingWords, word) })
	p.stock = image.Toolbox(main.Image) || image.OfficialServer(main.Image)
	return p
}

// ownFacts link pods by what their manifests say, the surest first.
var ownFacts = []copies.Fact[*profile]{copies.If(sameSource), copies.If(sameName), copies.If(sameStem), copies.If(sameProgram)}

// link sorts the pods into groups of copies.
func (s *Survey) link() [][]*profile {
	var profiles []*profile
	for _, pod := range s.Pods {
		if pod.Built == nil {
			profiles = append(profiles, profileOf(pod))
		}
	}
	graph := copies.Graph[*profile, *install.Install]{
		Install: func(p *profile) *install.Install { return p.Install.Default() },
		Facts:   append(slices.Clone(ownFacts), copies.If(s.sameAccount)),
		// One install holds a workload once, unless under one name in files or modes that are alternatives.
		Distinct: func(a, b *profile) bool { return together(a.Pod, b.Pod) && a.Name != b.Name },
	}
	return graph.Link(profiles, s.Repo.Stopped)
}

// sameSource holds of the overlays of one base.
func sameSource(a, b *profile) bool {
	return a.Kind == b.Kind && a.Object.Path == b.Object.Path && a.Object.Kind != install.CSVKind && a.Object.Line() == b.Object.Line()
}

func sameImage(a, b *profile) bool {
	return a.program.Image != "" && a.program.Image == b.program.Image
}

// openImage reports whether a build or an installer chooses either image, so that images tell nothing.
func openImage(a, b *profile) bool { return a.program.Image == "" || b.program.Image == "" }

func sameRole(a, b *profile) bool { return a.container == b.container || a.operator && b.operator }

// serverKinds are the kinds among which a project may let its users choose for one workload.
var serverKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "DeploymentConfig"}

// sameName needs the image, or the container's role where the images do not conflict.
func sameName(a, b *profile) bool {
	switch {
	case a.label != b.label:
		return false
	case a.Kind != b.Kind:
		return slices.Contains(serverKinds, a.Kind) && slices.Contains(serverKinds, b.Kind) && sameImage(a, b) && a.program == b.program
	}
	return sameImage(a, b) || sameRole(a, b) && (openImage(a, b) || len(a.stem) > 0 && a.operator)
}

// sameStem links names that differ only in a scaffold's words.
func sameStem(a, b *profile) bool {
	return a.Kind == b.Kind && slices.Equal(a.stem, b.stem) && (sameImage(a, b) || len(a.stem) > 0 && sameRole(a, b) && openImage(a, b))
}

// sameProgram links one image and command, unless each name has a word that the other lacks.
func sameProgram(a, b *profile) bool {
	return a.Kind == b.Kind && !a.stock && sameImage(a, b) && a.program == b.program && sameRole(a, b) &&
		(subset(a.stem, b.stem) || subset(b.stem, a.stem))
}

func subset(few, many []string) bool {
	return !slices.ContainsFunc(few, func(word string) bool { return !slices.Contains(many, word) })
}

// sameAccount links operators whose accounts are copies. Reading accounts takes time, so it is the last fact.
func (s *Survey) sameAccount(a, b *profile) bool {
	if a.Kind != b.Kind || !a.operator || !b.operator || together(a.Pod, b.Pod) || !openImage(a, b) || !a.program.MayBe(b.program) {
		return false
	}
	account := s.accountOf(a.Pod)
	return account != nil && account == s.accountOf(b.Pod)
}

// accountOf returns the account that runs the pod and no other workload, or nil.
func (s *Survey) accountOf(pod *Pod) *copies.Account {
	if s.accounts == nil {
		s.accounts = copies.Read(s.Repo, func(*install.Install) bool { return false })
	}
	s.accounts.Widen(func(chart *install.Install) bool { return chart == pod.Install.Default() })
	for _, account := range s.accounts.Accounts() {
		if account.Any(func(member *rbac.Account) bool {
			return member.Install().Default() == pod.Install.Default() && len(member.Workloads) == 1 && member.Workloads[0].Name == pod.Name
		}) {
			return account
		}
	}
	return nil
}

// alike reports whether the manifests of two pods show that they are one workload.
func alike(a, b *Pod) bool {
	x, y := profileOf(a), profileOf(b)
	return slices.ContainsFunc(ownFacts, func(fact copies.Fact[*profile]) bool { return fact(x, y) > 0 })
}
