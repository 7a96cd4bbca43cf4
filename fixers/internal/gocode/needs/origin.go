package needs

import (
	"go/types"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

// An origin is how a client may have been made.
type origin struct {
	manager bool // the manager's client, which reads most kinds from its cache
	cache   bool // the cache itself
	direct  bool
	foreign bool // for another cluster, or as another user
	// local is set where a direct client is seen to be for the program's own cluster.
	local bool
	// assumed is set where manager is no more than the usual case.
	assumed bool
	// lost is set where one of the client's sources could not be followed.
	lost bool
	// fromLibrary is set where one is a function of another module, which may make any client.
	fromLibrary bool
}

func (o origin) isKnown() bool { return o.manager && !o.assumed || o.cache || o.direct || o.foreign }

func (o origin) isForeign() bool { return o.foreign && !o.manager && !o.cache && !o.local }

// mayBeForeign is true where the client is not seen to be the program's own on every path, and the
// program also makes one for another cluster or user, or has a library make it.
func (a *analysis) mayBeForeign(o origin) bool {
	return o.foreign || o.fromLibrary || (o.lost || o.direct && !o.local) && len(a.scope.Mentioning(foreignMakers...)) > 0
}

var foreignMakers = append([]string{"NewClusterClient", "BearerToken:", ".BearerToken = "}, kubeconfigReaders...)

// originOf tells how a client of controller-runtime was made. In a program with a manager, a Client
// that cannot be followed is taken to be the manager's, and a mere Reader is not.
func (a *analysis) originOf(client gocode.Value) origin {
	var o origin
	a.addOrigins(&o, client, 0)
	if !o.isKnown() && a.cache.managed && gocode.NameOf(client.Type()).Name != "Reader" {
		o.manager, o.assumed = true, true
	}
	return o
}

func isCache(v gocode.Value) bool {
	return gocode.NameOf(v.Type()) == gocode.Name{Package: gocode.ControllerRuntime + "/pkg/cache", Name: "Cache"}
}

func (a *analysis) addOrigins(o *origin, client gocode.Value, depth int) {
	for _, source := range client.SourcesUntil(isCache) {
		call, isCall := source.Call()
		name, inClient := call.Callee.Name, call.Callee.Package == clientPackage
		switch {
		case source.IsUnset():
		case isCache(source) && isForeign(source, 0):
			o.foreign = true
		case isCache(source):
			o.cache = true
		case depth > deepestChain/2 || len(source.Part()) > 0 || source.IsLost():
			o.lost = true
		case source.Literal() != nil:
			a.addWrapped(o, source, depth)
		case !isCall:
			o.lost = true
		case a.isForeign(source):
			o.foreign = true
		case name == "GetClient" && call.NumArgs() == 0, name == "NewDelegatingClient":
			o.manager = true
		case name == "GetAPIReader":
			o.direct, o.local = true, true
		case inClient && (name == "New" || name == "NewWithWatch"):
			reader := call.Arg(1).Field("Cache", "Reader")
			o.manager = o.manager || len(assigned(reader)) > 0
			o.direct = o.direct || len(assigned(reader)) == 0 || slices.ContainsFunc(reader.Sources(), mayBeUnset)
			o.local = o.local || isLocal(call.Arg(0))
		case call.Receiver.Exists() && (name == "Status" || name == "SubResource"):
			a.addOrigins(o, call.Holder(), depth+1)
		case inClient && call.NumArgs() > 0: // NewNamespacedClient, WithFieldOwner and their like
			a.addOrigins(o, call.Arg(0), depth+1)
		default:
			o.lost, o.fromLibrary = true, o.fromLibrary || len(call.Callees()) == 0
		}
	}
}

// mayBeUnset is also true of a field of options that could not be followed.
func mayBeUnset(v gocode.Value) bool { return v.IsUnset() || v.IsLost() || len(v.Part()) > 0 }

// addWrapped follows a type of the repository's to the clients that it holds.
func (a *analysis) addWrapped(o *origin, wrapper gocode.Value, depth int) {
	var fields []*types.Var
	if t := wrapper.Type(); t != nil {
		if structure, ok := t.Underlying().(*types.Struct); ok {
			fields = slices.Collect(structure.Fields())
		}
	}
	var held origin
	for _, field := range fields {
		if gocode.NameOf(field.Type()).Package == clientPackage && types.IsInterface(field.Type()) {
			a.addOrigins(&held, wrapper.Field(field.Name()), depth+1)
		}
	}
	// A wrapper of two clients chooses between them, so only what both need is certain.
	o.direct, o.foreign = o.direct || held.direct, o.foreign || held.foreign
	o.manager = o.manager || held.manager && !held.direct
	o.local = o.local || held.local
}

// isForeign remembers its answers, since a few clients serve all of a program's calls.
func (a *analysis) isForeign(made gocode.Value) bool {
	foreign, known := a.foreign[made]
	if !known {
		foreign = isForeign(made, 0)
		a.foreign[made] = foreign
	}
	return foreign
}

// isLocal reports whether a configuration may be the one that the program was started with.
func isLocal(config gocode.Value) bool {
	return slices.ContainsFunc(config.Sources(), func(source gocode.Value) bool {
		call, _ := source.Call()
		return strings.HasPrefix(call.Callee.Name, "GetConfig") || call.Callee.Name == "InClusterConfig" || call.Callee.Name == "BuildConfigFromFlags"
	})
}

// kubeconfigReaders are the functions of clientcmd that take a kubeconfig which the program holds
// as data, as from a Secret, and not the one that it was started with.
var kubeconfigReaders = []string{
	"RESTConfigFromKubeConfig", "NewClientConfigFromBytes", "NewDefaultClientConfig",
	"NewNonInteractiveClientConfig", "BuildConfigFromKubeconfigGetter",
}

// isForeign reports whether a client or its configuration is, on every path, a fake, or for another
// cluster or user.
func isForeign(v gocode.Value, depth int) bool {
	sources := assigned(v)
	if depth > deepestChain || len(sources) == 0 {
		return false
	}
	return impersonates(v) || !slices.ContainsFunc(sources, func(source gocode.Value) bool { return !isForeignSource(source, depth) })
}

// impersonates reports whether a configuration acts as a service account. Any other user may come
// from a flag that is left empty.
func impersonates(config gocode.Value) bool {
	return gocode.NameOf(config.Type()).Name == "Config" &&
		strings.HasPrefix(config.Field("Impersonate", "UserName").Text(), "system:serviceaccount:")
}

func isForeignSource(source gocode.Value, depth int) bool {
	if source.Literal() != nil {
		isConfig := gocode.NameOf(source.Type()) == gocode.Name{Package: "k8s.io/client-go/rest", Name: "Config"}
		return isConfig && strings.Contains(source.Written(), "Host:") && !strings.Contains(source.Written(), ".Host,")
	}
	call, ok := source.Call()
	if !ok || len(source.Part()) > 0 {
		return false
	}
	name, library := call.Callee.Name, call.Callee.Package
	switch {
	case strings.HasSuffix(library, "/fake"), call.Callee.In("sigs.k8s.io/cluster-api/controllers"):
		return true
	case strings.HasSuffix(library, "/clientcmd"):
		return slices.Contains(kubeconfigReaders, name)
	case call.Receiver.Exists():
		return isForeign(call.Receiver, depth+1)
	case strings.HasPrefix(name, "New") || name == "CopyConfig" || name == "AddUserAgent":
		return isForeign(call.Arg(0), depth+1)
	}
	return false
}
