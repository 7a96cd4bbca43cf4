package standin

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v60/github"
)

// A Delivery is one attempt to deliver a webhook.
type Delivery struct {
	GUID    string
	Event   string
	Payload []byte
	// Status is the server's answer, or 0 where there was none.
	Status int

	id int64
	at time.Time
}

// payload is the union of the events that the stand-in raises.
type payload struct {
	Action          string                  `json:"action,omitempty"`
	Repository      repositoryJSON          `json:"repository"`
	Installation    github.Installation     `json:"installation"`
	Sender          *github.User            `json:"sender"`
	Issue           *github.Issue           `json:"issue,omitempty"`
	Comment         *github.IssueComment    `json:"comment,omitempty"`
	Label           *github.Label           `json:"label,omitempty"`
	CheckRun        *github.CheckRun        `json:"check_run,omitempty"`
	WorkflowRun     *github.WorkflowRun     `json:"workflow_run,omitempty"`
	Pull            *pullJSON               `json:"pull_request,omitempty"`
	Changes         *github.EditChange      `json:"changes,omitempty"`
	RequestedAction *github.RequestedAction `json:"requested_action,omitempty"`
	Ref             string                  `json:"ref,omitempty"`
	SHA             string                  `json:"sha,omitempty"`
	Branches        []*github.Branch        `json:"branches,omitempty"`
	*github.RepoStatus
}

var webhookClient = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// SetWebhook says where deliveries go from now on.
func (g *GitHub) SetWebhook(url string) { g.do(func() { g.webhookURL = url }) }

// Deliveries returns every attempt that has ended, oldest first.
func (g *GitHub) Deliveries() []Delivery {
	return locked(g, func() (all []Delivery) {
		for _, delivery := range g.deliveries {
			all = append(all, *delivery)
		}
		return all
	})
}

// Deliver makes one more attempt at a delivery, and returns the server's answer.
func (g *GitHub) Deliver(delivery Delivery) int {
	g.send(&delivery)
	return delivery.Status
}

// Sign returns the X-Hub-Signature-256 of a body.
func Sign(body []byte) string {
	mac := hmac.New(sha256.New, []byte(WebhookSecret))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// raise queues an event, if the App subscribes to it.
func (r *Repo) raise(event, sender string, p payload) {
	if !slices.Contains(r.hub.manifest.Events, event) {
		return
	}
	p.Repository, p.Sender = r.json(), user(sender)
	p.Installation.ID = new(r.hub.owners[r.owner])
	guid := fmt.Sprintf("00000000-0000-4000-8000-%012d", r.hub.nextID())
	r.hub.outbox = append(r.hub.outbox, &Delivery{GUID: guid, Event: event, Payload: must(json.Marshal(p))})
}

func (g *GitHub) send(delivery *Delivery) {
	url := locked(g, func() string { return g.webhookURL })
	if url == "" {
		return
	}
	request := must(http.NewRequestWithContext(context.Background(), http.MethodPost, url, bytes.NewReader(delivery.Payload)))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", delivery.Event)
	request.Header.Set("X-GitHub-Delivery", delivery.GUID)
	request.Header.Set("X-Hub-Signature-256", Sign(delivery.Payload))
	delivery.Status = 0
	if response, err := webhookClient.Do(request); err == nil {
		delivery.Status = response.StatusCode
		_ = response.Body.Close()
	}
	g.do(func() {
		delivery.id, delivery.at = g.nextID(), time.Now()
		g.deliveries = append(g.deliveries, delivery)
	})
}

func (g *GitHub) listDeliveries(c *call) reply {
	var newestFirst []github.HookDelivery
	for _, d := range slices.Backward(g.deliveries) {
		newestFirst = append(newestFirst, github.HookDelivery{
			ID: &d.id, GUID: &d.GUID, Event: &d.Event, StatusCode: &d.Status, DeliveredAt: &github.Timestamp{Time: d.at},
		})
	}
	return ok(pageBy(c, "cursor", newestFirst))
}

func (g *GitHub) redeliver(c *call) reply {
	for _, delivery := range g.deliveries {
		if delivery.id == c.number("id") {
			g.outbox = append(g.outbox, new(*delivery))
			return reply{http.StatusAccepted, struct{}{}}
		}
	}
	return notFound()
}
