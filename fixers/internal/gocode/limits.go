package gocode

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/fixperms/fixperms/fixers/internal/memory"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

const (
	// MaxSource is the most bytes of Go that are parsed for one repository. Later packages are opaque.
	MaxSource = 16 << 20
	// MaxMemory bounds in the same way the bytes that its syntax and types may take.
	MaxMemory = 512 << 20
	// MaxTime bounds all the work on one repository's Go code, with any edits.
	MaxTime = 20 * time.Second

	// bytesPerMark is about the most that checked code takes for each operator, bracket and line.
	bytesPerMark = 400
)

var errOutOfTime = fmt.Errorf("the analysis of Go code was stopped at its time limit of %v", MaxTime)

// A meter counts the time and memory that the versions of one repository's code take together.
type meter struct {
	ctx context.Context // ends when the time is up
	// These bytes are reserved. Only one edited version is kept at a time.
	original, edited int

	mu      sync.Mutex
	alarm   *time.Timer
	left    time.Duration
	since   time.Time
	running int
}

func newMeter(ctx context.Context, files *tree.Tree) *meter {
	ctx, stop := context.WithCancelCause(ctx)
	m := &meter{ctx: ctx, left: MaxTime}
	m.alarm = time.AfterFunc(MaxTime, func() {
		files.Skip("*.go", fmt.Sprintf("The analysis of Go code was stopped at its time limit of %v. What it had not reached is unknown.", MaxTime))
		stop(errOutOfTime)
	})
	m.alarm.Stop()
	return m
}

// TimedOut reports whether the repository's Go code has used up its time.
func TimedOut(files *tree.Tree) bool {
	return errors.Is(context.Cause(tree.Once(files, newMeter).ctx), errOutOfTime)
}

// Timed counts the time towards MaxTime, until the function that it returns is called. Calls may overlap.
func (c *Code) Timed() (end func()) {
	m := c.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running++; m.running == 1 && m.ctx.Err() == nil {
		m.since = time.Now()
		m.alarm.Reset(m.left)
	}
	return m.pause
}

func (m *meter) pause() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running--; m.running == 0 && m.alarm.Stop() {
		m.left -= time.Since(m.since)
	}
}

// admit counts a package against the limits, and names it in the plan if it lies past one.
func (c *Code) admit(p *Package) bool {
	size, bytes := 0, 0
	for _, s := range p.sources {
		size, bytes = size+len(s.Text), bytes+bytesPerMark*marksIn(s.parsed)
	}
	switch {
	case c.parsed+size > MaxSource:
		c.files.Skip(p.Folder, fmt.Sprintf("Its Go code lies past the limit of %d MiB for one repository.", MaxSource>>20))
		return false
	case c.bytes+bytes > MaxMemory:
		c.files.Skip(p.Folder, fmt.Sprintf("Its Go code lies past the limit of %d MiB of memory for one repository.", MaxMemory>>20))
		return false
	}
	c.parsed, c.bytes = c.parsed+size, c.bytes+bytes
	reserved := &c.meter.original
	if c.edited {
		reserved = &c.meter.edited
	}
	more := c.bytes - *reserved
	*reserved = max(*reserved, c.bytes)
	return memory.Reserve(c.ctx, more) == nil
}

var isMark = func() (table [256]uint8) {
	for _, b := range []byte("([{,.;:=+-*/&|<>!^%\n") {
		table[b] = 1
	}
	return table
}()

// marksIn counts the characters of which each few nodes of syntax need one, before any is allocated.
func marksIn(source string) (marks int) {
	for line := range strings.Lines(source) {
		line = strings.TrimLeft(line, " \t")
		comment := strings.HasPrefix(line, "//") && !strings.Contains(line, "`") && !strings.Contains(line, "*/")
		if comment || line == "\n" {
			continue
		}
		for i := range len(line) {
			marks += int(isMark[line[i]])
		}
	}
	return marks
}
