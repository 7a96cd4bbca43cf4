// Package finalizers cures the refusals of the OwnerReferencesPermissionEnforcement admission
// plugin, which OpenShift turns on. They name neither the owner nor the writer.
package finalizers

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/denial"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Fixer is the finalizers fixer.
var Fixer = fixer.Fixer{
	Name:      "finalizers",
	Keywords:  []string{"blockownerdeletion", "ownerref"},
	Recognize: recognize,
	Audits:    []fixer.Audit{{Name: "finalizers", Find: auditSure, Choices: auditAll}},
}

var (
	message = report.Wrapped(`cannot set (?:
		  (?P<blocking> blockOwnerDeletion if an ownerReference refers to a resource you can'?t set finalizers on )
		| (?P<undeletable> an ownerRef on a resource you can'?t delete )
		| blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion (?P<version> [a-z0-9./-]+ ) Kind (?P<kind> [A-Za-z0-9]+ ) :
		)`)
	byStatefulSet = regexp.MustCompile(`(?i)create Claim |failed to create PVC|in StatefulSet |statefulset-controller|FailedCreate\s+statefulset/`)
)

// A refusal is one refused write of an object that has an owner.
type refusal struct {
	// resource, group and name are the dependent's, as far as the message gives them.
	resource, group, name string
	// record is the log entry that holds the message.
	record string
}

func recognize(r *report.Report) []fixer.Failure {
	var failures []fixer.Failure
	matches := r.Find(message)
	if len(matches) == 0 {
		return nil
	}
	denials := denial.Find(r)
	for _, m := range matches {
		// Old servers go on to name the account and the permission, which is all that the rbac fixer needs.
		if slices.ContainsFunc(denials, func(d denial.Denial) bool { return d.Start >= m.End && d.Start <= m.End+4 && len(d.Permissions) > 0 }) {
			continue
		}
		span := m.Span
		var f refusal
		var qualified string
		qualified, f.name = denial.ReadPrefix(r, &span)
		f.resource, f.group, _ = strings.Cut(qualified, ".")
		f.record = r.Record(span)
		failure := fixer.Failure{Evidence: r.Evidence(span)}
		switch {
		case m.Has("undeletable"):
			failure.Key, failure.Propose = "delete "+qualified, f.proposeDelete
		case m.Has("kind"):
			failure.Key, failure.Propose = "unknown "+m.Group("kind"), unknownKind(m.Group("version"), m.Group("kind"))
		case f.resource == "persistentvolumeclaims" && byStatefulSet.MatchString(f.record):
			failure.Key, failure.Propose = "claims", f.proposeForClaims
		default:
			failure.Key, failure.Propose = "block "+qualified+" "+strings.Join(controllerNames(f.record), " "), f.propose
		}
		failures = append(failures, failure)
	}
	return failures
}

func unknownKind(version, kind string) func(fixer.Env) fixer.Proposal {
	return func(fixer.Env) fixer.Proposal {
		var p fixer.Proposal
		p.Cause, p.Title = "unknown owner "+version+" "+kind, "The cluster does not know the owner's kind "+text.Code(kind)
		p.Next = []string{"Check that the CRD is installed, and that the reference has the right `apiVersion` and `kind`. A CRD that was just created may take some seconds to be known."}
		return p.Decline(plan.Unsafe, "The owner reference names "+text.Code(kind)+" of "+text.Code(version)+", which the API server cannot find. No permission cures that.")
	}
}
