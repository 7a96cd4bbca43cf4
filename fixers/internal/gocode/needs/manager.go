package needs

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gocode/ownerrefs"
)

const lockPackage = "k8s.io/client-go/tools/leaderelection/resourcelock"

// cacheOptions is what the manager's client reads from its cache.
type cacheOptions struct {
	managed      bool // the program has a manager
	uncached     []kind
	unstructured bool
	// custom is set where the program makes the client itself. No read is then known to be cached.
	custom bool
	// narrowed is set where the cache may keep to some namespaces.
	narrowed bool
}

// narrowing lists the options of a manager that can keep its cache to some namespaces.
var narrowing = [][]string{{"Namespace"}, {"NewCache"}, {"Cache", "Namespaces"}, {"Cache", "DefaultNamespaces"}, {"Cache", "ByObject"}}

func (c cacheOptions) holds(k kind) bool {
	disabled := slices.ContainsFunc(c.uncached, func(u kind) bool { return u.Group == k.Group && u.Plural == k.Plural })
	return !c.custom && !disabled && (!k.unstructured || c.unstructured)
}

func isNewManager(function gocode.Name) bool {
	return function == gocode.Name{Package: gocode.ControllerRuntime, Name: "NewManager"} ||
		function == gocode.Name{Package: gocode.ControllerRuntime + "/pkg/manager", Name: "New"}
}

// readManagers reads the options of each manager.
func (a *analysis) readManagers() {
	for call := range a.scope.Calls(a.scope.Funcs()...) {
		if !isNewManager(call.Callee) || isForeign(call.Arg(0), 0) {
			continue
		}
		options := call.Arg(1)
		a.cache.managed = true
		a.disableCache(options.Field("ClientDisableCacheFor"))
		a.cache.narrowed = a.cache.narrowed || slices.ContainsFunc(narrowing, func(field []string) bool { return len(assigned(options.Field(field...))) > 0 })
		a.readElection(call, options)
		for _, source := range assigned(options.Field("NewClient")) {
			a.cache.custom = a.cache.custom || !source.IsLost() && len(source.Part()) == 0 && !a.keepsCache(source)
		}
	}
	for literal := range a.scope.Literals(a.scope.Funcs()...) {
		switch gocode.NameOf(literal.Type()) {
		case gocode.Name{Package: clientPackage, Name: "CacheOptions"}:
			a.disableCache(literal.Holder().Field("DisableFor"))
			a.cache.unstructured = a.cache.unstructured || literal.Field("Unstructured").Text() == "true"
		case gocode.Name{Package: clientPackage, Name: "NewDelegatingClientInput"}:
			a.disableCache(literal.Field("UncachedObjects"))
		}
	}
}

// keepsCache reports whether a NewClient function is seen to make the usual client. Since 0.15 that
// is client.New, with the cache in the options that the function is given.
func (a *analysis) keepsCache(newClient gocode.Value) bool {
	written := newClient.Written()
	if f := a.scope.Code().FuncOf(newClient.Object()); f != nil {
		written = f.File.Source(f.Node)
	}
	if a.isAtLeast("v0.15.0") {
		return strings.Contains(written, "lient.New(") && !strings.Contains(written, "Cache") && !strings.Contains(written, "Options{")
	}
	return strings.Contains(written, "NewDelegatingClient(") || strings.Contains(written, "DefaultNewClient")
}

// isAtLeast compares the program's version of controller-runtime, which is the newest if unknown.
func (a *analysis) isAtLeast(version string) bool {
	required := a.scope.Code().Requires(a.folder, gocode.ControllerRuntime)
	return !semver.IsValid(required) || semver.Compare(required, version+"-0") >= 0
}

func (a *analysis) disableCache(objects gocode.Value) {
	a.cache.uncached = append(a.cache.uncached, a.kindsOf(objects.Field(gocode.Element))...)
}

// readElection records the lock of a manager that may elect a leader.
func (a *analysis) readElection(call gocode.Call, options gocode.Value) {
	elects := options.Field("LeaderElection")
	given := func(source gocode.Value) bool { return len(source.Part()) == 0 }
	if elects.IsFalse() {
		return
	}
	if slices.ContainsFunc(assigned(options.Field("LeaderElectionResourceLockInterface")), given) {
		return // its literal is read by itself
	}
	locks := slices.DeleteFunc(options.Field("LeaderElectionResourceLock").Texts(), hasHole)
	if len(locks) == 0 {
		locks = []string{a.defaultLock()}
	}
	var condition *gocode.Condition
	if elects.Text() != "true" {
		condition = &gocode.Condition{Place: call.Place(), Written: "LeaderElection"}
	}
	a.addLock(call.Value, locks[0], request{object: options.Field("LeaderElectionID"), condition: condition})
	events := request{verbs: []string{"create"}, reason: "leader election's events", cause: LeaderElection, inNamespace: true, condition: condition}
	a.add(call.Value, events, resource("", "events"))
}

// defaultLock returns the lock that the program's version of controller-runtime takes.
func (a *analysis) defaultLock() string {
	switch {
	case a.isAtLeast("v0.12.0"):
		return "leases"
	case a.isAtLeast("v0.7.0"):
		return "configmapsleases"
	}
	return "configmaps"
}

// addLock records a lock of a type such as "leases" or "configmapsleases".
func (a *analysis) addLock(at gocode.Value, lockType string, r request) {
	r.verbs, r.reason, r.cause, r.inNamespace = []string{"create", "get", "update"}, "leader election", LeaderElection, true
	if hasHole(lockType) {
		a.add(at, r, kind{})
	}
	for _, k := range []kind{resource("", "configmaps"), resource("", "endpoints"), resource("coordination.k8s.io", "leases")} {
		if strings.Contains(lockType, k.Plural) {
			a.add(at, r, k)
		}
	}
}

// readLock reads the calls that make client-go's lock, and operator-lib's leader for life.
func (a *analysis) readLock(call gocode.Call) bool {
	switch {
	case call.Callee.Package == lockPackage && strings.HasPrefix(call.Callee.Name, "New"):
		a.addLock(call.Value, call.Arg(0).Text(), request{object: call.Arg(2)})
	case call.Callee.In("github.com/operator-framework") && call.Callee.Name == "Become":
		r := request{verbs: []string{"get"}, reason: "leader election", cause: LeaderElection, inNamespace: true}
		a.add(call.Value, r, resource("", "pods"))
		r.verbs = []string{"create", "get"}
		a.add(call.Value, r, resource("", "configmaps"))
	default:
		return false
	}
	return true
}

// readLiteral reads the literals that stand for requests: a lock, an owner reference, and a source before generics.
func (a *analysis) readLiteral(literal gocode.Value) {
	switch name := gocode.NameOf(literal.Type()); name {
	case gocode.Name{Package: lockPackage, Name: "LeaseLock"}:
		a.addLock(literal, "leases", request{object: literal.Field("LeaseMeta", "Name")})
	case gocode.Name{Package: lockPackage, Name: "ConfigMapLock"}:
		a.addLock(literal, "configmaps", request{object: literal.Field("ConfigMapMeta", "Name")})
	}
	if ownerrefs.Blocks(literal) {
		a.readOwnerReference(literal)
	}
	syntax := literal.Literal()
	if syntax.Type == nil || literal.At(syntax.Type).Name() != (gocode.Name{Package: sourcePackage, Name: "Kind"}) {
		return
	}
	type watch struct {
		at    gocode.Value
		kinds []kind
	}
	for _, w := range gocode.PerCall(literal, func(v gocode.Value) watch { return watch{v, a.kindsOf(v.Field("Type"))} }) {
		a.add(w.at, watching, w.kinds...)
	}
}

// readMetricsFilter finds the filter that checks who may read the metrics. It is named, not called.
func (a *analysis) readMetricsFilter() {
	filter := gocode.Name{Package: gocode.ControllerRuntime + "/pkg/metrics/filters", Name: "WithAuthenticationAndAuthorization"}
	for _, f := range a.scope.Mentioning(filter.Name) {
		for node := range ast.Preorder(f.Node) {
			if selector, ok := node.(*ast.SelectorExpr); ok && a.scope.At(f, selector).Name() == filter {
				r := request{verbs: []string{"create"}, reason: "the metrics filter", cause: Metrics}
				a.add(a.scope.At(f, selector), r, resource("authentication.k8s.io", "tokenreviews"), resource("authorization.k8s.io", "subjectaccessreviews"))
			}
		}
	}
}
