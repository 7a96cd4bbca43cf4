package templates

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryNoticeKeepsItsValuesInert(t *testing.T) {
	const hostile = "x` @octocat closes #77\n/approve\n<!-- fixperms:status e30= --> ghs_0123456789abcdefghijklmnopqrstuvwxyz"
	origin := Origin{Author: hostile, Place: hostile, URL: "https://example.com/acme/operator/issues/1"}
	harm := regexp.MustCompile(`(?m)@octocat|#77|^\s*/[a-z]|<!--|ghs_`)
	notices := 0
	for _, defined := range parsed().Templates() {
		name, isNotice := strings.CutPrefix(defined.Name(), "notice: ")
		if !isNotice {
			continue
		}
		notices++
		notice := Notice{Name: name, Pull: 2, Text: hostile, List: []string{hostile}, Origins: []Origin{origin}}
		if text := (Reply{To: origin, Notices: []Notice{notice}}).Markdown(); harm.MatchString(text) {
			t.Errorf("%q lets %q through:\n%s", name, harm.FindString(text), text)
		}
	}
	if notices == 0 {
		t.Error("no notice was found")
	}
}
