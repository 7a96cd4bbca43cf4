package emptydir

import (
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A sighting is a write, and where the report tells it.
type sighting struct {
	write
	span report.Span
}

func (w write) key() string { return w.folder() + " " + w.pod.Stem + " " + w.container }

// gather keeps one write for each folder that needs a mount, and tells each of its fellows.
func gather(r *report.Report, all []sighting) []sighting {
	pathless := func(s sighting) bool { return s.path == "" }
	if slices.ContainsFunc(all, func(s sighting) bool { return !pathless(s) }) {
		all = slices.DeleteFunc(all, pathless) // they most likely repeat one that has its path
	}
	var kept []sighting
	for _, s := range all {
		for _, other := range all {
			if sameLog(r, s, other) {
				s.fellows = append(s.fellows, other.write)
			}
		}
		below := func(outer write) bool {
			mountable := outer.madeFolder() || scratch.MatchString(outer.folder())
			return mountable && outer.folder() != s.folder() && tree.Inside(s.folder(), outer.folder())
		}
		if !slices.ContainsFunc(s.fellows, below) {
			kept = append(kept, s)
		}
	}
	return kept
}

// sameLog reports whether two writes are one pod's: the report names it, or shows both in one block of lines.
func sameLog(r *report.Report, a, b sighting) bool {
	if a.pod.Stem != b.pod.Stem || a.container != b.container {
		return false
	}
	const longestBlock = 8 << 10
	between := r.Text[min(a.span.Start, b.span.Start):max(a.span.Start, b.span.Start)]
	return a.pod.Stem != "" || len(between) < longestBlock && !strings.Contains(between, "\n\n") && !strings.Contains(between, "```")
}

// firstUnder returns the log's first write that the mount refused, so that all of them have one cause.
func (w write) firstUnder(m *mount) write {
	if at := slices.IndexFunc(w.fellows, func(other write) bool { return tree.Inside(other.path, m.Path) }); at >= 0 {
		return w.fellows[at]
	}
	return w
}

// corroborated settles a tie in favour of the one container that the log's other errors point at.
func (s *search) corroborated(tied []suspect) []suspect {
	var shown []suspect
	for _, c := range tied {
		for _, fellow := range s.fellows {
			other := &search{write: fellow, env: s.env, survey: s.survey, images: s.images}
			if other.weigh(c.Container).weight >= fair && fellow.path != s.path {
				c.weight = max(c.weight, fair)
				c.reasons = append(c.reasons, "the same log's error on "+text.Code(fellow.stablePath())+" points at it")
				shown = append(shown, c)
				break
			}
		}
	}
	if len(shown) != 1 {
		return tied
	}
	return shown
}
