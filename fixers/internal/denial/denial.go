// Package denial reads every wording in which Kubernetes and OpenShift refuse a request.
package denial

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/report"
)

// A Denial is one refusal. Its names are as reported: call Validate before one reaches a file.
type Denial struct {
	report.Span
	User string
	// Permissions has one element, except for an escalation. It is empty where the message is cut
	// off before the resource.
	Permissions []kube.Permission
	// GroupUnknown is set where the message is cut off before the API group.
	GroupUnknown bool
	// Object is the name of the refused object, if any.
	Object string
	// Namespace and ClusterScope are both unset where the message does not say.
	Namespace    string
	ClusterScope bool
	// Escalation is set where User tried to grant the Permissions to another, without holding them.
	Escalation bool
	// CutOff is set where an escalation's list ends inside a rule.
	CutOff bool
	// MissingRole is a role that one of the user's bindings names, and that the cluster lacks.
	MissingRole string
	// Authorizer names another authorizer than RBAC, where that denied the request outright.
	Authorizer string
}

// Account returns the service account that User names.
func (d Denial) Account() (namespace, name string, ok bool) {
	account, ok := strings.CutPrefix(d.User, "system:serviceaccount:")
	if !ok {
		return "", "", false
	}
	return strings.Cut(account, ":")
}

func quoted(group string) string { return `["'] (?P<` + group + `> [^"']* ) ["']` }

var (
	scope = `(?: in (?: the namespace | project ) ` + quoted("namespace") + ` | (?P<cluster> at the cluster scope | in the cluster ) )`

	forbidden = report.Wrapped(`User ` + quoted("user") + ` cannot (?:
		  (?P<verb> [a-z*-]{1,24}? | impersonate [a-z:-]{1,48}? ) resource ` + quoted("resource") + ` (?: in API group ` + quoted("group") + ` )? ` + scope + `?
		| (?P<verb> [a-z]{1,24}? ) path ` + quoted("path") + `
		| ` + quoted("verb") + ` on ` + quoted("path") + `
		| ` + quoted("verb") + quoted("qualified") + ` with name ` + quoted("object") + scope + `
		| (?P<verb> list | watch ) all (?P<qualified> [a-z0-9./-]+? ) (?P<cluster> in the cluster )
		| (?P<verb> get | list | watch | create | update | patch | deletecollection | delete | proxy | impersonate | use | bind | escalate )
		  (?: (?P<qualified> [a-z0-9./-]+? ) ` + scope + ` )?
		) (?: :? RBAC: \[? (?: cluster )? role\.rbac\.authorization\.k8s\.io ` + quoted("missing") + ` not found
			| : (?P<authorizer> [A-Za-z][\w-]{0,40}? ) (?: authz )? \[ denied by )?`)

	kubelet = report.Wrapped(`Forbidden \( user= (?P<user> [^,]+ ) , verb= (?P<verb> [a-z]+ ) , resource= (?P<resource> [a-z]+ )
		, subresource (?: \(s\) )? = \[? (?P<subresources> [a-z]* ) \]? \)`)

	// prefix is what precedes a denial's body. It leaves out the subresource.
	prefix = regexp.MustCompile(`([a-z0-9.-]+)?\s*(?:"([^"\s]*)"\s*)?is\s+forbidden:\s*$`)
)

// Find returns the refusals that no fixer has claimed, in the order of the report.
func Find(r *report.Report) []Denial {
	var denials []Denial
	for _, m := range r.Find(forbidden) {
		denials = append(denials, readForbidden(r, m))
	}
	for _, m := range r.Find(kubelet) {
		p := kube.Permission{Verb: m.Group("verb"), Resource: m.Group("resource")}
		if narrowest, _, _ := strings.Cut(m.Words("subresources"), " "); narrowest != "" {
			p.Resource += "/" + narrowest
		}
		denials = append(denials, Denial{Span: m.Span, User: m.Group("user"), Permissions: []kube.Permission{p}, ClusterScope: true})
	}
	denials = append(denials, findEscalations(r)...)
	slices.SortFunc(denials, func(a, b Denial) int { return a.Start - b.Start })
	return denials
}

// ReadPrefix widens a span to the `RESOURCE.GROUP "NAME" is forbidden:` before it, and returns the
// resource and the name, either of which may be missing.
func ReadPrefix(r *report.Report, span *report.Span) (qualified, object string) {
	found := prefix.FindStringSubmatch(report.LastWords(r.Before(*span, 400), 4, " \t\n"))
	if found == nil {
		return "", ""
	}
	span.Start -= len(found[0])
	return found[1], found[2]
}

func readForbidden(r *report.Report, m report.Match) Denial {
	d := Denial{Span: m.Span, User: m.Group("user"), Namespace: m.Group("namespace"), ClusterScope: m.Has("cluster"), MissingRole: m.Group("missing")}
	d.Authorizer = m.Words("authorizer")
	var named string
	if named, d.Object = ReadPrefix(r, &d.Span); m.Has("object") {
		d.Object = m.Group("object")
	}
	p := kube.Permission{Verb: m.Group("verb")}
	switch {
	case m.Has("path"):
		p.Resource, d.ClusterScope = m.Group("path"), true
	case m.Has("qualified"):
		p.Resource, p.Group = splitQualified(m.Group("qualified"))
	case m.Has("group"):
		p.Resource, p.Group = m.Group("resource"), m.Group("group")
	case m.Has("resource"):
		p.Resource = m.Group("resource")
		resource, group := splitQualified(named)
		if parent, _, _ := strings.Cut(p.Resource, "/"); parent == resource {
			p.Group = group
		} else {
			d.GroupUnknown = true
		}
	default:
		return d
	}
	d.Permissions = []kube.Permission{p}
	return d
}

// splitQualified reads RESOURCE.GROUP/SUB, and OpenShift 3's RESOURCE/SUB.GROUP.
func splitQualified(qualified string) (resource, group string) {
	resource, group, _ = strings.Cut(qualified, ".")
	if group, sub, nested := strings.Cut(group, "/"); nested {
		return resource + "/" + sub, group
	}
	return resource, group
}
