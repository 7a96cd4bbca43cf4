package gocode

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/tree"
)

var (
	flagWord = regexp.MustCompile(`^--?([a-zA-Z][\w.-]*)(?:=|$)`)
	// libraryFlag matches what controller-runtime and klog add to the standard library's flags.
	libraryFlag = regexp.MustCompile(`^(zap-.*|kubeconfig|master|v|vmodule|.*(log|stderr|header|output).*)$`)
)

// RejectsFlag reports whether a program that parses its command line with the standard library gets
// a flag that the repository's code never spells. It is false where another library may define flags.
func (c *Code) RejectsFlag(program string, words []string) bool {
	if !slices.ContainsFunc(words, c.isUnspeltFlag) {
		return false
	}
	parses := false
	for _, p := range c.Load(program)[0].linked() {
		for _, f := range p.Funcs {
			if !strings.Contains(f.File.Source(f.Node), "flag.") {
				continue
			}
			for call := range c.Everywhere().Calls(f) {
				if mayDefineFlags(call) {
					return false
				}
				parses = parses || call.Callee == Name{Package: "flag", Name: "Parse"}
			}
		}
	}
	return parses
}

func (c *Code) isUnspeltFlag(word string) bool {
	found := flagWord.FindStringSubmatch(word)
	return found != nil && !libraryFlag.MatchString(found[1]) && len(c.files.Containing(tree.IsGoProgram, `"`+found[1]+`"`)) == 0
}

// mayDefineFlags is true of a call that hands the program's flags to code other than controller-runtime's
// and klog's, or defines one whose name is not a constant.
func mayDefineFlags(call Call) bool {
	if call.Callee.Package == "flag" && strings.HasSuffix(call.Callee.Name, "Var") {
		return call.Arg(1).Constant() == nil
	}
	library := call.Callee
	if call.Receiver.Exists() {
		library = NameOf(call.Receiver.Type())
	}
	return !library.In(ControllerRuntime) && !library.In("k8s.io/klog") &&
		slices.ContainsFunc(call.Args(0), func(v Value) bool { return v.Name() == Name{Package: "flag", Name: "CommandLine"} })
}
