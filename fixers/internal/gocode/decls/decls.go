// Package decls holds the declarations of the Kubernetes libraries, as Go source with no bodies and
// no comments. They derive from the Kubernetes Authors' code, under the Apache License 2.0.
package decls

import (
	"archive/zip"
	_ "embed"
	"io/fs"
	"strings"
	"sync"
)

//go:generate go run ./generate decls.zip

//go:embed decls.zip
var archive string

var files = sync.OnceValue(func() fs.FS {
	opened, err := zip.NewReader(strings.NewReader(archive), int64(len(archive)))
	if err != nil {
		panic("the embedded declarations are damaged: " + err.Error())
	}
	return opened
})

// Source returns a package's declarations as one file, or false where it is not embedded.
func Source(importPath string) (string, bool) {
	content, err := fs.ReadFile(files(), importPath+".go")
	return string(content), err == nil
}

// Has reports whether a package is embedded.
func Has(importPath string) bool {
	_, err := fs.Stat(files(), importPath+".go")
	return err == nil
}
