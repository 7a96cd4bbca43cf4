package calls

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// LikelyRunBy is RunBy, but a copy whose own program is not seen takes the one that the others run,
// unless something tells it apart. Accounts are also linked by the kinds that they control.
func LikelyRunBy(account *copies.Account, member *rbac.Account) []*Program {
	if own := RunBy(account, member); len(own) > 0 || len(Programs(account)) != 1 {
		return own
	}
	if !account.Any(func(other *rbac.Account) bool { return len(RunBy(account, other)) > 0 && mayRunAlike(member, other) }) {
		return nil
	}
	return Programs(account)
}

func mayRunAlike(member, other *rbac.Account) bool {
	if len(member.Workloads) == 0 || len(other.Workloads) == 0 {
		return copies.HoldsGenerated(member) || other.WrittenName == member.WrittenName || other.Label() == member.Label()
	}
	return slices.ContainsFunc(containersOf(member), func(x *yamldoc.Node) bool {
		return slices.ContainsFunc(containersOf(other), func(y *yamldoc.Node) bool { return copies.ProgramOf(x).MayBe(copies.ProgramOf(y)) })
	})
}
