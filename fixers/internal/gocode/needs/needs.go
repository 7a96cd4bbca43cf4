// Package needs lists the requests that a Go program can make to its own cluster's API server.
//
// It sees the calls in the repository's code, and not those that a library makes for it, apart from
// the ones in tables here. A call whose kind or group is not certain is counted, and never guessed.
package needs

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// Known is what the repository's manifests say of resources. It serves to map Go types to them.
type Known struct {
	CRDs []kube.Resource
	// Granted lists the resources that the repository's rules name.
	Granted []schema.GroupResource
}

// A Cause is why a program needs a permission.
type Cause int

// The causes.
const (
	// Request is a call that the API server refuses without the permission.
	Request Cause = iota
	// LeaderElection is the lock, and its events, in the program's own namespace.
	LeaderElection
	// Delegation is a rule of a role that the program writes. Holding `escalate` does as well.
	Delegation
	// Metrics is the check of who may read the metrics.
	Metrics
	// OwnerReference is needed only where OwnerReferencesPermissionEnforcement is on, as on OpenShift.
	OwnerReference
)

// The Reasons that callers tell apart.
const (
	Apply = "a server-side apply"
	Watch = "a watch"
)

// A Need is a request that a program can make. Its Name is set only for a Delegation.
type Need struct {
	kube.Permission
	// Place is where the kind is chosen: the call, or the call of a helper that makes it.
	gocode.Place
	// Reason is a short phrase, such as "a cached read".
	Reason string
	Cause  Cause
	// InNamespace is set where the request is known to stay in one namespace, if its resource has any.
	InNamespace bool
	// InAnyNamespace is set where a manager that watches all namespaces makes the request in whichever they are.
	InAnyNamespace bool
	// OneObject is set where the request names an object, so that a rule with resourceNames may do.
	OneObject bool
	// Object is that object's name, where it is a constant.
	Object string
	// Condition is what the request seems to depend on, such as a feature's switch, or nil.
	Condition *gocode.Condition
	// InHelper is set where a function makes the call for whatever kind it is given.
	InHelper bool
	// InTable is set where a package's variable holds the function, which is not seen to be called.
	InTable bool
	// MayBeForeign is set where the client may be for another cluster, or act as another user.
	MayBeForeign bool
	// MayBeUncached is set where a read's client may be a direct one: it is seen to be on some path, or it
	// is only assumed to be the manager's and the program makes another.
	MayBeUncached bool
	// FillsCache is set on the list with which a cache starts. If that is refused, its readers wait for ever.
	FillsCache bool
	// Tolerated is set where the code around the call tests for a refusal, or asks first whether it may make it.
	Tolerated bool
	// Unregistered is set where a cache is asked for a type that its scheme seems to lack. That fails with no request.
	Unregistered bool
	// Probe is set on an uncached read whose failure the code passes over.
	Probe bool
}

// An Unresolved is a call whose resource could not be told.
type Unresolved struct {
	gocode.Place
	Verbs []string
	// Kind is set where only the group is not certain. It may be a kind or a resource's name.
	Kind string
	// AlwaysWatched is set where a controller watches the kind, with no switch in the way.
	AlwaysWatched bool
}

// A Result is all that was found in one program, in the order of files and lines.
type Result struct {
	Needs      []Need
	Unresolved []Unresolved
	// Calls counts the places that make requests, resolved or not.
	Calls int
	// CutShort is set where a limit on work ended the analysis early.
	CutShort bool
}

// Of returns the needs of the main package in a folder, as run with the arguments. Once the code's
// context ends or its time is up, it returns that error with the needs that were certain by then.
func Of(code *gocode.Code, folder string, arguments []string, known Known) (Result, error) {
	defer code.Timed()()
	scope := code.Program(folder, arguments...)
	a := &analysis{
		scope: scope, folder: folder, calls: map[gocode.Place]bool{}, foreign: map[gocode.Value]bool{},
		resolver: &resolver{scope: scope, known: known, groups: map[string]packageGroup{}, objectGroups: map[string][]string{}},
	}
	a.readManagers()
	a.registered = a.readScheme()
	for call := range scope.Calls(scope.Funcs()...) {
		a.inTime(func() {
			for _, read := range readers {
				if read(a, call) {
					break
				}
			}
		})
	}
	for literal := range scope.Literals(scope.Funcs()...) {
		a.inTime(func() { a.readLiteral(literal) })
	}
	a.inTime(a.readMetricsFilter)
	a.inTime(a.readRoles)
	return a.result(), code.Err()
}

// inTime keeps only the needs of a reading that ran to its end. One that was cut short may have
// missed what makes them needless, such as a cache's options.
func (a *analysis) inTime(read func()) {
	if code, certain := a.scope.Code(), len(a.needs); code.Err() == nil {
		if read(); code.Err() != nil {
			a.needs = a.needs[:certain]
		}
	}
}

// readers each report whether a call is theirs.
var readers = []func(*analysis, gocode.Call) bool{
	(*analysis).readClient, (*analysis).readWatch, (*analysis).readHelper, (*analysis).readDynamic,
	(*analysis).readInformer, (*analysis).readTyped, (*analysis).readREST, (*analysis).readLock,
}

type analysis struct {
	*resolver
	scope      *gocode.Scope
	folder     string
	cache      cacheOptions
	registered []string // API groups
	needs      []Need
	unresolved []Unresolved
	calls      map[gocode.Place]bool
	foreign    map[gocode.Value]bool
}

// A request is a Need without its resource.
type request struct {
	verbs       []string
	subresource string
	reason      string
	cause       Cause
	inNamespace bool
	// onWatched is set where the request is about an object that the manager watches.
	onWatched bool
	// object gives the name of the one object, if the request is about one.
	object gocode.Value
	// condition is one that the code around the call does not show.
	condition                   *gocode.Condition
	mayBeForeign, mayBeUncached bool
}

// add records a request on each of the kinds.
func (a *analysis) add(at gocode.Value, r request, kinds ...kind) {
	stack := at.Stack()
	place := stack[len(stack)-1].Place()
	a.calls[at.Place()] = true
	if stack[len(stack)-1].IsRuledOutByCallers() {
		return
	}
	need := Need{Place: place, Reason: r.reason, Cause: r.cause, InNamespace: r.inNamespace, Condition: cmp.Or(at.Condition(), r.condition)}
	need.InHelper, need.InTable, need.MayBeForeign = len(stack) > 1, at.Func().Decl() == nil, r.mayBeForeign
	need.MayBeUncached, need.InAnyNamespace = r.mayBeUncached, r.onWatched && a.cache.managed && !a.cache.narrowed
	need.Probe = (slices.Equal(r.verbs, []string{"get"}) || slices.Equal(r.verbs, []string{"list"})) && isProbe(at)
	name := ""
	if len(kinds) == 1 && r.object.Exists() {
		name = constantText(r.object)
	}
	for _, k := range kinds {
		if !k.certain || r.subresource == gocode.Hole {
			always := r.reason == Watch && need.Condition == nil && !need.InTable
			a.unresolved = append(a.unresolved, Unresolved{Place: place, Verbs: r.verbs, Kind: cmp.Or(k.Kind, k.Plural), AlwaysWatched: always})
			continue
		}
		need.Group, need.Resource, need.Tolerated = k.Group, k.Plural, a.expectsRefusal(stack, k.Plural)
		need.Unregistered = r.onWatched && slices.Contains(r.verbs, "watch") && a.isUnregistered(k)
		if r.subresource != "" {
			need.Resource += "/" + r.subresource
		}
		for _, verb := range r.verbs {
			if isFree(k, verb) {
				continue
			}
			need.Verb, need.OneObject, need.Object = verb, false, ""
			need.FillsCache = verb == "list" && slices.Contains(r.verbs, "watch") && !r.mayBeUncached
			if r.object.Exists() && (verb != "create" || r.subresource != "" || slices.Contains(r.verbs, "patch")) {
				need.OneObject, need.Object = true, name
			}
			a.needs = append(a.needs, need)
		}
	}
}

// isFree reports whether no rule could matter: every user may review its own access, a review
// can only be created, and resource metrics cannot be watched.
func isFree(k kind, verb string) bool {
	if k.Group == "metrics.k8s.io" {
		return verb == "watch"
	}
	isReview := kube.IsBuiltinGroup(k.Group) && strings.HasSuffix(k.Plural, "reviews")
	return isReview && (verb != "create" || strings.HasPrefix(k.Plural, "selfsubject"))
}

func comparePlaces(a, b gocode.Place) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
}

func (a *analysis) result() Result {
	// Of equal needs, one with no condition comes first, and is the one that is kept.
	unconditional := func(n Need) int {
		if n.Condition == nil {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(a.needs, func(x, y Need) int {
		return cmp.Or(comparePlaces(x.Place, y.Place), cmp.Compare(x.Target(), y.Target()), cmp.Compare(x.Verb, y.Verb), unconditional(x)-unconditional(y))
	})
	seen := map[Need]bool{}
	needs := slices.DeleteFunc(a.needs, func(n Need) bool {
		n.Condition = nil
		defer func() { seen[n] = true }()
		return seen[n]
	})
	slices.SortStableFunc(a.unresolved, func(x, y Unresolved) int {
		return cmp.Or(comparePlaces(x.Place, y.Place), cmp.Compare(x.Kind, y.Kind), slices.Compare(x.Verbs, y.Verbs))
	})
	unresolved := slices.CompactFunc(a.unresolved, func(x, y Unresolved) bool {
		return x.Place == y.Place && x.Kind == y.Kind && slices.Equal(x.Verbs, y.Verbs)
	})
	return Result{Needs: needs, Unresolved: unresolved, Calls: len(a.calls), CutShort: a.scope.Spent()}
}

// A reading is a call as one chain of callers makes it, with the kinds that it is about there.
type reading struct {
	gocode.Call
	kinds []kind
}

// perCall reads a call's kinds once for each chain of callers that they depend on.
func perCall(call gocode.Call, kinds func(gocode.Call) []kind) []reading {
	return gocode.PerCall(call.Value, func(v gocode.Value) reading {
		called, _ := v.Call()
		return reading{called, kinds(called)}
	})
}

// ofArgument is perCall for the object in an argument.
func (a *analysis) ofArgument(call gocode.Call, position int) []reading {
	return perCall(call, func(called gocode.Call) []kind { return a.kindsOf(called.Arg(position)) })
}
