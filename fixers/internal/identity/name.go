package identity

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/access"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// A fit is how well an account's name explains the reported one.
type fit struct {
	// strength is the number of characters that the repository's own name accounts for.
	// It is 0 where the name says nothing of the product, as with `default`.
	strength int
	how      string // prose
}

// genericWords are in the names of every operator's accounts.
var genericWords = []string{
	"controller", "manager", "operator", "sa", "service", "account", "serviceaccount", "default", "system", "rbac",
	install.ReleaseName, install.ReleaseNamespace,
}

// stem returns the words of a name that tell one product's account from another's.
func stem(name string) []string {
	words := strings.FieldsFunc(strings.Join(yamldoc.Literals(name), "-"), func(r rune) bool { return r == '-' || r == '.' || r == '_' })
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(genericWords, word) })
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// fitOf reports whether the account could have been deployed under the reported name.
func fitOf(account *access.Account, reported string) (fit, bool) {
	i := account.Model.Install
	distinctive := func(name string) int {
		if len(stem(name)) == 0 {
			return 0
		}
		return len(strings.Join(parts(name), ""))
	}
	switch {
	case account.Name == reported || account.WrittenName == reported:
		return fit{2 * distinctive(reported), "has that name in " + i.String()}, true
	case reported == "default" || i.Kind == install.GoObjects && distinctive(account.Name) == 0:
		return fit{}, false
	case i.Kind == install.Chart && account.Name == install.ReleaseName && i.ChartName() != "" && strings.Contains(reported, i.ChartName()):
		return fit{len(i.ChartName()) - 1, "is named after the Helm release in " + i.String()}, true
	case strings.Join(parts(account.Name), "") == "" && namesAnotherOperator(reported, i):
		return fit{}, false
	case len(parts(account.Name)) > 1 && matchesParts(parts(account.Name), reported):
		return fit{distinctive(account.Name), "is " + text.Code(access.Display(account.Name)) + " in " + i.String() + ", where the installer chooses part of the name"}, true
	case i.Kind == install.Chart && isFullName(account.Name, i.ChartName(), reported):
		return fit{len(account.Name) - len(install.ReleaseName) - 2, "is named after the Helm release in " + i.String()}, true
	case distinctive(account.Name) > 0 && strings.HasSuffix(reported, "-"+account.Name):
		return fit{len(account.Name) - 1, "is " + text.Code(account.Name) + " in " + i.String() + ", with a prefix that the installer added"}, true
	}
	return fit{}, false
}

// namesAnotherOperator reports whether a name is an operator's, and shares no word with the install.
// An account whose whole name the installer chooses could be called so, but is unlikely to be.
func namesAnotherOperator(reported string, i *install.Install) bool {
	words, own := stem(reported), stem(strings.ReplaceAll(i.Path, "/", "-")+"-"+i.ChartName())
	isOperator := strings.HasSuffix(reported, "-operator") || strings.HasSuffix(reported, "-controller") || strings.HasSuffix(reported, "-manager")
	return isOperator && len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return word == "my" || slices.Contains(own, word) })
}

// parts splits a name around what its installer chooses.
func parts(name string) []string {
	return yamldoc.Literals(strings.NewReplacer(install.ReleaseName, "{{}}", install.ReleaseNamespace, "{{}}").Replace(name))
}

func matchesParts(literals []string, reported string) bool {
	quoted := make([]string, len(literals))
	for i, literal := range literals {
		quoted[i] = regexp.QuoteMeta(literal)
	}
	matched, _ := regexp.MatchString("^"+strings.Join(quoted, ".*")+"$", reported)
	return matched
}

// isFullName follows Helm's usual helper, which leaves the chart's name out where the release's holds it.
func isFullName(rendered, chart, reported string) bool {
	suffix, usual := strings.CutPrefix(rendered, install.ReleaseName+"-"+chart)
	release, ok := strings.CutSuffix(reported, suffix)
	return usual && ok && chart != "" && strings.Contains(release, chart)
}

// builtinControllers run in kube-system, each as NAME-controller or under the very name.
var builtinControllers = strings.Fields(`attachdetach certificate clusterrole-aggregation cronjob daemon-set deployment disruption
	endpoint endpointslice endpointslicemirroring ephemeral-volume expand generic-garbage-collector horizontal-pod-autoscaler job
	namespace node persistent-volume-binder pod-garbage-collector pv-protection pvc-protection replicaset replication resourcequota
	root-ca-cert-publisher route service service-account statefulset ttl ttl-after-finished`)

// IsBuiltinController reports whether the account is one of the cluster's own.
func IsBuiltinController(namespace, name string) bool {
	return namespace == "openshift-infra" || namespace == "kube-system" && slices.Contains(builtinControllers, strings.TrimSuffix(name, "-controller"))
}
