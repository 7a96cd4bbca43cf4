package report

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxSize is the size, in bytes, of the longest report that is read.
	MaxSize = 256 << 20

	keptWhole    = 128 << 10 // a report up to this size loses nothing
	keptAtMost   = 2 << 20
	longestLine  = 32 << 10 // a longer one is taken in pieces
	contextLines = 25
)

// The ways in which a report can be past its limits.
var (
	ErrTooLong  = fmt.Errorf("the report is longer than %d MiB", MaxSize>>20)
	ErrTooDense = fmt.Errorf("the report holds more than %d MiB of distinct errors and the lines around them", keptAtMost>>20)
)

// Condense streams a log and keeps its start, and from there on only the lines around one that
// holds a keyword and is no repeat. Keywords are in lower case.
func Condense(log io.Reader, keywords []string) (string, error) {
	return condense(log, keywords, MaxSize)
}

func condense(log io.Reader, keywords []string, longest int64) (string, error) {
	limited := &io.LimitedReader{R: log, N: longest + 1}
	lines := bufio.NewReaderSize(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), longestLine)
	c := condenser{seed: maphash.MakeSeed(), seen: map[uint64]bool{}}
	for _, keyword := range keywords {
		c.keywords = append(c.keywords, []byte(keyword))
	}
	for {
		line, err := lines.ReadSlice('\n')
		c.take(line)
		switch {
		case limited.N == 0:
			return "", ErrTooLong
		case c.kept.Len() > keptAtMost:
			return "", ErrTooDense
		case errors.Is(err, io.EOF):
			return c.kept.String(), nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
}

type condenser struct {
	keywords [][]byte
	seed     maphash.Seed
	seen     map[uint64]bool
	kept     bytes.Buffer
	recent   [contextLines][]byte // a ring of the lines since the last one kept
	waiting  int
	owed     int // how many lines below a keyword are still to be kept
	folded   []byte
}

func (c *condenser) take(line []byte) {
	if c.isNews(line) {
		context := contextLines
		if c.kept.Len() > keptAtMost/2 { // leave room for the errors themselves
			context = 0
		}
		for i := max(c.waiting-context, 0); i < c.waiting; i++ {
			c.kept.Write(c.recent[i%contextLines])
		}
		c.waiting, c.owed = 0, context+1
	}
	if c.owed > 0 || c.kept.Len() < keptWhole {
		c.kept.Write(line)
		c.owed--
		return
	}
	slot := &c.recent[c.waiting%contextLines]
	*slot = append((*slot)[:0], line...)
	c.waiting++
}

// isNews reports whether the line holds a keyword, and differs from all earlier such lines in more
// than its incidentals: times, counters, and the random parts of names and ids.
func (c *condenser) isNews(line []byte) bool {
	c.folded = append(c.folded[:0], line...)
	for i, b := range c.folded {
		if 'A' <= b && b <= 'Z' {
			c.folded[i] = b + 'a' - 'A'
		}
	}
	if !slices.ContainsFunc(c.keywords, func(keyword []byte) bool { return bytes.Contains(c.folded, keyword) }) {
		return false
	}
	var hash maphash.Hash
	hash.SetSeed(c.seed)
	for word := range bytes.FieldsFuncSeq(c.folded, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		// The suffixes that Kubernetes generates have no vowels.
		if !bytes.ContainsAny(word, "0123456789") && bytes.ContainsAny(word, "aeiouy") && len(bytes.Trim(word, "abcdef")) > 0 {
			_, _ = hash.Write(word) // it never fails
		}
	}
	known := c.seen[hash.Sum64()]
	c.seen[hash.Sum64()] = true
	return !known
}
