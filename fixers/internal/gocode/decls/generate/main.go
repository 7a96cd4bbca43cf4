// Command generate writes the archive that package decls embeds. It needs the go command, which
// downloads the libraries.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// A library is a module, at go.mod's version unless it names one, and globs of its packages' folders.
type library struct{ module, version, folders string }

// Generated clientsets, informers and listers are left out: they are many, and follow one convention.
var libraries = []library{
	{module: "k8s.io/api", folders: "*/v[0-9] */v[0-9][ab]*"},
	{module: "k8s.io/apiextensions-apiserver", folders: "pkg/apis/apiextensions/v*"},
	{module: "k8s.io/apimachinery", folders: `pkg/api/resource pkg/apis/meta/v1 pkg/apis/meta/v1/unstructured
		pkg/runtime pkg/runtime/schema pkg/types pkg/util/intstr`},
	{module: "k8s.io/client-go", folders: `dynamic metadata tools/events tools/internal/events tools/record
		tools/leaderelection/resourcelock`},
	{module: "k8s.io/utils", folders: "ptr"},
	{module: "sigs.k8s.io/controller-runtime", version: "@v0.25.3", folders: `. pkg/builder pkg/cache pkg/cache/cacheapi pkg/client pkg/cluster
		pkg/controller pkg/controller/controllerutil pkg/manager pkg/reconcile pkg/recorder pkg/source`},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate ARCHIVE")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(name string) error {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, l := range libraries {
		if err := l.addTo(archive); err != nil {
			return fmt.Errorf("%s: %w", l.module, err)
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(name, content.Bytes(), 0o644)
}

func (l library) addTo(archive *zip.Writer) error {
	root, err := l.download()
	if err != nil {
		return err
	}
	for pattern := range strings.FieldsSeq(l.folders) {
		folders, err := filepath.Glob(filepath.Join(root, pattern))
		if err != nil || len(folders) == 0 {
			return fmt.Errorf("no folder matches %s", pattern)
		}
		for _, folder := range folders {
			source, err := declarations(folder)
			if err != nil {
				return err
			}
			entry, err := archive.Create(path.Join(l.module, filepath.ToSlash(strings.TrimPrefix(folder, root))) + ".go")
			if err != nil {
				return err
			}
			if _, err := entry.Write(source); err != nil {
				return err
			}
		}
	}
	return nil
}

// download returns the module's folder.
func (l library) download() (string, error) {
	answer, err := exec.Command("go", "mod", "download", "-json", l.module+l.version).Output()
	if err != nil {
		return "", fmt.Errorf("go mod download: %w: %s", err, answer)
	}
	var module struct{ Dir string }
	err = json.Unmarshal(answer, &module)
	return module.Dir, err
}
