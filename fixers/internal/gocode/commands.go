package gocode

import (
	"go/ast"
	"slices"
	"strings"
)

// A command is one of cobra's or urfave/cli's, with the code that runs only for it.
type command struct {
	name string
	in   *Func
	runs []ast.Node
}

// A commandSet has a program's commands twice: by their literals, and by where they are added to a parent.
type commandSet struct{ declared, added []command }

func (c *Code) commandsOf(program string) commandSet {
	set, known := c.commands[program]
	if known {
		return set
	}
	defer c.Timed()()
	for _, p := range c.Load(program)[0].linked() {
		for _, f := range p.Funcs {
			if written := f.File.Source(f.Node); strings.Contains(written, "Command{") || strings.Contains(written, ".AddCommand(") {
				set = commandSet{append(set.declared, commandsIn(f)...), append(set.added, subcommandsIn(f)...)}
			}
		}
	}
	c.commands[program] = set
	return set
}

// IsCommand reports whether a word names one of the program's commands.
func (c *Code) IsCommand(program, word string) bool {
	set := c.commandsOf(program)
	return slices.ContainsFunc(slices.Concat(set.declared, set.added), func(c command) bool { return c.name == word })
}

// leaveOutCommands skips the subcommands that the arguments do not name. Where they name none and
// the root command does nothing, the arguments are taken to be unknown.
func (r *reach) leaveOutCommands(set commandSet, arguments []string) {
	declared, added := slices.Clone(set.declared), set.added
	isNamed := func(c command) bool { return slices.Contains(arguments, c.name) }
	isRoot := func(c command) bool {
		return len(added) > 0 && !slices.ContainsFunc(added, func(sub command) bool { return sub.name == c.name })
	}
	if !slices.ContainsFunc(slices.Concat(declared, added), isNamed) {
		if !slices.ContainsFunc(declared, func(c command) bool { return isRoot(c) && len(c.runs) > 0 }) {
			return
		}
		declared = slices.DeleteFunc(declared, isRoot)
	}
	r.skipped = map[*Func][]ast.Node{}
	for _, c := range slices.Concat(declared, added) {
		if !isNamed(c) {
			r.skipped[c.in] = append(r.skipped[c.in], c.runs...)
		}
	}
}

// commandsIn lists the commands whose literals a function holds.
func commandsIn(f *Func) []command {
	var commands []command
	for _, literal := range f.checked().literals {
		v := f.Package.code.Everywhere().At(f, literal)
		if t := NameOf(v.Type()); t.Name != "Command" || !t.In("github.com/spf13/cobra") && !t.In("github.com/urfave/cli") {
			continue
		}
		c := command{in: f}
		for given, value := range fieldsOf(literal, f.Info()) {
			switch given.name {
			case "Use", "Name":
				c.name = commandName(v.At(value))
			case "Run", "RunE", "Action", "Subcommands", "Commands":
				c.runs = append(c.runs, value)
			}
		}
		if c.name != "" {
			commands = append(commands, c)
		}
	}
	return commands
}

// subcommandsIn lists what a function passes to cobra's AddCommand. What makes one runs only for it.
func subcommandsIn(f *Func) []command {
	var commands []command
	for call := range f.Package.code.Everywhere().Calls(f) {
		if call.Callee != (Name{Name: "AddCommand"}) {
			continue
		}
		for _, sub := range call.Args(0) {
			if name := commandName(sub.Field("Use")); name != "" && sub.path == nil {
				commands = append(commands, command{name, f, []ast.Node{sub.Expr}})
			}
		}
	}
	return commands
}

// commandName returns the first word of a usage line, where only one is seen.
func commandName(usage Value) string {
	texts := slices.DeleteFunc(usage.NearbyTexts(), func(text string) bool { return strings.Contains(text, Hole) })
	if len(texts) != 1 {
		return ""
	}
	name, _, _ := strings.Cut(texts[0], " ")
	return name
}

// skips reports whether the node belongs to a command that is not run.
func (r *reach) skips(f *Func, node ast.Node) bool {
	return r != nil && slices.ContainsFunc(r.skipped[f], func(run ast.Node) bool { return holds(run, node) })
}
