package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	modes       = []Mode{Off, Suggest, PullRequest}
	conclusions = []string{"neutral", "failure"}

	groupForm    = regexp.MustCompile(`^(\*|[a-z0-9]([a-z0-9.-]*[a-z0-9])?)?$`)
	resourceForm = regexp.MustCompile(`^((\*|[a-z0-9][a-z0-9-]*)(/(\*|[a-z0-9][a-z0-9-]*))?|/\S*)$`)
	verbForm     = regexp.MustCompile(`^(\*|[a-z][a-z:-]*)$`)
	labelForm    = regexp.MustCompile(`^[^\r\n]{1,50}$`)
	reviewerForm = regexp.MustCompile(`^@?[A-Za-z0-9][A-Za-z0-9_-]*(/[A-Za-z0-9][A-Za-z0-9._-]*)?$`)
	branchForm   = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_-]*([./][A-Za-z0-9_-]+)*/?$`)
	fragmentForm = regexp.MustCompile(`^[^\\\r\n]*\{(id|issue)\}[^\\\r\n]*$`)
	prefixForm   = regexp.MustCompile(`^[^\r\n]{0,50}$`)
)

// valueFaults collects what is wrong with a file's values.
type valueFaults []error

func (v *valueFaults) require(ok bool, key, value, want string) {
	if !ok {
		*v = append(*v, fmt.Errorf("`%s` must be %s, not %q", key, want, value))
	}
}

func (v *valueFaults) each(key string, values []string, ok func(string) bool, want string) {
	for i, value := range values {
		v.require(ok(value), fmt.Sprintf("%s[%d]", key, i), value, want)
	}
}

func (f *repositoryFile) validate() error {
	var faults valueFaults
	trigger := func(name string, mode Mode) {
		faults.require(slices.Contains(modes, mode), "triggers."+name, string(mode), "one of "+quoted(modes))
	}
	trigger("command", f.Triggers.Command)
	trigger("label", f.Triggers.Label)
	trigger("issue", f.Triggers.Issue)
	trigger("check", f.Triggers.Check)

	const glob = "a path or glob inside the repository, with `/` between folders"
	faults.each("paths.ignore", f.Paths.Ignore, validGlob, glob)
	faults.each("paths.live", f.Paths.Live, validGlob, glob)

	for i, rule := range f.Grants.Allow {
		faults.grant(fmt.Sprintf("grants.allow[%d]", i), rule)
		if len(rule.Verbs) == 0 {
			faults = append(faults, fmt.Errorf("`grants.allow[%d].verbs` is missing: name each verb to allow", i))
		}
	}
	for i, rule := range f.Grants.Deny {
		faults.grant(fmt.Sprintf("grants.deny[%d]", i), rule)
	}

	faults.each("pull-requests.labels", f.PullRequests.Labels, labelForm.MatchString, "one line of 1 to 50 characters")
	faults.each("pull-requests.reviewers", f.PullRequests.Reviewers, reviewerForm.MatchString, "a login or `organisation/team`")
	branch := f.PullRequests.BranchPrefix
	faults.require(branchForm.MatchString(branch) && !strings.Contains(branch, ".lock/"),
		"pull-requests.branch-prefix", branch, "the start of a branch's name, such as `fixperms/`")
	faults.require(prefixForm.MatchString(f.Commits.Prefix), "commits.prefix", f.Commits.Prefix, "one line of at most 50 characters")
	faults.require(slices.Contains(conclusions, f.Review.Conclusion), "review.conclusion", f.Review.Conclusion, "one of "+quoted(conclusions))

	for i, s := range f.Audits.Suppress {
		key := fmt.Sprintf("audits.suppress[%d]", i)
		faults.require(strings.TrimSpace(s.Cause) != "", key+".cause", s.Cause, "the cause that the finding shows")
		faults.require(strings.TrimSpace(s.Reason) != "", key+".reason", s.Reason, "the reason to live with the finding")
	}
	if fragment := f.Changelog.Path; fragment != "" || f.Changelog.Text != "" {
		faults.require(fs.ValidPath(fragment) && fragmentForm.MatchString(fragment), "changelog.path", fragment,
			"a path inside the repository that holds `{id}` or `{issue}`")
	}
	return errors.Join(faults...)
}

func (v *valueFaults) grant(key string, rule grantRule) {
	if rule.Group == nil {
		*v = append(*v, fmt.Errorf("`%s.group` is missing: write `\"\"` for the core group", key))
	} else {
		group := *rule.Group
		v.require(groupForm.MatchString(group) && group != "core" && group != "v1",
			key+".group", group, "an API group with no version, or `\"\"` for the core group")
	}
	v.require(resourceForm.MatchString(rule.Resource), key+".resource", rule.Resource, "a lower-case plural with no group, such as `pods` or `pods/log`")
	v.each(key+".verbs", rule.Verbs, verbForm.MatchString, "one lower-case verb")
}

func validGlob(glob string) bool {
	return glob != "" && !strings.HasPrefix(glob, "!") && !strings.Contains(glob, `\`) &&
		!slices.Contains(strings.Split(glob, "/"), "..") && doublestar.ValidatePattern(glob)
}

// cleanGlob accepts the spellings that .gitignore has taught: "/docs", "./docs" and "docs/".
func cleanGlob(glob string) string {
	if glob = path.Clean("/" + glob)[1:]; glob == "" {
		return "**"
	}
	return glob
}

func cleanReviewer(name string) string {
	return strings.TrimPrefix(name, "@")
}
