package copies

import "slices"

// A Fact is evidence that two objects are one thing. It returns 0 where it does not hold, and
// otherwise more where the two share more of it.
type Fact[T any] func(a, b T) int

// If makes a Fact of one that either holds or does not.
func If[T any](holds func(a, b T) bool) Fact[T] {
	return func(a, b T) int {
		if holds(a, b) {
			return 1
		}
		return 0
	}
}

// A Graph says how to link one kind of object.
type Graph[T comparable, I comparable] struct {
	// Install returns what an object belongs to.
	Install func(T) I
	// Facts are tried in order, the surest first.
	Facts []Fact[T]
	// Distinct reports whether two objects cannot be one thing, whatever links them to a third.
	Distinct func(a, b T) bool
}

// Link sorts objects into groups of copies, in their order. A fact links two objects only where
// it fits each better to the other than to any rival in the other's install. It links no
// more once it is stopped.
func (g Graph[T, I]) Link(objects []T, stopped func() bool) [][]T {
	group := make([]int, len(objects))
	members := make([][]int, len(objects))
	byInstall := map[I][]int{}
	for n, object := range objects {
		group[n], members[n] = n, []int{n}
		byInstall[g.Install(object)] = append(byInstall[g.Install(object)], n)
	}
	joinable := func(a, b int) bool {
		return group[a] != group[b] && !slices.ContainsFunc(members[group[a]], func(x int) bool {
			return slices.ContainsFunc(members[group[b]], func(y int) bool { return g.Distinct(objects[x], objects[y]) })
		})
	}
	type link struct{ a, b, weight int }
	for _, fact := range g.Facts {
		rivalled := func(a, b, weight int) bool {
			return slices.ContainsFunc(byInstall[g.Install(objects[b])], func(rival int) bool {
				return rival != b && rival != a && fact(objects[a], objects[rival]) >= weight && g.Distinct(objects[b], objects[rival]) && joinable(a, rival)
			})
		}
		var links []link
		for a := 0; a < len(objects) && !stopped(); a++ {
			for b := a + 1; b < len(objects); b++ {
				if group[a] == group[b] {
					continue
				}
				if weight := fact(objects[a], objects[b]); weight > 0 && !rivalled(a, b, weight) && !rivalled(b, a, weight) {
					links = append(links, link{a, b, weight})
				}
			}
		}
		slices.SortStableFunc(links, func(x, y link) int { return y.weight - x.weight })
		for _, l := range links {
			if stopped() || !joinable(l.a, l.b) {
				continue
			}
			kept, merged := min(group[l.a], group[l.b]), max(group[l.a], group[l.b])
			for _, n := range members[merged] {
				group[n] = kept
			}
			members[kept], members[merged] = append(members[kept], members[merged]...), nil
		}
	}
	var groups [][]T
	for _, indexes := range members {
		var copies []T
		for _, n := range slices.Sorted(slices.Values(indexes)) {
			copies = append(copies, objects[n])
		}
		if len(copies) > 0 {
			groups = append(groups, copies)
		}
	}
	return groups
}
