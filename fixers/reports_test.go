package fixers_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers"
)

const loggedAccount = "system:serviceaccount:ops:widget"

func denied(resource, group, object string) string {
	return fmt.Sprintf(`%s.%s %q is forbidden: User %q cannot get resource %q in API group %q in the namespace "ops"`,
		resource, group, object, loggedAccount, resource, group)
}

func noise(bytes int) string {
	const line = "I0102 03:04:05.678901 1 controller.go:12] reconciled\n"
	return strings.Repeat(line, bytes/len(line))
}

// requireRead checks that a log has so many failures, and that what is kept of it holds the parts.
func requireRead(t *testing.T, log string, failures int, parts ...string) {
	t.Helper()
	kept, err := fixers.ReadReport(strings.NewReader(log))
	if found := fixers.Recognize(kept); err != nil || len(found) != failures {
		t.Fatalf("want %d failures, got %+v, %v", failures, found, err)
	}
	for _, part := range parts {
		if !strings.Contains(kept, part) {
			t.Errorf("%q is lost", part)
		}
	}
}

func TestNoDistinctErrorOfALongLogIsLost(t *testing.T) {
	t.Parallel()
	layouts := map[string]func(string) string{
		"plain":   func(line string) string { return line + "\n" },
		"wrapped": func(line string) string { return strings.ReplaceAll(line, " in ", "\n  in ") + "\n" },
		"JSON":    func(line string) string { return fmt.Sprintf("{\"error\":%q}\n", line) },
		"logfmt":  func(line string) string { return fmt.Sprintf("err=%q ts=%d\n", line, rand.Int()) },
	}
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			random, log := rand.New(rand.NewPCG(1, 2)), noise(130<<10)
			for _, group := range []string{"ec2", "rds", "ec3", "s3"} {
				for _, object := range []string{"db-1", "db-2"} {
					log += strings.Repeat(layout(denied("instances", group+".example.com", object)), 3) + noise(random.IntN(40<<10))
				}
			}
			requireRead(t, log, 4, `instances.s3.example.com `, "db-2")
			if kept, _ := fixers.ReadReport(strings.NewReader(log)); strings.Count(kept, "db-2") < 4 {
				t.Error("the name of an object is lost")
			}
		})
	}
}

func TestEveryRuleOfALongEscalationIsKept(t *testing.T) {
	t.Parallel()
	const stamp = "2026-01-02T03:04:05.123456789Z "
	escalation := func(rules int) string {
		text := []byte(stamp + `user "` + loggedAccount + `" (groups=["a"]) is attempting to grant RBAC permissions not currently held:` + "\n")
		for i := range rules {
			text = fmt.Appendf(text, stamp+`{APIGroups:["example.com"], Resources:["kind%d"], Verbs:["get"]}`+"\n", i)
		}
		return string(text) + noise(50<<10)
	}
	requireRead(t, noise(130<<10)+strings.Repeat(escalation(300), 3)+escalation(301), 1, `"kind150"`, `"kind300"`)
}

func TestOneDenialAmongManyLinesThatOnlyLookLikeErrors(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&log, "10.0.0.1 - - \"GET /%s HTTP/1.1\" 403 Forbidden\n", strings.Map(func(r rune) rune { return r - '0' + 'm' }, fmt.Sprint(i)))
		if i == 20_000 {
			log.WriteString(denied("jobs", "batch", "a") + "\n")
		}
	}
	requireRead(t, log.String(), 1)
}

func TestErrorsInOneLongLine(t *testing.T) {
	t.Parallel()
	for _, between := range []string{" ", `\n`} {
		repeats := strings.Repeat(denied("jobs", "batch", "a")+between, 3<<20/2/160)
		requireRead(t, repeats+denied("widgets", "example.com", "a")+between+repeats, 2)
	}
}

func TestAuditEvents(t *testing.T) {
	t.Parallel()
	event := func(fields string) string {
		return `{"kind":"Event","apiVersion":"audit.k8s.io/v1","requestURI":"/metrics?a=b","verb":"get","user":{"username":"` + loggedAccount + `"},` + fields + `}`
	}
	const scale = `"objectRef":{"resource":"deployments","subresource":"scale","apiGroup":"apps","namespace":"ops","name":"web"},`
	const refused = `"responseStatus":{"metadata":{},"code":403}`
	for given, want := range map[string]string{
		event(scale + refused):                                                                         `deployments.apps "web" is forbidden: User "` + loggedAccount + `" cannot get resource "deployments/scale" in API group "apps" in the namespace "ops"`,
		event(`"objectRef":{"resource":"nodes"},` + refused):                                           `resource "nodes" in API group "" at the cluster scope`,
		event(`"impersonatedUser":{"username":"kim"},` + refused):                                      `User "kim" cannot get path "/metrics"`,
		event(fmt.Sprintf(`"responseStatus":{"code":403,"message":%q}`, denied("jobs", "batch", "a"))): `resource "jobs"`,
		event(scale + refused + `,"annotations":{"authorization.k8s.io/decision":"allow"}`):            "",
		event(scale + `"responseStatus":{"code":200}`):                                                 "",
	} {
		var pretty bytes.Buffer
		if err := json.Indent(&pretty, []byte(given), "", "  "); err != nil {
			t.Fatal(err)
		}
		for _, log := range []string{
			given, pretty.String(), "> " + given, `{"items":[` + given + "," + given + "]}", fmt.Sprintf(`{"message":%q}`, given),
			strings.Replace(given, ":403", `:"403.0"`, 1), strings.TrimSuffix(given, "}") + ",}",
			noise(200<<10) + given, noise(200<<10) + pretty.String(),
		} {
			found := fixers.Recognize(log)
			if len(found) != min(len(want), 1) || want != "" && !strings.Contains(found[0].Evidence, want) {
				t.Errorf("got %+v, want %s from\n%s", found, want, log[max(len(log)-700, 0):])
			}
		}
	}
}

func TestALineThatTheRuntimeSplitIsJoined(t *testing.T) {
	t.Parallel()
	const stamp = "2026-01-02T03:04:05.123456789+00:00 stderr "
	line := denied("jobs", "batch", "a")
	for _, log := range []string{
		stamp + "P " + line[:90] + "\n" + stamp + "F " + line[90:] + "\n",
		stamp + "P " + line[:50] + "\n" + stamp + "P " + line[50:90] + "\n" + stamp + "F " + line[90:] + "\n",
	} {
		if found := fixers.Recognize(log); len(found) != 1 || found[0].Evidence != line {
			t.Errorf("got %+v", found)
		}
	}
}
