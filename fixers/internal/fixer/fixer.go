// Package fixer says what a fixer is. Each lives in a folder below this one.
//
// A fixer only proposes: it lists edits and states what must then hold. The engine tries the edits
// in memory, keeps those that pass, and works out the finding's outcome.
package fixer

import (
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/plan"
)

// A Fixer cures one family of failures.
type Fixer struct {
	Name string
	// Keywords are words, in lower case, of which each of its errors holds one.
	// A long log is cut down to the lines around them.
	Keywords []string
	// Recognize returns its failures in a report. It may Claim their text, so that the fixers
	// after it in the list do not see it. It is nil where no words are an error by themselves.
	Recognize func(*report.Report) []Failure
	// Leads, if set, returns a key for each passage that Infer may make a failure of. A lead earns
	// a report a look at the repository, and keeps its line in a long log.
	Leads func(*report.Report) []string
	// Infer, if set, follows Recognize where there is a repository. It returns the failures that
	// only the repository shows to be this fixer's, and may Claim too.
	Infer  func(*report.Report, Env) []Failure
	Audits []Audit
}

// An Audit finds a fixer's faults with no report.
type Audit struct {
	Name string
	Find func(Env) []Failure
	// Choices, if set, finds what a project may well have chosen. It runs where this audit is asked
	// for alone, and in a review. Of two failures with one key, it gives the one that counts.
	Choices func(Env) []Failure
}

// A Failure is one thing to cure.
type Failure struct {
	// Key is equal for repeats of one failure.
	Key string
	// Evidence quotes the error. An audit leaves it empty.
	Evidence string
	// Propose works out the cure. Its repository holds the edits for earlier failures, so it must
	// take no node or offset from another: install.Repo.Same gives an install's current version.
	Propose func(Env) Proposal
}

// Whole makes each failure's proposal AllOrNothing.
func Whole(failures []Failure) []Failure {
	for i, failure := range failures {
		failures[i].Propose = func(env Env) Proposal {
			p := failure.Propose(env)
			p.AllOrNothing = true
			return p
		}
	}
	return failures
}

// An Env is what a fixer works on.
type Env struct {
	Repo *install.Repo
	plan.Options
}
