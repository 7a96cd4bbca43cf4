//go:build integration

package apiserver

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
)

const auditLog = "audit.log"

// auditPolicy logs what service accounts ask with their own tokens, and the roles that they write.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: Request
  userGroups: ["system:serviceaccounts"]
  verbs: [create, update]
  resources: [{group: rbac.authorization.k8s.io, resources: [roles, clusterroles]}]
- level: Metadata
  userGroups: ["system:serviceaccounts"]
`

// An Event is one answered request in the audit log.
type Event struct {
	User           struct{ Username string }
	Verb           string
	ObjectRef      struct{ APIGroup, Resource, Subresource string }
	RequestObject  struct{ Rules []rbacv1.PolicyRule }
	ResponseStatus struct {
		Code    int
		Message string
	}
}

// AuditLog returns the events of one service account so far, oldest first.
func (c Client) AuditLog(t testing.TB, user string) []Event {
	t.Helper()
	log, err := os.ReadFile(filepath.Join(c.server.dir, auditLog))
	if err != nil {
		t.Fatal(err)
	}
	var events []Event
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // the server is still writing it
		}
		var event Event
		if err := json.Unmarshal(line, &event); err != nil {
			t.Fatal(err)
		}
		if event.User.Username == user {
			events = append(events, event)
		}
	}
	return events
}
