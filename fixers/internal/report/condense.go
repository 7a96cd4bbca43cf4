package report

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxSize is the size, in bytes, of the longest report that is read.
	MaxSize = 256 << 20

	keptWhole   = 128 << 10 // a report up to this size loses nothing
	keptAtMost  = 8 << 20
	longestLine = 32 << 10 // a longer one is taken in pieces
	// around is what is read, and perhaps kept, on either side of a line that holds a keyword.
	around = 4 << 10
	// batch is the stretch within which such lines are read together.
	batch = 8 << 10
	// longestRules bounds the list of rules below an escalation.
	longestRules = 1 << 20
	// gap stands for what is left out, so that no error is spliced from the halves of two.
	gap = "\n[…]\n"
)

// The ways in which a report can be past its limits.
var (
	ErrTooLong  = fmt.Errorf("the report is longer than %d MiB", MaxSize>>20)
	ErrTooDense = fmt.Errorf("the report holds more than %d MiB of distinct errors and the lines around them", keptAtMost>>20)
)

// Condense streams a log and keeps its start, and from there on only the stretches in which the
// grammar reads an error that it has not read before.
func Condense(log io.Reader, grammar Grammar) (string, error) {
	return condense(log, grammar, MaxSize)
}

func condense(log io.Reader, grammar Grammar, longest int64) (string, error) {
	limited := &io.LimitedReader{R: log, N: longest + 1}
	lines := bufio.NewReaderSize(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)), longestLine)
	c := condenser{sieve: newSieve(grammar)}
	for {
		line, err := lines.ReadSlice('\n')
		ended := errors.Is(err, io.EOF)
		c.take(line, ended)
		switch {
		case limited.N == 0:
			return "", ErrTooLong
		case c.kept.Len() > keptAtMost:
			return "", ErrTooDense
		case ended:
			return c.kept.String(), nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
}

// A condenser's offsets count from the start of the log.
type condenser struct {
	sieve *sieve
	kept  bytes.Buffer
	// keptTo is where the last stretch that was kept ends.
	keptTo int
	// recent is the log from the offset recentAt to what has been taken.
	recent   []byte
	recentAt int
	// suspects are the lines that may hold an error, and have yet to be read.
	suspects []Span
}

func (c *condenser) end() int { return c.recentAt + len(c.recent) }

func (c *condenser) text(from, to int) []byte { return c.recent[from-c.recentAt : to-c.recentAt] }

// take adds a line, or a piece of a long one.
func (c *condenser) take(line []byte, last bool) {
	span := Span{c.end(), c.end() + len(line)}
	from := span.Start
	if len(c.recent) > 0 && c.recent[len(c.recent)-1] != '\n' {
		from = max(from-around, c.recentAt) // an error may lie across the pieces
	}
	c.recent = append(c.recent, line...)
	if span.Start < keptWhole {
		c.kept.Write(line)
		c.keptTo = span.End
	}
	if n := len(c.suspects); n > 0 && c.continuesRules(c.suspects[n-1], span) {
		c.suspects[n-1].End = span.End
	} else if c.sieve.suspects(c.text(from, span.End)) {
		c.suspects = append(c.suspects, span)
	}
	for len(c.suspects) > 0 && (last || c.end()-c.suspects[0].End >= batch+2*around) {
		c.readBatch()
	}
	c.forget()
}

// continuesRules reports whether a line holds one of the rules that an escalation lists below it.
func (c *condenser) continuesRules(above, line Span) bool {
	return line.Start-above.End < around && line.End-above.Start < longestRules && bytes.Contains(c.text(line.Start, line.End), []byte(" Verbs:["))
}

// readBatch reads the first suspects with the text around them, and keeps that if it holds news.
func (c *condenser) readBatch() {
	n := 1
	for n < len(c.suspects) && c.suspects[n].End <= c.suspects[0].End+batch {
		n++
	}
	from, to := c.edge(c.suspects[0].Start-around-around/2), c.edge(c.suspects[n-1].End+around)
	c.suspects = c.suspects[n:]
	if to <= c.keptTo && to <= keptWhole+longestLine || !c.sieve.learn(string(c.text(from, to))) {
		return
	}
	if from > c.keptTo {
		c.kept.WriteString(gap)
	}
	if from = max(from, c.keptTo); from < to {
		c.kept.Write(c.text(from, to))
		c.keptTo = to
	}
}

// edge returns the best place for a cut soon after an offset: between lines, else between the
// entries of a log that has become one line, else between words.
func (c *condenser) edge(offset int) int {
	if offset <= c.recentAt || offset >= c.end() {
		return min(max(offset, c.recentAt), c.end())
	}
	near := c.text(offset, min(offset+around/2, c.end()))
	for _, separator := range []string{"\n", "\r", `\n`, "},", " "} {
		if at := bytes.Index(near, []byte(separator)); at >= 0 {
			return offset + at + len(separator)
		}
	}
	return offset
}

// forget drops the text that no suspect, present or future, can need.
func (c *condenser) forget() {
	needed := c.end()
	if len(c.suspects) > 0 {
		needed = c.suspects[0].Start
	}
	if unneeded := needed - 2*around - c.recentAt; unneeded > keptWhole {
		c.recent = append(c.recent[:0], c.recent[unneeded:]...)
		c.recentAt += unneeded
	}
}
