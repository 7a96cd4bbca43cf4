package rbac_test

import (
	"slices"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/scenario"
	"github.com/fixperms/fixperms/fixers/plan"
)

const chartWithEditor = `-- chart/Chart.yaml --
{apiVersion: v2, name: shop, version: 1.0.0}
-- chart/values.yaml --
sweep: false
-- chart/templates/rbac.yaml --
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-editor
rules:
- {apiGroups: [""], resources: [services], verbs: [update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Release.Name }}-sweeper
rules:
- {apiGroups: [""], resources: [pods], verbs: [delete]}
-- chart/templates/binding.yaml --
{{- if .Values.sweep }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sweeper
subjects: [{kind: ServiceAccount, name: shop}]
roleRef:
  kind: ClusterRole
  name: `

func TestRulesInAnyMode(t *testing.T) {
	for ref, want := range map[string][]string{
		"{{ .Release.Name }}-sweeper": {"pods"},
		"{{ .Values.role }}":          {"services", "pods"},
		"view":                        nil,
	} {
		model := rbac.Read(scenario.Open(t, plan.Policy{}, chartWithEditor+ref+"\n{{- end }}\n").Installs()[0])
		var got []string
		for _, rule := range model.Accounts[0].RulesInAnyMode() {
			got = append(got, rule.Resources...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with a binding to %s: got %v, want %v", ref, got, want)
		}
	}
}
