package operand

import (
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

var templateSpec = []string{"Spec", "Template", "Spec"}

// specPaths leads from each type that holds a pod's spec to that spec.
var specPaths = map[string][]string{
	"Deployment": templateSpec, "StatefulSet": templateSpec, "DaemonSet": templateSpec, "ReplicaSet": templateSpec,
	"Job": templateSpec, "DeploymentConfig": templateSpec, "CronJob": {"Spec", "JobTemplate", "Spec", "Template", "Spec"},
	"Pod": {"Spec"}, "PodTemplateSpec": {"Spec"}, "PodSpec": {},
}

// SpecPath returns the fields that lead from a type, such as a Deployment, to its pod's spec.
func SpecPath(t types.Type) (path []string, ok bool) {
	name := apiType(t)
	if kind, isSpec := strings.CutSuffix(name, "Spec"); isSpec && specPaths[name] == nil && specPaths[kind] != nil {
		return specPaths[kind][1:], true
	}
	path, ok = specPaths[name]
	return path, ok
}

var podPartTypes = func() map[string]bool {
	parts := map[string]bool{}
	for name := range specPaths {
		parts[name], parts[name+"Spec"] = true, true
	}
	for name := range strings.FieldsSeq(`JobTemplateSpec Container Volume VolumeSource VolumeMount SecurityContext PodSecurityContext
		Capabilities SeccompProfile`) {
		parts[name] = true
	}
	return parts
}()

// apiType returns the name of a type of the Kubernetes API, or of a pointer to one, and else nothing.
func apiType(t types.Type) string {
	name := gocode.NameOf(t)
	if name.In("k8s.io/api") || name.In("github.com/openshift/api/apps") || strings.HasPrefix(name.Package, applyConfigurations) {
		return strings.TrimSuffix(name.Name, "ApplyConfiguration")
	}
	return ""
}

// carries reports whether a value of the type can hold a pod or a part of one. It looks so many
// levels into structs.
func carries(t types.Type, levels int) bool { return carriesWithin(t, levels, deepest) }

func carriesWithin(t types.Type, levels, depth int) bool {
	if t == nil || depth == 0 {
		return false
	}
	name := gocode.NameOf(t)
	if api := apiType(t); api != "" || name.In("k8s.io") || name.In(gocode.ControllerRuntime) {
		return podPartTypes[api] || name.Name == "Object"
	}
	inner := func(v *types.Var) bool { return carriesWithin(v.Type(), levels-1, depth/2) }
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return carriesWithin(t.Elem(), levels, depth-1)
	case *types.Signature:
		return slices.ContainsFunc(slices.Collect(t.Params().Variables()), inner) || slices.ContainsFunc(slices.Collect(t.Results().Variables()), inner)
	case *types.Struct:
		return levels > 0 && !gocode.APIVersion.MatchString(name.Package) && slices.ContainsFunc(slices.Collect(t.Fields()), inner)
	case *types.Interface:
		return levels > 0 && slices.ContainsFunc(slices.Collect(t.Methods()), func(m *types.Func) bool { return carriesWithin(m.Type(), 0, depth/2) })
	}
	return false
}

func signatureOf(fn *gocode.Func) *types.Signature {
	signature, _ := fn.Object.Type().(*types.Signature)
	return signature
}

func returnsPodPart(fn *gocode.Func) bool {
	return slices.ContainsFunc(slices.Collect(signatureOf(fn).Results().Variables()), func(v *types.Var) bool { return carries(v.Type(), 1) })
}

func takesContext(fn *gocode.Func) bool {
	return slices.ContainsFunc(slices.Collect(signatureOf(fn).Params().Variables()), func(v *types.Var) bool {
		return gocode.NameOf(v.Type()) == gocode.Name{Package: "context", Name: "Context"}
	})
}

func holdsPodPart(v *Value) bool {
	found := false
	visit(v, func(part *Value) {
		found = found || podPartTypes[part.Type] || part.closure != nil && part.closure.literal != nil
	})
	return found
}

// visit yields the API's structs and the functions that a value is, or holds in lists and in the repository's structs.
func visit(v *Value, yield func(*Value)) {
	const levels, mostParts = 3, 500
	wave, seen := []*Value{v}, 0
	for range levels {
		var next []*Value
		for _, held := range wave {
			if seen++; held == nil || seen > mostParts {
				continue
			}
			for _, option := range deref(held).Options() {
				if option.Type != "" || option.Form == function {
					yield(option)
				} else if len(next) < mostParts {
					next = append(next, option.parts()...)
				}
			}
		}
		wave = next
	}
}

func (v *Value) parts() []*Value {
	var parts []*Value
	for _, item := range v.Items {
		parts = append(parts, item.cell.value)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Fields)) {
		parts = append(parts, v.Fields[name].Value)
	}
	return parts
}
