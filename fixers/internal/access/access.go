// Package access tells what service accounts gain and lose between two states of a repository.
package access

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Changed lists the paths of the installs that are not dead, and that one state lacks or makes of other files.
func Changed(before, after *install.Repo) []string {
	var paths []string
	for _, pair := range [][2]*install.Repo{{before, after}, {after, before}} {
		others := pair[1].Installs()
		for _, i := range pair[0].Installs() {
			if i.Standing != install.Dead && !slices.ContainsFunc(others, func(other *install.Install) bool { return alike(i, other) }) {
				paths = append(paths, i.Path)
			}
		}
	}
	return paths
}

func alike(a, b *install.Install) bool {
	return a.Path == b.Path && a.Standing == b.Standing && slices.Equal(a.Files, b.Files) && !a.BuiltByCode &&
		!slices.ContainsFunc(a.Files, func(name string) bool { return a.Repo.Text(name) != b.Repo.Text(name) })
}

// A State is the accounts of a repository.
type State struct {
	accounts []*copies.Account
	changed  []string
}

// Read reads as much of a state as the changed installs call for.
func Read(repo *install.Repo, changed []string) State {
	if len(changed) == 0 {
		return State{}
	}
	survey := copies.Read(repo, func(chart *install.Install) bool { return slices.Contains(changed, chart.Path) })
	return State{survey.Accounts(), changed}
}

// Compare lists what differs, once for all the copies that agree.
func Compare(before, after State) []plan.Difference {
	return tabulate(slices.Concat(after.beyond(before, false), before.beyond(after, true)))
}

// beyond lists what the live copies of this state's accounts hold, and their counterparts do not.
func (s State) beyond(other State, lost bool) []row {
	var rows []row
	for _, account := range s.accounts {
		counterparts := other.copiesOf(account, s)
		for _, member := range account.Copies {
			if !copies.Live(member) || !slices.Contains(s.changed, member.Install().Path) {
				continue
			}
			for _, r := range surplus(member, counterparts) {
				r.account, r.lost = account.Name(), lost
				rows = append(rows, r)
			}
		}
	}
	return rows
}

func sameCopy(a, b *rbac.Account) bool {
	return a.Subject == b.Subject && a.Install().Path == b.Install().Path
}

func overlap(a, b *copies.Account) bool {
	return slices.ContainsFunc(a.Copies, func(x *rbac.Account) bool {
		return slices.ContainsFunc(b.Copies, func(y *rbac.Account) bool { return sameCopy(x, y) })
	})
}

// copiesOf returns this state's live copies of an account of another. Where all its installs have
// moved, its name tells it, among the accounts that the other state no longer has.
func (s State) copiesOf(account *copies.Account, other State) []*rbac.Account {
	var same, namesakes []*rbac.Account
	for _, candidate := range s.accounts {
		if overlap(candidate, account) {
			same = append(same, candidate.Copies...)
		} else if candidate.Key() == account.Key() && !slices.ContainsFunc(other.accounts, func(a *copies.Account) bool { return overlap(candidate, a) }) {
			namesakes = append(namesakes, candidate.Copies...)
		}
	}
	if len(same) == 0 {
		same = namesakes
	}
	return slices.DeleteFunc(same, func(member *rbac.Account) bool { return !copies.Live(member) })
}

// surplus compares a copy with itself in the other state. A copy that is not there, such as a new
// version's bundle, is compared with the one that is most like it.
func surplus(member *rbac.Account, counterparts []*rbac.Account) []row {
	if i := slices.IndexFunc(counterparts, func(other *rbac.Account) bool { return sameCopy(member, other) }); i >= 0 {
		return rowsOf(member, counterparts[i])
	}
	fewest := rowsOf(member, nil)
	for _, other := range counterparts {
		if rows := rowsOf(member, other); len(rows) < len(fewest) {
			fewest = rows
		}
	}
	return fewest
}
