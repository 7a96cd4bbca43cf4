// Package volume cures "permission denied" on a folder that a container of the repository writes.
package volume

import (
	"regexp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/emptydir"
	"github.com/fixperms/fixperms/fixers/internal/report"
)

// Fixer opens a persistent volume with fsGroup, and a folder of the image with an emptyDir or group 0.
// The words are too common to be an error where the repository does not explain them.
var Fixer = fixer.Fixer{
	Name:     "volume",
	Keywords: []string{"permission denied", "accessdeniedexception"},
	Leads:    emptydir.DeniedRegions,
	Infer:    infer,
}

// containerLog matches what shows that a log is a container's, and not a laptop's or a build's.
var containerLog = regexp.MustCompile(`docker-entrypoint|\b(?:kubectl|oc)\b[^\n]* logs |CrashLoopBackOff`)

func infer(r *report.Report, env fixer.Env) []fixer.Failure {
	denials := emptydir.Denials(r)
	inContainer := len(denials) > 0 && containerLog.MatchString(r.Text)
	var failures []fixer.Failure
	for _, d := range denials {
		found := search(env, d)
		key := ""
		switch {
		case len(found.writers) > 0:
			key = found.writers[0].cause()
		case inContainer && d.Scratch() && len(found.strangers) > 0:
			key = d.Folder()
		}
		if key != "" && !slices.ContainsFunc(failures, func(f fixer.Failure) bool { return f.Key == key }) {
			propose := func(env fixer.Env) fixer.Proposal { return search(env, d).propose() }
			failures = append(failures, fixer.Failure{Key: key, Evidence: r.Evidence(d.Span), Propose: propose})
		}
	}
	return failures
}
