// Package build reads what a repository's Makefiles and scripts say. It runs none of them.
package build

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Command is one line of a Makefile, a script or a go:generate directive.
type Command struct {
	Script string
	// Folder is where it runs.
	Folder string
	// Text has the variables replaced that the script, or a makefile beside it, gives a plain value.
	Text string
	// Written is the line with its variables.
	Written string
}

var (
	changeDir  = regexp.MustCompile(`\bcd\s+([\w./-]+)\s*(?:&&|;)`)
	assignment = regexp.MustCompile(`^(?:export\s+)?(\w+)\s*[?:]?=[ \t]*"?([^\n"]*)`)
	variable   = regexp.MustCompile(`\$[({](\w+)[)}]|\$([A-Z]\w+)`)
	computed   = regexp.MustCompile(`\$\(\w+ `) // by a command or one of make's functions
	joinLines  = strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "")
	// asWords turns the arguments of a magefile's call into a command line.
	asWords = strings.NewReplacer("\",\n", "\" ", "`,\n", " ", `", "`, " ", `",`, `"`, `")`, `" `, "`,", "", "`", "")
)

func isBuildFile(name string) bool {
	base := strings.ToLower(path.Base(name))
	named := slices.ContainsFunc([]string{"makefile", "taskfile", "justfile"}, func(known string) bool { return strings.HasPrefix(base, known) })
	return (named || slices.Contains([]string{".mk", ".sh", ".go"}, path.Ext(base))) && !tree.IsTest(name)
}

func isMagefile(name string) bool {
	return path.Ext(name) == ".go" && (strings.HasPrefix(path.Base(name), "magefile") || path.Base(path.Dir(name)) == "magefiles")
}

// Commands returns the commands that hold any of the needles, once their variables are replaced.
func Commands(files *tree.Tree, needles ...string) []Command {
	var commands []Command
	shared := map[[2]string]map[string]string{} // by where a script runs, and where its neighbours lie
	for _, script := range files.Containing(isBuildFile, needles...) {
		content := files.Text(script)
		directivesOnly := path.Ext(script) == ".go" && !isMagefile(script)
		if directivesOnly && !strings.Contains(content, "//go:generate") {
			continue
		}
		if content = joinLines.Replace(content); isMagefile(script) {
			content = asWords.Replace(content)
		}
		folder := folderOf(files, script)
		around := [2]string{folder}
		if path.Ext(script) == ".mk" {
			around[1] = path.Dir(script)
		}
		if shared[around] == nil {
			shared[around] = valuesIn(joinLines.Replace(files.Text(path.Join(folder, "Makefile")) + makefilesIn(files, around[1])))
		}
		own := valuesIn(content)
		for line := range strings.SplitSeq(content, "\n") {
			if strings.HasPrefix(strings.TrimLeft(line, " \t@"), "#") || directivesOnly && !strings.HasPrefix(line, "//go:generate") {
				continue
			}
			c := Command{Script: script, Folder: folder, Text: expand(line, own, shared[around]), Written: line}
			if !slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(c.Text, needle) }) {
				continue
			}
			if cd := changeDir.FindStringSubmatch(c.Text); cd != nil {
				c.Folder = path.Join(folder, cd[1])
			}
			commands = append(commands, c)
		}
	}
	return commands
}

// makefilesIn returns the text of a folder's included makefiles, which share their variables.
func makefilesIn(files *tree.Tree, folder string) string {
	if folder == "" {
		return ""
	}
	var all strings.Builder
	for _, name := range files.Under(folder) {
		if path.Ext(name) == ".mk" && path.Dir(name) == folder {
			all.WriteString("\n" + files.Text(name))
		}
	}
	return all.String()
}

// folderOf takes scripts and included makefiles to run from their module's root. Mage runs above `magefiles`.
func folderOf(files *tree.Tree, script string) string {
	folder := path.Dir(script)
	if path.Base(folder) == "magefiles" {
		return path.Dir(folder)
	}
	for path.Ext(script) == ".sh" || path.Ext(script) == ".mk" {
		if folder == "." || files.Exists(path.Join(folder, "go.mod")) {
			break
		}
		folder = path.Dir(folder)
	}
	return folder
}

func valuesIn(script string) map[string]string {
	values := map[string]string{"CURDIR": ".", "PWD": "."}
	for line := range strings.Lines(script) {
		if line[0] == ' ' || line[0] == '\t' || !strings.Contains(line, "=") {
			continue
		}
		found := assignment.FindStringSubmatch(line)
		if found == nil {
			continue
		}
		if _, known := values[found[1]]; !known && !computed.MatchString(found[2]) {
			values[found[1]] = strings.TrimSpace(found[2])
		}
	}
	return values
}

func expand(line string, own, shared map[string]string) string {
	const depth, longest = 3, 4096
	for range depth {
		if !strings.Contains(line, "$") {
			break
		}
		line = variable.ReplaceAllStringFunc(line, func(reference string) string {
			value, ok := own[strings.Trim(reference, "$(){}")]
			if !ok {
				value, ok = shared[strings.Trim(reference, "$(){}")]
			}
			if ok && len(line)+len(value) < longest {
				return value
			}
			return reference
		})
	}
	return line
}

var (
	copying = regexp.MustCompile(`\b(?:cp|mv|rsync)\s+(?:-\S+\s+)*([^\s;&|]+)\s+([^\s;&|]+)`)
	writing = regexp.MustCompile(`(?:>>?|\s-o|--output(?:-dir)?[= ]|\btee\b)\s*([^\s;&|]+)`)
	// rootVariable begins a path in a script that finds the repository's root at run time.
	rootVariable = regexp.MustCompile(`^\$(?:\w+|\{[^}]*\}|\([^)]*\))/`)
)

// Resolve returns the repository's path for a word of the command.
func (c Command) Resolve(word string) string {
	word = rootVariable.ReplaceAllString(strings.NewReplacer(`"`, "", "'", "").Replace(word), "")
	return path.Join(c.Folder, strings.TrimSuffix(word, "*"))
}

// Copies returns what the command copies or moves, and where to.
func (c Command) Copies() (from, to string, ok bool) {
	found := copying.FindStringSubmatch(c.Text)
	if found == nil {
		return "", "", false
	}
	return c.Resolve(found[1]), c.Resolve(found[2]), true
}

// Outputs returns the files and folders that the command writes, as far as its words show.
func (c Command) Outputs() []string {
	var outputs []string
	if _, to, ok := c.Copies(); ok {
		outputs = append(outputs, to)
	}
	for _, found := range writing.FindAllStringSubmatch(c.Text, -1) {
		outputs = append(outputs, c.Resolve(found[1]))
	}
	return outputs
}
