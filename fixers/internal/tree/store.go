package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/plan"
)

const (
	// MaxFileSize is the size, in bytes, of the largest file that is read.
	MaxFileSize = 32 << 20
	maxLinkHops = 8
	// Small files and large ones have so much of the cache each, so that a few large ones cannot
	// crowd out the many that cost most to open.
	cacheSize = 24 << 20
	largeFile = 128 << 10
)

// A store holds what every Tree of one repository shares. It is safe for concurrent use.
type store struct {
	ctx   context.Context // of Open, for what Memo makes
	files fs.FS
	paths []string
	links map[string]string // a link's path → the file or folder that it ends at

	memos sync.Map

	mu      sync.Mutex
	cache   map[string]string
	cached  struct{ small, large int }
	found   map[search]bool
	skipped map[string]string
}

// Stopped reports whether the context has ended. A long loop that reads no file must ask.
func (s *store) Stopped() bool { return s.ctx.Err() != nil }

// Paths lists every regular file in order, without links and vendored folders. Do not change it.
func (s *store) Paths() []string { return s.paths }

// Exists reports whether the path is, or links to, a regular file.
func (s *store) Exists(name string) bool {
	_, found := slices.BinarySearch(s.paths, s.Real(name))
	return found
}

// Under lists the files in a folder at any depth, also those that it reaches through a link.
func (s *store) Under(folder string) []string {
	names := slices.Clone(s.below(folder))
	for link, target := range s.links {
		if !Inside(link, folder) || Inside(link, target) {
			continue
		}
		if s.Exists(target) {
			names = append(names, link)
		}
		for _, name := range s.below(target) {
			names = append(names, link+strings.TrimPrefix(name, target))
		}
	}
	slices.Sort(names)
	return names
}

func (s *store) below(folder string) []string {
	if folder == "." {
		return s.paths
	}
	from, _ := slices.BinarySearch(s.paths, folder+"/")
	to, _ := slices.BinarySearch(s.paths, folder+"0") // '0' follows '/'
	return s.paths[from:to]
}

// Real returns the path with its links resolved.
func (s *store) Real(name string) string {
	for hops, dir := 0, name; len(s.links) > 0 && dir != "." && dir != "/" && hops < maxLinkHops; {
		if target, ok := s.links[dir]; ok {
			name = path.Join(target, name[len(dir):])
			dir = name
			hops++
		} else {
			dir = path.Dir(dir)
		}
	}
	return name
}

// resolveLinks reads where each link points. No link is ever opened, so none can lead outside.
func (s *store) resolveLinks(links []string) {
	for _, link := range links {
		target, err := fs.ReadLink(s.files, link)
		resolved := path.Join(path.Dir(link), target)
		if err == nil && !path.IsAbs(target) && fs.ValidPath(resolved) {
			s.links[link] = resolved
		} else if slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(link)) {
			s.Skip(link, "It is a link that leads out of the repository.")
		}
	}
}

func (s *store) read(name string) (string, error) {
	if err := s.ctx.Err(); err != nil { // this ends every loop over files
		return "", err
	}
	s.mu.Lock()
	content, ok := s.cache[name]
	s.mu.Unlock()
	if ok {
		return content, nil
	}
	if !s.Exists(name) {
		return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	content, err := s.load(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	cached := &s.cached.small
	if len(content) >= largeFile {
		cached = &s.cached.large
	}
	if err == nil && *cached+len(content) <= cacheSize {
		s.cache[name] = content
		*cached += len(content)
	}
	return content, err
}

var copyBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (s *store) load(name string) (string, error) {
	file, err := s.files.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() > MaxFileSize {
		return "", fmt.Errorf("larger than the limit of %d MiB", MaxFileSize>>20)
	}
	buffer, _ := copyBuffers.Get().(*[32 << 10]byte)
	defer copyBuffers.Put(buffer)
	var content strings.Builder
	content.Grow(int(info.Size()))
	_, err = io.CopyBuffer(&content, io.LimitReader(file, MaxFileSize), buffer[:])
	if strings.HasPrefix(content.String(), "\xff\xfe") || strings.HasPrefix(content.String(), "\xfe\xff") {
		return "", errors.New("saved as UTF-16, where UTF-8 is needed")
	}
	return content.String(), err
}

// Skip records, in prose, why a file that may matter was left out.
func (s *store) Skip(name, why string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.skipped[name] = why
}

// SkipUnparsed records a file that may matter and does not parse.
func (s *store) SkipUnparsed(name string, err error) {
	s.Skip(name, "It does not parse: "+text.Code(err.Error())+".")
}

// Skipped lists the files that were left out.
func (s *store) Skipped() []plan.Skipped {
	s.mu.Lock()
	defer s.mu.Unlock()
	var skipped []plan.Skipped
	for _, name := range slices.Sorted(maps.Keys(s.skipped)) {
		skipped = append(skipped, plan.Skipped{Path: name, Why: s.skipped[name]})
	}
	return skipped
}
