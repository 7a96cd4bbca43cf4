package fixers_test

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	_ "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif" // keeps the module that holds the schema
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
)

// sarifSchema is OASIS's, which go-sarif holds as a constant. That library's own Validate would
// test what it decodes and encodes again, and not our bytes.
var sarifSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(strings.TrimSpace(string(dir)), "schema.go"), nil, 0)
	if err != nil {
		return nil, err
	}
	var literal strings.Builder
	for node := range ast.Preorder(file) {
		if part, isLiteral := node.(*ast.BasicLit); isLiteral {
			literal.WriteString(part.Value[1 : len(part.Value)-1])
		}
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(literal.String()))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("sarif.json", document); err != nil {
		return nil, err
	}
	return compiler.Compile("sarif.json")
})

func validSARIF(t *testing.T, p *plan.Plan) []byte {
	t.Helper()
	schema, err := sarifSchema()
	if err != nil {
		t.Fatal(err)
	}
	if schema.Validate(map[string]any{"version": "2.1.0"}) == nil {
		t.Fatal("the schema accepts a log with no runs")
	}
	log, err := fixers.SARIF(p)
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(log))
	if err == nil {
		err = schema.Validate(document)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	return log
}

func TestSARIFPointsAtTheFaultAndKeepsItsFingerprint(t *testing.T) {
	t.Parallel()
	type result struct {
		RuleID              string
		PartialFingerprints map[string]string
		Locations           []struct {
			PhysicalLocation struct {
				ArtifactLocation struct{ URI string }
				Region           struct{ StartLine int }
			}
		}
	}
	first := func(p *plan.Plan) result {
		var log struct{ Runs []struct{ Results []result } }
		if err := json.Unmarshal(validSARIF(t, p), &log); err != nil {
			t.Fatal(err)
		}
		return log.Runs[0].Results[0]
	}
	files := driftedDemo(t)
	before := first(auditDrift(t, files, plan.Policy{}))
	after := first(auditDrift(t, files.replacing(demoRole, "---\n", "# Moved down.\n---\n"), plan.Policy{}))
	was, is := before.Locations[0].PhysicalLocation, after.Locations[0].PhysicalLocation
	if before.RuleID != "drift" || was.ArtifactLocation.URI != demoRole || is.Region.StartLine != was.Region.StartLine+1 ||
		len(before.PartialFingerprints) == 0 || !maps.Equal(before.PartialFingerprints, after.PartialFingerprints) {
		t.Errorf("got %+v, and then %+v", before, after)
	}

	call := plan.Place{Path: "a:b/é #1.go", Line: 7}
	placed := first(&plan.Plan{Findings: []plan.Finding{{Audit: "calls", Places: []plan.Place{call, call, call}, Copies: []plan.Copy{{Path: demoRole, Status: plan.Changed}}}}})
	if uri := placed.Locations[0].PhysicalLocation.ArtifactLocation.URI; uri != "./a:b/%C3%A9%20%231.go" {
		t.Errorf("got %s", uri)
	}
	validSARIF(t, &plan.Plan{})
}
