// Package applies finds the server-side applies in Go code whose body was read from the cluster.
//
// It follows variables, arguments and results by name, and checks no types. It loses the trail at
// a struct's field, at a channel, and at a method that several other packages declare.
package applies

import (
	"go/ast"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Place is a line of a file.
type Place struct {
	Path string
	Line int
}

// String marks the place for the prose of a plan.
func (p Place) String() string { return text.Place(p.Path, p.Line) }

// A Flow is one way in which an object gets from the cluster into the body of an apply.
type Flow struct {
	Read, Apply Place
	// Function names the function that holds Read.
	Function string
	// Danger is a destructive call that runs only once the apply succeeds, and DangerCall its name.
	Danger     Place
	DangerCall string
	// Edits clear the field. There are none where no variable holds the one object.
	Edits []text.Edit
	// Note is prose on what the edits do, or on what a person must do where there are none.
	Note string
}

func (f Flow) equals(other Flow) bool {
	return f.Read == other.Read && f.Apply == other.Apply && f.Danger == other.Danger && slices.Equal(f.Edits, other.Edits)
}

// Find returns every apply, and the flows that carry managed fields into them.
func Find(files *tree.Tree) (all []Place, flows []Flow) {
	p := &program{files: files, parsed: map[string][]*function{}, callSites: map[*function][]site{}}
	for _, apply := range p.calls("ApplyPatchType", "ApplyYAMLPatchType", "lient.Apply", ".Apply,", ".Apply)", "ApplyOptions", "ApplyConfigurationFromUnstructured") {
		sent := body(apply)
		if sent == nil {
			continue
		}
		all = append(all, apply.place())
		t := tracer{program: p, onPath: map[ast.Node]bool{}}
		for _, found := range t.trace(apply.in, sent) {
			flow := Flow{Read: found.read.place(), Apply: apply.place(), Function: found.read.in.Name.Name}
			if danger, ok := p.danger(apply, found.calls); ok {
				flow.Danger, flow.DangerCall = danger.place(), gosrc.Name(danger.call().Fun)
			}
			flow.Edits, flow.Note = found.clearing()
			if !slices.ContainsFunc(flows, flow.equals) {
				flows = append(flows, flow)
			}
		}
	}
	return all, flows
}

// body returns what a call sends as a server-side apply, or nil where it is none.
func body(s site) ast.Expr {
	name, args := gosrc.Name(s.call().Fun), s.call().Args
	for i, arg := range args {
		selector, _ := arg.(*ast.SelectorExpr)
		switch {
		case selector == nil:
		case strings.HasPrefix(selector.Sel.Name, "Apply") && strings.HasSuffix(selector.Sel.Name, "PatchType") && i+1 < len(args):
			return args[i+1]
		case selector.Sel.Name == "Apply" && i > 0 && strings.HasSuffix(s.in.importOf(selector.X), "controller-runtime/pkg/client"):
			return args[i-1]
		}
	}
	switch {
	case name == "ApplyConfigurationFromUnstructured" && len(args) == 1:
		return args[0]
	case (name == "Apply" || name == "ApplyStatus") && len(args) >= 4 && strings.Contains(s.in.valueOf(args[3]), "ApplyOptions"):
		return args[2] // the dynamic client's
	}
	return nil
}

// valueOf returns an expression as it is written, or for a variable what it was last given.
func (f *function) valueOf(expr ast.Expr) string {
	written := f.file.Source(expr)
	for node := range ast.Preorder(f.Body) {
		if assign, ok := node.(*ast.AssignStmt); ok && assign.End() < expr.Pos() && variable(expr) != "" && variable(assign.Lhs[0]) == variable(expr) {
			written = f.file.Source(assign.Rhs[0])
		}
	}
	return written
}

var (
	destructive = regexp.MustCompile(`^(?i:delete|destroy|purge|evict|uninstall|teardown)`)
	clusterWord = regexp.MustCompile(`(?i)ctx|context|client|\bcli\b`)
)

// danger finds a destructive call after the apply, or after a call that leads to it. In callers
// that the object does not come through, it counts only one that shares an argument with the call.
func (p *program) danger(apply site, leading []site) (site, bool) {
	for _, s := range append([]site{apply}, leading...) {
		if found := destructiveAfter(s); len(found) > 0 {
			return found[0], true
		}
	}
	if len(leading) > 0 {
		return site{}, false
	}
	for _, caller := range p.callers(apply.in) {
		for _, found := range destructiveAfter(caller) {
			if shareObject(caller.call(), found.call()) {
				return found, true
			}
		}
	}
	return site{}, false
}

func destructiveAfter(s site) []site {
	var found []site
	for node := range ast.Preorder(s.in.Body) {
		call, ok := node.(*ast.CallExpr)
		if !ok || gosrc.Name(call.Fun) == "delete" || !destructive.MatchString(gosrc.Name(call.Fun)) {
			continue
		}
		if (receiver(call) == nil || clusterWord.MatchString(s.in.file.Source(call))) && s.in.reaches(s.node, call) {
			found = append(found, site{s.in, call})
		}
	}
	return found
}

func shareObject(a, b *ast.CallExpr) bool {
	return slices.ContainsFunc(a.Args, func(arg ast.Expr) bool {
		name := variable(arg)
		return name != "" && !clusterWord.MatchString(name) && slices.ContainsFunc(b.Args, func(other ast.Expr) bool { return variable(other) == name })
	})
}
