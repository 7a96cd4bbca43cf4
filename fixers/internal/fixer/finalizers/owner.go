package finalizers

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode/ownerrefs"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A suspect is a kind that may own the refused object.
type suspect struct {
	kube.Resource
	how string // prose on the evidence
}

var (
	controllerField = regexp.MustCompile(`(?i)"?(?:controller ?kind|reconciler ?kind|controller|logger)"?\s*[:=]\s*"?([\w.-]+)`)
	loggerName      = regexp.MustCompile(`(?:^|\s)([\w.-]*(?:[cC]ontrollers?|Reconciler)[\w.-]*)\s`)
)

// controllerNames returns what a log entry says of the controller that wrote it, the surest first.
func controllerNames(record string) []string {
	record, _, _ = strings.Cut(record, "stacktrace")
	var kinds, names []string
	for _, found := range append(controllerField.FindAllStringSubmatch(record, -1), loggerName.FindAllStringSubmatch(record, -1)...) {
		if strings.Contains(strings.ToLower(strings.TrimSuffix(found[0], found[1])), "kind") {
			kinds = append(kinds, found[1])
		} else if !strings.HasSuffix(found[1], ".go") {
			names = append(names, found[1])
		}
	}
	return append(kinds, names...)
}

var (
	kindField    = regexp.MustCompile(`(?i)"?(?:controller|reconciler) ?kind"?\s*[:=]\s*"?(\w+)`)
	groupField   = regexp.MustCompile(`(?i)"?(?:controller|reconciler) ?group"?\s*[:=]\s*"([\w.-]*)"`)
	builtinEvent = regexp.MustCompile(`(?i)FailedCreate|Error creating:|\b(?:replicaset|job|cronjob|daemonset|deployment|service|endpoint-?slice)-controller\b`)
)

// loggedKind returns the resource that a controller-runtime log entry says was being reconciled.
func loggedKind(record string) (kube.Resource, bool) {
	kind, group := kindField.FindStringSubmatch(record), groupField.FindStringSubmatch(record)
	if kind == nil || group == nil {
		return kube.Resource{}, false
	}
	return kube.Resource{Group: group[1], Plural: kube.Plural(kind[1]), Kind: kind[1]}, true
}

// fromLog returns the kind whose controller wrote the log entry.
func fromLog(record string, known []kube.Resource) []suspect {
	for _, name := range controllerNames(record) {
		letters := strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name))
		var longest kube.Resource
		for _, resource := range known {
			if strings.Contains(letters, strings.ToLower(resource.Kind)) && len(resource.Kind) > len(longest.Kind) {
				longest = resource
			}
		}
		if longest.Kind != "" {
			return []suspect{{longest, "the log entry comes from " + text.Code(name)}}
		}
	}
	return nil
}

// namedIn narrows several suspects to the one whose kind is a word of the log entry, if just one is.
// Operators name what they create after its owner.
func namedIn(record string, suspects []suspect) []suspect {
	words := strings.FieldsFunc(strings.ToLower(record), func(r rune) bool { return r < 'a' || r > 'z' })
	named := slices.DeleteFunc(slices.Clone(suspects), func(s suspect) bool {
		return !kube.IsCustomGroup(s.Group) || !slices.Contains(words, strings.ToLower(s.Kind))
	})
	if len(suspects) < 2 || len(named) != 1 {
		return suspects
	}
	named[0].how = "of the kinds that may own it, the log entry names that one alone"
	return named
}

// fromCode returns the owners that the code gives to objects like the refused one.
func (f refusal) fromCode(repo *install.Repo, sites []ownerrefs.Site) []suspect {
	narrow := func(keep func(ownerrefs.Site) bool) {
		if kept := slices.DeleteFunc(slices.Clone(sites), func(s ownerrefs.Site) bool { return !keep(s) }); len(kept) > 0 {
			sites = kept
		}
	}
	sameKind := func(s ownerrefs.Site) bool { return f.resource != "" && kube.Plural(s.Dependent.Name) == f.resource }
	forMetrics := strings.Contains(strings.ToLower(f.record), "metrics")
	sites = slices.DeleteFunc(slices.Clone(sites), func(s ownerrefs.Site) bool {
		return s.Owner.Name == "" || s.Library && !forMetrics || f.resource != "" && s.Dependent.Name != "" && !sameKind(s)
	})
	narrow(func(s ownerrefs.Site) bool { return s.Library })
	narrow(sameKind)
	if f.name != "" {
		naming := repo.Containing(tree.IsGoProgram, `"`+f.name+`"`)
		narrow(func(s ownerrefs.Site) bool {
			return slices.ContainsFunc(naming, func(name string) bool { return path.Dir(name) == path.Dir(s.Path) })
		})
	}
	var suspects []suspect
	for _, site := range sites {
		resource, ok := resourceOf(repo, site.Owner)
		if ok && !slices.ContainsFunc(suspects, func(s suspect) bool { return s.Resource == resource }) {
			suspects = append(suspects, suspect{resource, describe(site)})
		}
	}
	return suspects
}

func describe(site ownerrefs.Site) string {
	if site.Library {
		return "the call at " + text.Place(site.Path, site.Line) + " makes the operator's own Deployment the owner of its metrics Service"
	}
	return text.Place(site.Path, site.Line) + " sets a blocking reference to it"
}

// resourceOf finds the API resource of a Go type: built in, the repository's own, or another
// project's of which the repository holds a sample or a rule.
func resourceOf(repo *install.Repo, t ownerrefs.Type) (kube.Resource, bool) {
	own := slices.DeleteFunc(repo.OwnResources(), func(r kube.Resource) bool { return r.Kind != t.Name })
	if builtin, ok := kube.Builtin(t.Name); ok && (strings.HasPrefix(t.Package, "k8s.io/") || t.Package == "" && len(own) == 0) {
		return builtin, true
	}
	if len(own) > 0 {
		return own[0], len(own) == 1
	}
	var groups []string
	for _, name := range repo.Containing(func(name string) bool { return strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".yml") }, "kind: "+t.Name) {
		for _, doc := range repo.Docs(name) {
			if doc.Kind() == t.Name {
				groups = append(groups, path.Dir(doc.Root().Get("apiVersion").Value()))
			}
		}
	}
	groups = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(groups))), func(group string) bool {
		_, builtin := kube.Builtin(t.Name)
		return !strings.Contains(strings.Trim(group, "."), ".") || builtin && !kube.IsCustomGroup(group)
	})
	if len(groups) > 1 { // kind's own cluster config is a Cluster too
		groups = slices.DeleteFunc(groups, func(group string) bool { return len(repo.Containing(tree.IsGoProgram, group)) == 0 })
	}
	if len(groups) != 1 {
		return kube.Resource{}, false
	}
	return kube.Resource{Group: groups[0], Plural: kube.Plural(t.Name), Kind: t.Name}, true
}

// fromHint reads KIND, or KIND.GROUP for a kind of which the repository knows nothing.
func fromHint(repo *install.Repo, hint string) (suspect, bool) {
	kind, group, qualified := strings.Cut(hint, ".")
	known := append(repo.OwnResources(), kube.Resource{})
	known[len(known)-1], _ = kube.Builtin(kind)
	at := slices.IndexFunc(known, func(r kube.Resource) bool {
		return (strings.EqualFold(r.Kind, kind) || r.Plural == kind) && (!qualified || r.Group == group)
	})
	resource, ok := kube.Resource{Group: group, Plural: kube.Plural(kind), Kind: kind}, qualified
	if at >= 0 {
		resource, ok = known[at], true
	} else if !qualified {
		resource, ok = resourceOf(repo, ownerrefs.Type{Name: kind})
	}
	return suspect{resource, "the command says so"}, ok
}
