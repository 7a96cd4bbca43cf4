package emptydir

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// A Denial is a "permission denied" on an absolute path. Programs word it as they do a read-only
// file system, and on a scratch folder the same mount cures it.
type Denial struct {
	write
	Span report.Span
}

var (
	denialMessage = report.Wrapped(`[:\](,] ["']? [Pp]ermission denied | [Pp]ermission denied (?: @ | \(os error | : ["'])`)
	javaDenial    = regexp.MustCompile(`AccessDeniedException: (/[\w./@+-]+)`)
	// destination matches the second path of a copy or a move, as Node.js and Python word it.
	destination = regexp.MustCompile(`' -> '(/[\w./@+-]+)'`)
	// noWrite matches the calls that no owner or volume can cure: running a file, and using a socket.
	noWrite = regexp.MustCompile(`\b(exec|connect|dial|execute)\b|\.sh\W*$|\.sock\b`)
	home    = regexp.MustCompile(`^/home/[^/]+/|^/\.\w`)
)

// Denials lists those in a report, one for each folder.
func Denials(r *report.Report) []Denial {
	const most = 20
	sightings := deniedWrites(r)
	if len(sightings) == 0 {
		return nil
	}
	general := readGeneralClues(r.Text)
	var denials []Denial
	for _, s := range sightings {
		s.clues, s.denied = general.near(r, s.span), true
		if !slices.ContainsFunc(denials, func(d Denial) bool { return d.key() == s.key() }) {
			denials = append(denials, Denial{s.write, s.span})
		}
		if len(denials) == most {
			break
		}
	}
	return denials
}

// DeniedRegions lists the top folders in which a report has denials. It is much quicker than Denials.
func DeniedRegions(r *report.Report) []string {
	var regions []string
	for _, s := range deniedWrites(r) {
		regions = append(regions, region.FindString(s.path))
	}
	return regions
}

// region matches the start of a path, short of any part that may be generated.
var region = regexp.MustCompile(`/[a-z.][a-z_.-]*(?:/[a-z_.-]+/)?`)

// deniedWrites reads the first few denials in each region, since a log may hold thousands.
func deniedWrites(r *report.Report) []sighting {
	const mostRepeats, mostRegions, reach = 4, 50, 200
	var sightings []sighting
	repeats := map[string]int{}
	for _, match := range r.Find(denialMessage) {
		above, below := r.Before(match.Span, reach), r.Text[match.End:min(match.End+reach, len(r.Text))]
		above, below = above[text.LineStart(above, len(above)):], below[:text.LineEnd(below, 0)]
		line := above + " " + below
		key := ""
		if at := max(strings.LastIndex(line, " /"), strings.LastIndex(line, `"/`), strings.LastIndex(line, "'/")); at >= 0 {
			key = region.FindString(line[at:])
		}
		if repeats[key]++; repeats[key] <= mostRepeats && len(repeats) <= mostRegions && !noWrite.MatchString(above) {
			w := readWrite(r, match.Span)
			if found := destination.FindStringSubmatch(below); found != nil {
				w.path = path.Clean(found[1])
			}
			sightings = append(sightings, sighting{w, match.Span})
		}
	}
	for _, at := range javaDenial.FindAllStringSubmatchIndex(r.Text, mostRegions) {
		w := write{path: path.Clean(r.Text[at[2]:at[3]])}
		if making.MatchString(firstFrames(r.Text[at[1]:])) {
			w.action = makesFolder
		}
		sightings = append(sightings, sighting{w, report.Span{Start: at[0], End: at[1]}})
	}
	return slices.DeleteFunc(sightings, func(s sighting) bool {
		return !path.IsAbs(s.path) || s.temporary || s.byNode || kernel.MatchString(s.path)
	})
}

// Path returns what was written.
func (d Denial) Path() string { return d.path }

// Folder returns the least folder that covers the write and those like it.
func (d Denial) Folder() string { return d.folder() }

// Scratch reports whether the write went to a cache, run, home or temporary folder.
func (d Denial) Scratch() bool { return scratch.MatchString(d.folder()) || home.MatchString(d.path) }

// Suspects lists the containers that the hints and the report's names allow. It reports whether
// those point at them, and do not merely leave them open.
func (d Denial) Suspects(env fixer.Env) (survey *pods.Survey, containers []*pods.Container, named bool) {
	s := newSearch(env, d.write)
	containers, how := s.named()
	if len(containers) == 0 || s.pod.Stem != "" && how == nil {
		s.survey.AddOptional(append(s.pod.Needles(), s.container)...)
		containers, how = s.named()
	}
	named = len(how) > 0 || env.Hints.Install != ""
	return s.survey, slices.DeleteFunc(containers, func(c *pods.Container) bool { return s.container == "" && !s.couldWrite(c, named) }), named
}

// PointsAt says in a clause what ties the error to the container, if anything does. The file that
// builds its image may be nil.
func (d Denial) PointsAt(c *pods.Container, file *image.Dockerfile) string {
	runs := words(image.Name(c.Image))
	if file != nil {
		runs = append(runs, image.Name(file.Base))
	}
	if len(d.program) > 3 && slices.Contains(runs, d.program) && !image.Toolbox(d.program) {
		return "the error comes from " + text.Code(d.program)
	}
	for _, folder := range tellingPaths(d.path) {
		if strings.Contains(c.Settings(), folder) {
			return "its settings name " + text.Code(folder)
		}
	}
	if d.operator && c.Operator() && strings.HasPrefix(d.path, "/.") { // only a container has / for its home
		return "the log is a controller's"
	}
	return ""
}

// Mount cures the denial with an emptyDir in every copy of the container.
func (d Denial) Mount(env fixer.Env, p fixer.Proposal, survey *pods.Survey, c *pods.Container, images image.Catalog) fixer.Proposal {
	return d.cure(env, p, survey, c, images)
}
