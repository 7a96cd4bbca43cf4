package category

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/fixer/selectors/kubecmd"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Audit finds the commands of `all` that a tenant runs, by file. Where there are any, the
// repository's own CRDs in `all` break them too.
func Audit(env fixer.Env) []fixer.Failure {
	commands := auditCommands(env)
	if len(commands) == 0 {
		return nil
	}
	return append(AuditCRDs(env), commands...)
}

// AuditCRDs finds the repository's own CRDs in `all`, by API group. A project puts them there on purpose.
func AuditCRDs(env fixer.Env) []fixer.Failure {
	crds := ownCRDs(env.Repo)
	if isCollection(env.Repo, crds) {
		return nil // they are copies, which their own projects must change
	}
	groups := map[string][]definition{}
	for _, crd := range crds {
		if crd.inAll {
			groups[crd.Group] = append(groups[crd.Group], crd)
		}
	}
	var failures []fixer.Failure
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		if wouldReturn(env.Repo, groups[group], crds) || usersMayList(env.Repo, group) {
			continue
		}
		cause := "all-crds " + group
		failures = append(failures, fixer.Failure{Key: cause, Propose: func(env fixer.Env) fixer.Proposal {
			crds := slices.DeleteFunc(ownCRDs(env.Repo), func(other definition) bool { return other.Group != group })
			return orAlreadyRight(takeOut(env, audited(cause, "It then fails for each user who may not list one of them."), crds))
		}})
	}
	return failures
}

// wouldReturn reports whether the category has a source that the edit does not reach: a generator's
// input, or Go code that sets it when the operator starts.
func wouldReturn(repo *install.Repo, group, all []definition) bool {
	for _, name := range repo.Containing(tree.IsGoProgram, `"all"`) {
		mended := slices.ContainsFunc(all, func(crd definition) bool { return crd.path == name && crd.inGo != nil })
		if content := repo.Text(name); !mended && strings.Contains(content, "Categories") && strings.Contains(content, crdKind) {
			return true
		}
	}
	return slices.ContainsFunc(group, func(crd definition) bool {
		content := repo.Text(crd.path)
		generated := install.SaysGenerated(content) || strings.Contains(content, "controller-gen.kubebuilder.io/version")
		return generated && !slices.ContainsFunc(group, func(source definition) bool { return source.inGo != nil && source.GroupResource == crd.GroupResource })
	})
}

var aggregation = regexp.MustCompile(`aggregate-to-|Aggregated?(?:Cluster)?Role`)

// usersMayList reports whether the repository adds the group's kinds to the stock user roles, in
// YAML or Go, or as OLM does for a bundle's. Being in `all` then breaks no tenant's command.
func usersMayList(repo *install.Repo, group string) bool {
	isRole := func(name string) bool {
		content := repo.Text(name)
		return strings.Contains(content, "ClusterRole") && aggregation.MatchString(content)
	}
	inProduct := func(name string) bool { return !pods.IsIncidental(name) && path.Ext(name) != ".md" }
	return slices.ContainsFunc(repo.Installs(), func(in *install.Install) bool { return in.ByOLM && in.Mentions(group) }) ||
		slices.ContainsFunc(repo.Containing(inProduct, group), isRole)
}

func auditCommands(env fixer.Env) []fixer.Failure {
	uses := kubecmd.Find(env.Repo, func(name string) bool {
		return !pods.IsIncidental(name) && isKept(env.Repo, name) && !install.SaysGenerated(env.Repo.Text(name))
	})
	// Commands in several files may take their kinds from one.
	readers := map[string][]string{}
	for _, use := range uses {
		readers[use.Written.Path] = append(readers[use.Written.Path], use.Runs.Path)
	}
	faulty := slices.DeleteFunc(uses, func(use kubecmd.Use) bool { return !breaksForTenants(use) })
	related := map[string][]string{}
	for _, use := range faulty {
		related[use.Runs.Path] = append(related[use.Runs.Path], readers[use.Written.Path]...)
	}
	var failures []fixer.Failure
	for _, file := range filesOf(faulty) {
		cause := "all-commands " + file
		failures = append(failures, fixer.Failure{Key: cause, Propose: func(env fixer.Env) fixer.Proposal {
			p := audited(cause, "It fails as soon as the cluster gains a CRD that the account may not list.")
			p.Title = "Name the kinds in place of `all` for " + text.Code(file)
			now := kubecmd.FindIn(env.Repo, slices.Compact(slices.Sorted(slices.Values(related[file]))))
			own := slices.DeleteFunc(slices.Clone(now), func(use kubecmd.Use) bool { return use.Runs.Path != file || !breaksForTenants(use) })
			picking := slices.DeleteFunc(withNeighbours(own, now), func(use kubecmd.Use) bool { return use.Selector == "" && !use.Open })
			return orAlreadyRight(narrow(p, picking, nil))
		}})
	}
	return failures
}

// breaksForTenants reports whether a command picks one application's objects out of `all`, with an
// account that is likely confined: OpenShift's, or a pod's. An administrator's kubectl is never
// refused, and a command with no selector is meant to reach custom resources too.
func breaksForTenants(use kubecmd.Use) bool {
	gathers := tree.HasFolder(use.Written.Path, "must-gather") // `oc adm must-gather` runs it as cluster-admin
	return kubecmd.HasAll(use.Kinds) && use.Selector != "" && !gathers && !tree.IsTest(use.Written.Path) && (use.Tool == "oc" || use.InManifest())
}

// isKept reports whether a script is still worked on, and is no release's or archive's copy.
func isKept(repo *install.Repo, name string) bool {
	_, standing, _ := repo.StandingOf(name)
	return standing != install.Dead || tree.IsTest(name) || repo.Ignored(name)
}

func audited(cause, consequence string) fixer.Proposal {
	return fixer.Proposal{Finding: plan.Finding{Cause: cause, Diagnosis: []string{background + " " + consequence}}}
}

func orAlreadyRight(p fixer.Proposal) fixer.Proposal {
	if len(p.Steps) == 0 {
		return p.Decline(plan.AlreadyRight)
	}
	return p
}
