package fixers

import (
	"context"
	"io/fs"
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/calls"
	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/gocode/needs"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Needs lists, for each account, what its Go code needs and where, what is missing, and what is
// granted and was not seen in use. It plans no change.
func Needs(ctx context.Context, files fs.FS, policy plan.Policy) (_ *plan.Needs, err error) {
	defer stopped(ctx, &err)
	repo, err := open(ctx, files, plan.Options{Policy: policy})
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	result := &plan.Needs{Accounts: []plan.AccountNeeds{}, Unmatched: []string{}}
	for _, account := range copies.ReadOwn(repo).Accounts() {
		if programs := calls.Programs(account); len(programs) > 0 {
			result.Accounts = append(result.Accounts, needsOf(account, programs))
		} else if account.Created() && account.Bound() && !slices.Contains(result.Unmatched, account.Name()) {
			result.Unmatched = append(result.Unmatched, account.Name())
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result.Skipped = append([]plan.Skipped{}, repo.Skipped()...)
	return result, nil
}

func needsOf(account *copies.Account, programs []*calls.Program) plan.AccountNeeds {
	found := plan.AccountNeeds{Account: account.Name(), Needs: []plan.Need{}, Unused: []plan.Permission{}, Unresolved: []plan.Place{}}
	for _, program := range programs {
		if !slices.Contains(found.Programs, program.Folder) {
			found.Programs, found.Calls = append(found.Programs, program.Folder), found.Calls+program.Calls
		}
		found.CutShort = found.CutShort || program.CutShort
		for _, call := range program.Unresolved {
			place := plan.Place{Path: call.Path, Line: call.Line, Note: text.Codes(call.Verbs...) + " on a kind that is not known"}
			if call.Kind != "" {
				place.Note = text.Codes(call.Verbs...) + " on " + text.Code(call.Kind) + ", whose API group is not certain"
			}
			if !slices.Contains(found.Unresolved, place) {
				found.Unresolved = append(found.Unresolved, place)
			}
		}
	}
	gaps := calls.Gaps(account)
	for _, need := range calls.Needs(programs, needs.Request, needs.LeaderElection, needs.Delegation, needs.Metrics, needs.OwnerReference) {
		listed := plan.Need{Permission: plan.Permission(need.Permission), Place: plan.Place{Path: need.Path, Line: need.Line, Note: need.Reason}}
		if at := slices.IndexFunc(gaps, func(g calls.Gap) bool { return g.Permission == need.Permission }); at >= 0 {
			for _, member := range gaps[at].Lacking {
				listed.MissingIn = append(listed.MissingIn, member.Install().Path)
			}
		}
		found.Needs = append(found.Needs, listed)
	}
	for _, p := range calls.Unused(account) {
		found.Unused = append(found.Unused, plan.Permission(p))
	}
	return found
}
