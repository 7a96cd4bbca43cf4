package pull

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/gh"
)

const teamsNeed = " Asking a team takes the organisation permission `members: read`, which the App does not ask for and `GITHUB_TOKEN` cannot have."

// A decoration is something that the settings add to each pull request.
type decoration struct {
	what  string
	names []string
	add   func(ctx context.Context, number int, names []string) error
	// advice follows a refusal.
	advice string
}

// Decorate adds the labels and reviewers of the settings, and goes on whatever fails. It returns
// prose on all that was not added, and an error if another attempt may add some of it.
func (p *Publisher) Decorate(ctx context.Context, number int) (missing []string, err error) {
	decorations := []decoration{{what: "labels", names: p.Settings.PullRequests.Labels, add: p.Repo.AddLabels}}
	// Each reviewer is asked apart, since GitHub refuses a whole request for one of its names.
	for _, name := range p.Settings.PullRequests.Reviewers {
		d := decoration{what: "reviewer `" + name + "`", names: []string{name}, add: p.Repo.RequestReviews}
		if strings.Contains(name, "/") {
			d.add, d.advice = p.Repo.RequestTeamReviews, teamsNeed
		}
		decorations = append(decorations, d)
	}
	for _, d := range decorations {
		if len(d.names) == 0 {
			continue
		}
		failure := d.add(ctx, number, d.names)
		if failure == nil {
			continue
		}
		remark := fmt.Sprintf("The %s could not be added. %s.", d.what, strings.TrimSuffix(gh.Explain(failure), "."))
		if gh.Final(failure) {
			remark += d.advice
		} else {
			err = errors.Join(err, failure)
		}
		missing = append(missing, remark)
	}
	return missing, err
}
