package labels

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// scrapes reports whether a ServiceMonitor gets anything from a Service that its labels match: the
// Service must have a port that one of its endpoints names.
func scrapes(monitor, target labelSet) bool {
	var wanted []string
	for _, endpoint := range monitor.object.Node().Get("spec", "endpoints").Items() {
		if port := endpoint.Get("port").Value(); port != "" {
			wanted = append(wanted, port)
		}
	}
	isWanted := func(port *yamldoc.Node) bool { return slices.Contains(wanted, port.Get("name").Value()) }
	return len(wanted) == 0 || slices.ContainsFunc(target.object.Node().Get("spec", "ports").Items(), isWanted)
}

// looksElsewhere reports whether a monitor asks for other namespaces, where its targets may be anyone's.
func (s labelSet) looksElsewhere() bool {
	namespaces := s.object.Node().Get("spec", "namespaceSelector")
	elsewhere := func(name string) bool { return name != s.object.Namespace() }
	return namespaces.Get("any").Value() == "true" || slices.ContainsFunc(namespaces.Get("matchNames").Strings(), elsewhere)
}

// mayBeAnothers reports whether a selector that is applied apart from its targets is named after
// something else than they are, as a monitor of a dependency's operator is.
func (s selection) mayBeAnothers() bool {
	return s.in != s.targets[0].in && stem(s.name) != "" && !mentions(s.name, s.product())
}
