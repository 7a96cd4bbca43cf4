package emptydir

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A suspect is a container, with what speaks for its being the writer.
type suspect struct {
	*pods.Container
	// weight is the grade of the surest of its facts, and 0 where there is none.
	weight  int
	facts   [strong + 1][]string // by grade
	reasons []string             // prose, each a clause
	guessed bool                 // one of them rests on a list of usual names
}

// The grades of evidence. No number of facts of one grade makes up for one of a higher.
const (
	weak = iota + 1
	fair
	strong
)

// outdoes reports whether, at the highest grade at which two suspects differ, all that speaks for
// the other speaks for this one too. With equal facts, the product outdoes its examples and tests.
func (s suspect) outdoes(other suspect) bool {
	for grade := strong; grade >= weak; grade-- {
		if !slices.Equal(s.facts[grade], other.facts[grade]) {
			return !slices.ContainsFunc(other.facts[grade], func(fact string) bool { return !slices.Contains(s.facts[grade], fact) })
		}
	}
	return other.Pod.Incidental() && !s.Pod.Incidental()
}

func (s *search) weigh(c *pods.Container) suspect {
	found := suspect{Container: c}
	note := func(holds bool, grade int, reason string) {
		if holds {
			found.weight, found.reasons = max(found.weight, grade), append(found.reasons, reason)
			found.facts[grade] = append(found.facts[grade], reason)
		}
	}
	guess := func(holds bool, grade int, reason string) {
		found.guessed = found.guessed || holds
		note(holds && !s.noGuesses, grade, reason)
	}
	settings, file := c.Settings(), c.Dockerfile(s.images)
	names := c.Name + " " + image.Name(c.Image)
	if file != nil && !image.Toolbox(file.Base) {
		names += " " + image.Name(file.Base)
	}

	if c.HasOperatorSettings() {
		note(s.operator, strong, "the log is a controller's")
	} else {
		guess(s.operator && c.Operator(), strong, "the log is a controller's")
	}
	note(s.workDir != "" && s.workDir != "/" && c.Node.Get("workingDir").Value() == s.workDir, strong, "the error lists its working folder "+text.Code(s.workDir))
	note(len(s.program) > 3 && slices.Contains(words(names), s.program), strong, "the error comes from "+text.Code(s.program))
	chosen := cmp.Or(c.Pod.Template.Get("metadata", "annotations", "kubectl.kubernetes.io/default-container").Value(), c.Pod.Containers[0].Name)
	note(s.defaulted && c.Name == chosen && len(c.Pod.Containers) > 1 && !image.Sidecar(c.Image), weak, "`kubectl` shows it by default")
	note(s.chart != "" && c.Pod.Install.ChartName() == s.chart && s.couldWrite(c, false), fair, "the report installs its chart")
	note(slices.Contains(tellingWords(strings.ReplaceAll(s.line, s.path, "")), image.Name(c.Image)), weak, "the error names its image")
	note(s.program == "mktemp" && strings.Contains(settings, "mktemp"), fair, "its command calls `mktemp`")
	if m := mountOver(c, s.path); m != nil {
		note(!m.writable(), fair, "it has a mount at "+text.Code(m.Path))
	}
	if at := slices.IndexFunc(tellingPaths(s.path), func(p string) bool { return strings.Contains(settings, p) }); at >= 0 {
		note(true, fair, "its settings name "+text.Code(tellingPaths(s.path)[at]))
		for _, folder := range tellingPaths(s.path)[at+1:] { // so it outdoes one that names only a folder above
			found.facts[fair] = append(found.facts[fair], "its settings name "+text.Code(folder))
		}
	}
	note(s.inBuilder(c) != "", fair, "the code that builds it names "+text.Code(s.inBuilder(c)))
	if at := slices.IndexFunc(tellingWords(s.path), func(w string) bool { return slices.Contains(words(names), w) }); at >= 0 {
		note(true, fair, "the path holds its name, "+text.Code(tellingWords(s.path)[at]))
	}
	note(s.pod.Stem == "" && slices.ContainsFunc(s.mentioned, func(n pods.Name) bool { return n.Fit(c.Pod) > pods.Possible }), weak, "the report names its pod")
	if s.language != nil && s.language.runtime != nil {
		runs := strings.Join(c.Command(), " ") + " " + c.Image
		if file != nil {
			runs += " " + file.Base + " " + strings.Join(file.Programs(), " ")
		}
		guess(s.language.runtime.MatchString(runs), weak, "it runs "+s.language.name)
	}
	note(s.language == golang && (file != nil || c.Operator() && c.Pod.Built == nil) && s.inGoSource() != "", weak, "the error's words are in "+text.Code(s.source))
	return found
}

// couldWrite reports whether the container can be the writer though little points at it.
func (s *search) couldWrite(c *pods.Container, podNamed bool) bool {
	if c.Pod.Incidental() && !podNamed && c.Dockerfile(s.images) == nil {
		return false
	}
	return !image.Sidecar(c.Image)
}

// cannotWrite reports whether the container's image has no program that would word an error so.
func (s *search) cannotWrite(c *pods.Container) bool {
	return s.language != nil && (image.Toolbox(c.Image) || image.OfficialServer(c.Image))
}

var (
	wordPattern = regexp.MustCompile(`[a-z][a-z0-9]+`)
	plainWords  = strings.Fields(`apps cache certs config data file files home local lock logs main root server share temp test user work
		controller manager operator webhook serving client proxy`)
	plainFolders = strings.Fields(`/var/tmp /var/run /var/lib /var/log /var/cache /usr/local /usr/share /usr/bin /usr/lib`)
)

func words(name string) []string { return wordPattern.FindAllString(strings.ToLower(name), -1) }

// tellingWords returns the words of a path that may be a product's name.
func tellingWords(name string) []string {
	return slices.DeleteFunc(words(name), func(word string) bool { return len(word) < 4 || slices.Contains(plainWords, word) })
}

// tellingPaths returns the path and those of its folders that not every image has, the longest first.
func tellingPaths(name string) []string {
	var paths []string
	for ; strings.Count(name, "/") > 1 && !slices.Contains(plainFolders, name); name = path.Dir(name) {
		paths = append(paths, name)
	}
	return paths
}

// wrapping matches what a Go program put in front of the system's own error.
var wrapping = regexp.MustCompile(`([A-Za-z][A-Za-z ]{14,}): (?:open|mkdir) `)

// inGoSource returns a Go file of the repository that holds the error's wording or its path.
func (s *search) inGoSource() string {
	if s.sourceSought {
		return s.source
	}
	var needles []string
	if found := wrapping.FindStringSubmatch(s.line); found != nil {
		needles = append(needles, strings.TrimSpace(found[1]))
	}
	for _, folder := range tellingPaths(s.stablePath()) {
		needles = append(needles, `"`+strings.TrimSuffix(folder, "*"))
	}
	if prefix, _, random := strings.Cut(path.Base(s.stablePath()), "*"); random && len(prefix) > 3 {
		needles = append(needles, `("", "`+prefix)
	}
	if s.sourceSought = true; len(needles) > 0 {
		if files := s.env.Repo.Containing(tree.IsGoProgram, needles...); len(files) > 0 {
			s.source = files[0]
		}
	}
	return s.source
}
