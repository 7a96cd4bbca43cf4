// Package managedfields cures "metadata.managedFields must be nil", the API server's answer to a
// server-side apply whose body came from a cluster.
package managedfields

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/managedfields/applies"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Fixer strips managed fields from committed manifests, and clears them in Go before an apply.
var Fixer = fixer.Fixer{
	Name:      "managedfields",
	Keywords:  []string{"managedfields"},
	Recognize: recognize,
	Audits:    []fixer.Audit{{Name: "managed-fields", Find: audit}},
}

const (
	title = "Keep `managedFields` out of server-side applies"
	rule  = "The API server refuses a server-side apply whose body holds `metadata.managedFields`, as every object that is read from a cluster does. No permission is missing."
)

var (
	message = report.Wrapped(`metadata\.managedFields must be nil`)
	// fromTool is how kubectl and oc word an error. They send manifests, not the repository's Go code.
	fromTool = regexp.MustCompile(`Error from server|\b(?:kubectl|oc) apply\b`)
)

func recognize(r *report.Report) []fixer.Failure {
	matches := r.Find(message)
	if len(matches) == 0 {
		return nil
	}
	return []fixer.Failure{{
		Key:      "apply",
		Evidence: r.Evidence(matches[0].Span),
		Propose:  func(env fixer.Env) fixer.Proposal { return propose(env, r.Text) },
	}}
}

// propose answers a message that names neither the object nor the sender. Every fault that the rest
// of the report does not rule out would give it, so it mends them all, or none if one is dangerous.
func propose(env fixer.Env, reported string) fixer.Proposal {
	p := fixer.Proposal{Finding: plan.Finding{Cause: "apply", Title: title, Diagnosis: []string{rule}}}
	var flows []applies.Flow
	inGo := false
	if !fromTool.MatchString(reported) {
		var all []applies.Place
		all, flows = applies.Find(env.Repo.Tree)
		named := func(at applies.Place) bool { return strings.Contains(reported, path.Base(at.Path)+":") }
		if inGo = slices.ContainsFunc(all, named); inGo {
			flows = slices.DeleteFunc(flows, func(f applies.Flow) bool { return !named(f.Apply) && !named(f.Read) })
		}
	}
	if slices.ContainsFunc(flows, isDangerous) {
		return declineDanger(p, flows)
	}
	clearInGo(&p, flows)
	if !inGo {
		strip(&p, exports(env))
	}
	if len(p.Steps) > 0 {
		return p
	}
	p.Title = "Nothing here sends `managedFields`"
	p.Next = []string{
		"Find what sent the request: the lines above the error, or the API server's audit log, name the client and the object.",
		"If a tool applies objects that it has read from the cluster, it must drop the field first. `kubectl get -o yaml` leaves it out unless `--show-managed-fields` is given.",
	}
	return p.Decline(plan.NotOurs, "No live manifest in this repository holds `managedFields`, and no apply in its Go code was found to send an object that was read from the cluster.")
}

func audit(env fixer.Env) []fixer.Failure {
	var failures []fixer.Failure
	add := func(key string, mend func(fixer.Env, fixer.Proposal) fixer.Proposal) {
		failures = append(failures, fixer.Failure{Key: key, Propose: func(env fixer.Env) fixer.Proposal {
			p := mend(env, fixer.Proposal{Finding: plan.Finding{Cause: key, Title: title, Diagnosis: []string{rule}}})
			if len(p.Steps) == 0 && p.Reason == "" {
				return p.Decline(plan.AlreadyRight)
			}
			return p
		}})
	}
	add("manifests", func(env fixer.Env, p fixer.Proposal) fixer.Proposal {
		p.Title = "Strip `managedFields` from committed manifests"
		strip(&p, slices.DeleteFunc(exports(env), func(file export) bool { return !file.isShipped() }))
		return p
	})
	_, flows := applies.Find(env.Repo.Tree)
	for _, flow := range flows {
		if flow.MayBeReplaced || pods.IsIncidental(flow.Apply.Path) {
			continue
		}
		add(flowKey(flow), func(env fixer.Env, p fixer.Proposal) fixer.Proposal {
			other := func(f applies.Flow) bool { return flowKey(f) != flowKey(flow) }
			current := slices.DeleteFunc(slices.Clone(flows), other)
			if slices.ContainsFunc(current, func(f applies.Flow) bool { return isOutdated(env, f) }) {
				_, current = applies.Find(env.Repo.Tree)
				current = slices.DeleteFunc(current, other)
			}
			if slices.ContainsFunc(current, isDangerous) {
				return declineDanger(p, current)
			}
			clearInGo(&p, current)
			return p
		})
	}
	return failures
}

func flowKey(f applies.Flow) string { return f.Read.Path + " " + f.Function }

// isOutdated reports whether an earlier edit has changed a file of the flow, so that it must be found again.
func isOutdated(env fixer.Env, f applies.Flow) bool {
	edited := func(name string) bool { return env.Repo.Edited()[name] != "" }
	return edited(f.Read.Path) || edited(f.Apply.Path) || slices.ContainsFunc(f.Edits, func(e text.Edit) bool { return edited(e.Path) })
}
