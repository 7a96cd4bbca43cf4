package event

import (
	"encoding/json"
	"reflect"
	"testing"
)

// The list among the custom properties is what go-github v60 cannot decode.
const common = `"installation": {"id": 7}, "repository": {"id": 1, "default_branch": "main", "created_at": 1557933565, "custom_properties": {"teams": ["a"]}}`

func TestParse(t *testing.T) {
	status := func(state, branches string) string {
		return `"state": "` + state + `", "sha": "abc", "context": "ci", "description": null, "branches": [` + branches + `]`
	}
	const (
		mainHere, mainMoved = `{"name": "main", "commit": {"sha": "abc"}}`, `{"name": "main", "commit": {"sha": "def"}}`
		topic, other        = `{"name": "topic", "commit": {"sha": "abc"}}`, `{"name": "other", "commit": {"sha": "abc"}}`
	)
	for _, c := range []struct {
		name, fields string
		want         Trigger
		branch       string
	}{
		{"issue_comment", `"action": "created", "comment": {"body": "/fix-perms"}`, Commented, ""},
		{"issue_comment", `"action": "created", "comment": {"body": "/fix-perms"}, "sender": {"type": "Bot"}`, "", ""},
		{"issue_comment", `"action": "created", "comment": {"body": "thanks"}`, "", ""},
		{"issue_comment", `"action": "edited", "comment": {"body": "/fix-perms"}`, "", ""},
		{"issue_comment", `"action": "pinned", "comment": {"body": "/fix-perms"}`, "", ""},
		{"issues", `"action": "opened", "issue": {"body": "text", "closed_at": null}`, IssueOpened, ""},
		{"issues", `"action": "opened", "issue": {"body": null}`, "", ""},
		{"issues", `"action": "labeled", "label": {"name": "Fix-Perms"}`, Labelled, ""},
		{"issues", `"action": "unlabeled", "label": {"name": "fix-perms"}`, "", ""},
		{"check_run", `"action": "completed", "check_run": {"conclusion": "failure", "started_at": "soon", "completed_at": "2019-05-15 15:21"}`, CheckFailed, ""},
		{"check_run", `"action": "rerequested", "check_run": {"conclusion": "failure"}`, "", ""},
		{"workflow_run", `"action": "completed", "workflow_run": {"conclusion": "startup_failure", "head_branch": null}`, WorkflowFailed, ""},
		{"workflow_run", `"action": "completed", "workflow_run": {"conclusion": "success"}`, "", ""},
		{"status", status("error", topic+","+mainHere), StatusFailed, "main"},
		{"status", status("failure", topic+","+mainMoved), StatusFailed, "topic"},
		{"status", status("failure", mainMoved), StatusFailed, "main"},
		{"status", status("failure", topic+","+other), "", ""},
		{"status", status("failure", ""), "", ""},
		{"status", status("pending", mainHere), "", ""},
		{"push", `"ref": "refs/heads/release/1"`, Pushed, "release/1"},
		{"push", `"ref": "refs/heads/main", "deleted": true`, "", ""},
		{"push", `"ref": "refs/tags/v1"`, "", ""},
		{"an_event_of_the_future", `"issue": 5`, "", ""},
	} {
		e, err := Parse(c.name, []byte("{"+common+","+c.fields+"}"))
		if err != nil || (e == nil) != (c.want == "") || e != nil && (e.Trigger != c.want || e.Branch != c.branch) {
			t.Errorf("%s {%s} gives %+v, %v; want %q on %q", c.name, c.fields, e, err, c.want, c.branch)
		}
		if e == nil {
			continue
		}
		var restored Event
		if stored, err := json.Marshal(e); err != nil || json.Unmarshal(stored, &restored) != nil || !reflect.DeepEqual(*e, restored) {
			t.Errorf("%+v comes out of the queue as %+v", *e, restored)
		}
	}
}
