// Package toy is a tiny engine for the App's tests, which need no Kubernetes.
//
// An error is a line such as "denied: pods at 12:00", whose cause is "pods". Its fix adds the cause
// as a line of rules.txt. Some causes, the constants here, act otherwise.
package toy

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Rules is the file that a fix changes, unless the install hint names another.
const Rules = "rules.txt"

// WorkflowFile is the file that the fix of Workflow changes.
const WorkflowFile = ".github/workflows/ci.yml"

// The causes that act otherwise.
const (
	Sensitive = "secrets"  // is a sensitive grant
	Program   = "code"     // changes a program
	Workflow  = "workflow" // changes WorkflowFile
	Foreign   = "foreign"  // is declined
	Context   = "context"  // is declined unless its report also names a pod
	Panic     = "panic"
	TooBig    = "toobig"
	Hungry    = "hungry" // reserves 2 MiB for a renderer
)

// Engine is the toy engine.
type Engine struct{}

var denial = regexp.MustCompile(`denied:\s([\w-]+)[^\r\n]*`)

// Recognize lists the errors in a report.
func (Engine) Recognize(report string) []plan.Failure {
	var failures []plan.Failure
	for _, evidence := range denial.FindAllString(report, -1) {
		failures = append(failures, plan.Failure{Fixer: "rbac", Evidence: evidence})
	}
	return failures
}

// ReadReport returns the start of a log.
func (Engine) ReadReport(log io.Reader) (string, error) {
	start, err := io.ReadAll(io.LimitReader(log, 1<<16))
	if err == nil {
		_, err = io.Copy(io.Discard, log)
	}
	return string(start), err
}

// AuditNames lists the audits.
func (Engine) AuditNames() []string { return []string{"drift", "tmp"} }

// Audit finds, for each name, that the rules lack it.
func (e Engine) Audit(ctx context.Context, files fs.FS, names []string, options plan.Options) (*plan.Plan, error) {
	p, err := e.Fix(ctx, files, []string{strings.Join(append([]string{""}, names...), "\ndenied: ")}, options)
	if err != nil {
		return nil, err
	}
	p.Findings = slices.DeleteFunc(p.Findings, func(f plan.Finding) bool { return f.Reason == plan.AlreadyRight })
	for i := range p.Findings {
		p.Findings[i].Evidence, p.Findings[i].Audit = "", p.Findings[i].Cause
	}
	return p, nil
}

// Code is the file whose words are the causes that a review looks for in the rules.
const Code = "main.go"

// Review finds the words that head has added to Code and that its rules lack.
func (e Engine) Review(ctx context.Context, base, head fs.FS, options plan.Options) (*plan.Review, error) {
	added := func(name string) []string {
		before, _ := fs.ReadFile(base, name)
		after, _ := fs.ReadFile(head, name)
		known := slices.Sorted(strings.FieldsSeq(string(before)))
		return slices.DeleteFunc(strings.Fields(string(after)), func(word string) bool {
			_, found := slices.BinarySearch(known, word)
			return found
		})
	}
	p, err := e.Audit(ctx, head, added(Code), options)
	if err != nil {
		return nil, err
	}
	for i := range p.Findings {
		p.Findings[i].Audit, p.Findings[i].Places = "drift", []plan.Place{{Path: Code, Line: i + 1, Note: "It is called here."}}
	}
	review := &plan.Review{Plan: p}
	for _, rule := range added(Rules) {
		review.Permissions = append(review.Permissions, plan.Difference{Account: "operator", Verbs: []string{"get"}, Resource: rule, Installs: []string{"."}})
	}
	return review, nil
}

// Fix plans the cure of the errors in the reports.
func (Engine) Fix(_ context.Context, files fs.FS, reports []string, options plan.Options) (*plan.Plan, error) {
	p, changes := &plan.Plan{}, map[string]plan.Change{}
	for i, report := range reports {
		for _, match := range denial.FindAllStringSubmatch(report, -1) {
			cause := match[1]
			if cause == Hungry {
				options.Reserve(2<<20, true)
			}
			switch {
			case cause == Panic:
				panic("the toy engine was told to")
			case cause == TooBig:
				return nil, fmt.Errorf("a file is %w of 1 byte", fixers.ErrLimit)
			case slices.Contains(options.Skip, cause) || slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Cause == cause }):
				continue
			}
			finding := plan.Finding{Fixer: "rbac", Cause: cause, Title: "Allow " + cause, Evidence: match[0], Report: i, Outcome: plan.Declined}
			if finding.Reason = decline(cause, report, options.Policy); finding.Reason == "" {
				cure(&finding, files, options.Hints, changes)
			}
			p.Findings = append(p.Findings, finding)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		p.Changes = append(p.Changes, changes[path])
	}
	return p, nil
}

func decline(cause, report string, policy plan.Policy) plan.Reason {
	switch {
	case slices.Contains(policy.Disabled, "rbac"):
		return plan.Disallowed
	case cause == Foreign:
		return plan.NotOurs
	case cause == Context && !strings.Contains(report, "pod/"):
		return plan.Unclear
	}
	return ""
}

func cure(finding *plan.Finding, files fs.FS, hints plan.Hints, changes map[string]plan.Change) {
	path := Rules
	if finding.Cause == Workflow {
		path = WorkflowFile
	} else if hints.Install != "" {
		path = hints.Install
	}
	change, begun := changes[path]
	if !begun {
		content, err := fs.ReadFile(files, path)
		change = plan.Change{Path: path, Created: err != nil, Before: string(content), After: string(content)}
	}
	if slices.Contains(strings.Fields(change.After), finding.Cause) {
		finding.Reason = plan.AlreadyRight
		return
	}
	change.After += finding.Cause + "\n"
	change.Program = change.Program || finding.Cause == Program
	changes[path] = change
	finding.Outcome = plan.Fixed
	finding.Grants = []plan.Grant{{Account: "operator", Verb: "get", Resource: finding.Cause, Why: "It was refused."}}
	if finding.Cause == Sensitive {
		finding.Grants[0].Danger = "It can read every secret."
	}
}
