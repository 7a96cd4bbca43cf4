package image

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/text"
)

// A Dockerfile is the instructions that shape an image: those of the last stage, and of the stages
// that it is built on.
type Dockerfile struct {
	Path string
	// Base is the outside image that the stages start from.
	Base         string
	Instructions []Instruction

	content string
	// from is where the last FROM instruction ends.
	from   int
	stages map[string]*Dockerfile
}

// An Instruction is one step of a build.
type Instruction struct {
	Keyword string // in upper case
	// Args has its lines joined, and the variables whose values are known replaced.
	Args       string
	Line       int
	Start, End int    // its bytes in the file
	WorkDir    string // the folder in force
}

var instruction = regexp.MustCompile(`(?m)^(?:\x{FEFF})?[ \t]*([A-Za-z]+)[ \t]+((?:[^\n]*\\[ \t]*\r?\n(?:[ \t]*(?:#[^\n]*)?\r?\n)*)*[^\r\n]*)`)

var hereDocument = regexp.MustCompile(`<<-?["']?(\w+)`)

var continuation = regexp.MustCompile(`\\[ \t]*\r?\n(?:[ \t]*(?:#[^\n]*)?\r?\n)*`)

// Parse reads a Dockerfile with its default build arguments.
func Parse(name, content string) *Dockerfile {
	file, stages, variables := &Dockerfile{Path: name, content: content}, map[string]*Dockerfile{}, map[string]string{}
	scriptEnd := 0
	for _, at := range instruction.FindAllStringSubmatchIndex(content, -1) {
		if at[0] < scriptEnd {
			continue
		}
		if found := hereDocument.FindStringSubmatch(content[at[4]:at[5]]); found != nil {
			scriptEnd = at[1] + strings.Index(content[at[1]:], "\n"+found[1])
			at[5] = max(at[5], scriptEnd)
			at[1] = max(at[1], min(scriptEnd+len("\n"+found[1]), len(content)))
		}
		step := Instruction{Keyword: strings.ToUpper(content[at[2]:at[3]]), Line: text.Line(content, at[2]), Start: at[2], End: at[1], WorkDir: file.WorkDir()}
		step.Args = expand(strings.TrimSpace(continuation.ReplaceAllString(content[at[4]:at[5]], " ")), variables)
		words := step.Words()
		if len(words) == 0 {
			continue
		}
		switch step.Keyword {
		case "FROM":
			file = &Dockerfile{Path: name, Base: words[0], content: content, from: step.End}
			if earlier := stages[strings.ToLower(words[0])]; earlier != nil {
				file.Base, file.Instructions = earlier.Base, slices.Clone(earlier.Instructions)
			}
			if len(words) == 3 {
				stages[strings.ToLower(words[2])] = file
			}
			continue
		case "ARG", "ENV":
			define(variables, words)
		case "WORKDIR":
			step.WorkDir = step.Resolve(words[0])
		}
		file.Instructions = append(file.Instructions, step)
	}
	file.stages = stages
	return file
}

// Target returns the stage of that name if it has an entry point of its own, or else the last stage.
func (d *Dockerfile) Target(name string) *Dockerfile {
	if d != nil && len(d.stages[name].All("ENTRYPOINT")) > 0 {
		return d.stages[name]
	}
	return d
}

// Stages lists the stages that have a name. A nil Dockerfile has none.
func (d *Dockerfile) Stages() []*Dockerfile {
	if d == nil {
		return nil
	}
	return slices.Collect(maps.Values(d.stages))
}

func expand(args string, variables map[string]string) string {
	const longest = 4096 // a variable may be defined as twice itself, again and again
	return os.Expand(args, func(name string) string {
		if value, known := variables[name]; known && len(value) < longest {
			return value
		}
		return "${" + name + "}"
	})
}

func define(variables map[string]string, words []string) {
	if len(words) == 2 && !strings.Contains(words[0], "=") {
		words = []string{words[0] + "=" + words[1]}
	}
	for _, word := range words {
		if name, value, ok := strings.Cut(word, "="); ok {
			variables[name] = strings.Trim(value, `"'`)
		}
	}
}

// Words returns the arguments, in shell or JSON form, without the instruction's own flags.
func (i Instruction) Words() []string {
	words := strings.Fields(i.Args)
	for len(words) > 0 && strings.HasPrefix(words[0], "--") {
		words = words[1:]
	}
	var list []string
	if json.Unmarshal([]byte(strings.Join(words, " ")), &list) == nil {
		return list
	}
	return words
}

// Resolve returns the absolute path that a name in the instruction stands for.
func (i Instruction) Resolve(name string) string {
	if name = strings.Trim(name, `"'`); path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/", i.WorkDir, name)
}

// All returns the instructions with any of the keywords. A nil Dockerfile has none.
func (d *Dockerfile) All(keywords ...string) []Instruction {
	if d == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.Instructions), func(i Instruction) bool { return !slices.Contains(keywords, i.Keyword) })
}

// WorkDir returns the folder that the image starts in, or nothing where the base image decides.
func (d *Dockerfile) WorkDir() string {
	if d == nil || len(d.Instructions) == 0 {
		return ""
	}
	return d.Instructions[len(d.Instructions)-1].WorkDir
}

// Programs returns the base names of what the image's entry point and command run.
func (d *Dockerfile) Programs() []string {
	var programs []string
	for _, step := range d.All("ENTRYPOINT", "CMD") {
		programs = append(programs, path.Base(step.Words()[0]))
	}
	return programs
}

// Place names an instruction's file and line in prose.
func (d *Dockerfile) Place(step Instruction) string { return text.Place(d.Path, step.Line) }

// With returns the file as an edit leaves it.
func (d *Dockerfile) With(edit text.Edit) *Dockerfile {
	return Parse(d.Path, d.content[:edit.Start]+edit.Text+d.content[edit.End:])
}
