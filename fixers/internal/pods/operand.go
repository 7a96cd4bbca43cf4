package pods

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/operand"
	"github.com/fixperms/fixperms/fixers/plan"
)

// An Operand is what stands behind a Pod that Go code builds. The Pod's nodes are in no file.
type Operand struct {
	*operand.Pod
	// Survey has the pod.
	Survey   *operand.Survey
	manifest operand.Manifest
}

// OfOperand returns one view of a pod that Go code builds, or nil.
func OfOperand(repo *install.Repo, all *operand.Survey, built *operand.Pod, view operand.View) *Pod {
	manifest := built.Manifest(view)
	found := Of(repo.Built(built.Place().Path, strings.Join(manifest.Lines, "\n")+"\n"))
	if len(found) == 0 {
		return nil
	}
	found[0].Built = &Operand{built, all, manifest}
	return found[0]
}

// WithBuilt adds the pods that the repository's Go code builds.
func (s *Survey) WithBuilt() *Survey {
	all := operand.Of(s.Repo.Tree)
	s.cutShort = !all.Complete
	for _, built := range all.Pods {
		if pod := OfOperand(s.Repo, all, built, operand.View{}); pod != nil {
			s.Pods = append(s.Pods, pod)
		}
	}
	return s
}

// builtCopies lists the ways in which the code builds one workload.
func (s *Survey) builtCopies(pod *Pod) []*Pod {
	copies := []*Pod{pod}
	for _, other := range s.Pods {
		if other != pod && other.Built != nil && pod.Built.Is(other.Built.Pod) {
			copies = append(copies, other)
		}
	}
	return copies
}

// Views returns a pod that Go builds with its choices settled in each way, bare or not, and less
// some containers. A manifest's pod has one view.
func (p *Pod) Views(bare bool, without ...string) []*Pod {
	if p.Built == nil {
		return []*Pod{p}
	}
	first := OfOperand(p.Install.Repo, p.Built.Survey, p.Built.Pod, operand.View{Bare: bare, Without: without})
	last := OfOperand(p.Install.Repo, p.Built.Survey, p.Built.Pod, operand.View{Bare: bare, Without: without, Last: true})
	return slices.DeleteFunc([]*Pod{first, last}, func(view *Pod) bool { return view == nil })
}

// Built returns the code's container, or nil where Go does not build the pod.
func (c *Container) Built() *operand.Container {
	if c.Pod.Built == nil {
		return nil
	}
	all := c.Pod.Built.Containers
	return all[slices.IndexFunc(all, func(built *operand.Container) bool { return built.Name == c.Name })]
}

// place returns the code that gives the first value that matches, or else the pod's own place.
func (o *Operand) place(pattern *regexp.Regexp) gocode.Place {
	for i, line := range o.manifest.Lines {
		if pattern.MatchString(line) {
			return o.manifest.Sites[i].Place()
		}
	}
	return o.Place()
}

func copyAt(place gocode.Place, status plan.CopyStatus, note string) plan.Copy {
	return plan.Copy{Path: place.Path, Line: place.Line, Status: status, Note: note}
}
