package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// maxEvidence bounds the bytes that memos quote, which count towards a pull request's body.
const maxEvidence = 8000

// A Memo is what a pull request remembers of a source, so that it can be planned again.
type Memo struct {
	Ref
	// Digest tells whether the text is still the one that was acted on.
	Digest string `json:"digest"`
	// Evidence stands in for a text that has been edited, deleted or has expired.
	Evidence string `json:"evidence"`
}

// Remember returns memos of the sources from which the findings came.
func Remember(sources []Source, findings []plan.Finding) []Memo {
	var memos []Memo
	room := maxEvidence
	for i, s := range sources {
		memo := Memo{Ref: s.Ref, Digest: digest(s.Text)}
		for _, finding := range findings {
			if evidence := templates.Mask(finding.Evidence) + "\n\n"; finding.Report == i && len(evidence) <= room {
				memo.Evidence += evidence
				room -= len(evidence)
			}
		}
		if slices.ContainsFunc(findings, func(f plan.Finding) bool { return f.Report == i }) {
			memos = append(memos, memo)
		}
	}
	return memos
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(text)))
	return fmt.Sprintf("%x", sum[:16])
}

// Recall reads the sources again. Some fixers need the lines around an error, so it prefers the
// whole text, but never one that has changed.
func (r *Reader) Recall(ctx context.Context, memos []Memo) ([]Source, error) {
	var sources []Source
	for _, memo := range memos {
		text, err := r.reread(ctx, memo.Ref)
		if err != nil && !gh.Final(err) {
			return nil, err
		}
		if digest(text) != memo.Digest {
			text = memo.Evidence
		}
		sources = append(sources, Source{memo.Ref, text})
	}
	return sources, nil
}

func (r *Reader) reread(ctx context.Context, ref Ref) (string, error) {
	switch ref.Kind {
	case IssueBody:
		issue, err := r.Repo.Issue(ctx, int(ref.ID))
		return issue.Body, err
	case Comment:
		comment, err := r.Repo.Comment(ctx, ref.ID)
		return comment.Body, err
	case Check:
		check, err := r.Repo.CheckRun(ctx, ref.ID)
		if err != nil {
			return "", err
		}
		sources, err := r.readCheck(ctx, check, ref.Job)
		if len(sources) == 0 {
			return "", err
		}
		return sources[0].Text, nil
	}
	return "", nil // a status is no longer than its evidence
}
