package labels

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

var mismatch = report.Wrapped(`certificate is valid for (?P<valid>[\w.*,:-]+?), not (?P<service>[a-z0-9-]+)\.(?P<namespace>[a-z0-9-]+)\.svc`)

// A misroute is a call to one Service that may have reached another's pod.
type misroute struct {
	called string
	// answered is the other Service of the same namespace, and empty where the certificate names none.
	answered string
	// company is a clause on the other pods that a refused call may have reached.
	company string
}

func wrongCertificates(r *report.Report) []fixer.Failure {
	var failures []fixer.Failure
	for _, match := range r.Find(mismatch) {
		m := misroute{called: match.Group("service")}
		if len(validation.IsDNS1123Label(m.called)) > 0 {
			continue
		}
		for name := range strings.SplitSeq(match.Group("valid"), ",") {
			if parts := strings.Split(name, "."); len(parts) > 1 && parts[1] == match.Group("namespace") && parts[0] != m.called {
				m.answered = parts[0]
			}
		}
		if m.answered != "" || strings.Contains(r.Before(match.Span, 600), "webhook") {
			failures = append(failures, fixer.Failure{Key: "webhook " + m.called, Evidence: r.Evidence(match.Span), Propose: m.propose})
		}
	}
	return failures
}

// olmServices returns the deployments' selectors that OLM copies into Services of its own making.
func olmServices(in *install.Install) []selection {
	if !in.ByOLM {
		return nil
	}
	var served []string
	for _, csv := range in.Objects(install.CSVKind) {
		spec := csv.Node().Get("spec")
		for _, definition := range append(spec.Get("webhookdefinitions").Items(), spec.Get("apiservicedefinitions", "owned").Items()...) {
			served = append(served, definition.Get("deploymentName").Value())
		}
	}
	return slices.DeleteFunc(selections(in, deployment), func(s selection) bool { return !slices.Contains(served, s.name) })
}

func olmServiceName(deployment string) string {
	return strings.ReplaceAll(deployment, ".", "-") + "-service"
}

// servesWebhooks reports whether the API server calls the Service.
func (s selection) servesWebhooks() bool {
	if strings.Contains(s.name, "webhook") || strings.Contains(s.name, "admission") {
		return true
	}
	for _, object := range s.in.Objects("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "APIService") {
		for node := range object.Node().All() {
			if node.Key() == "service" && node.Get("name").Value() == s.name {
				return true
			}
		}
	}
	return false
}

func upgradeNeeds(s selection) string {
	return "The selector of " + s.String() + " is immutable, so an upgrade across this change fails with `field is immutable`, under OLM and `kubectl apply` alike. " +
		"Rename the Deployment in the same release, so that OLM replaces it, or tell users to delete the old one when they upgrade."
}

// services returns the webhook Services of the product that was called, and every Service in view.
func (m misroute) services(env fixer.Env) (called, all []selection) {
	installs := candidates(env, m.called, "ebhook", "APIService", "apiservicedefinitions", m.called)
	name := m.called
	for _, in := range installs {
		for _, mode := range withModes(in, service) {
			all = append(all, selections(mode, service)...)
		}
		for _, s := range olmServices(in) {
			if olmServiceName(s.name) == m.called {
				name, called = s.name, append(called, s)
			}
		}
	}
	for _, in := range installs {
		if name != m.called && in.Overlays { // the bundle is generated from it
			called = append(called, slices.DeleteFunc(selections(in, deployment), func(s selection) bool { return s.name != name })...)
		}
	}
	for _, s := range all {
		if s.isDeployedAs(m.called) || s.servesWebhooks() {
			called = append(called, s)
		}
	}
	return ofProduct(env, called, name), all
}

func (m misroute) propose(env fixer.Env) fixer.Proposal {
	p := fixer.Proposal{Finding: plan.Finding{
		Cause: "webhook " + m.called, Title: "A call to " + text.Code(m.called) + " got the certificate of " + text.Code(m.answered),
	}}
	if m.answered == "" {
		p.Title = "The webhook's certificate does not name " + text.Code(m.called)
		p.Next = []string{"Issue the certificate for the Service's name in the namespace where it is installed, and restart the pod."}
		return p.Decline(plan.Unsafe, "The certificate is for no other Service of that namespace, and a selector never reaches beyond its namespace. "+
			"So nothing shows that the call got to the wrong pod, and a narrower selector would not help.")
	}
	called, all := m.services(env)
	if len(called) == 0 {
		return m.notOurs(p)
	}
	var faulty []selection
	for _, s := range called {
		other := slices.IndexFunc(all, func(o selection) bool { return o.in == s.in && !o.is(s.labelSet) && o.isDeployedAs(m.answered) })
		if other >= 0 && s.kind == service {
			if s = s.exclude(all[other].catches); len(s.targets) == 0 {
				p.Next = []string{"Issue the certificate for " + text.Code(m.called) + ", or point the webhook at " + text.Code(m.answered) + "."}
				return p.Decline(plan.Unsafe, "Both names are this repository's, and "+all[other].String()+" ("+all[other].place()+") selects the same pods. The call got to the right pod, so a narrower selector would not help.")
			}
		}
		if s.isFaulty() {
			faulty = append(faulty, s)
		} else {
			p.Copies = append(p.Copies, s.right())
		}
	}
	if len(faulty) == 0 || stem(m.answered) == stem(m.called) && len(faulty[0].rivals) == 0 {
		p.Next = []string{"Compare the Service in the cluster with this repository's, since an older release may be installed. If they agree, check which names the pod's certificate was issued for."}
		return p.Decline(plan.AlreadyRight, "Nothing shows that "+text.Code(m.called)+" selects another operator's pods: its selector or the certificate's name is this product's own.")
	}
	return m.narrow(p, faulty, "This is no TLS fault. A call to "+text.Code(m.called)+" was answered with the certificate of "+text.Code(m.answered)+", so it went to the wrong pod.")
}

// isDeployedAs compares a Service's name here with one in a cluster, whatever the Helm release.
func (s labelSet) isDeployedAs(inCluster string) bool {
	fixed, ok := names.Fit(s.name, s.in.ChartName(), inCluster)
	return ok && (fixed == len(inCluster) || len(names.Stem(s.name)) > 0)
}

func (m misroute) notOurs(p fixer.Proposal) fixer.Proposal {
	p.Next = []string{"Report it to the project that installs " + text.Code(m.called) + ": its selector is the one to narrow. If that is this one under another name, give `install=PATH`."}
	return p.Decline(plan.NotOurs, "No live manifest here makes a Service "+text.Code(m.called)+" that selects this repository's pods.")
}

// narrow takes prose on what shows that the call went astray.
func (m misroute) narrow(p fixer.Proposal, faulty []selection, astray string) fixer.Proposal {
	first := faulty[0]
	p.Title = "Narrow the selector behind the webhook Service " + text.Code(m.called)
	p.Diagnosis = []string{astray}
	if len(first.rivals) > 0 {
		p.Diagnosis = append(p.Diagnosis, overlap(first))
	} else {
		p.Diagnosis = append(p.Diagnosis, tooBroad(first))
	}
	if first.kind == deployment {
		p.Diagnosis = append(p.Diagnosis, "OLM makes "+text.Code(m.called)+" itself, from that Deployment's selector, so the Deployment's must change.")
		p.Warnings = []string{upgradeNeeds(first)}
	}
	p.Next = []string{"`audit selectors` finds the same fault in metrics Services, monitors and budgets."}
	return narrow(p, faulty)
}
