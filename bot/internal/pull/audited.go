package pull

import (
	"context"
	"slices"
	"time"

	"github.com/fixperms/fixperms/bot/internal/gh"
)

// AuditedSince reports whether an audit that nobody asked for has opened or extended a pull request
// after a time, whatever became of it. The work of the given delivery does not count.
func AuditedSince(ctx context.Context, repo lister, since time.Time, delivery string) (bool, error) {
	pulls, err := ownInAnyState(ctx, repo)
	return slices.ContainsFunc(pulls, func(pull gh.Pull) bool {
		own := Recognize(pull, repo.Login())
		return own != nil && own.Record.Audited.After(since) && own.Record.OpenedFor != delivery && own.Record.ExtendedFor != delivery
	}), err
}

// ownInAnyState lists at least the App's pull requests.
func ownInAnyState(ctx context.Context, repo lister) ([]gh.Pull, error) {
	issues, err := repo.OwnIssues(ctx, "all")
	if gh.Refused(err) { // the repository has no issues
		open, err := repo.OpenPulls(ctx, "")
		if err != nil {
			return nil, err
		}
		closed, err := repo.ClosedPulls(ctx)
		return append(open, closed...), err
	}
	var pulls []gh.Pull
	for _, issue := range issues {
		pulls = append(pulls, gh.Pull{Issue: issue})
	}
	return pulls, err
}
