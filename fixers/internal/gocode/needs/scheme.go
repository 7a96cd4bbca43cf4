package needs

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// registering lists the calls that add types to a scheme.
var registering = []string{"AddToScheme", "Install", "AddKnownTypes", "AddKnownTypeWithName"}

// readScheme lists the API groups that the program adds to its schemes. It lists none where any
// may be added unseen, as by a package that gathers several.
func (a *analysis) readScheme() (groups []string) {
	for call := range a.scope.Calls(a.scope.Mentioning(registering...)...) {
		name := call.Callee
		if !slices.Contains(registering, name.Name) {
			continue
		}
		group := a.groupOfPackage(name.Package)
		if call.Receiver.Exists() || !group.certain && !strings.HasSuffix(name.Package, "client-go/kubernetes/scheme") {
			return nil
		}
		groups = append(groups, group.name)
	}
	return groups
}

// isUnregistered is true of a custom type whose group the program is not seen to add to a scheme.
func (a *analysis) isUnregistered(k kind) bool {
	return len(a.registered) > 0 && k.Kind != "" && !k.unstructured && !kube.IsBuiltinGroup(k.Group) && !slices.Contains(a.registered, k.Group)
}
