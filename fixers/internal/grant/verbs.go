package grant

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// settleVerbs narrows the needs to named objects where the maintainers do, adds what another copy
// holds, and drops the extras that the policy forbids.
func (d *Decision) settleVerbs() {
	d.keepToNames()
	if !d.Exact && d.Only == nil {
		d.copyVerbs()
	}
	d.Needs = slices.DeleteFunc(d.Needs, func(n Need) bool { return n.Extra && !Permitted(d.policy, n.Permission) })
	given := slices.Clone(d.Needs)
	rank := func(n Need) int {
		first := slices.IndexFunc(given, func(o Need) bool { return o.Group == n.Group && o.Resource == n.Resource })
		return first*(len(kube.Verbs)+1) + slices.Index(kube.Verbs, n.Verb) + 1
	}
	slices.SortStableFunc(d.Needs, func(a, b Need) int { return rank(a) - rank(b) })
}

// keepToNames limits the needs to the refused objects, where the maintainers grant that verb, or
// the whole resource, by name.
func (d *Decision) keepToNames() {
	if len(d.Objects) == 0 {
		return
	}
	var held []kube.Permission
	for _, account := range d.Account.Copies {
		held = append(held, kube.Permissions(account.Rules()...)...)
	}
	byName := func(p kube.Permission) bool {
		same := slices.DeleteFunc(slices.Clone(held), func(h kube.Permission) bool { return h.Group != p.Group || h.Resource != p.Resource || !takesName(h) })
		return slices.ContainsFunc(same, func(h kube.Permission) bool { return h.Name != "" && h.Verb == p.Verb }) ||
			len(same) > 0 && !slices.ContainsFunc(same, func(h kube.Permission) bool { return h.Name == "" })
	}
	var needs []Need
	for _, need := range d.Needs {
		followsNamed := need.Extra && slices.ContainsFunc(d.Required(), func(p kube.Permission) bool { return p.Resource == need.Resource && takesName(p) && byName(p) })
		if !followsNamed && !byName(need.Permission) {
			needs = append(needs, need)
			continue
		}
		for _, need.Permission = range d.asked(need.Permission) {
			needs = append(needs, need)
		}
	}
	d.Needs = needs
}

// copyVerbs adds the named, ordinary verbs that a live copy which works holds on the very same resource.
func (d *Decision) copyVerbs() {
	for _, account := range d.Account.Copies {
		if !copies.Live(account) || !d.Serves(account) {
			continue
		}
		role := d.giver(account).Role
		for _, held := range kube.Permissions(role.Rules...) {
			same := slices.ContainsFunc(d.Required(), func(need kube.Permission) bool {
				return need.Group == held.Group && need.Resource == held.Resource && need.Name == held.Name
			})
			if same && Ordinary(d.repo, held, nil) {
				d.Add(Need{Permission: held, Extra: true, From: role})
			}
		}
	}
}
