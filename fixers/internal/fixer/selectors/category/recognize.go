package category

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fixperms/fixperms/fixers/internal/denial"
	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/selectors/kubecmd"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A refusal is what one run of oc or kubectl was refused.
type refusal struct {
	// run is the command, and shown says whether the report has it.
	run   kubecmd.Command
	shown bool
	// account is empty where the user is no service account.
	account   string
	namespace string
	kinds     []schema.GroupResource
	spans     []report.Span
}

var (
	// printedByTool tells the tools' errors from an operator's own, which a report may hold too.
	printedByTool = regexp.MustCompile(`Error\s+from\s+server(?:\s+\(Forbidden\))?:\s*(?:[\w.-]+\s+)?$`)
	cutShort      = report.Wrapped(`Error from server \(Forbidden\): (?P<kind> [a-z0-9.-]+? ) is forbidden`)
	toolLine      = regexp.MustCompile(`(?m)^.*\b(?:oc|kubectl)\b.*$`)
	otherCommand  = regexp.MustCompile(`(?:^|[$+#%] )\s*(?:oc|kubectl) `)
)

// A listing is a command in a report. One that takes no kinds has none.
type listing struct {
	kubecmd.Command
	kinds string
	at    int
}

func listings(r *report.Report) []listing {
	var found []listing
	for _, at := range toolLine.FindAllStringIndex(r.Text, -1) {
		line := r.Text[at[0]:at[1]]
		if command, kinds, ok := kubecmd.Quoted(line); ok || otherCommand.MatchString(line) {
			found = append(found, listing{command, kinds, at[0]})
		}
	}
	return found
}

// behind returns the command above the offset, else one of `all` below it, else nothing.
func behind(all []listing, offset int) (listing, bool) {
	for _, l := range slices.Backward(all) {
		if l.at <= offset {
			return l, true
		}
	}
	at := slices.IndexFunc(all, func(l listing) bool { return kubecmd.HasAll(l.kinds) })
	if at < 0 {
		return listing{}, false
	}
	return all[at], true
}

// toolDenials returns what the tools printed, also where the text stops before its verb.
func toolDenials(r *report.Report) []denial.Denial {
	denials := slices.DeleteFunc(denial.Find(r), func(d denial.Denial) bool {
		_, valid := d.Validate()
		return !valid || d.Escalation || len(d.Permissions) == 0 || !printedByTool.MatchString(r.Before(d.Span, 160))
	})
	for _, match := range r.Find(cutShort) {
		if !strings.Contains(r.Text[match.End:min(match.End+300, len(r.Text))], "cannot") {
			kind := schema.ParseGroupResource(match.Group("kind"))
			denials = append(denials, denial.Denial{Span: match.Span, Permissions: []kube.Permission{{Verb: "list", Group: kind.Group, Resource: kind.Resource}}})
		}
	}
	return denials
}

// refusals groups by command the denials that `all` can have caused.
func refusals(r *report.Report) []refusal {
	denials := toolDenials(r)
	if len(denials) == 0 {
		return nil
	}
	var found []refusal
	commands := listings(r)
	for _, d := range denials {
		p := d.Permissions[0]
		kind := schema.GroupResource{Group: p.Group, Resource: p.Resource}
		l, shown := behind(commands, d.Start)
		ownVerb := map[string]string{"delete": "delete", "label": "patch", "annotate": "patch"}[l.Verb]
		if p.Verb != "list" && p.Verb != ownVerb || !mayBeInAll(kind) || shown && (!kubecmd.HasAll(l.kinds) || names(l.kinds, p.Resource)) {
			continue
		}
		_, account, _ := d.Account()
		at := slices.IndexFunc(found, func(f refusal) bool { return f.run == l.Command && f.account == account })
		if at < 0 {
			at, found = len(found), append(found, refusal{run: l.Command, shown: shown, account: account, namespace: d.Namespace})
		}
		if found[at].spans = append(found[at].spans, d.Span); !slices.Contains(found[at].kinds, kind) {
			found[at].kinds = append(found[at].kinds, kind)
		}
	}
	return found
}

func (f refusal) claim(r *report.Report) fixer.Failure {
	r.Claim(f.spans...)
	return fixer.Failure{Key: f.cause(), Evidence: r.Evidence(f.spans[0]), Propose: f.propose}
}

func (f refusal) cause() string {
	return strings.Join(strings.Fields("all "+f.run.Verb+" "+strings.Join(slices.Sorted(slices.Values(qualified(f.kinds))), ",")), " ")
}

// Recognize claims the denials of each command of `all` that a report shows.
func Recognize(r *report.Report) []fixer.Failure {
	var failures []fixer.Failure
	for _, f := range refusals(r) {
		if f.shown {
			failures = append(failures, f.claim(r))
		}
	}
	return failures
}

// Infer claims the denials of a command that the report leaves out, where the repository shows that
// it was one of `all`.
func Infer(r *report.Report, env fixer.Env) []fixer.Failure {
	var failures []fixer.Failure
	for _, f := range refusals(r) {
		if f.metOwnCRDs(env) || f.metStrangers(env) {
			failures = append(failures, f.claim(r))
		}
	}
	return failures
}

// metOwnCRDs reports whether someone else's account was refused several kinds at once, of which
// the repository puts one into `all`.
func (f refusal) metOwnCRDs(env fixer.Env) bool {
	if len(f.kinds) < 2 || f.account != "" && f.account != "default" && isMentioned(env, "name: "+f.account) {
		return false
	}
	return slices.ContainsFunc(ownCRDs(env.Repo), func(crd definition) bool { return crd.inAll && slices.Contains(f.kinds, crd.GroupResource) })
}

// metStrangers reports whether the repository lists the workload kinds together, and was refused
// only kinds that it never names. A list that is narrowed already counts, since the report may be older.
func (f refusal) metStrangers(env fixer.Env) bool {
	for _, kind := range f.kinds {
		if _, builtIn := memberFor(kind); builtIn || isMentioned(env, kind.Group) {
			return false
		}
	}
	return slices.ContainsFunc(kubecmd.Find(env.Repo, func(name string) bool { return isKept(env.Repo, name) }), func(use kubecmd.Use) bool {
		return f.mayBe(use) && (kubecmd.HasAll(use.Kinds) || isNarrowed(use))
	})
}

func isMentioned(env fixer.Env, needle string) bool {
	return len(env.Repo.Containing(func(name string) bool { return kubecmd.IsScript(name) || tree.IsGoProgram(name) }, needle)) > 0
}
