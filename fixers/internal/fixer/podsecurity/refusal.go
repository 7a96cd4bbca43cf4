package podsecurity

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A refusal is OpenShift's answer to a pod that no SCC of its account admits.
type refusal struct {
	pod pods.Name
	// ids lists the refused users and groups.
	ids []string
	// privileges words what else is refused.
	privileges []string
	ports      []string // of the host
}

var (
	refusalMessage = report.Wrapped(`unable to validate against any security context constraint`)
	refusedID      = regexp.MustCompile(`(?:runAsUser|fsGroup):Invalidvalue:(?:\[\]int64\{|\[)?(\d+)|UIDoncontainer[a-z0-9-]+doesnotmatchrequiredrange\.Found(\d+)`)
	refusedPort    = regexp.MustCompile(`hostPort:Invalidvalue:(\d+)`)
	usableV2       = regexp.MustCompile(`providerrestricted-v[23]:`)
	// refusedPrivileges is ordered from the least to the most that an SCC must allow.
	refusedPrivileges = []struct {
		wording   *regexp.Regexp
		what, scc string
	}{
		{regexp.MustCompile(`seccompmaynotbeset|isnotanallowedseccomp`), "a seccomp profile", "restricted-v2"},
		{regexp.MustCompile(`Allowingprivilegeescalation`), "privilege escalation", "restricted"},
		{regexp.MustCompile(`supplementalGroups:Invalid`), "supplemental groups", "nonroot-v2"},
		{regexp.MustCompile(`Hostnetworkisnotallowed`), "the host network", "hostnetwork-v2"},
		{regexp.MustCompile(`Hostportsarenotallowed`), "host ports", "hostnetwork-v2"},
		{regexp.MustCompile(`hostPathvolumesarenotallowed`), "hostPath volumes", "hostaccess"},
		{regexp.MustCompile(`Host(PID|IPC)isnotallowed`), "host namespaces", "hostaccess"},
		{regexp.MustCompile(`capabilitymaynotbeadded`), "added capabilities", "privileged"},
		{regexp.MustCompile(`seLinuxOptions[\w.]*:Invalid`), "SELinux options", "privileged"},
		{regexp.MustCompile(`Privilegedcontainersarenotallowed`), "privileged containers", "privileged"},
	}
)

func recognizeRefusals(r *report.Report) []fixer.Failure {
	const longest = 8 << 10
	var failures []fixer.Failure
	matches := r.Find(refusalMessage)
	for i, match := range matches {
		span := report.Span{Start: match.Start, End: min(match.End+longest, len(r.Text))}
		if i+1 < len(matches) {
			span.End = min(span.End, matches[i+1].Start)
		}
		span.End = match.End + listLength(r.Text[match.End:span.End])
		f := readRefusal(strings.Join(strings.Fields(r.Text[match.End:span.End]), ""))
		f.pod = nameAbove(r, span)
		r.Claim(span)
		failures = append(failures, fixer.Failure{Key: "scc " + f.pod.Stem + " " + f.summary(), Evidence: r.Evidence(span), Propose: f.propose})
	}
	return failures
}

// listLength returns where the first bracket closes, or where a list that was cut short ends.
func listLength(rest string) int {
	rest, _, _ = strings.Cut(rest, "\n\n")
	depth := 0
	for i, c := range rest {
		switch c {
		case '[':
			depth++
		case ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(rest)
}

// readRefusal reads the list of complaints, which has no white space.
func readRefusal(list string) refusal {
	var f refusal
	for _, found := range refusedID.FindAllStringSubmatch(list, -1) {
		f.ids = appendNew(f.ids, found[1]+found[2])
	}
	for _, found := range refusedPort.FindAllStringSubmatch(list, -1) {
		f.ports = appendNew(f.ports, found[1])
	}
	for i, known := range refusedPrivileges {
		// One SCC that admits the pod is enough, and restricted-v2 allows the profile that older ones refuse.
		moot := i == 0 && len(f.ids) > 0 && usableV2.MatchString(list) && !strings.Contains(list, "isnotanallowedseccomp")
		if known.wording.MatchString(list) && !moot {
			f.privileges = append(f.privileges, known.what)
		}
	}
	return f
}

func (f refusal) summary() string { return strings.Join(slices.Concat(f.ids, f.privileges), ",") }

// fits reports whether a pod has the refused name, or can have it and asks for something that is refused.
func (f refusal) fits(pod *pods.Pod) (signs []string, ok bool) {
	for _, id := range fixedIDs(pod) {
		if slices.Contains(f.ids, id.Value()) {
			signs = append(signs, "ID "+id.Value())
		}
	}
	spec := pod.Spec().Source()
	for _, known := range privileges {
		if slices.ContainsFunc(f.privileges, known.refused.MatchString) && known.written.MatchString(spec) {
			signs = append(signs, known.written.String())
		}
	}
	for _, port := range f.ports {
		if setting("(container|host)Port", port+`\b`).MatchString(spec) {
			signs = append(signs, "port "+port)
		}
	}
	byName := f.pod.Fit(pod)
	return signs, byName > pods.Possible || byName == pods.Possible && len(signs) > 0
}

func (f refusal) propose(env fixer.Env) fixer.Proposal {
	p := fixer.Proposal{Finding: plan.Finding{Cause: "scc " + f.summary(), Title: "No security context constraint admits a pod"}}
	if f.summary() == "" {
		p.Next = []string{"Paste the whole message, with the list in brackets. If that is all of it, an administrator must check who may use the `restricted-v2` SCC."}
		return p.Decline(plan.Unclear, "The message names no field of the pod that is refused.")
	}
	copies, p := find(env, p, f.pod, f.fits, slices.Concat(f.pod.Needles(), f.ids))
	if p.Reason != "" {
		return p
	}
	if len(copies) == 0 {
		return f.notInManifests(env, p)
	}
	pod := copies[0]
	p.Cause, p.Title = "scc "+pod.Label(), "No security context constraint admits "+text.Code(pod.Label())
	p.Diagnosis = []string{"The refused pod is that of " + pod.String() + "."}
	if len(f.privileges) > 0 {
		return f.needsPrivilege(placeOf(pod, f.privileges)).decline(p)
	}
	if pod.Built != nil {
		return f.unpinBuilt(env, p, copies)
	}
	return f.unpin(env, p, copies)
}

func (f refusal) needsPrivilege(place string) *obstacle {
	why := "OpenShift refuses " + text.Join(f.privileges...)
	if place != "" {
		why += ": see " + place
	}
	return &obstacle{
		why:  why + ". The pod's author chose that, so taking it away may break or weaken the workload, and allowing it is an administrator's decision.",
		next: []string{"If the workload can do without, remove those settings.", f.sccOption()},
	}
}

// sccOption tells an administrator of the least stock SCC that may admit the pod as it is.
func (f refusal) sccOption() string {
	scc := ""
	for _, known := range refusedPrivileges {
		if slices.Contains(f.privileges, known.what) {
			scc = known.scc
		}
	}
	switch {
	case len(f.ids) == 0:
	case slices.Contains(f.ids, "0") && scc == "":
		scc = "anyuid"
	case scc == "" || scc == "restricted-v2":
		scc = "nonroot-v2"
	default:
		return "Or an administrator can create an SCC that allows just these settings, and let the pod's service account use it."
	}
	return "Or an administrator can let the pod's service account use an SCC that allows it, with " +
		text.Code("oc adm policy add-scc-to-user "+cmp.Or(scc, "nonroot-v2")+" -z ACCOUNT") + "."
}
