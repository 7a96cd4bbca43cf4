package denial

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fixperms/fixperms/fixers/internal/kube"
)

var (
	urlPath = regexp.MustCompile(`^/[\w./~-]*\*?$`)
	// objectName is stricter than the API server, which allows any path segment for some kinds.
	objectName = regexp.MustCompile(`^[A-Za-z0-9][\w.:-]{0,252}$`)
	// signerName is a name that only a rule holds, such as kubernetes.io/kubelet-serving.
	signerName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{0,252}/[A-Za-z0-9][\w.-]{0,252}$`)
	// verbName takes in the modes of impersonation, such as impersonate:user-info.
	verbName = regexp.MustCompile(`^(?:\*|[a-z][a-z0-9-]{0,62}|impersonate(?:-on)?(?::[a-z][a-z-]{0,30}){1,2})$`)
	// metricName is what the metrics APIs put where other groups have a resource or a subresource.
	metricName = regexp.MustCompile(`^\w[\w.:-]{0,252}$`)
	// extraKey is the key of a user's extra field, which is a subresource of userextras.
	extraKey = regexp.MustCompile(`^\w[\w.-]{0,252}(?:/\w[\w.-]{0,252})*$`)
)

func isLabel(name string) bool     { return len(validation.IsDNS1123Label(name)) == 0 }
func isSubdomain(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// ValidName reports whether the name of an object may be written to a file.
func ValidName(name string) bool { return objectName.MatchString(name) || signerName.MatchString(name) }

// Validate returns the first name that Kubernetes would not have printed, if there is one.
// Namespaces are left out: people mask them, and they never reach a file.
func (d Denial) Validate() (invalid string, ok bool) {
	if _, account, isAccount := d.Account(); isAccount && !isSubdomain(account) {
		return account, false
	}
	for _, p := range d.Permissions {
		if invalid, ok := validatePermission(p); !ok {
			return invalid, false
		}
	}
	return "", true
}

func validatePermission(p kube.Permission) (invalid string, ok bool) {
	switch {
	case !verbName.MatchString(p.Verb):
		return p.Verb, false
	case p.IsURL():
		return p.Resource, urlPath.MatchString(p.Resource)
	case p.Group != "" && p.Group != "*" && !isSubdomain(p.Group):
		return p.Group, false
	case !validResource(p.Group, p.Resource):
		return p.Resource, false
	}
	return p.Name, p.Name == "" || ValidName(p.Name)
}

func validResource(group, written string) bool {
	validPart := isLabel
	if strings.HasSuffix(group, ".metrics.k8s.io") {
		validPart = metricName.MatchString
	}
	resource, sub, nested := strings.Cut(written, "/")
	if resource == "userextras" && extraKey.MatchString(sub) {
		return true
	}
	return (resource == "*" || validPart(resource)) && (!nested || sub == "*" || validPart(sub))
}
