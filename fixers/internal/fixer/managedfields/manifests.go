package managedfields

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
	"github.com/fixperms/fixperms/fixers/plan"
)

const field = "managedFields"

// An export is a file of objects that were saved from a cluster with their managed fields.
type export struct {
	path    string
	install *install.Install
	fields  []*yamldoc.Node
}

// isShipped reports whether users apply the file. Only a server-side apply is refused, so the field
// does no harm in an example, in a tool's hidden folder, or in a saved answer that stands alone as JSON.
func (e export) isShipped() bool {
	hidden := strings.Contains("/"+e.path, "/.")
	return !pods.IsIncidental(e.path) && !hidden && (!e.install.Loose || path.Ext(e.path) != ".json")
}

// listed tells the field from the schemas that describe it, without parsing them.
var listed = regexp.MustCompile(`managedFields"?:\s*[-\[]`)

// managedFieldsIn returns the field of each object in a file. Objects nested in another's spec, such
// as a pod's template, are not refused for it.
func managedFieldsIn(repo *install.Repo, name string) []*yamldoc.Node {
	var fields []*yamldoc.Node
	for _, doc := range repo.Docs(name) {
		if !listed.MatchString(doc.Text()) {
			continue
		}
		if doc.Err() != nil {
			repo.SkipUnparsed(name, doc.Err())
		}
		root := doc.Root()
		for _, object := range slices.Concat([]*yamldoc.Node{root}, root.Get("items").Items(), root.Get("objects").Items()) {
			if found := object.Get("metadata", field); found.IsList() {
				fields = append(fields, found)
			}
		}
	}
	return fields
}

// exports pairs each such file with the most live install that uses it.
func exports(env fixer.Env) []export {
	installs := env.Repo.Installs()
	slices.SortStableFunc(installs, func(a, b *install.Install) int { return int(a.Standing - b.Standing) })
	var found []export
	seen := map[string]bool{}
	for _, in := range installs {
		if env.Hints.Install != "" && !in.Within(env.Hints.Install) {
			continue
		}
		for _, name := range in.Files {
			if seen[name] || !strings.Contains(env.Repo.Text(name), field) {
				continue
			}
			seen[name] = true
			if fields := managedFieldsIn(env.Repo, name); len(fields) > 0 {
				found = append(found, export{name, in, fields})
			}
		}
	}
	return found
}

func strip(p *fixer.Proposal, files []export) {
	var live, pinned []string
	for _, file := range files {
		place := plan.Copy{Path: file.path, Line: file.fields[0].Line()}
		if file.install.Standing != install.Live {
			place.Status, place.Note = plan.LeftAlone, file.install.Why
			p.Copies = append(p.Copies, place)
			continue
		}
		place.Note = "Remove `metadata.managedFields`."
		step := fixer.Step{
			Note: "Removes `metadata.managedFields`.", Fields: []string{field}, Manual: place,
			Expect: &fixer.Expectation{
				Install: file.install, What: "no object in " + text.Code(file.path) + " has `managedFields`",
				Holds: func(in *install.Install) bool { return len(managedFieldsIn(in.Repo, file.path)) == 0 },
			},
		}
		step.Offer(removals(file.fields))
		p.Steps, live = append(p.Steps, step), append(live, file.path)
		if slices.ContainsFunc(file.fields, isPinned) {
			pinned = append(pinned, file.path)
		}
	}
	if len(live) > 0 {
		p.Diagnosis = append(p.Diagnosis, "The field was saved from a cluster into "+text.Codes(live...)+".")
	}
	if len(pinned) > 0 {
		p.Next = append(p.Next, "Remove `metadata.uid` and `metadata.resourceVersion` from "+text.Codes(pinned...)+
			" too, unless the apply is meant for that very object: they tie it to the cluster that it was saved from.")
	}
}

func isPinned(fields *yamldoc.Node) bool {
	return fields.Parent().Get("uid").Value()+fields.Parent().Get("resourceVersion").Value() != ""
}

func removals(fields []*yamldoc.Node) ([]text.Edit, error) {
	var edits []text.Edit
	for _, node := range fields {
		removal, err := node.Parent().Remove(node)
		if err != nil {
			return nil, err
		}
		edits = append(edits, removal...)
	}
	return edits, nil
}
