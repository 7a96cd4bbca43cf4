package main

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// requireReleased fails for each line of the file that today's lines lack. More may be added.
func requireReleased(t *testing.T, file string, current []string) {
	t.Helper()
	released, err := os.ReadFile("testdata/" + file)
	check(t, err)
	for line := range strings.Lines(string(released)) {
		if line = strings.TrimSpace(line); !slices.Contains(current, line) {
			t.Errorf("%q was released, and is gone or changed", line)
		}
	}
}

func commandLines(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	for _, name := range cmd.ValidArgs {
		lines = append(lines, cmd.CommandPath()+" "+name)
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		value := flag.DefValue
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			value = strings.Join(list.GetSlice(), ",")
		}
		line := fmt.Sprintf("%s --%s=%s", cmd.CommandPath(), flag.Name, value)
		if flag.NoOptDefVal != "" {
			line += " (switch)"
		}
		lines = append(lines, line)
	})
	for _, sub := range cmd.Commands() {
		lines = append(lines, commandLines(sub)...)
	}
	return lines
}

func TestTheReleasedCommandsAndFlagsStillExist(t *testing.T) {
	t.Setenv("FIXPERMS_GITHUB_API_URL", "")
	requireReleased(t, "released-commands.txt", commandLines(newRootCommand()))
}

// jsonLines names each field below a type, with its kind and whether it is always written.
func jsonLines(path string, typ reflect.Type) []string {
	var lines []string
	switch typ.Kind() {
	case reflect.Pointer:
		return jsonLines(path, typ.Elem())
	case reflect.Slice:
		return jsonLines(path+"[]", typ.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(typ) {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Anonymous || name == "-" {
				continue
			}
			if options != "" {
				name += "?"
			}
			lines = append(lines, jsonLines(path+"."+name, field.Type)...)
		}
		return lines
	}
	return []string{path + " " + typ.Kind().String()}
}

func TestTheReleasedJSONFieldsStillExist(t *testing.T) {
	requireReleased(t, "released-json.txt", jsonLines("", reflect.TypeFor[jsonResult]()))

	run := fixperms(t, listDenied, "fix", "--repo", faulty.inTempDir(t), "--format=json")
	var printed jsonResult
	decoder := json.NewDecoder(strings.NewReader(run.stdout))
	decoder.DisallowUnknownFields()
	if check(t, decoder.Decode(&printed)); printed.Version != 1 {
		t.Errorf("the version is %d", printed.Version)
	}
}

func TestTheReleasedExitStatusesStillHold(t *testing.T) {
	for _, c := range []struct {
		status int
		files  tree
		line   string
	}{
		{0, faulty, "fix"},
		{0, faulty, "fix --write --format=diff"},
		{3, cured, "fix --format=markdown"},
		{0, cured, "audit --format=text"},
		{1, tree{".github/fixperms.yml": "nonsense: 1"}, "fix"},
		{1, tree{".github/fixperms.yml": "nonsense: 1"}, "audit"},
		{2, faulty, "fix --nonsense"},
		{2, faulty, "audit nonsense"},
	} {
		args := append(strings.Fields(c.line), "--repo", c.files.inTempDir(t))
		if run := fixperms(t, listDenied, args...); run.status != c.status {
			t.Errorf("%s: got status %d, want %d\n%s%s", c.line, run.status, c.status, run.stdout, run.stderr)
		}
	}
}
