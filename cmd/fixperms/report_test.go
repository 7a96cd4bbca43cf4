package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func gzipped(t *testing.T, content string) string {
	var packed strings.Builder
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, content)
	check(t, err)
	check(t, writer.Close())
	return packed.String()
}

type archiveWriter interface {
	AddFS(fs.FS) error
	Close() error
}

func TestReportsAsPeopleHaveThem(t *testing.T) {
	nodesDenied := strings.ReplaceAll(listDenied, "pods", "nodes")
	gathered := tree{
		"namespaces/widgets/pods/a/logs/current.log": listDenied,
		"audit_logs/older.log.gz":                    gzipped(t, nodesDenied),
		"etcd/snapshot.db":                           "\x00\x01\xff",
		"empty.log":                                  "",
	}.inTempDir(t)
	var tarred, zipped strings.Builder
	for _, archive := range []archiveWriter{tar.NewWriter(&tarred), zip.NewWriter(&zipped)} {
		check(t, archive.AddFS(os.DirFS(gathered)))
		check(t, archive.Close())
	}
	packed := gzipped(t, listDenied+"\n"+nodesDenied)
	t.Chdir(tree{
		"a,b.log": listDenied, "c.log": nodesDenied, "both.gz": packed, "cut.gz": packed[:len(packed)/2],
		"all.tar.gz": gzipped(t, tarred.String()), "all.zip": zipped.String(),
	}.inTempDir(t))
	repo := faulty.inTempDir(t)
	fix := func(stdin string, args ...string) outcome {
		return fixperms(t, stdin, append([]string{"fix", "--format=json", "--repo", repo}, args...)...)
	}
	for _, run := range []outcome{
		fix("", "--report", "a,b.log", "--report", "c.log"), fix("", "--report", "a,b.log", "c.log"),
		fix(listDenied, "--report", "-", "--report", "c.log"), fix(packed), fix("", "--report", "both.gz"),
		fix("", "--report", gathered), fix("", "--report", "all.tar.gz"), fix("", "--report", "all.zip"),
	} {
		run.expect(t, 0, `"resource": "pods"`, "")
		run.expect(t, 0, `"resource": "nodes"`, "")
	}

	fix("", "--report", ".").expect(t, exitFailure, "", "all.zip: a zip file must")
	fix("", "--report", "c.log", "--report", "cut.gz").expect(t, exitFailure, "", "cut.gz: unexpected EOF")
	fix("", "--report", filepath.Join(gathered, "etcd")).expect(t, exitUnfixed, `"findings": []`, "")
	for range mostLayers {
		packed = gzipped(t, packed)
	}
	fix(packed).expect(t, exitFailure, "", "packed more than")
}
