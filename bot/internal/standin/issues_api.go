package standin

import (
	"cmp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/go-github/v60/github"
)

const (
	maxBody  = 65536
	maxTitle = 256
)

// tooLong returns GitHub's refusal of a title or a body that is past its limit.
func tooLong(title, body string) (denial reply, refused bool) {
	if utf8.RuneCountInString(title) > maxTitle {
		return validationFailed("title is too long (maximum is 256 characters)"), true
	}
	return validationFailed("body is too long (maximum is 65536 characters)"), utf8.RuneCountInString(body) > maxBody
}

func (r *Repo) issueAt(c *call) *Issue {
	if number := int(c.number("number")); number >= 1 && number <= len(r.issues) {
		return r.issues[number-1]
	}
	return nil
}

func (c *call) wantsState(issue *Issue) bool {
	state := cmp.Or(c.URL.Query().Get("state"), "open")
	return state == "all" || state == issue.state()
}

func (r *Repo) listIssues(c *call) reply {
	var found []*github.Issue
	for _, issue := range slices.Backward(r.issues) {
		if creator := c.URL.Query().Get("creator"); c.wantsState(issue) && (creator == "" || creator == issue.Author) {
			found = append(found, issue.json())
		}
	}
	return ok(page(c, found))
}

func (r *Repo) getIssue(c *call) reply {
	if issue := r.issueAt(c); issue != nil {
		return ok(issue.json())
	}
	return notFound()
}

func (r *Repo) createIssue(c *call) reply {
	want := decode[github.IssueRequest](c)
	if denial, refused := tooLong(want.GetTitle(), want.GetBody()); refused {
		return denial
	}
	return created(r.openIssue(c.login, want.GetTitle(), want.GetBody()).json())
}

// getFromIssues serves both /issues/N/comments and /issues/comments/ID, which a ServeMux cannot tell apart.
func (r *Repo) getFromIssues(c *call) reply {
	if _, comment := r.findComment(c.number("list")); comment != nil && c.PathValue("number") == "comments" {
		return ok(comment.json())
	}
	issue := r.issueAt(c)
	if issue == nil || c.PathValue("list") != "comments" {
		return notFound()
	}
	since, _ := time.Parse(time.RFC3339, c.URL.Query().Get("since"))
	var comments []*github.IssueComment
	for _, comment := range issue.Comments {
		if !comment.updated.Before(since) {
			comments = append(comments, comment.json())
		}
	}
	return ok(page(c, comments))
}

func (r *Repo) createComment(c *call) reply {
	issue, want := r.issueAt(c), decode[github.IssueComment](c)
	if issue == nil {
		return notFound()
	}
	if denial, refused := tooLong("", want.GetBody()); refused {
		return denial
	}
	return created(r.comment(issue, c.login, want.GetBody()).json())
}

func (r *Repo) editComment(c *call) reply {
	want := decode[github.IssueComment](c)
	if denial, refused := tooLong("", want.GetBody()); refused {
		return denial
	}
	if comment := r.rewrite(c.number("id"), c.login, want.GetBody()); comment != nil {
		return ok(comment.json())
	}
	return notFound()
}

func (r *Repo) createReaction(c *call) reply {
	_, comment := r.findComment(c.number("id"))
	if comment == nil {
		return notFound()
	}
	reaction := decode[github.Reaction](c)
	comment.Reactions = union(comment.Reactions, []string{reaction.GetContent()})
	return created(reaction)
}

func (r *Repo) addLabels(c *call) reply {
	issue := r.issueAt(c)
	if issue == nil {
		return notFound()
	}
	issue.Labels = union(issue.Labels, decode[[]string](c))
	return ok([]github.Label{})
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
