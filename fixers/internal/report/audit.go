package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// AuditKeywords are those of an audit event that was answered with 403, however it is laid out.
var AuditKeywords = []string{`":403`, `": 403`, `"403`}

// longestEvent bounds the search for an audit event's braces.
const longestEvent = 64 << 10

// trailingComma is left where someone has cut an event's last fields.
var trailingComma = regexp.MustCompile(`,\s*\}`)

// An auditEvent holds the fields of audit.k8s.io's Event that tell of a refusal.
type auditEvent struct {
	Verb, RequestURI       string
	User, ImpersonatedUser struct{ Username string }
	ObjectRef              struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus         struct {
		Code    json.Number // some collectors make a string or a float of it
		Message string
	}
	Annotations map[string]string
}

// wordAuditEvents replaces each audit event that tells of a denial, but has no message, with the
// message that the API server gave its client.
func wordAuditEvents(log string) string {
	const field = "responseStatus"
	var out strings.Builder
	for {
		at := strings.Index(log, field)
		if at < 0 {
			return out.String() + log
		}
		start, end := enclosingObject(log, at)
		out.WriteString(log[:start])
		out.WriteString(cmp.Or(readAuditEvent(log[start:end]).denial(), log[start:end]))
		log = log[end:]
	}
}

// enclosingObject returns the braces around an offset, or as much as it searched. It does not know
// strings, whose braces nearly always come in pairs.
func enclosingObject(log string, at int) (start, end int) {
	depth := map[byte]int{'{': 1, '}': -1}
	start, end = at, at
	for open := 0; open < 1 && start > max(at-longestEvent, 0); open += depth[log[start]] {
		start--
	}
	for open := 1; open > 0 && end < min(at+longestEvent, len(log)); end++ {
		open += depth[log[end]]
	}
	return start, end
}

// readAuditEvent also reads an event that a log collector has put in a string of its own JSON.
// What is no event gives the zero one.
func readAuditEvent(object string) auditEvent {
	if strings.HasPrefix(object, `{\"`) && json.Unmarshal([]byte(`"`+object+`"`), &object) != nil {
		return auditEvent{}
	}
	var event auditEvent
	if json.Unmarshal([]byte(trailingComma.ReplaceAllString(object, "}")), &event) != nil {
		return auditEvent{}
	}
	return event
}

// denial is empty unless the event needs a message. Admission answers 403 too, to a request that
// was allowed.
func (e auditEvent) denial() string {
	user, object := cmp.Or(e.ImpersonatedUser.Username, e.User.Username), e.ObjectRef
	code, _ := e.ResponseStatus.Code.Float64()
	allowed := e.Annotations["authorization.k8s.io/decision"] == "allow"
	if code != 403 || e.ResponseStatus.Message != "" || allowed || user == "" {
		return ""
	}
	var reason string
	if given := e.Annotations["authorization.k8s.io/reason"]; given != "" {
		reason = ": " + given
	}
	if object.Resource == "" {
		path, _, _ := strings.Cut(e.RequestURI, "?")
		return fmt.Sprintf("audit event: forbidden: User %q cannot %s path %q%s", user, e.Verb, path, reason)
	}
	subject, scope := strings.TrimSuffix(object.Resource+"."+object.APIGroup, "."), "at the cluster scope"
	if object.Name != "" {
		subject += fmt.Sprintf(" %q", object.Name)
	}
	if object.Namespace != "" {
		scope = fmt.Sprintf("in the namespace %q", object.Namespace)
	}
	resource := strings.TrimSuffix(object.Resource+"/"+object.Subresource, "/")
	return fmt.Sprintf("audit event: %s is forbidden: User %q cannot %s resource %q in API group %q %s%s",
		subject, user, e.Verb, resource, object.APIGroup, scope, reason)
}
