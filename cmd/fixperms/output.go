package main

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
	"github.com/fixperms/fixperms/templates"
)

// A format is the value of --format.
type format string

const (
	formatText     format = "text"
	formatDiff     format = "diff"
	formatMarkdown format = "markdown"
	formatJSON     format = "json"
	formatSARIF    format = "sarif"
)

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "FORMAT" }

func (f *format) Set(value string) error {
	if !slices.Contains([]format{formatText, formatDiff, formatMarkdown, formatJSON}, format(value)) {
		return errors.New("use text, diff, markdown or json")
	}
	*f = format(value)
	return nil
}

// A findingsFormat is the value of --format where the findings are an audit's.
type findingsFormat struct{ *format }

func (f findingsFormat) Set(value string) error {
	if format(value) == formatSARIF {
		*f.format = formatSARIF
	} else if f.format.Set(value) != nil {
		return errors.New("use text, diff, markdown, json or sarif")
	}
	return nil
}

// An explanation is a diagnosis or a review.
type explanation interface {
	Markdown() string
	Text(templates.Terminal) string
}

// print is given the permissions of a review, where d is one's.
func (f *format) print(cmd *cobra.Command, d templates.Diagnosis, permissions []plan.Difference) error {
	var explained explanation = d
	if d.Review {
		explained = templates.Review{Diagnosis: d, Permissions: permissions}
	}
	out := cmd.OutOrStdout()
	style, isTerminal := terminalOf(out)
	var text string
	switch *f {
	case formatJSON:
		return printJSON(out, d, permissions)
	case formatSARIF:
		log, err := fixers.SARIF(d.Plan)
		if err != nil {
			return err
		}
		text = string(log)
	case formatMarkdown:
		text = explained.Markdown()
	case formatText:
		text = explained.Text(style)
	case formatDiff:
		if text = d.Plan.Diff(); isTerminal {
			text = style.Diff(d.Plan)
		}
		// A diff cannot say why it is empty, partial or risky.
		if p := d.Plan; !p.Whole() || p.Sensitive() || p.ChangesProgram() {
			d.Patch = false
			logStyle, _ := terminalOf(cmd.ErrOrStderr())
			cmd.PrintErr(d.Text(logStyle))
		}
	}
	_, err := io.WriteString(out, text)
	return err
}

// terminalOf says how to write for a stream, and whether it is a terminal.
func terminalOf(stream any) (templates.Terminal, bool) {
	const widestReadable = 110
	file, ok := stream.(*os.File)
	if !ok {
		return templates.Terminal{}, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return templates.Terminal{}, false
	}
	color := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return templates.Terminal{Color: color, Width: min(width, widestReadable)}, true
}

// A jsonResult is documented in docs/cli.md. Within a version, fields may only be added.
type jsonResult struct {
	Version  int            `json:"version"`
	Whole    bool           `json:"whole"`
	Written  bool           `json:"written"`
	Findings []plan.Finding `json:"findings"`
	Changes  []jsonChange   `json:"changes"`
	Skipped  []plan.Skipped `json:"skipped"`

	Suppressed []plan.Suppression `json:"suppressed,omitempty"`
	// Permissions is written for a review alone.
	Permissions []plan.Difference `json:"permissions,omitzero"`
}

type jsonChange struct {
	plan.Change
	Diff string `json:"diff"`
}

func printJSON(out io.Writer, d templates.Diagnosis, permissions []plan.Difference) error {
	// An empty list is written as [], never as null.
	result := jsonResult{
		Version:  1,
		Whole:    d.Plan.Whole(),
		Written:  d.Written,
		Findings: append([]plan.Finding{}, d.Plan.Findings...),
		Changes:  []jsonChange{},
		Skipped:  append([]plan.Skipped{}, d.Plan.Skipped...),

		Suppressed: d.Plan.Suppressed,
	}
	if d.Review {
		result.Permissions = append([]plan.Difference{}, permissions...)
	}
	for _, change := range d.Plan.Changes {
		result.Changes = append(result.Changes, jsonChange{change, change.Diff()})
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
