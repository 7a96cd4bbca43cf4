// Package rbac cures a Forbidden error by adding the missing rule to the refused account's roles.
package rbac

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/denial"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/grant"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/report"
)

// Fixer is the rbac fixer.
var Fixer = fixer.Fixer{
	Name:      "rbac",
	Keywords:  []string{"forbidden", " cannot ", "attempting to grant", "extra privileges"},
	Recognize: recognize,
	Audits:    []fixer.Audit{callsAudit, driftAudit},
}

// A refusal is all the denials of one account on one resource, or one escalation.
type refusal struct {
	denial.Denial
	// lock is set where the words before the denial speak of leader election.
	lock bool
	// objects names what was refused, as far as the denials say.
	objects []string
}

const mostObjects = 20

var aboutLock = regexp.MustCompile(`(?:resource\s+lock\s+\S+|leader\s+election\s+record|(?:update|release)\s+lock\w*):\s*$`)

func recognize(r *report.Report) []fixer.Failure {
	var refusals []*refusal
	byTarget := map[string]*refusal{}
	denials := denial.Find(r)
	for _, d := range denials {
		next := &refusal{Denial: d}
		known := byTarget[next.target()]
		if known == nil {
			known, byTarget[next.target()], refusals = next, next, append(refusals, next)
		}
		known.Authorizer = cmp.Or(known.Authorizer, d.Authorizer)
		known.lock = known.lock || aboutLock.MatchString(r.Before(d.Span, 200))
		if denial.ValidName(d.Object) && !slices.Contains(known.objects, d.Object) && len(known.objects) < mostObjects {
			known.objects = append(known.objects, d.Object)
		}
		for _, p := range d.Permissions {
			if !slices.Contains(known.Permissions, p) {
				known.Permissions = append(known.Permissions, p)
			}
		}
	}
	var failures []fixer.Failure
	for _, one := range refusals {
		if !one.cutOff() || !slices.ContainsFunc(refusals, one.isFragmentOf) {
			failures = append(failures, fixer.Failure{Key: one.target() + " " + one.asked(), Evidence: r.Evidence(one.Span), Propose: one.propose})
		}
	}
	return failures
}

// cutOff reports whether the message ends before its resource or its scope.
func (r *refusal) cutOff() bool {
	return len(r.Permissions) == 0 || !r.Escalation && !r.ClusterScope && r.Namespace == ""
}

// isFragmentOf reports whether a refusal that is cut off repeats a whole one.
func (r *refusal) isFragmentOf(whole *refusal) bool {
	if r == whole || r.User != whole.User || len(whole.Permissions) == 0 {
		return false
	}
	return len(r.Permissions) == 0 || (whole.ClusterScope || whole.Namespace != "") && r.Permissions[0].Resource == whole.Permissions[0].Resource &&
		!slices.ContainsFunc(r.Permissions, func(p kube.Permission) bool {
			return !slices.ContainsFunc(whole.Permissions, func(other kube.Permission) bool { return other.Verb == p.Verb })
		})
}

func (r *refusal) scope() grant.Scope {
	home, _, _ := r.Account()
	switch {
	case r.ClusterScope:
		return grant.Cluster
	case r.Escalation:
		return grant.Alongside
	case r.Namespace == "" || r.Namespace == home:
		return grant.OwnNamespace
	case r.Permissions[0].Resource == "namespaces": // the server counts a Namespace as lying in itself
		return grant.Cluster
	}
	return grant.OtherNamespace
}

// target is equal for the denials that one rule cures.
func (r *refusal) target() string {
	switch {
	case len(r.Permissions) == 0:
		return r.User
	case r.Escalation:
		return r.User + " grants " + r.scope().String()
	}
	return r.User + " " + r.Permissions[0].Target() + " " + r.scope().String()
}

// asked lists the permissions in a fixed order. A list and a watch count as one.
func (r *refusal) asked() string {
	var words []string
	for _, p := range r.Permissions {
		if p.Verb == "watch" && !r.Escalation {
			p.Verb = "list"
		}
		words = append(words, strings.TrimSuffix(p.Verb+":"+p.Target()+":"+p.Name, ":"))
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(words))), ",")
}
