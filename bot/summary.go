package bot

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/retry"
)

// The runner's escapes, in a workflow command's message and in its properties.
var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// show gives a review as a job's summary and annotations. The step fails where the check would.
func (e Event) show(v gh.Verdict) error {
	level := "warning"
	if v.Conclusion.Failed() {
		level = "error"
	}
	var commands strings.Builder
	for _, note := range v.Notes {
		fmt.Fprintf(&commands, "::%s file=%s,line=%d,title=%s::%s\n",
			level, escapeProperty.Replace(note.Path), note.Line, escapeProperty.Replace(note.Title), escapeMessage.Replace(note.Message))
	}
	if _, err := io.WriteString(cmp.Or(e.Commands, io.Discard), commands.String()); err != nil {
		return retry.Final(err)
	}
	if _, err := fmt.Fprintf(cmp.Or(e.Summary, io.Discard), "# %s: %s\n\n%s", gh.ReviewName, v.Title, v.Summary); err != nil {
		return retry.Final(err)
	}
	if v.Conclusion.Failed() {
		return retry.Finalf("the permissions check failed: %s", v.Title)
	}
	return nil
}
