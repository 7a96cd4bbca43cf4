package emptydir

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/report"
	"github.com/fixperms/fixperms/fixers/internal/text"
)

// An action is what a program tried to do with a path.
type action int

const (
	writesFile  action = iota
	makesFolder        // so the image does not hold the path
	alters             // so the image or a mount does
)

// A write is one refused write, as a report tells it.
type write struct {
	// path may be relative, and is empty where the error names none.
	path   string
	action action
	// temporary is set where the program asked for any temporary file, and path is the usual folder.
	temporary bool
	// byNode is set where the kubelet or the container runtime was refused.
	byNode bool
	// denied is set where the file's owner and mode refused the write, and not the file system.
	denied bool
	// fellows are the writes that the same log shows, this one included.
	fellows []write
	clues
}

var (
	refusal = report.Wrapped(`(?i) [:\](,] ["']? read-only file system | read-only file system (?: @ | \(os error | : ["'])`)
	// Python and Ruby try each temporary folder in turn, and do not say why none would do.
	noTemporary = report.Wrapped(`No usable temporary directory found in \[ (?P<tried>[^\]]*) \] | could not find a temporary directory`)

	plainPath = regexp.MustCompile(`^[\pL\pN_./@+~=,%-]+$`)

	pathAfter = regexp.MustCompile(`^(?:system)?\s*(?::|, (?P<verb>\w+)|@ (?P<verb>\w+) -)\s*b?['"]?(?P<path>[^\s'"()]+)(?P<quote>['"])?`)
	// The last word before the error, past what nginx and others put between the two.
	pathBefore   = regexp.MustCompile("(?P<quote>['\"`])?(?P<path>[^\\s'\"`:=(]+)['\"`]?\\)?(?:\\s+failed)?\\s*(?:\\((?:30|13)|:?\\s*\\[Errno (?:30|13))?\\s*$")
	absolutePath = regexp.MustCompile("(?:^|[\\s'\"`=(])(/[^\\s'\"`:,()]+)")
	systemCall   = regexp.MustCompile(`\b(open|openat|mkdir|mkdirat|create|directory|touch)\W*$`)

	making     = regexp.MustCompile(`(?i)mkdir|makedirs|create_?dir|creat\w+ (the |a )?(\w+ )?(dir|folder)`)
	altering   = regexp.MustCompile(`(?i)\b(l?chown|chmod|chgrp|unlink(at)?|remove|rm|rmdir|utime|chtimes|sed|changing (ownership|permissions))\b`)
	temporary  = regexp.MustCompile(`(?i)mktemp|mk[sd]temp|create_?temp|tempfile|temp(orary)? ?(file|dir)|java\.io\.tmpdir|createFileExclusively`)
	byNode     = regexp.MustCompile(`OCI runtime|MountVolume|runc create|to rootfs|failed to generate (container )?.*spec|response from daemon|/var/lib/(kubelet|docker|containerd)/|create (pod )?sandbox`)
	sourceFile = regexp.MustCompile(`\.(go|py|rb|java|rs)$`)
)

func recognize(r *report.Report) []fixer.Failure {
	var sightings []sighting
	general := readGeneralClues(r.Text)
	// A log may repeat one error thousands of times, and reading the clues around each is slow.
	const mostRepeats, mostFolders = 10, 101
	repeats := map[string]int{}
	add := func(w write, span report.Span) {
		if repeats[w.folder()]++; repeats[w.folder()] > mostRepeats || len(repeats) > mostFolders {
			return
		}
		w.clues = general.near(r, span)
		sightings = append(sightings, sighting{w, span})
	}
	for _, match := range r.Find(noTemporary) {
		tried := strings.Split(strings.NewReplacer("'", "", `"`, "").Replace(match.Group("tried")), ",")
		general.workDir = tried[len(tried)-1]
		add(write{path: "/tmp", action: makesFolder, temporary: true}, match.Span)
	}
	for _, match := range r.Find(refusal) {
		if !strings.HasPrefix(r.Text[match.End:], "?)") { // a guess in a notice, as nginx's entry point prints
			add(readWrite(r, match.Span), match.Span)
		}
	}
	var failures []fixer.Failure
	for _, s := range gather(r, sightings) {
		failures = append(failures, fixer.Failure{Key: s.key(), Evidence: r.Evidence(s.span), Propose: s.propose})
	}
	return failures
}

var phrase = regexp.MustCompile(`(?is)^(\W*)(?:read.*?m|p.*?d.*?d)`)

// readWrite finds the path and the action around the words "read-only file system" or "permission denied".
func readWrite(r *report.Report, span report.Span) write {
	const reach = 400
	at := phrase.FindStringSubmatchIndex(r.Text[span.Start:span.End])
	above, below := r.Before(span, reach), r.Text[span.Start+at[1]:min(span.End+reach, len(r.Text))]
	line := above[text.LineStart(above, len(strings.TrimRight(above, " \n"))):]
	w, verb := write{byNode: byNode.MatchString(line)}, line
	if found := pathAfter.FindStringSubmatch(below); found != nil && (path.IsAbs(found[3]) || found[4] != "") {
		w.path = found[3]
		if verb = found[1] + found[2]; verb == "" {
			verb = lastLines(above, 3) // Python shows the call above the error
		}
	} else if at := pathBefore.FindStringSubmatchIndex(line); at != nil && isPath(line[at[4]:at[5]], line[:at[4]]) {
		w.path, verb = line[at[4]:at[5]], lastClause(line[:at[4]])+firstFrames(below)
	} else if all := absolutePath.FindAllStringSubmatch(line, -1); len(all) > 0 && !sourceFile.MatchString(all[len(all)-1][1]) && !strings.HasSuffix(all[len(all)-1][1], ".sh") {
		w.path = all[len(all)-1][1]
	}
	switch {
	case altering.MatchString(verb):
		w.action = alters
	case making.MatchString(verb):
		w.action = makesFolder
	}
	if !plainPath.MatchString(w.path) || len(w.path) > reach {
		w.path = ""
	}
	if w.path != "" {
		w.path = path.Clean(w.path)
	} else if temporary.MatchString(lastLines(above, 2) + firstFrames(below)) {
		w.path, w.action, w.temporary = "/tmp", makesFolder, true
	}
	return w
}

// isPath reports whether the word before the error is a path, by its shape or by the call before it.
func isPath(word, before string) bool {
	return path.IsAbs(word) || strings.HasPrefix(word, "./") || systemCall.MatchString(before) && !slices.Contains([]string{"failed", "error", "file", "directory"}, word)
}

func lastLines(content string, count int) string {
	lines := strings.Split(content, "\n")
	return strings.Join(lines[max(len(lines)-count, 0):], "\n")
}

// lastClause drops the outer layers of a wrapped error, and keeps a command's name with its message.
func lastClause(message string) string {
	clauses := strings.Split(message, ": ")
	if last := clauses[len(clauses)-1]; len(clauses) > 1 && !systemCall.MatchString(last) {
		return clauses[len(clauses)-2] + " " + last
	}
	return clauses[len(clauses)-1]
}

var javaFrames = regexp.MustCompile(`^\)?(?:\s+(?:at )?(?:java|sun|jdk)\.[^\n]*|\s+at [^\n]*)+`)

// firstFrames returns the top of a Java stack trace, which names the call that failed.
func firstFrames(below string) string { return javaFrames.FindString(below) }
