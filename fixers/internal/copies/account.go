package copies

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/kube"
	"github.com/fixperms/fixperms/fixers/internal/names"
	"github.com/fixperms/fixperms/fixers/internal/rbac"
)

// An Account is one service account of one product, as each install has it.
type Account struct {
	Survey *Survey
	Copies []*rbac.Account
}

// Accounts lists the repository's accounts.
func (s *Survey) Accounts() []*Account {
	if s.accounts != nil {
		return s.accounts
	}
	var profiles []*profile
	for _, member := range s.members() {
		profiles = append(profiles, s.profile(member))
	}
	for _, group := range accountGraph.Link(profiles, s.Repo.Stopped) {
		account := &Account{Survey: s}
		for _, p := range group {
			account.Copies = append(account.Copies, p.Account)
		}
		s.accounts = append(s.accounts, account)
	}
	return s.accounts
}

// Of returns the account of which this is a copy, or nil.
func (s *Survey) Of(member *rbac.Account) *Account {
	for _, account := range s.Accounts() {
		if slices.ContainsFunc(account.Copies, func(a *rbac.Account) bool {
			return a.Subject == member.Subject && a.Install().Default() == member.Install().Default()
		}) {
			return account
		}
	}
	return nil
}

// Complete reads the further charts that name the account, its image or a kind that it controls,
// and returns the account with the copies that they hold.
func (a *Account) Complete() *Account {
	var needles []string
	for _, member := range a.Copies {
		p := a.Survey.profile(member)
		needles = append(needles, p.images...)
		for _, kind := range p.controls {
			_, group, _ := strings.Cut(kind, ".")
			needles = append(needles, group)
		}
		if len(p.stem) > 0 {
			needles = append(needles, p.label)
		}
	}
	needles = slices.Compact(slices.Sorted(slices.Values(needles)))
	a.Survey.Widen(func(chart *install.Install) bool {
		return chart.Mentions("RoleBinding") && slices.ContainsFunc(needles, func(needle string) bool { return chart.Names(needle) })
	})
	return a.Survey.Of(a.Copies[0])
}

// In returns the account in a version of the repository with further edits made. No edit of a
// fixer changes which accounts are copies, so they are not linked again.
func (a *Account) In(repo *install.Repo) *Account {
	if repo == a.Survey.Repo {
		return a
	}
	s := &Survey{Repo: repo, profiles: map[*rbac.Account]*profile{}}
	for _, model := range a.Survey.Models {
		s.Models = append(s.Models, rbac.Read(repo.Same(model.Install)))
	}
	for _, chart := range a.Survey.unread {
		s.unread = append(s.unread, repo.Same(chart))
	}
	var same *Account
	for _, old := range a.Survey.Accounts() {
		account := &Account{Survey: s}
		for _, member := range old.Copies {
			if now := member.In(repo.Same(member.Install())); now != nil {
				account.Copies = append(account.Copies, now)
			}
		}
		if len(account.Copies) > 0 {
			s.accounts = append(s.accounts, account)
		}
		if old == a {
			same = account
		}
	}
	return same
}

// Live reports whether the copy is in an install that is kept up to date.
func Live(a *rbac.Account) bool { return a.Install().Standing <= install.Operand }

// Any reports whether a live copy passes the test.
func (a *Account) Any(test func(*rbac.Account) bool) bool {
	return slices.ContainsFunc(a.Copies, func(member *rbac.Account) bool { return Live(member) && test(member) })
}

// Created reports whether the repository makes the account, and does not only bind a role to it.
func (a *Account) Created() bool { return a.Any((*rbac.Account).Created) }

// Bound reports whether a live copy holds a role.
func (a *Account) Bound() bool {
	return a.Any(func(member *rbac.Account) bool { return len(member.Holdings) > 0 })
}

// Holds reports whether a copy has the permission, in any scope.
func (a *Account) Holds(p kube.Permission) bool {
	return slices.ContainsFunc(a.Copies, func(member *rbac.Account) bool { return p.In(member.Rules()) })
}

// Path names one of its installs, as a user would to choose it.
func (a *Account) Path() string {
	return a.Copies[max(slices.IndexFunc(a.Copies, Live), 0)].Install().Path
}

// Paths returns the Path of each account.
func Paths(accounts []*Account) []string {
	var paths []string
	for _, account := range accounts {
		paths = append(paths, account.Path())
	}
	return paths
}

// namesake returns the first of the copies whose name says the most: it tells the product, is
// complete, and is live.
func (a *Account) namesake() *rbac.Account {
	merits := func(member *rbac.Account) []bool {
		return []bool{len(member.Holdings) > 0, len(names.Stem(member.Name)) > 0, names.Parse(member.Name).Literal(), member.Install().Standing == install.Live}
	}
	return Best(a.Copies, merits)
}

// Best returns the first of the items with the best merits, of which an earlier one outweighs all the later.
func Best[T any](items []T, merits func(T) []bool) T {
	return slices.MaxFunc(items, func(a, b T) int {
		return slices.CompareFunc(merits(a), merits(b), func(x, y bool) int {
			switch {
			case x == y:
				return 0
			case x:
				return 1
			}
			return -1
		})
	})
}

// Name returns the account's name for a reader.
func (a *Account) Name() string { return a.namesake().Label() }

// HasWorkload reports whether a live copy runs a workload.
func (a *Account) HasWorkload() bool {
	return a.Any(func(member *rbac.Account) bool { return len(member.Workloads) > 0 })
}

// NameWithout is Name for the other copies, where a change leaves these alone. Their names may differ.
func (a *Account) NameWithout(except []*rbac.Account) string {
	rest := slices.DeleteFunc(slices.Clone(a.Copies), func(member *rbac.Account) bool { return slices.Contains(except, member) })
	if len(rest) > 0 {
		if name := (&Account{Copies: rest}).Name(); !strings.Contains(name, "{{") {
			return name
		}
	}
	return a.Name()
}

// Key returns the account's part in a cause. Branches are named after it, so it must never change.
func (a *Account) Key() string {
	member := a.namesake()
	name := member.Name
	if name == names.Release {
		return member.Install().ChartName()
	}
	if rest, prefixed := strings.CutPrefix(name, names.Release+"-"); prefixed && len(names.Stem(rest)) > 0 {
		name = rest
	}
	name = strings.NewReplacer(names.Release, "RELEASE", names.Namespace, "NAMESPACE").Replace(name)
	return strings.Join(names.Parse(name), "*")
}

// DistinctFrom reports whether a fact shows that the other is another account: an install has
// both, only one runs a lasting workload, or they control other kinds or run other programs.
func (a *Account) DistinctFrom(other *Account) bool {
	return a != other && slices.ContainsFunc(a.Copies, func(x *rbac.Account) bool {
		return slices.ContainsFunc(other.Copies, func(y *rbac.Account) bool {
			p, q := a.Survey.profile(x), a.Survey.profile(y)
			onlyJobs := len(x.Workloads) > 0 && len(y.Workloads) > 0 && (len(p.programs) == 0) != (len(q.programs) == 0)
			return distinct(p, q) || onlyJobs || x.Model == y.Model && x.Name != y.Name || conflict(p, q) && shared(p.controls, q.controls) == 0
		})
	})
}
