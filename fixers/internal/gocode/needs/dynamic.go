package needs

import (
	"go/ast"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// readDynamic reads a call of client-go's dynamic or metadata client.
func (a *analysis) readDynamic(call gocode.Call) bool {
	does, ok := typedVerbs[call.Callee.Name]
	if !ok || call.Callee.Package != "k8s.io/client-go/dynamic" && call.Callee.Package != "k8s.io/client-go/metadata" {
		return false
	}
	type dynamicCall struct {
		gocode.Call
		clients []typedClient
	}
	for _, called := range gocode.PerCall(call.Value, func(v gocode.Value) dynamicCall {
		c, _ := v.Call()
		return dynamicCall{c, a.dynamicClients(c.Holder(), 0)}
	}) {
		for _, client := range called.clients {
			if !isForeign(called.Holder(), 0) {
				a.addVerb(called.Call, does, client)
			}
		}
	}
	return true
}

func (a *analysis) dynamicClients(v gocode.Value, depth int) []typedClient {
	var clients []typedClient
	for _, source := range assigned(v) {
		switch call, _ := source.Call(); {
		case call.Callee.Name == "Resource":
			for _, k := range a.kindsOfGVR(call.Arg(0)) {
				clients = append(clients, typedClient{kind: k})
			}
		case call.Callee.Name == "Namespace" && depth == 0:
			for _, client := range a.dynamicClients(call.Receiver, depth+1) {
				client.inNamespace = isNamespace(call.Arg(0))
				clients = append(clients, client)
			}
		default:
			clients = append(clients, typedClient{})
		}
	}
	return clients
}

var restVerbs = map[string]string{"Get": "get", "Post": "create", "Put": "update", "Patch": "patch", "Delete": "delete"}

// readREST reads a request that is built by hand, such as client.Post().Resource("pods").SubResource("exec").
func (a *analysis) readREST(call gocode.Call) bool {
	if call.Callee != (gocode.Name{Name: "Resource"}) || !call.Receiver.Exists() {
		return false
	}
	chain := map[string]gocode.Call{}
	for link, ok := outermost(call), true; ok && link.Receiver.Exists(); link, ok = link.Receiver.Call() {
		chain[link.Callee.Name] = link
	}
	for method, verb := range restVerbs {
		start, ok := chain[method]
		if !ok || start.NumArgs() > 1 || start.Expr.End() > call.Expr.End() {
			continue
		}
		r := request{verbs: []string{verb}, reason: "a REST request"}
		if name, ok := chain["Name"]; ok {
			r.object = name.Arg(0)
		} else if verb == "get" || verb == "delete" {
			return false // the rest of it is built elsewhere
		}
		if sub, ok := chain["SubResource"]; ok {
			r.subresource = sub.Arg(0).Text()
		} else if verb == "create" && r.object.Exists() {
			r.subresource = gocode.Hole
		}
		_, r.inNamespace = chain["Namespace"]
		a.add(call.Value, r, a.ofRESTClient(start.Receiver, call.Arg(0))...)
		return true
	}
	return false
}

// outermost returns the last call of a chain such as a.B().C().D().
func outermost(call gocode.Call) gocode.Call {
	for _, outer := range call.Func().Around(call.Expr) {
		if _, selects := outer.(*ast.SelectorExpr); selects {
			continue
		}
		expr, _ := outer.(ast.Expr)
		next, ok := call.At(expr).Call()
		if !ok || next.Receiver.Expr != call.Expr {
			break
		}
		call = next
	}
	return call
}

// ofRESTClient returns the resources of that name in the group of a REST client.
func (a *analysis) ofRESTClient(client, name gocode.Value) []kind {
	if isForeign(client, 0) {
		return nil
	}
	var paths []string
	for _, source := range client.Sources() {
		if call, _ := source.Call(); call.Callee.Name == "RESTClient" {
			paths = append(paths, groupClients(call.Receiver)...)
		}
	}
	var kinds []kind
	for _, plural := range name.Texts() {
		switch {
		case hasHole(plural):
			kinds = append(kinds, kind{})
		case len(slices.Compact(paths)) == 1:
			kinds = append(kinds, a.ofAccessor(paths[0], plural))
		case plural == "pods": // no other group's are written to, or have subresources
			kinds = append(kinds, resource("", plural))
		default:
			kinds = append(kinds, kind{Resource: kube.Resource{Plural: plural}})
		}
	}
	return kinds
}
