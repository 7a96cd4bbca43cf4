package image

import (
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

func open(t *testing.T, contents map[string]string) *tree.Tree {
	t.Helper()
	files := fstest.MapFS{}
	for name, content := range contents {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	listed, err := tree.Open(t.Context(), files)
	if err != nil {
		t.Fatal(err)
	}
	return listed
}

func TestUserOf(t *testing.T) {
	for content, want := range map[string][2]string{
		"FROM golang AS build\nUSER 5\nFROM scratch\n":                          {"", "0"},
		"FROM alpine AS base\nUSER 5:6\nFROM base\n":                            {"", "5"},
		"\ufeffFROM gcr.io/distroless/static:nonroot\r\n":                       {"", "65532"},
		"FROM gcr.io/distroless/static\nUSER nonroot:nonroot\n":                 {"nonroot", "65532"},
		"FROM debian\nRUN useradd -m \\\n# why\n  --uid=900 shop\nuser shop\n":  {"shop", "900"},
		"FROM debian\nRUN useradd -u 900 other && useradd shop\nUSER shop\n":    {"shop", ""},
		"FROM debian\nARG UID\nUSER $UID\n":                                     {"", ""},
		"FROM example.com/base\n":                                               {"", ""},
		"FROM debian\nRUN <<EOT\nfrom os import path\nuser shop\nEOT\nUSER 7\n": {"", "7"},
		"FROM debian\nUSER 7\nRUN <<'EOT'\nfrom os import path\nEOT\n":          {"", "7"},
	} {
		if user := UserOf("example/shop", Parse("Dockerfile", content)); [2]string{user.Name, user.ID} != want {
			t.Errorf("%q: got %+v, want %q", content, user, want)
		}
	}
}

func TestBuilder(t *testing.T) {
	catalog := Open(open(t, map[string]string{
		"go.mod":                 "module example.com/shop/v2\n",
		"Dockerfile":             "FROM scratch\nENTRYPOINT [\"/manager\"]\n",
		"Dockerfile.agent":       "FROM scratch\n",
		"build/web/Dockerfile":   "FROM scratch\n",
		"images/a/Dockerfile":    "FROM scratch\nCMD [\"tool\"]\n",
		"images/b/Containerfile": "FROM scratch\nCMD [\"tool\"]\n",
	}))
	for reference, want := range map[string]string{
		"controller:latest": "Dockerfile", "localhost:5000/shop@sha256:1": "Dockerfile", "example/agent:1": "Dockerfile.agent",
		"example/web": "build/web/Dockerfile", "example/tool": "", "example/other": "", "busybox": "",
	} {
		got := ""
		if file := catalog.Builder(reference, nil); file != nil {
			got = file.Path
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", reference, got, want)
		}
	}
}

func TestFills(t *testing.T) {
	files := open(t, map[string]string{"cache/model.bin": "", "logs/.gitkeep": ""})
	for _, c := range []struct {
		steps, folder string
		want          bool
	}{
		{"COPY . /srv", "/srv/cache", true},
		{"COPY . /srv", "/srv/logs", false},
		{"COPY --from=build /out /tmp/charts", "/tmp", true},
		{"COPY needs.txt /tmp/\nRUN pip install -r /tmp/needs.txt", "/tmp", false},
		{"COPY run.sh /tmp/\nRUN chmod +x /tmp/run.sh\nCMD /tmp/run.sh", "/tmp", true},
	} {
		if _, got := Parse("Dockerfile", "FROM alpine\n"+c.steps).Fills(files, c.folder); got != c.want {
			t.Errorf("%q at %s: got %t", c.steps, c.folder, got)
		}
	}
}

func TestBuildFilesTieImagesToDockerfiles(t *testing.T) {
	catalog := Open(open(t, map[string]string{
		"Dockerfile":               "FROM scratch\n",
		"docker/Dockerfile-server": "FROM scratch\n",
		"docker/Dockerfile-tool":   "FROM scratch\n",
		"front/Dockerfile":         "FROM scratch\n",
		"back/Dockerfile":          "FROM scratch\n",
		"docker/Dockerfile-web":    "FROM scratch\n",
		"Makefile":                 "IMG ?= example/till:1\nall:\n\t$(TOOL) build -t ${IMG} .\n\tdocker build -f docker/Dockerfile-tool --tag=example/knife .\n\tdocker build -t example/sign ./front\n",
		".github/workflows/release.yml": `steps:
- name: Server
  run: ./publish.sh -d "Dockerfile-server" registry.example/acme/shop
- uses: docker/build-push-action@v6
  with:
    file: ./docker/Dockerfile-web
    tags: ${{ env.REGISTRY }}/window:${{ github.sha }}
- image: store
  dockerfile: Dockerfile
  context: back
`,
	}))
	for name, want := range map[string]string{
		"till": "Dockerfile", "knife": "docker/Dockerfile-tool", "shop": "docker/Dockerfile-server", "window": "docker/Dockerfile-web", "other": "",
		"sign": "front/Dockerfile", "store": "back/Dockerfile",
	} {
		got := ""
		if file := catalog.Builder("example/"+name+":2", nil); file != nil {
			got = file.Path
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestRunAsEndsTheLastStage(t *testing.T) {
	for before, after := range map[string]string{
		"FROM scratch\nCOPY a /\nCMD [\"/a\"]\n": "FROM scratch\nCOPY a /\nUSER 7\nCMD [\"/a\"]\n",
		"FROM alpine AS a\nRUN true\nFROM a\n":   "FROM alpine AS a\nRUN true\nFROM a\nUSER 7\n",
		"FROM alpine\nRUN <<EOT\ntrue\nEOT\n":    "FROM alpine\nRUN <<EOT\ntrue\nEOT\nUSER 7\n",
		"FROM alpine\nRUN true \\\n  && false\n": "FROM alpine\nRUN true \\\n  && false\nUSER 7\n",
	} {
		if got, err := text.Apply(before, []text.Edit{Parse("Dockerfile", before).RunAs("7")}); err != nil || got != after {
			t.Errorf("%q: got %q, %v", before, got, err)
		}
	}
}
