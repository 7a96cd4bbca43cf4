package denial

import (
	"regexp"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/report"
)

var (
	escalation = report.Wrapped(`[uU]ser ` + quoted("user") + ` \( groups= [^)]* \) is attempting to grant RBAC permissions not currently held:
		(?P<rules> (?: \{ [A-Z] [^{}]* \} )* ) (?P<cut> \{ [A-Z] )?`)
	oldEscalation = report.Wrapped(`attempt to grant extra privileges: \[ (?P<rules> (?: (?: PolicyRule )? \{ [^{}]* \} )+ ) \] user=&\{ (?P<user> [^\[{}]+ )`)

	oneRule     = regexp.MustCompile(`\{[^{}]*\}`)
	namedField  = regexp.MustCompile(`(\w+):\[([^\]]*)\]`)
	bracketed   = regexp.MustCompile(`\[([^\]]*)\]`)
	quotedValue = regexp.MustCompile(`"([^"]*)"`)
)

func findEscalations(r *report.Report) []Denial {
	var denials []Denial
	for _, m := range append(r.Find(escalation), r.Find(oldEscalation)...) {
		d := Denial{Span: m.Span, Escalation: true, CutOff: m.Has("cut"), User: m.Group("user")}
		if !strings.HasPrefix(strings.ToLower(r.Text[m.Start:m.End]), "u") { // the old form lists a UID after the name
			d.User, _, _ = strings.Cut(m.Words("user"), " ")
		}
		named, _ := ReadPrefix(r, &d.Span)
		d.ClusterScope = strings.HasPrefix(named, "clusterrole")
		for _, rule := range oneRule.FindAllString(m.Words("rules"), -1) {
			d.Permissions = append(d.Permissions, kube.Permissions(readRule(rule))...)
		}
		denials = append(denials, d)
	}
	return denials
}

// readRule reads {APIGroups:[""], Resources:["pods"], Verbs:["get"]}, or the positional {[get] [] [pods] [] []}.
func readRule(written string) rbacv1.PolicyRule {
	var rule rbacv1.PolicyRule
	positions := []*[]string{&rule.Verbs, &rule.APIGroups, &rule.Resources, &rule.ResourceNames, &rule.NonResourceURLs}
	names := map[string]int{"Verbs": 0, "APIGroups": 1, "Resources": 2, "ResourceNames": 3, "NonResourceURLs": 4}
	fields := namedField.FindAllStringSubmatch(strings.ReplaceAll(written, " ", ""), -1)
	for _, field := range fields {
		for _, value := range quotedValue.FindAllStringSubmatch(field[2], -1) {
			if at, known := names[field[1]]; known {
				*positions[at] = append(*positions[at], value[1])
			}
		}
	}
	if len(fields) == 0 {
		for at, list := range bracketed.FindAllStringSubmatch(written, len(positions)) {
			*positions[at] = strings.Fields(list[1])
		}
	}
	if len(rule.APIGroups) == 0 {
		rule.APIGroups = []string{""}
	}
	for _, values := range positions {
		if len(*values) > longestList {
			return rbacv1.PolicyRule{}
		}
	}
	return rule
}

// longestList bounds the product of a rule's lists. The server prints one resource in each.
const longestList = 16
