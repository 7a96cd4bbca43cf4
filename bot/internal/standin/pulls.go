package standin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"
)

// Pulls returns copies of the pull requests, oldest first.
func (r *Repo) Pulls() []Issue { return r.copies(true) }

// OpenPull opens a pull request from a branch into the default one, and returns its number.
func (r *Repo) OpenPull(login, branch, body string) int {
	return locked(r.hub, func() int {
		pull := r.add(&Issue{Author: login, Title: branch, Body: body, Base: DefaultBranch, Head: branch}, "pull")
		r.raisePull("opened", login, pull)
		return pull.Number
	})
}

// OpenForkPull opens a pull request from a fork's branch, and returns its number and its commit.
func (r *Repo) OpenForkPull(login, branch string, files Files) (number int, commit string) {
	r.hub.do(func() {
		pull := r.add(&Issue{Author: login, Title: branch, Base: DefaultBranch, Head: branch, fork: true}, "pull")
		number, commit = pull.Number, r.commitFiles(login, r.resolve("refs/heads/"+DefaultBranch), files)
		check(r.moveRef(pull.headRef(), commit, ""))
		r.raisePull("opened", login, pull)
	})
	return number, commit
}

// Retarget gives a pull request another base branch.
func (r *Repo) Retarget(number int, login, base string) {
	r.hub.do(func() {
		pull := r.issues[number-1]
		changes := &github.EditChange{Base: &github.EditBase{Ref: &github.EditRef{From: new(pull.Base)}}}
		pull.Base, pull.updated = base, r.hub.tick()
		r.raise("pull_request", login, payload{Action: "edited", Pull: new(r.pullJSON(pull)), Changes: changes})
	})
}

func (r *Repo) raisePull(action, login string, pull *Issue) {
	r.raise("pull_request", login, payload{Action: action, Pull: new(r.pullJSON(pull))})
}

// pushed raises the events for a branch that has moved.
func (r *Repo) pushed(login, ref string) {
	r.raise("push", login, payload{Ref: ref})
	for _, pull := range r.issues {
		if pull.isPull() && !pull.Closed && pull.headRef() == ref {
			pull.updated = r.hub.tick()
			r.raisePull("synchronize", login, pull)
		}
	}
}

// Merge fast-forwards a pull request's base to its head.
func (r *Repo) Merge(number int, login string) {
	r.hub.do(func() {
		pull := r.issues[number-1]
		base := "refs/heads/" + pull.Base
		check(r.moveRef(base, r.resolve(pull.headRef()), r.resolve(base)))
		r.close(pull)
		pull.Merged = true
		r.raise("push", login, payload{Ref: base})
	})
}

// Diff returns the changes of a pull request.
func (r *Repo) Diff(pull Issue) string { return r.Git("diff", pull.Base+"..."+pull.headRef(), "--") }

func (i *Issue) headRef() string {
	if i.fork {
		return fmt.Sprintf("refs/pull/%d/head", i.Number)
	}
	return "refs/heads/" + i.Head
}

type branchJSON struct {
	Ref  string         `json:"ref"`
	SHA  string         `json:"sha"`
	Repo repositoryJSON `json:"repo"`
}

type pullJSON struct {
	*github.Issue
	Draft    bool              `json:"draft"`
	MergedAt *github.Timestamp `json:"merged_at"`
	Base     branchJSON        `json:"base"`
	Head     branchJSON        `json:"head"`
}

func (r *Repo) pullJSON(pull *Issue) pullJSON {
	result := pullJSON{
		Issue: pull.json(),
		Draft: pull.Draft,
		Base:  branchJSON{pull.Base, r.resolve("refs/heads/" + pull.Base), r.json()},
		Head:  branchJSON{pull.Head, r.resolve(pull.headRef()), r.json()},
	}
	result.MergedAt = result.PullRequestLinks.MergedAt
	result.NodeID, result.PullRequestLinks = new(r.nodeID(pull)), nil
	if pull.fork {
		result.Head.Repo.ID = new(r.forkID())
	}
	return result
}

func (r *Repo) forkID() int64 { return r.id + 1_000_000 }

func (r *Repo) nodeID(pull *Issue) string { return fmt.Sprintf("PR_%d_%d", r.id, pull.Number) }

func (r *Repo) pullAt(c *call) *Issue {
	if pull := r.issueAt(c); pull != nil && pull.isPull() {
		return pull
	}
	return nil
}

func (r *Repo) listPulls(c *call) reply {
	head, base := c.URL.Query().Get("head"), c.URL.Query().Get("base")
	var found []pullJSON
	for _, pull := range slices.Backward(r.issues) {
		// GitHub ignores a head that lacks its owner.
		headFits := !strings.Contains(head, ":") || (head == r.owner+":"+pull.Head && !pull.fork)
		if pull.isPull() && c.wantsState(pull) && headFits && (base == "" || base == pull.Base) {
			found = append(found, r.pullJSON(pull))
		}
	}
	return ok(page(c, found))
}

func (r *Repo) getPull(c *call) reply {
	if pull := r.pullAt(c); pull != nil {
		return ok(r.pullJSON(pull))
	}
	return notFound()
}

func (r *Repo) createPull(c *call) reply {
	want := decode[github.NewPullRequest](c)
	pull := &Issue{
		Author: c.login, Title: want.GetTitle(), Body: want.GetBody(),
		Base: want.GetBase(), Head: want.GetHead(), Draft: want.GetDraft(),
	}
	rival := func(i *Issue) bool { return !i.Closed && !i.fork && i.Head == pull.Head && i.Base == pull.Base }
	switch denial, long := tooLong(pull.Title, pull.Body); {
	case r.rules.NoPullRequests:
		return notFound()
	case long:
		return denial
	case r.resolve(pull.headRef()) == "":
		return refusal(http.StatusUnprocessableEntity, "Validation Failed", github.Error{Resource: "PullRequest", Field: "head", Code: "invalid"})
	case slices.ContainsFunc(r.issues, rival):
		return validationFailed(fmt.Sprintf("A pull request already exists for %s:%s.", r.owner, pull.Head))
	case len(r.commitsBetween(pull.Base, pull.Head)) == 0:
		return validationFailed(fmt.Sprintf("No commits between %s and %s", pull.Base, pull.Head))
	case pull.Draft && r.rules.NoDrafts:
		return unprocessable("Draft pull requests are not supported in this repository.")
	}
	r.raisePull("opened", c.login, r.add(pull, "pull"))
	return created(r.pullJSON(pull))
}

func (r *Repo) editPull(c *call) reply {
	pull, want := r.pullAt(c), decode[github.IssueRequest](c)
	if pull == nil {
		return notFound()
	}
	if denial, refused := tooLong(want.GetTitle(), want.GetBody()); refused {
		return denial
	}
	if want.Title != nil {
		pull.Title = *want.Title
	}
	if want.Body != nil {
		pull.Body = *want.Body
	}
	if want.GetState() == "closed" {
		r.close(pull)
	}
	return ok(r.pullJSON(pull))
}

func (r *Repo) requestReviewers(c *call) reply {
	pull, want := r.pullAt(c), decode[github.ReviewersRequest](c)
	if pull == nil {
		return notFound()
	}
	if slices.ContainsFunc(want.Reviewers, func(login string) bool { return r.roles[login] == "" }) {
		return unprocessable("Reviews may only be requested from collaborators.")
	}
	if len(want.TeamReviewers) > 0 && !r.hub.tokens[credential(c.Request)].allows("members", false) {
		return unknownNode("T_kwDOAbc")
	}
	pull.Reviewers = union(pull.Reviewers, slices.Concat(want.Reviewers, want.TeamReviewers))
	return created(r.pullJSON(pull))
}
