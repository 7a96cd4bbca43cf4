package needs

import (
	"regexp"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

var (
	informing       = request{verbs: []string{"list", "watch"}, reason: "an informer"}
	newInformer     = regexp.MustCompile(`^New(?:Filtered)?(\w+)Informer$`)
	versionAccessor = regexp.MustCompile(`^V\d+((alpha|beta)\d*)?$`)
)

// readInformer reads the calls that start an informer of client-go. A lister only reads its store.
func (a *analysis) readInformer(call gocode.Call) bool {
	name, library := call.Callee.Name, call.Callee.Package
	switch {
	case (name == "Informer" || name == "Lister") && call.Receiver.Exists() && call.NumArgs() == 0 && call.IsAbstract():
		for _, called := range perCall(call, func(c gocode.Call) []kind { return a.informed(c.Receiver) }) {
			if len(called.kinds) > 0 {
				r := informing
				r.condition = idleFactory(called.Receiver, 0)
				a.add(called.Value, r, called.kinds...)
			}
		}
	case name == "NewFilteredDynamicInformer" || name == "NewFilteredMetadataInformer":
		for _, called := range perCall(call, func(c gocode.Call) []kind { return a.kindsOfGVR(c.Arg(1)) }) {
			a.add(called.Value, informing, called.kinds...)
		}
	case strings.Contains(library, "/informers/") && newInformer.MatchString(name) && len(call.Callees()) == 0:
		if !isForeign(call.Arg(0), 0) {
			a.add(call.Value, informing, a.ofType(gocode.Name{Package: library, Name: newInformer.FindStringSubmatch(name)[1]}))
		}
	case library == "k8s.io/client-go/tools/cache" && strings.HasSuffix(name, "ListWatchFromClient"):
		for _, called := range perCall(call, func(c gocode.Call) []kind { return a.ofRESTClient(c.Arg(0), c.Arg(1)) }) {
			r := informing
			r.inNamespace = isNamespace(called.Arg(2))
			a.add(called.Value, r, called.kinds...)
		}
	default:
		return false
	}
	return true
}

// idleFactory returns a condition where the informer's factory stays in the function that makes it,
// and is not started there. The informer may still be run by itself.
func idleFactory(informer gocode.Value, depth int) *gocode.Condition {
	sources := informer.Sources()
	if len(sources) != 1 || depth > deepestChain {
		return nil
	}
	made, _ := sources[0].Call()
	if made.Receiver.Exists() {
		return idleFactory(made.Receiver, depth+1)
	}
	if !strings.Contains(made.Callee.Name, "InformerFactory") {
		return nil
	}
	factory, uses := made.Value.Holder().Variable(), 0
	for _, object := range made.Func().Info().Uses {
		if object == factory {
			uses++
		}
	}
	for call := range made.Scope().Calls(made.Func()) {
		if call.Receiver.Variable() == factory && !strings.HasPrefix(call.Callee.Name, "Start") {
			uses--
		}
	}
	if factory == nil || uses > 0 {
		return nil
	}
	return &gocode.Condition{Place: made.Place(), Written: "the informer is started"}
}

// informed lists the kinds of a generated informer, such as factory.Apps().V1().Deployments().
func (a *analysis) informed(informer gocode.Value) []kind {
	isTyped := func(v gocode.Value) bool {
		return isGenerated(v, "informers") && strings.HasSuffix(gocode.NameOf(v.Type()).Name, "Informer") && gocode.APIVersion.MatchString(gocode.NameOf(v.Type()).Package)
	}
	var kinds []kind
	for _, source := range informer.SourcesUntil(isTyped) {
		call, _ := source.Call()
		switch t := gocode.NameOf(source.Type()); {
		case isForeign(source, 0):
		case isTyped(source):
			kinds = append(kinds, a.ofType(gocode.Name{Package: t.Package, Name: strings.TrimSuffix(t.Name, "Informer")}))
		case call.Callee.Name == "ForResource":
			kinds = append(kinds, a.kindsOfGVR(call.Arg(0))...)
		case call.Receiver.Exists():
			for _, importPath := range versionInformers(call.Receiver) {
				kinds = append(kinds, a.ofAccessor(importPath, call.Callee.Name))
			}
		}
	}
	return kinds
}

// versionInformers lists the import paths for a value such as factory.Apps().V1().
func versionInformers(v gocode.Value) []string {
	var paths []string
	for _, source := range v.SourcesUntil(func(v gocode.Value) bool { return isGenerated(v, "informers") }) {
		if isGenerated(source, "informers") {
			paths = append(paths, gocode.NameOf(source.Type()).Package)
		}
		version, _ := source.Call()
		if !versionAccessor.MatchString(version.Callee.Name) {
			continue
		}
		for _, inner := range version.Receiver.Sources() {
			if group, _ := inner.Call(); group.Receiver.Exists() {
				paths = append(paths, libraryOf(group.Receiver)+"/"+strings.ToLower(group.Callee.Name+"/"+version.Callee.Name))
			}
		}
	}
	return paths
}
