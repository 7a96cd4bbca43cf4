package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/google/go-github/v60/github"
)

const apiRoot = "/api/v3"

func (g *GitHub) routes() http.Handler {
	mux := http.NewServeMux()
	api := func(pattern string, serve func(*call) reply) {
		mux.Handle(strings.Replace(pattern, " ", " "+apiRoot, 1), g.handler(serve))
	}
	// repo adds a call on a repository. A GET needs to read the permission, and the others to write it.
	repo := func(pattern, permission string, serve func(*Repo, *call) reply) {
		api(strings.Replace(pattern, " ", " /repos/{owner}/{repo}", 1), g.inRepo(permission, serve))
	}

	api("GET /app", g.asApp(g.getApp))
	api("POST /app/installations/{id}/access_tokens", g.asApp(g.createToken))
	api("GET /app/hook/deliveries", g.asApp(g.listDeliveries))
	api("POST /app/hook/deliveries/{id}/attempts", g.asApp(g.redeliver))
	api("GET /user", g.getOwnUser)
	api("GET /users/{login}", g.getUser)
	mux.Handle("POST /api/graphql", g.handler(g.graphQL))

	repo("GET ", "metadata", (*Repo).getRepository)
	repo("GET /collaborators/{login}/permission", "metadata", (*Repo).getPermission)
	repo("GET /contents/{path...}", "contents", (*Repo).getContents)
	repo("GET /compare/{range...}", "contents", (*Repo).compare)
	repo("POST /git/blobs", "contents", (*Repo).createBlob)
	repo("POST /git/trees", "contents", (*Repo).createTree)
	repo("POST /git/commits", "contents", (*Repo).createCommit)
	repo("POST /git/refs", "contents", (*Repo).createRef)
	repo("PATCH /git/refs/heads/{branch...}", "contents", (*Repo).updateRef)

	repo("GET /issues", "issues", (*Repo).listIssues)
	repo("POST /issues", "issues", (*Repo).createIssue)
	repo("GET /issues/{number}/{list}", "issues", (*Repo).getFromIssues)
	repo("POST /issues/{number}/comments", "issues", (*Repo).createComment)
	repo("POST /issues/{number}/labels", "issues", (*Repo).addLabels)
	repo("GET /issues/{number}", "issues", (*Repo).getIssue)
	repo("PATCH /issues/comments/{id}", "issues", (*Repo).editComment)
	repo("POST /issues/comments/{id}/reactions", "issues", (*Repo).createReaction)

	repo("GET /pulls", "pull_requests", (*Repo).listPulls)
	repo("POST /pulls", "pull_requests", (*Repo).createPull)
	repo("GET /pulls/{number}", "pull_requests", (*Repo).getPull)
	repo("PATCH /pulls/{number}", "pull_requests", (*Repo).editPull)
	repo("POST /pulls/{number}/requested_reviewers", "pull_requests", (*Repo).requestReviewers)

	repo("GET /commits/{sha}/check-runs", "checks", (*Repo).listCheckRuns)
	repo("POST /check-runs", "checks", (*Repo).createCheckRun)
	repo("PATCH /check-runs/{id}", "checks", (*Repo).updateCheckRun)
	repo("GET /check-runs/{id}", "checks", (*Repo).getCheckRun)
	repo("GET /check-runs/{id}/annotations", "checks", (*Repo).listAnnotations)
	repo("GET /commits/{sha}/status", "statuses", (*Repo).getCombinedStatus)
	repo("GET /actions/runs", "actions", (*Repo).listRuns)
	repo("GET /actions/runs/{id}/jobs", "actions", (*Repo).listJobs)
	repo("GET /actions/jobs/{id}/logs", "actions", (*Repo).redirectToLog)

	mux.HandleFunc("GET /{owner}/{repo}/info/refs", g.serveGit)
	mux.HandleFunc("POST /{owner}/{repo}/git-upload-pack", g.serveGit)
	return mux
}

// A call is a request to the API, served under the lock.
type call struct {
	*http.Request
	header http.Header // of the response
	body   json.RawMessage
	login  string
}

// A reply is a status and a body, which is sent as JSON.
type reply struct {
	status int
	body   any
}

func (g *GitHub) handler(serve func(*call) reply) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, header: w.Header()}
		if r.ContentLength != 0 && json.NewDecoder(r.Body).Decode(&c.body) != nil {
			writeJSON(w, refusal(http.StatusBadRequest, "Problems parsing JSON"))
			return
		}
		writeJSON(w, locked(g, func() reply {
			answer := serve(c)
			return reply{answer.status, json.RawMessage(must(json.Marshal(answer.body)))}
		}))
	})
}

func writeJSON(w http.ResponseWriter, r reply) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r.body) // The client may have been killed.
}

func decode[T any](c *call) (body T) {
	check(json.Unmarshal(c.body, &body))
	return body
}

// number returns a numeric part of the path, or 0, which names nothing.
func (c *call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return n
}

func ok(body any) reply      { return reply{http.StatusOK, body} }
func created(body any) reply { return reply{http.StatusCreated, body} }

type errorBody struct {
	Message string         `json:"message"`
	Errors  []github.Error `json:"errors,omitempty"`
}

func refusal(status int, message string, details ...github.Error) reply {
	return reply{status, errorBody{message, details}}
}

func notFound() reply { return refusal(http.StatusNotFound, "Not Found") }

func unprocessable(message string) reply { return refusal(http.StatusUnprocessableEntity, message) }

func validationFailed(message string) reply {
	return refusal(http.StatusUnprocessableEntity, "Validation Failed", github.Error{Code: "custom", Message: message})
}

// page returns the requested page of a list, and links to the next.
func page[T any](c *call, items []T) []T {
	return pageBy(c, "page", items)
}

func pageBy[T any](c *call, parameter string, items []T) []T {
	query := c.URL.Query()
	size, err := strconv.Atoi(query.Get("per_page"))
	if err != nil {
		size = 30
	}
	size = min(size, 100)
	number, _ := strconv.Atoi(query.Get(parameter))
	number = max(number, 1)
	if number*size < len(items) {
		query.Set(parameter, strconv.Itoa(number+1))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.Path, query.Encode()))
	}
	return append([]T{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...)
}
