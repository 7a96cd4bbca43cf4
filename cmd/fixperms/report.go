package main

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/fixers"
)

const (
	// mostLayers allows a compressed log in a compressed archive in another.
	mostLayers = 5
	// mostUnpacked bounds the bytes of all logs together.
	mostUnpacked = 8 << 30
	// mostKept bounds the parts of them that hold errors.
	mostKept = 64 << 20
)

// A logReader makes one report of files, folders and archives.
type logReader struct {
	cmd      *cobra.Command
	unpacked int64
	report   strings.Builder
}

func readReport(cmd *cobra.Command, paths []string) (string, error) {
	// A read from a terminal or a pipe cannot be cancelled, and Ctrl-C must still work.
	r, done := &logReader{cmd: cmd}, make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < len(paths) && err == nil; i++ {
			err = r.readPath(paths[i])
		}
		done <- err
	}()
	select {
	case err := <-done:
		return r.report.String(), err
	case <-cmd.Context().Done():
		return "", cmd.Context().Err()
	}
}

func (r *logReader) readPath(path string) error {
	if path == "-" {
		if _, isTerminal := terminalOf(r.cmd.InOrStdin()); isTerminal {
			r.cmd.PrintErrln("Paste the error, then press Enter and Ctrl-D. To read a file, use --report FILE.")
		}
		return r.readStream(r.cmd.InOrStdin(), 0, true)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return within(path, r.readFolder(os.DirFS(path)))
	}
	if archive, err := zip.NewReader(file, info.Size()); err == nil && startsAsZip(file) {
		return within(path, r.readFolder(archive))
	}
	return within(path, r.readStream(file, 0, true))
}

const zipMagic = "PK\x03\x04"

// startsAsZip tells a zip file from a tar file that ends with one.
func startsAsZip(file io.ReaderAt) bool {
	start := make([]byte, len(zipMagic))
	_, err := file.ReadAt(start, 0)
	return err == nil && string(start) == zipMagic
}

// readFolder reads every regular file, and follows no link.
func (r *logReader) readFolder(folder fs.FS) error {
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return within(name, r.readStream(file, 1, false))
	})
}

// readStream knows a format by its first bytes. A log that the user did not name is one of many,
// and counts only if it holds a known error.
func (r *logReader) readStream(stream io.Reader, layers int, named bool) error {
	const tarMagicAt = 257
	buffered := bufio.NewReader(stream)
	start, err := buffered.Peek(512)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case layers > mostLayers:
		return fmt.Errorf("it is packed more than %d times over", mostLayers)
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		unpacked, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		return r.readStream(unpacked, layers+1, named)
	case len(start) > tarMagicAt && bytes.HasPrefix(start[tarMagicAt:], []byte("ustar")) && bytes.IndexByte(start, 0) >= 0:
		return r.readTar(tar.NewReader(buffered), layers+1)
	case bytes.HasPrefix(start, []byte(zipMagic)):
		return errors.New("a zip file must be whole, and be named with a --report of its own")
	case err != nil: // a terminal would wait for a second Ctrl-D
		return r.readLog(bytes.NewReader(start), named)
	}
	return r.readLog(buffered, named)
}

func (r *logReader) readTar(archive *tar.Reader, layers int) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := r.readStream(archive, layers, false); err != nil {
			return within(header.Name, err)
		}
	}
}

func (r *logReader) readLog(log io.Reader, named bool) error {
	limited := &io.LimitedReader{R: log, N: mostUnpacked - r.unpacked + 1}
	text, err := fixers.ReadReport(limited)
	r.unpacked = mostUnpacked - limited.N + 1
	switch {
	case err != nil:
		return err
	case r.unpacked > mostUnpacked:
		return fmt.Errorf("the logs are longer than the limit of %d GiB in all", mostUnpacked>>30)
	case !named && len(fixers.Recognize(text)) == 0:
		return nil
	case r.report.Len()+len(text) > mostKept:
		return fmt.Errorf("the logs hold more than the limit of %d MiB of errors and the lines around them", mostKept>>20)
	case r.report.Len() > 0:
		r.report.WriteString("\n[…]\n") // no error runs from one file into the next
	}
	r.report.WriteString(text)
	return nil
}

// within adds to an error the file in which it happened.
func within(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
