package pods

import (
	"go/ast"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// A Builder is a Go file that builds pods at run time.
type Builder struct {
	*gosrc.File
	Line int // of its first container
}

// Place names the builder's file and line in prose.
func (b Builder) Place() string { return text.Place(b.Path, b.Line) }

// Source returns the builder's file.
func (b Builder) Source() *gosrc.File { return b.File }

// Builders lists the Go files that build containers.
func Builders(files *tree.Tree) []Builder {
	var builders []Builder
	scope := gocode.Of(files).Everywhere()
	for literal := range scope.Literals(scope.Mentioning(".Container{")...) {
		file := literal.Func().File
		isKnown := len(builders) > 0 && builders[len(builders)-1].File == file
		if !isKnown && gocode.NameOf(literal.Type()) == (gocode.Name{Package: "k8s.io/api/core/v1", Name: "Container"}) {
			builders = append(builders, Builder{file, literal.Place().Line})
		}
	}
	return builders
}

// Likeliest keeps the Go files that best fit the names in a report, by their paths and their strings.
// It is a guess, fit only for telling a person where to look.
func Likeliest[T any](candidates []T, file func(T) *gosrc.File, pod Name, containers ...string) []T {
	words := strings.Split(pod.Stem, "-")
	last := words[len(words)-1] // an operator names what it builds after the user's object, and adds this
	var best []T
	highest := 1
	for _, candidate := range candidates {
		source, score := file(candidate), 0
		held := map[string]bool{}
		ast.Inspect(source.AST, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok {
				value, _ := gosrc.String(literal)
				held[strings.TrimLeft(strings.TrimPrefix(value, "%s"), "-")] = true
			}
			return true
		})
		for _, name := range append([]string{last}, containers...) {
			if name != "" && held[name] {
				score++
			}
			if name != "" && strings.Contains(source.Path, name) {
				score += 2
			}
		}
		for _, kind := range pod.kinds {
			if strings.Contains(source.Text, "."+kind+"{") {
				score++
			}
		}
		if score > highest {
			best, highest = nil, score
		}
		if score == highest {
			best = append(best, candidate)
		}
	}
	return best
}
