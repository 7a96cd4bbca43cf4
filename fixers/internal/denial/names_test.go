package denial

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/report"
)

func TestOddButValidNamesAreRead(t *testing.T) {
	for _, c := range [][3]string{
		{"impersonate", "authentication.k8s.io", "userextras/authentication.kubernetes.io/credential-id"},
		{"impersonate:user-info", "authentication.k8s.io", "users"},
		{"impersonate-on:serviceaccount:list", "", "pods"},
		{"get", "custom.metrics.k8s.io", "pods/http_requests_total"},
		{"get", "custom.metrics.k8s.io", "ingresses.networking.k8s.io/hits"},
		{"list", "external.metrics.k8s.io", "queue_length"},
	} {
		found := Find(report.New(fmt.Sprintf(`User %q cannot %s resource %q in API group %q at the cluster scope`, user, c[0], c[2], c[1])))
		if got, want := describe(found), strings.Join(c[:], "|")+"| cluster"; got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if invalid, ok := found[0].Validate(); !ok {
			t.Errorf("%q: valid is %t, for %q", c, ok, invalid)
		}
	}
	for name, valid := range map[string]bool{"kubernetes.io/kubelet-serving": true, "example.com/*": false, "a/../b": false, "/a": false} {
		if ValidName(name) != valid {
			t.Errorf("ValidName(%q) is %t", name, !valid)
		}
	}
}

func TestEmphasisMayFallOnAnyWords(t *testing.T) {
	for _, resource := range []string{"nodes", "*", "*/scale"} {
		words := strings.Fields(`failed to list *v1.Node: nodes is forbidden: User "` + user + `" cannot list resource "` + resource + `" in API group "" at the cluster scope`)
		want := "list||" + resource + "| cluster"
		for _, marks := range [][2]string{{"**", "**"}, {"*", "*"}, {"***", "***"}, {"_", "_"}, {"__", "__"}, {"`", "`"}, {"<b>", "</b>"}, {"**_", "_**"}} {
			for from := 4; from < len(words); from++ {
				for to := from + 1; to <= len(words); to++ {
					stressed := marks[0] + strings.Join(words[from:to], " ") + marks[1]
					pasted := strings.Join(words[:from], " ") + " " + stressed + " " + strings.Join(words[to:], " ")
					if got := describe(Find(report.New(pasted))); got != want {
						t.Fatalf("got %q from %s", got, pasted)
					}
				}
			}
		}
	}
	pasted := `User "` + user + `" **cannot** **list** resource "**nodes**" in API group "" at the cluster scope`
	if got := describe(Find(report.New(pasted))); got != "list||nodes| cluster" {
		t.Errorf("got %q", got)
	}
}

func TestStarsAndUnderscoresThatAreNoEmphasisStay(t *testing.T) {
	for _, line := range []string{
		`mkdir '/app/__pycache__' and '__pycache__'`, `system:serviceaccount:***:*** and ***`, `{[* get] [*] [pods/*]}`,
		`watch *v1.Pod: list *v1.Pod: path "/a/*" and /b/* `, `src/**/a and src/**/b`, `Verbs:["*" "get"], Resources:["*"]`,
	} {
		if got := report.New(line).Text; got != line {
			t.Errorf("%s became %s", line, got)
		}
	}
}
