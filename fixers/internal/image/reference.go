// Package image says what can be known of a container image without pulling it: from its name, and
// from the Dockerfile that builds it.
package image

import (
	"path"
	"regexp"
	"strings"
)

// Name returns the last part of an image's repository, without registry, tag or digest.
func Name(reference string) string {
	reference, _, _ = strings.Cut(reference, "@")
	name, _, _ := strings.Cut(reference[strings.LastIndexByte(reference, '/')+1:], ":")
	return name
}

var placeholder = regexp.MustCompile(`(?i)^(controller|manager|operator|image|replace.*|)$|[${}]|^[A-Z]+_`)

// Placeholder reports whether a build or an installer puts the real image in the reference's place.
func Placeholder(reference string) bool {
	return strings.HasPrefix(reference, "ko://") || placeholder.MatchString(Name(reference)) &&
		(!strings.Contains(reference, "/") || strings.ContainsAny(Name(reference), "${}"))
}

var (
	systems  = regexp.MustCompile(`^(scratch|busybox|alpine|debian|ubuntu|centos|fedora|rockylinux|amazonlinux|bash|ubi\d*(-minimal|-micro)?)$`)
	runtimes = regexp.MustCompile(`^(golang|python|node|ruby|rust|openjdk|eclipse-temurin)$`)
	servers  = regexp.MustCompile(`^(nginx|httpd|postgres|mysql|mariadb|mongo|redis|wordpress|php)$`)
	helpers  = regexp.MustCompile(`rbac-proxy|oauth2?-proxy|sql-proxy|config(map)?-?reload|^(proxyv2|pause|livenessprobe)$|^csi-(node-driver-registrar|provisioner|attacher|resizer|snapshotter)$`)
)

// official reports whether the image is one of Docker's own library.
func official(reference string) bool {
	folder := path.Dir(reference)
	return folder == "." || folder == "docker.io" || path.Base(folder) == "library"
}

// Toolbox reports whether the image is a bare operating system, good for shell commands.
func Toolbox(reference string) bool { return systems.MatchString(Name(reference)) }

// OfficialServer reports whether the image is an official one whose entry point starts as root,
// prepares its folders and then changes user.
func OfficialServer(reference string) bool {
	return official(reference) && servers.MatchString(Name(reference))
}

// Sidecar reports whether the image is a well-known helper that runs beside a product's own container.
func Sidecar(reference string) bool { return helpers.MatchString(Name(reference)) }

// stockUser returns the user of a well-known image, or nothing.
func stockUser(reference string) string {
	name, distroless := Name(reference), strings.Contains(reference, "distroless/")
	switch {
	case distroless && strings.Contains(reference, "nonroot"):
		return "65532"
	case distroless, systems.MatchString(name), OfficialServer(reference), official(reference) && runtimes.MatchString(name):
		return "0"
	}
	return ""
}
