package operand

import (
	"go/ast"
	"slices"
	"strings"
)

const applyConfigurations = "k8s.io/client-go/applyconfigurations/"

// listFields are those to which an apply configuration's With method appends.
var listFields = strings.Fields(`Containers InitContainers Volumes VolumeMounts VolumeClaimTemplates Env EnvFrom Ports
	Command Args Add Drop Sysctls SupplementalGroups`)

// IsConfiguration reports whether the struct is an apply configuration, which With calls fill.
func (v *Value) IsConfiguration() bool { return v.Form == Struct && v.Type != "" && v.named == nil }

// newConfiguration stands in for a constructor such as corev1ac.Container().
func (f *frame) newConfiguration(name string, args []*Value, e *ast.CallExpr) *Value {
	if strings.HasPrefix(name, "Extract") {
		return unknown
	}
	made := f.pointerTo(&Value{Form: Struct, Type: name, Origin: f.site(e)})
	if len(args) > 0 {
		f.configure(made, "Name", args[:1], e)
	}
	return made
}

// configure stands in for a With method. It fills the fields that the API's own types have.
func (f *frame) configure(receiver *Value, field string, args []*Value, e *ast.CallExpr) {
	for _, p := range targets(receiver) {
		holder := p
		switch kind := p.read().Type; {
		case specPaths[kind] != nil && (field == "Name" || field == "GenerateName"):
			holder = p.at("ObjectMeta")
		case kind == "Volume" && field != "Name":
			holder = p.at("VolumeSource")
		}
		var values []*Value
		for _, arg := range args {
			values = append(values, arg)
			if slices.Contains(listFields, field) && arg.May(pointer) { // the list holds a copy
				values[len(values)-1] = deref(arg)
			}
		}
		switch to := holder.at(field); {
		case len(values) == 0:
		case !slices.Contains(listFields, field):
			f.write(to, values[0], f.site(e))
		case e.Ellipsis.IsValid():
			f.write(to, f.concatenated(to.read(), values[0]), nil)
		default:
			f.write(to, extend(to.read(), f.newItems(values, f.site(e)), nil), nil)
		}
	}
}
