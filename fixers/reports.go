package fixers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/denial"
	"github.com/fixperms/fixperms/fixers/internal/report"
)

// ReadReport streams a log of any length up to the limit, and returns the part that Fix needs.
func ReadReport(log io.Reader) (string, error) {
	grammar := report.Grammar{Keywords: slices.Clone(report.AuditKeywords), Read: readErrors}
	for _, f := range all {
		grammar.Keywords = append(grammar.Keywords, f.Keywords...)
	}
	condensed, err := report.Condense(log, grammar)
	if errors.Is(err, report.ErrTooLong) || errors.Is(err, report.ErrTooDense) {
		err = fmt.Errorf("%w: %w", ErrLimit, err)
	}
	return condensed, err
}

// readErrors tells errors apart as the fixers do, and denials by their objects too, since a rule
// may have to name each.
func readErrors(text string) []report.Reading {
	var readings []report.Reading
	normalised := report.New(text)
	for _, d := range denial.Find(normalised) {
		whole := !d.Escalation && len(d.Permissions) > 0 && (d.ClusterScope || d.Namespace != "")
		key := fmt.Sprint(d.User, d.Permissions, d.ClusterScope, d.MissingRole)
		readings = append(readings, report.Reading{Key: key, Object: d.Object, Whole: whole})
	}
	lower := strings.ToLower(normalised.Text)
	for _, f := range all {
		if !slices.ContainsFunc(f.Keywords, func(keyword string) bool { return strings.Contains(lower, keyword) }) {
			continue
		}
		var keys []string
		if f.Leads != nil {
			keys = f.Leads(normalised)
		}
		if f.Recognize != nil {
			for _, failure := range f.Recognize(normalised) {
				keys = append(keys, failure.Key)
			}
		}
		for _, key := range keys {
			readings = append(readings, report.Reading{Key: f.Name + " " + key})
		}
	}
	return readings
}

// A contextReader fails once its context ends.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
