package gocode

import (
	"go/ast"
	"go/token"
	"iter"
)

// maxSize bounds a type or a constant as written out in full. Forty lines that each use the one
// before twice would keep go/types busy for ever, and it cannot be cancelled.
const maxSize = 1 << 20

// declarations yields each name that a file declares at its top level, methods aside.
func declarations(file *ast.File) iter.Seq2[*ast.Ident, ast.Node] {
	return func(yield func(*ast.Ident, ast.Node) bool) {
		for _, decl := range file.Decls {
			if function, ok := decl.(*ast.FuncDecl); ok && function.Recv == nil && !yield(function.Name, function) {
				return
			}
			if general, ok := decl.(*ast.GenDecl); ok && !yieldSpecs(general, yield) {
				return
			}
		}
	}
}

// yieldSpecs gives a type or a constant with its definition, and a variable with nil.
func yieldSpecs(decl *ast.GenDecl, yield func(*ast.Ident, ast.Node) bool) bool {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if !yield(spec.Name, spec.Type) {
				return false
			}
		case *ast.ValueSpec:
			for i, name := range spec.Names {
				var definition ast.Node
				if decl.Tok == token.CONST && i < len(spec.Values) {
					definition = spec.Values[i]
				}
				if !yield(name, definition) {
					return false
				}
			}
		}
	}
	return true
}

// A sizer measures the types and constants of one package, or of one function body.
type sizer struct {
	definitions map[string]ast.Node
	known       map[string]int
	outer       map[string]int // the largest of that name in the packages checked so far
}

func (s sizer) ofName(name string) int {
	if size, ok := s.known[name]; ok {
		return size
	}
	definition := s.definitions[name]
	if definition == nil {
		return max(1, s.outer[name])
	}
	s.known[name] = 1 // for a cycle
	s.known[name] = s.of(definition)
	return s.known[name]
}

func (s sizer) of(definition ast.Node) int {
	size := 1
	ast.Inspect(definition, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Field:
			size += max(1, len(node.Names)) * s.of(node.Type)
		case *ast.SelectorExpr:
			size += max(1, s.outer[node.Sel.Name])
		case *ast.Ident:
			size += s.ofName(node.Name)
		case *ast.BasicLit:
			size += len(node.Value) / 64
		case *ast.ArrayType:
			return node.Len != nil
		case *ast.StarExpr, *ast.MapType, *ast.FuncType, *ast.FuncDecl, *ast.ChanType:
		default:
			return true
		}
		return false
	})
	return min(size, maxSize)
}

func (s sizer) explodes() bool {
	for name := range s.definitions {
		if s.ofName(name) == maxSize {
			return true
		}
	}
	return false
}

// explodes reports whether a package declares a type or a constant of more than maxSize.
func (c *Code) explodes(p *Package) bool {
	s := sizer{definitions: map[string]ast.Node{}, known: map[string]int{}, outer: c.sizes}
	for _, file := range p.Files {
		for name, definition := range declarations(file.AST) {
			if s.definitions[name.Name] == nil {
				s.definitions[name.Name] = definition
			}
		}
	}
	if s.explodes() {
		return true
	}
	for name, size := range s.known {
		if size > 1<<10 { // smaller ones share names by chance, and would add up
			c.sizes[name] = max(c.sizes[name], size)
		}
	}
	return false
}

// explodesLocally is explodes for the declarations in a function's body.
func (c *Code) explodesLocally(local []*ast.GenDecl) bool {
	s := sizer{known: map[string]int{}, outer: c.sizes}
	exploded := false
	for _, decl := range local {
		yieldSpecs(decl, func(name *ast.Ident, definition ast.Node) bool {
			if definition != nil {
				s.known[name.Name] = max(s.known[name.Name], s.of(definition))
				exploded = exploded || s.known[name.Name] == maxSize
			}
			return true
		})
	}
	return exploded
}
