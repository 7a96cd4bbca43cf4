package needs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// A typedVerb is what a method of a generated client requests.
type typedVerb struct{ verb, subresource string }

var typedVerbs = map[string]typedVerb{
	"Get": {"get", ""}, "List": {"list", ""}, "Watch": {"watch", ""}, "Create": {"create", ""}, "Update": {"update", ""},
	"Patch": {"patch", ""}, "Apply": {"patch", ""}, "Delete": {"delete", ""}, "DeleteCollection": {"deletecollection", ""},
	"UpdateStatus": {"update", "status"}, "ApplyStatus": {"patch", "status"}, "PatchStatus": {"patch", "status"},
	"GetScale": {"get", "scale"}, "UpdateScale": {"update", "scale"}, "ApplyScale": {"patch", "scale"},
	"GetLogs": {"get", "log"}, "ProxyGet": {"get", "proxy"}, "Bind": {"create", "binding"}, "CreateToken": {"create", "token"},
	"Evict": {"create", "eviction"}, "EvictV1": {"create", "eviction"}, "EvictV1beta1": {"create", "eviction"},
	"UpdateEphemeralContainers": {"update", "ephemeralcontainers"}, "UpdateResize": {"update", "resize"},
	"UpdateApproval": {"update", "approval"}, "Finalize": {"update", "finalize"},
}

// A typedClient is a generated client of one resource. They all follow client-gen's convention:
// clientset.AppsV1().Deployments(namespace) is a DeploymentInterface of the package …/typed/apps/v1.
type typedClient struct {
	kind
	inNamespace bool
}

// readTyped reads a call of a generated client, of client-go or of any other project.
func (a *analysis) readTyped(call gocode.Call) bool {
	does, ok := typedVerbs[call.Callee.Name]
	if !ok || call.Callee.Package != "" && !a.isOwnInterface(call) || !call.Receiver.Exists() {
		return false
	}
	clients := a.typedClients(call.Receiver)
	for _, client := range clients {
		if client.Plural == "evictions" {
			client.kind = resource("", "pods")
		}
		a.addVerb(call, does, client)
	}
	return len(clients) > 0
}

// isOwnInterface reports whether the method is of an interface that none of the repository's types fills.
func (a *analysis) isOwnInterface(call gocode.Call) bool {
	p := a.scope.Code().Package(call.Callee.Package)
	return p != nil && p.Own() && call.IsAbstract() && len(call.Callees()) == 0
}

// addVerb records a call of a generated or dynamic client.
func (a *analysis) addVerb(call gocode.Call, does typedVerb, client typedClient) {
	method := call.Callee.Name
	r := request{verbs: []string{does.verb}, subresource: does.subresource, reason: "a call of " + method, inNamespace: client.inNamespace}
	first := 1 // the first argument after the context, which older clients do not take
	if gocode.NameOf(call.Arg(0).Type()).Name != "Context" && (isText(call.Arg(0)) || call.NumArgs() == 1) {
		first = 0
	}
	if !slices.Contains([]string{"list", "watch", "deletecollection"}, does.verb) {
		if r.object = call.Arg(first); !isText(r.object) {
			r.object = r.object.Field("Name")
		}
	}
	if r.subresource == "" {
		r.subresource = trailingSubresource(call, first)
	}
	if r.subresource == "" && (method == "Apply" || method == "Patch" && isApplyType(call.Arg(first+1))) {
		r.verbs, r.reason = []string{"create", "patch"}, "a server-side apply"
	}
	a.add(call.Value, r, client.kind)
}

func isText(v gocode.Value) bool { return gocode.IsString(v.Type()) }

// trailingSubresource returns what follows a call's options, as in Patch(…, opts, "status").
func trailingSubresource(call gocode.Call, first int) string {
	last := call.Arg(call.NumArgs() - 1)
	if call.NumArgs() < first+3 || gocode.NameOf(last.Type()).Package == metaPackage {
		return ""
	}
	if !isText(last) {
		last = call.Args(call.NumArgs() - 1)[0]
		if len(last.Part()) == 0 || last.IsUnsetEverywhere() {
			return ""
		}
	}
	if text := last.Text(); !hasHole(text) {
		return strings.Trim(text, "/") // the client joins it into a path
	}
	return gocode.Hole
}

// isGenerated reports whether a value's type is from a package of a generated client, such as "typed".
func isGenerated(v gocode.Value, part string) bool {
	return strings.Contains(gocode.NameOf(v.Type()).Package, "/"+part+"/")
}

// typedClients lists the generated clients of this cluster that a value may be.
func (r *resolver) typedClients(v gocode.Value) []typedClient {
	var clients []typedClient
	for _, source := range v.SourcesUntil(func(v gocode.Value) bool { return isGenerated(v, "typed") }) {
		call, _ := source.Call()
		t := gocode.NameOf(source.Type())
		switch name, isInterface := strings.CutSuffix(t.Name, "Interface"); {
		case isGenerated(source, "typed") && isInterface && !isForeign(source, 0):
			clients = append(clients, typedClient{kind: r.ofType(gocode.Name{Package: t.Package, Name: name})})
		case call.Receiver.Exists() && call.NumArgs() <= 1 && len(source.Part()) == 0 && call.Callee.Name != "RESTClient":
			for _, importPath := range groupClients(call.Receiver) {
				if !isForeign(call.Receiver, 0) {
					clients = append(clients, typedClient{r.ofAccessor(importPath, call.Callee.Name), isNamespace(call.Arg(0))})
				}
			}
		}
	}
	return clients
}

// ofAccessor returns the resource of a method such as Deployments in a group's client.
func (r *resolver) ofAccessor(importPath, method string) kind {
	wanted := kube.Resource{Plural: strings.ToLower(method)}
	if strings.HasPrefix(importPath, "/") { // the clientset's package is not known
		if group := builtinGroup(folderOf(importPath)); group.certain && kube.MayExist(group.name, wanted.Plural) {
			return resource(group.name, wanted.Plural)
		}
	}
	return r.inPackage(importPath, wanted)
}

var groupAccessor = regexp.MustCompile(`^([A-Z]\w*?)(V\d+(?:(?:alpha|beta)\d*)?)$`)

// groupClients lists the import paths of the groups' clients that a value may be.
func groupClients(v gocode.Value) []string {
	var paths []string
	for _, source := range v.SourcesUntil(func(v gocode.Value) bool { return isGenerated(v, "typed") }) {
		call, _ := source.Call()
		accessor := groupAccessor.FindStringSubmatch(call.Callee.Name)
		switch {
		case isGenerated(source, "typed"):
			paths = append(paths, gocode.NameOf(source.Type()).Package)
		case strings.Contains(call.Callee.Package, "/typed/"):
			paths = append(paths, call.Callee.Package)
		case accessor != nil && call.Receiver.Exists() && call.NumArgs() == 0:
			paths = append(paths, libraryOf(call.Receiver)+"/typed/"+strings.ToLower(accessor[1]+"/"+accessor[2]))
		}
	}
	return paths
}

// libraryOf returns the package of a clientset or an informer factory, or nothing.
func libraryOf(v gocode.Value) string {
	isOpaque := func(v gocode.Value) bool { return hasNamedType(v) && gocode.IsOpaque(v.Type()) }
	for _, source := range v.SourcesUntil(isOpaque) {
		call, _ := source.Call()
		for _, importPath := range []string{gocode.NameOf(source.Type()).Package, call.Callee.Package} {
			if strings.Contains(importPath, "client") || strings.Contains(importPath, "informers") {
				return importPath
			}
		}
	}
	return ""
}
