// Package applies finds the server-side applies in Go code whose body was read from the cluster.
//
// It loses the trail at a struct's field and at a channel.
package applies

import (
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Place is a line of a file.
type Place = gocode.Place

// A Flow is one way in which an object gets from the cluster into the body of an apply.
type Flow struct {
	Read, Apply Place
	// Function names the function that holds Read.
	Function string
	// Danger is a destructive call that runs only once the apply succeeds, and DangerCall its name.
	Danger     Place
	DangerCall string
	// MayBeReplaced is set where a callback, which is not followed, gets the object before it is sent.
	MayBeReplaced bool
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
	scope := gocode.Of(files).Everywhere()
	funcs := scope.Mentioning("ApplyPatchType", "ApplyYAMLPatchType", "lient.Apply", ".Apply,", ".Apply)", "ApplyOptions", "ApplyConfigurationFromUnstructured")
	added := names{}
	for apply := range scope.Calls(slices.DeleteFunc(slices.Clone(funcs), isGenerated)...) {
		sent := body(apply)
		if !sent.Exists() {
			continue
		}
		all = append(all, apply.Place())
		t := tracer{onPath: map[gocode.Value]bool{}}
		for _, found := range t.trace(sent) {
			flow := Flow{Read: found.read.Place(), Apply: apply.Place(), Function: found.read.Func().Name()}
			flow.MayBeReplaced = sent.Variable() != nil && slices.ContainsFunc(callsWith(sent), func(call gocode.Call) bool {
				return call.Function().Variable() != nil && apply.Func().Leads(call.Expr, apply.Expr)
			})
			if destroying, ok := danger(apply, found.calls); ok {
				flow.Danger, flow.DangerCall = destroying.Place(), nameOf(destroying)
			}
			flow.Edits, flow.Note = found.clearing(added)
			if !slices.ContainsFunc(flows, flow.equals) {
				flows = append(flows, flow)
			}
		}
	}
	return all, flows
}

func isGenerated(f *gocode.Func) bool {
	return strings.HasPrefix(path.Base(f.File.Path), "zz_") || tree.HasFolder(f.File.Path, "clientset", "fake", "mocks", "generated")
}

// body returns what a call sends as a server-side apply, or the zero Value where it is none.
func body(call gocode.Call) gocode.Value {
	for i, argument := range call.Args(0) {
		switch name := argument.Name(); {
		case strings.HasPrefix(name.Name, "Apply") && strings.HasSuffix(name.Name, "PatchType"):
			return call.Arg(i + 1)
		case name == gocode.Name{Package: gocode.ControllerRuntime + "/pkg/client", Name: "Apply"}:
			return call.Arg(i - 1)
		}
	}
	switch name := call.Callee.Name; {
	case name == "ApplyConfigurationFromUnstructured":
		return call.Arg(0)
	case (name == "Apply" || name == "ApplyStatus") && strings.Contains(described(call.Arg(3)), "ApplyOptions"):
		return call.Arg(2) // the dynamic client's
	}
	return gocode.Value{}
}

var (
	destructive = regexp.MustCompile(`^(?i:delete|destroy|purge|evict|uninstall|teardown)`)
	clusterWord = regexp.MustCompile(`(?i)ctx|context|client|\bcli\b`)
)

// danger finds a destructive call after the apply, or after a call that leads to it. In callers
// that the object does not come through, it counts only one that shares an argument with the call.
func danger(apply gocode.Call, leading []gocode.Call) (gocode.Call, bool) {
	for _, call := range append([]gocode.Call{apply}, leading...) {
		if found := destructiveAfter(call); len(found) > 0 {
			return found[0], true
		}
	}
	if len(leading) > 0 {
		return gocode.Call{}, false
	}
	for _, caller := range apply.Scope().Callers(apply.Func()) {
		for _, found := range destructiveAfter(caller) {
			if shareObject(caller, found) {
				return found, true
			}
		}
	}
	return gocode.Call{}, false
}

func destructiveAfter(first gocode.Call) []gocode.Call {
	var found []gocode.Call
	for call := range first.Scope().Calls(first.Func()) {
		if name := nameOf(call); name == "delete" || !destructive.MatchString(name) {
			continue
		}
		_, isPlain := call.Function().Expr.(*ast.Ident)
		if (isPlain || clusterWord.MatchString(call.Written())) && first.Func().Leads(first.Expr, call.Expr) && !onlyAfterFailure(first, call.Value) {
			found = append(found, call)
		}
	}
	return found
}

// nameOf also names a function value.
func nameOf(call gocode.Call) string { return gosrc.Name(call.Function().Expr) }

func shareObject(a, b gocode.Call) bool {
	return slices.ContainsFunc(a.Args(0), func(argument gocode.Value) bool {
		variable := argument.Variable()
		return variable != nil && !clusterWord.MatchString(variable.Name()) &&
			slices.ContainsFunc(b.Args(0), func(other gocode.Value) bool { return other.Variable() == variable })
	})
}
