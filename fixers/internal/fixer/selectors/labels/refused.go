package labels

import (
	"regexp"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

var (
	refusedCall = report.Wrapped(`calling webhook .{0,400}? https:// (?P<service>[a-z0-9-]{1,63}) \. (?P<namespace>[a-z0-9-]{1,63}) \.svc
		[^"]{0,300}? "? : dial tcp [\w.:\[\]]+? : (?:connect:)? connection refused`)
	// scaffoldedPod matches the name of a pod of any scaffolded operator.
	scaffoldedPod = regexp.MustCompile(`\b([a-z0-9-]+)-controller-manager-[a-z0-9]{6,10}-[a-z0-9]{5}\b`)
	// sharedNamespaces are those into which OLM installs every operator that watches all namespaces.
	sharedNamespaces = []string{"openshift-operators", "operators"}
)

// refusedCalls finds the calls of a webhook that may have reached another operator's pod. A refused
// connection most often means that the webhook's own pod is not ready, so the report must show company.
func refusedCalls(r *report.Report) []fixer.Failure {
	var failures []fixer.Failure
	var operators []string
	for i, match := range r.Find(refusedCall) {
		if i == 0 {
			operators = operatorsIn(r.Text)
		}
		m := misroute{called: match.Group("service")}
		stranger := slices.IndexFunc(operators, func(operator string) bool { return !mentions(m.called, stem(operator)) })
		switch namespace := match.Group("namespace"); {
		case slices.Contains(sharedNamespaces, namespace):
			m.company = "Operators share the namespace " + text.Code(namespace)
		case stranger >= 0 && len(operators) > 1 && mayShare(r.Text, operators[stranger], namespace):
			m.company = "The report also shows a pod of " + text.Code(operators[stranger])
		default:
			continue
		}
		failures = append(failures, fixer.Failure{Key: "webhook " + m.called, Evidence: r.Evidence(match.Span), Propose: m.proposeForRefusal})
	}
	return failures
}

func operatorsIn(log string) []string {
	const most = 100
	var operators []string
	for _, found := range scaffoldedPod.FindAllStringSubmatch(log, most) {
		if len(names.Stem(found[1])) > 0 && !slices.Contains(operators, found[1]) {
			operators = append(operators, found[1])
		}
	}
	return operators
}

// mayShare reports whether no listing of all namespaces puts the operator's pod into another one.
func mayShare(log, operator, namespace string) bool {
	listed := regexp.MustCompile(`(?m)^\s*([a-z0-9-]+)[ \t]+(?:pod/)?` + operator + `-controller-manager-`).FindStringSubmatch(log)
	return listed == nil || listed[1] == namespace
}

func (m misroute) proposeForRefusal(env fixer.Env) fixer.Proposal {
	p := fixer.Proposal{Finding: plan.Finding{Cause: "webhook " + m.called, Title: "A call to " + text.Code(m.called) + " was refused a connection"}}
	called, _ := m.services(env)
	if len(called) == 0 {
		return m.notOurs(p)
	}
	var faulty []selection
	for _, s := range called {
		if s.isScaffolded() {
			faulty = append(faulty, s)
		} else {
			p.Copies = append(p.Copies, s.right())
		}
	}
	if len(faulty) == 0 {
		p.Next = []string{"Check that the webhook's pod is ready, and listens on the Service's target port."}
		return p.Decline(plan.AlreadyRight, text.Code(m.called)+" selects by a label of this product's own, so the call did not go to another operator's pod.")
	}
	p = m.narrow(p, faulty, m.company+", and a call that reaches a pod with no webhook is refused.")
	p.Next = append(p.Next, "If every call fails, and not just some, also check that the webhook's own pod is ready.")
	return p
}
