package podsecurity

import (
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/report"
)

func TestEachWordingIsRead(t *testing.T) {
	const scc = "unable to validate against any security context constraint: "
	for log, want := range map[string]string{
		`pods "db-0" is forbidden: ` + scc + `[fsGroup: Invalid value: []int64{26}: 26 is not an allowed group]`:                        "scc db 26",
		`pods "web-1-" is forbidden: ` + scc + `[provider restricted-v2: .spec.securityContext.fsGroup: Invalid value: [26]: 26 is not`: "scc web 26",
		`replicaset/web-5d8c7b9f6d Error: ` + scc + `[runAsUser: Invalid value: 0: must be] and later hostPath volumes are not allowed`: "scc web 0",
		scc + `[Forbidden: seccomp may not be set, runAsUser: Invalid value: 7: must be in the ranges: [1, 2]]`:                         "scc  7,a seccomp profile",
		scc + `[provider "anyuid": Forbidden: not usable by user or serviceaccount]`:                                                    "scc  ",
		`{"msg":"pods \"web-x2k4q\" is forbidden: violates PodSecurity \"restricted:v1.29\": ` +
			`seccompProfile (pod or containers \"a\", \"b\" must set securityContext.seccompProfile.type to \"RuntimeDefault\")"}`: "restricted:v1.29 web a,b",
		"Warning: would violate PodSecurity \"baseline:latest\": hostPort (container \"a\" uses hostPort 80)\ndaemonset.apps/web created": "baseline:latest web a",
	} {
		if failures := Fixer.Recognize(report.New(log)); len(failures) != 1 || failures[0].Key != want {
			t.Errorf("%q: got %+v, want %q", log, failures, want)
		}
	}
}
