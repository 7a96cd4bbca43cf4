package emptydir

import (
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

// programs is a repository's Go programs, as far as their temporary files go.
type programs struct {
	files *tree.Tree
	users []*gosrc.File // those that may make a temporary file
	mains []string      // the files that hold a main function
	uses  map[string]string
}

var temporaryCalls = []string{"CreateTemp", "MkdirTemp", "TempFile", "TempDir"}

func openPrograms(files *tree.Tree) *programs {
	var needles []string
	for _, call := range temporaryCalls {
		needles = append(needles, "."+call+`(""`, "."+call+`("/tmp"`, "."+call+"(os.TempDir()")
	}
	p := &programs{files: files, users: gosrc.Containing(files, needles...), uses: map[string]string{}}
	if len(p.users) > 0 {
		p.mains = files.Containing(tree.IsGoProgram, "\nfunc main() {")
	}
	return p
}

// temporaryUse names in prose a line at which the container's program makes a temporary file.
// The file that builds its image may be nil.
func (p *programs) temporaryUse(c *pods.Container, file *image.Dockerfile) string {
	main := p.mainOf(c, file)
	if _, known := p.uses[main]; !known && main != "" {
		p.uses[main] = p.firstUse(p.linked(main))
	}
	return p.uses[main]
}

// mainOf returns the file with the main function that the container runs, where only one can be.
func (p *programs) mainOf(c *pods.Container, file *image.Dockerfile) string {
	if file == nil && !c.Operator() {
		return ""
	}
	names := append(file.Programs(), image.Name(c.Image))
	if command := c.Node.Get("command").Strings(); len(command) > 0 {
		names = []string{path.Base(command[0])}
	}
	best := pods.Best(p.mains, func(main string) int {
		fit := 0
		if slices.Contains(names, path.Base(path.Dir(main))) {
			fit += 2
		}
		if file != nil && c.Operator() && strings.Contains(p.files.Text(main), "NewManager(") {
			fit++
		}
		return fit
	})
	if len(best) != 1 {
		return ""
	}
	return best[0]
}

var (
	moduleName = regexp.MustCompile(`(?m)^module\s+(\S+)`)
	importLine = regexp.MustCompile(`(?m)^(?:import|\t)\s*(?:[\w.]+ )?"([^"]+)"\s*(?://.*)?$`)
)

// linked returns the repository's Go files that are compiled into a program.
func (p *programs) linked(main string) []string {
	root := path.Dir(main)
	for root != "." && !p.files.Exists(path.Join(root, "go.mod")) {
		root = path.Dir(root)
	}
	module := moduleName.FindStringSubmatch(p.files.Text(path.Join(root, "go.mod")))
	folders := []string{path.Dir(main)}
	var names []string
	for next := 0; next < len(folders); next++ {
		for _, name := range gosrc.PackageFiles(p.files, folders[next]) {
			names = append(names, name)
			for _, found := range importLine.FindAllStringSubmatch(p.files.Text(name), -1) {
				if module == nil || !tree.Inside(found[1], module[1]) {
					continue
				}
				if folder := path.Join(root, strings.TrimPrefix(found[1], module[1])); !slices.Contains(folders, folder) {
					folders = append(folders, folder)
				}
			}
		}
	}
	return names
}

// firstUse finds a temporary file made by a function that the linked files use.
func (p *programs) firstUse(linked []string) string {
	for _, file := range p.users {
		for _, declaration := range file.AST.Decls {
			function, ok := declaration.(*ast.FuncDecl)
			if !ok || !slices.Contains(linked, file.Path) {
				continue
			}
			if call := temporaryCall(file, function); call != nil && p.used(function.Name.Name, linked) {
				return text.Place(file.Path, file.Line(call.Pos()))
			}
		}
	}
	return ""
}

func temporaryCall(file *gosrc.File, function *ast.FuncDecl) *ast.CallExpr {
	for node := range ast.Preorder(function) {
		call, ok := node.(*ast.CallExpr)
		if ok && len(call.Args) == 2 && slices.Contains(temporaryCalls, gosrc.Name(call.Fun)) &&
			slices.Contains([]string{`""`, `"/tmp"`, "os.TempDir()"}, file.Source(call.Args[0])) {
			return call
		}
	}
	return nil
}

// used reports whether anything but its declaration and comments names the function.
func (p *programs) used(function string, linked []string) bool {
	if slices.Contains([]string{"main", "init", "Reconcile", "Start"}, function) {
		return true
	}
	for _, name := range linked {
		for line := range strings.Lines(p.files.Text(name)) {
			if strings.Contains(line, function) && !strings.HasPrefix(line, "func ") && !strings.HasPrefix(strings.TrimSpace(line), "//") {
				return true
			}
		}
	}
	return false
}
