package denial

import (
	"encoding/json"
	"fmt"
	"html"
	"reflect"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/report"
)

const user = "system:serviceaccount:ops:widget"

func describe(denials []Denial) string {
	var lines []string
	for _, d := range denials {
		var line strings.Builder
		line.WriteString(strings.TrimPrefix(d.User, user))
		for _, p := range d.Permissions {
			fmt.Fprintf(&line, " %s|%s|%s|%s", p.Verb, p.Group, p.Resource, p.Name)
		}
		for _, fact := range []struct {
			words string
			holds bool
		}{
			{" in " + d.Namespace, d.Namespace != ""}, {" cluster", d.ClusterScope}, {" escalation", d.Escalation},
			{" no group", d.GroupUnknown}, {" missing " + d.MissingRole, d.MissingRole != ""},
		} {
			if fact.holds {
				line.WriteString(fact.words)
			}
		}
		lines = append(lines, strings.TrimSpace(line.String()))
	}
	return strings.Join(lines, "; ")
}

var wordings = map[string]string{
	`jobs.batch is forbidden: User "U" cannot list resource "jobs" in API group "batch" at the cluster scope`:                             "list|batch|jobs| cluster",
	`pods "a" is forbidden: User "U" cannot create resource "pods/exec" in API group "" in the namespace "shop"`:                          "create||pods/exec| in shop",
	`User "U" cannot deletecollection resource "pods" in API group "" in the namespace "a": no RBAC policy matched`:                       "deletecollection||pods| in a",
	`User "U" cannot get resource "pods" in API group "" at the cluster scope: RBAC: clusterrole.rbac.authorization.k8s.io "x" not found`: "get||pods| cluster missing x",
	`User "U" cannot update deployments.apps/scale in the namespace "shop"`:                                                               "update|apps|deployments/scale| in shop",
	`User "U" cannot list allocations.example.com at the cluster scope`:                                                                   "list|example.com|allocations| cluster",
	`User "U" cannot get resourcequotas in the namespace "shop"`:                                                                          "get||resourcequotas| in shop",
	`User "U" cannot deletecollection pods in the namespace "shop"`:                                                                       "deletecollection||pods| in shop",
	`forbidden: User "U" cannot get path "/metrics"`:                                                                                      "get||/metrics| cluster",
	`User "U" cannot update deployments/scale.apps in project "shop"`:                                                                     "update|apps|deployments/scale| in shop",
	`User "U" cannot watch all routes.route.openshift.io in the cluster`:                                                                  "watch|route.openshift.io|routes| cluster",
	`User "U" cannot "get" "secrets" with name "tls" in project "shop"`:                                                                   "get||secrets| in shop",
	`User "U" cannot "get" on "/healthz"`:                                                                                                 "get||/healthz| cluster",
	`Forbidden (user=U, verb=get, resource=nodes, subresource=stats)`:                                                                     "get||nodes/stats| cluster",
	`user "U" (groups=["a" "b"]) is attempting to grant RBAC permissions not currently held:` + "\n" +
		`{APIGroups:["apps"], Resources:["deployments"], ResourceNames:["a"], Verbs:["get" "patch"]}` + "\n" +
		`{NonResourceURLs:["/metrics"], Verbs:["get"]}; resolution errors: [x]`: "get|apps|deployments|a patch|apps|deployments|a get||/metrics| escalation",
}

// These need their spaces, or their line's start, so no wrap may fall inside a word.
var spacedWordings = map[string]string{
	`Forbidden (user=U, verb=get, resource=nodes, subresource(s)=[pods proxy])`: "get||nodes/pods| cluster",
	`clusterroles.rbac.authorization.k8s.io "r" is forbidden: attempt to grant extra privileges: [PolicyRule{Resources:["pods"], APIGroups:[""], Verbs:["get"]}] ` +
		`user=&{U 6f1c [system:authenticated] map[]} ownerrules=[PolicyRule{Resources:["x"], APIGroups:[""], Verbs:["get"]}] ruleResolutionErrors=[]`: "get||pods| cluster escalation",
	`attempt to grant extra privileges: [{[list] [] [nodes] [] []} {[get] [apps] [deployments] [] []}] user=&{U  [a] map[]} ownerrules=[]`: "list||nodes| get|apps|deployments| escalation",
	`jobs.batch "a" is forbidden: User "U" cannot get resource "jobs" in API group "ba`:                                                    "get|batch|jobs|",
	`User "U" cannot patch resource "pods"`:  "patch||pods| no group",
	`User "U" cannot get resource "ingressc`: "",
}

func inJSON(message string) string {
	quoted, _ := json.Marshal(message)
	return `{"level":"error","error":` + string(quoted) + `}`
}

func wrap(message string, width int, between string) string {
	var lines []string
	for runes := []rune(message); len(runes) > 0; runes = runes[min(width, len(runes)):] {
		lines = append(lines, string(runes[:min(width, len(runes))]))
	}
	return strings.Join(lines, between)
}

var packagings = map[string]func(string) string{
	"plain":          func(m string) string { return m },
	"klog":           func(m string) string { return "E0505 12:54:28.484088       1 reflector.go:178] failed: " + m + "\n" },
	"JSON":           inJSON,
	"JSON in JSON":   func(m string) string { return inJSON(inJSON(m)) },
	"logfmt":         func(m string) string { return fmt.Sprintf("level=error msg=%q ts=1", m) },
	"Python in JSON": func(m string) string { return inJSON("b'" + strings.ReplaceAll(inJSON(m), `\`, `\\`) + `\n'`) },
	"Java": func(m string) string {
		return "KubernetesClientException: Message: " + m + ".\r\n\tat io.Client.run(Client.java:1)"
	},
	"folded YAML":  func(m string) string { return "message: >-\n  " + strings.ReplaceAll(m, " ", "\n  ") },
	"pytest":       func(m string) string { return "E   " + strings.ReplaceAll(m, " ", "\nE       ") },
	"quoted reply": func(m string) string { return "> > " + strings.ReplaceAll(m, " ", "\n> > ") },
	"curly quotes": func(m string) string { return strings.ReplaceAll(strings.ReplaceAll(m, ` "`, " “"), `"`, "”") },
	"HTML":         func(m string) string { return html.EscapeString(html.EscapeString(m)) },
	"colours":      func(m string) string { return "\x1b[31m" + strings.ReplaceAll(m, " ", "\x1b[0m \x1b[1;33m") },
	"Actions log": func(m string) string {
		return "\ufeff" + strings.ReplaceAll(" "+m, " ", "\n2026-01-02T03:04:05.1234567Z ")
	},
	"Markdown links": strings.NewReplacer("example.com", "[example.com](http://example.com/)", "k8s.io", "[k8s.io](http://k8s.io/)").Replace,
}

func TestEveryWordingInEveryPackaging(t *testing.T) {
	check := func(name, pasted, want string) {
		t.Helper()
		found := Find(report.New(pasted))
		if got := describe(found); got != want || len(found) != 1 {
			t.Errorf("%s: got %q, want %q from\n%s", name, got, want, pasted)
		}
	}
	for _, table := range []map[string]string{wordings, spacedWordings} {
		for message, want := range table {
			message = strings.NewReplacer(`"U"`, `"`+user+`"`, "=U,", "="+user+",", "{U ", "{"+user+" ").Replace(message)
			for name, pack := range packagings {
				if cutOff := !strings.ContainsAny(message[len(message)-1:], `")]edr`) || want == ""; !cutOff || name == "plain" {
					check(name, pack(message), want)
				}
			}
		}
	}
	for message, want := range wordings {
		message = strings.NewReplacer(`"U"`, `"`+user+`"`, "=U,", "="+user+",").Replace(message)
		for width := 7; width < 90 && !strings.Contains(message, "subresource"); width++ {
			check("hard wraps", wrap(message, width, "\n"), want)
			check("wrapped JSON", wrap(inJSON(message), width, "\n"), want)
			check("a terminal's box", "│ "+wrap(message, width, " │\n│ ")+"   │", want)
		}
	}
}

func TestValidateRefusesNamesThatKubernetesWouldNotPrint(t *testing.T) {
	for _, p := range []kube.Permission{
		{Verb: "get", Resource: "pods,verbs=*"}, {Verb: "get", Resource: "pods", Group: "{{x}}"}, {Verb: "get;bind", Resource: "pods"},
		{Verb: "get", Resource: "pods", Name: "a`+b+`"}, {Verb: "get", Resource: "/a*/b"}, {Verb: "get", Resource: "pods/a/b"}, {Verb: "get"},
	} {
		if _, ok := (Denial{User: user, Permissions: []kube.Permission{p}}).Validate(); ok {
			t.Errorf("%+v passed", p)
		}
	}
}

func FuzzFind(f *testing.F) {
	for message := range wordings {
		f.Add(inJSON(message))
	}
	for message := range spacedWordings {
		f.Add(message)
	}
	f.Add(`{"verb":"get","user":{"username":"**a**"},"objectRef":{"resource":"pods"},"responseStatus":{"code":403}}`)
	f.Fuzz(func(t *testing.T, pasted string) {
		r := report.New(pasted)
		found := Find(r)
		for _, d := range found {
			if !strings.Contains(r.Record(d.Span), r.Text[d.Start:d.End]) || r.Evidence(d.Span) == "" {
				t.Errorf("%+v has no evidence", d)
			}
			if _, ok := d.Validate(); ok && strings.ContainsAny(fmt.Sprint(d.Permissions), "\"'`\n,;") {
				t.Errorf("%+v passed validation", d)
			}
		}
		if !reflect.DeepEqual(found, Find(r)) {
			t.Error("a second reading differs")
		}
	})
}
