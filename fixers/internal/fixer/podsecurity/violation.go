package podsecurity

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/pod-security-admission/api"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A violation is one refusal or warning of Pod Security admission.
type violation struct {
	profile    api.LevelVersion
	pod        pods.Name
	containers []string
	// privileges lists the reasons that no added field can cure.
	privileges []string
}

var (
	violationMessage = report.Wrapped(`violates? PodSecurity "? (?P<level>restricted|baseline) : (?P<version>latest|v1\.\d+) "? :
		(?P<reasons> (?: ,? [A-Za-z/!=0]{4,60} \( [^()]* \) )* )`)
	reason         = regexp.MustCompile(`([^(),]+)\(([^()]*)\)`)
	containerNames = regexp.MustCompile(`containers?((?:"` + dnsName + `",?)+)`)
	applied        = regexp.MustCompile(`^\s*(?:deployment|statefulset|daemonset|job|cronjob|pod)(?:\.\w+)?/(` + dnsName + `) (?:created|configured|serverside-applied)`)
	// omission matches the reasons, without white space, that may mean no more than a missing field.
	omission = regexp.MustCompile(`^(allowPrivilegeEscalation!=false|unrestrictedcapabilities|runAsNonRoot!=true|seccompProfile)$`)
)

func recognizeViolations(r *report.Report) []fixer.Failure {
	var failures []fixer.Failure
	for _, match := range r.Find(violationMessage) {
		v := violation{profile: api.LevelVersion{Level: api.Level(match.Group("level")), Version: api.LatestVersion()}, pod: nameAbove(r, match.Span)}
		if version, err := api.ParseVersion(match.Group("version")); err == nil {
			v.profile.Version = version
		}
		if found := applied.FindStringSubmatch(r.Text[match.End:]); found != nil && v.pod.Stem == "" {
			v.pod = pods.WorkloadName(found[1])
		}
		for _, found := range reason.FindAllStringSubmatch(match.Words("reasons"), -1) {
			if !omission.MatchString(strings.ReplaceAll(found[1], " ", "")) {
				v.privileges = append(v.privileges, strings.TrimSpace(found[1]))
			}
		}
		for _, found := range containerNames.FindAllStringSubmatch(match.Group("reasons"), -1) {
			for name := range strings.FieldsFuncSeq(found[1], func(r rune) bool { return r == '"' || r == ',' }) {
				v.containers = appendNew(v.containers, name)
			}
		}
		r.Claim(match.Span)
		key := v.profile.String() + " " + v.pod.Stem + " " + strings.Join(v.containers, ",")
		failures = append(failures, fixer.Failure{Key: key, Evidence: r.Evidence(match.Span), Propose: v.propose})
	}
	return failures
}

// fits reports whether the names in the message can be a pod's, and one of them is more than possible.
// Its signs are the containers that the pod has.
func (v violation) fits(pod *pods.Pod) (signs []string, ok bool) {
	byName, byContainer := v.pod.Fit(pod), pods.Impossible
	for _, name := range v.containers {
		for _, c := range pods.Called(pod.Containers, name) {
			byContainer = max(byContainer, c.Fit(name))
			if c.Fit(name) > pods.Possible {
				signs = append(signs, "may have "+name)
			}
			if c.Fit(name) == pods.Exact {
				signs = append(signs, "has "+name)
			}
		}
	}
	chart := pod.Install.ChartName()
	renamed := chart != "" && slices.Contains(v.containers, chart) // values can give a workload any name
	possible := (len(v.containers) == 0 || byContainer != pods.Impossible) && (byName != pods.Impossible || renamed)
	return signs, possible && max(byName, byContainer) > pods.Possible
}

func (v violation) propose(env fixer.Env) fixer.Proposal {
	level := text.Code(string(v.profile.Level))
	p := fixer.Proposal{Finding: plan.Finding{
		Cause: string(v.profile.Level) + " " + cmp.Or(strings.Join(v.containers, ","), v.pod.Stem),
		Title: "A pod breaks the " + level + " Pod Security profile",
	}}
	copies, p := find(env, p, v.pod, v.fits, append(v.pod.Needles(), v.containers...))
	if p.Reason != "" {
		return p
	}
	if len(copies) == 0 {
		return v.notInManifests(env, p)
	}
	pod := copies[0]
	p.Cause, p.Title = string(v.profile.Level)+" "+pod.Label(), text.Code(pod.Label())+" breaks the "+level+" Pod Security profile"
	p.Diagnosis = []string{"The refused pod is that of " + pod.String() + "."}
	if len(v.privileges) > 0 {
		return needsPrivilege(pod, v.privileges).decline(p)
	}
	if pod.Built != nil {
		return v.restrictBuilt(env, p, copies)
	}
	return v.restrict(env, p, copies)
}

func (v violation) notInManifests(env fixer.Env, p fixer.Proposal) fixer.Proposal {
	if v.pod.Stem == "" && len(v.containers) == 0 {
		p.Next = []string{"Paste the whole message, or point at the workload with `install=`."}
		return p.Decline(plan.Unclear, "The message names neither the pod nor a container.")
	}
	p = p.Decline(plan.NotOurs, "No live manifest of this repository fits "+text.Codes(slices.Concat(appendNew(nil, v.pod.Stem), v.containers)...)+".")
	p.Next = []string{"If a manifest has it under another name, point at it with `install=`."}
	if len(v.privileges) > 0 {
		p.Diagnosis = append(p.Diagnosis, "The pod is refused for "+text.Codes(v.privileges...)+", which no added field can cure.")
		p.Next = append(p.Next, privilegeOptions...)
	}
	if built := pods.Likeliest(pods.Builders(env.Repo.Tree), pods.Builder.Source, v.pod, v.containers...); len(built) > 0 {
		p.Reason = plan.NotEditable
		p.Diagnosis = append(p.Diagnosis, "The pod may be the one that "+built[0].Place()+" builds at run time. Whether its image runs without root cannot be checked from there.")
		if len(v.privileges) == 0 {
			p.Next = slices.Insert(p.Next, 0, "In that code, set `RunAsNonRoot` and a `RuntimeDefault` seccomp profile on the pod. "+
				"On each container, set `AllowPrivilegeEscalation` to false and drop `ALL` capabilities.")
		}
	}
	return p
}
