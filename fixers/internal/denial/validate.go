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
)

func isLabel(name string) bool     { return len(validation.IsDNS1123Label(name)) == 0 }
func isSubdomain(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// ValidName reports whether the name of an object may be written to a file.
func ValidName(name string) bool { return objectName.MatchString(name) }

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
	resource, sub, nested := strings.Cut(p.Resource, "/")
	switch {
	case p.Verb != "*" && !isLabel(p.Verb):
		return p.Verb, false
	case p.IsURL():
		return p.Resource, urlPath.MatchString(p.Resource)
	case p.Group != "" && p.Group != "*" && !isSubdomain(p.Group):
		return p.Group, false
	case resource != "*" && !isLabel(resource), nested && sub != "*" && !isLabel(sub):
		return p.Resource, false
	}
	return p.Name, p.Name == "" || ValidName(p.Name)
}
