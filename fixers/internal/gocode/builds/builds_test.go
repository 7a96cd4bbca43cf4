package builds_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/gocode/builds"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

func TestProgram(t *testing.T) {
	const two = "cmd/a cmd/b"
	scaffold := map[string]string{"Dockerfile": "FROM golang AS build\nRUN CGO_ENABLED=0 \\\n go build -a -ldflags \"-s -w\" -o manager cmd/b/main.go\nFROM scratch\nENTRYPOINT [\"/manager\"]"}
	renamed := map[string]string{
		"Dockerfile": scaffold["Dockerfile"],
		"Makefile":   "NAME ?= till\nBASE := $(REGISTRY)/$(NAME)$(SUFFIX)\nIMG ?= $(BASE):$(TAG)\nMESH_IMG = example.com/mesh\n",
	}
	for name, c := range map[string]struct {
		programs, image, command, want string
		files                          map[string]string
	}{
		"the only program":        {programs: "cmd hack/gen", image: "example.com/shop:1", want: "cmd"},
		"a Dockerfile's build":    {programs: two, image: "controller:latest", command: "/manager", files: scaffold, want: "cmd/b"},
		"the entry point":         {programs: two, image: "example.com/shop", files: scaffold, want: "cmd/b"},
		"a folder of that name":   {programs: two, image: "example.com/shop", command: "/bin/a --flag", files: scaffold, want: "cmd/a"},
		"ko":                      {programs: two, image: "ko://example.com/shop/cmd/a", want: "cmd/a"},
		"another project's image": {programs: two, image: "other.io/mesh-controller", command: "/manager", files: scaffold},
		"a script":                {programs: "cmd", image: "example.com/shop", command: "sh -c /start.sh"},
		"a patch with no image":   {programs: "cmd"},
		"one of two":              {programs: two, image: "example.com/shop"},
		"a Makefile, and a copy under another name": {programs: two, image: "example.com/shop", want: "cmd/a", files: map[string]string{
			"Makefile":   "BIN ?= out/till\nbuild:\n\t$(GO) build -o $(BIN) ./cmd/a\n",
			"Dockerfile": "FROM scratch\nCOPY out/till /run\nENTRYPOINT [\"/run\"]",
		}},
		"a stage named after the image": {programs: two, image: "example.com/shop-board", want: "cmd/a", files: map[string]string{
			"Dockerfile": "FROM golang AS build\nRUN go build -o shop-board ./cmd/a && go build -o manager ./cmd/b\n" +
				"FROM scratch AS shop-board\nENTRYPOINT [\"/shop-board\"]\nFROM scratch\nENTRYPOINT [\"/manager\"]",
		}},
		"a binary named by its Make target": {programs: two, image: "example.com/shop", command: "/manager", want: "cmd/b", files: map[string]string{
			"Makefile": "bin/$(ARCH)/manager: $(SOURCES)\n\tgo build -o $@ cmd/b/main.go\nbin/hook:\n\tgo build -o $@ ./cmd/a\n",
		}},
		"the Makefile's own image":      {programs: two, image: "example.com/till:1", files: renamed, want: "cmd/b"},
		"another image in the Makefile": {programs: two, image: "example.com/mesh:1", files: renamed},
		"the entry point's script": {programs: two, image: "example.com/shop", command: "/start.sh", want: "cmd/b", files: map[string]string{
			"Dockerfile": "FROM golang\nRUN go build -o till ./cmd/b\nENTRYPOINT [\"/start.sh\"]",
		}},
		"an image named after its entry point": {programs: "cmd hack/gen", image: "example.com/till", want: "cmd", files: map[string]string{
			"Dockerfile": "FROM scratch\nCOPY bin/till /bin/\nENTRYPOINT [\"till\"]",
		}},
		"GoReleaser": {programs: two, image: "example.com/shop", command: "till", want: "cmd/b", files: map[string]string{
			".goreleaser.yaml": "builds:\n- main: ./cmd/b\n  binary: till\n",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			files := fstest.MapFS{"go.mod": {Data: []byte("module example.com/shop\n")}}
			for folder := range strings.FieldsSeq(c.programs) {
				files[folder+"/main.go"] = &fstest.MapFile{Data: []byte("package main\n\nfunc main() {}\n")}
			}
			for name, content := range c.files {
				files[name] = &fstest.MapFile{Data: []byte(content)}
			}
			listed, err := tree.Open(t.Context(), files)
			if err != nil {
				t.Fatal(err)
			}
			got, known := builds.Open(gocode.Of(listed)).Program(c.image, strings.Fields(c.command))
			if got != c.want || known != (c.want != "") {
				t.Errorf("got %q, %t; want %q", got, known, c.want)
			}
		})
	}
}
