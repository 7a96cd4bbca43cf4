package render

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"sync"
)

type child struct {
	process   *exec.Cmd
	requests  *gob.Encoder
	responses *gob.Decoder
}

// startChild starts a child that may allocate so many bytes.
func startChild(bytes int, kustomizes bool) (*child, error) {
	if !serving.Load() {
		return nil, errors.New("fixers.Init was not called at the top of main")
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.Command(self, childArgument, strconv.Itoa(bytes), strconv.FormatBool(kustomizes))
	process.Env, process.Dir = []string{}, "/" // no PATH, so kustomize finds no git
	in, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := process.Start(); err != nil {
		return nil, err
	}
	return &child{process: process, requests: gob.NewEncoder(in), responses: gob.NewDecoder(out)}, nil
}

func (c *child) kill() { _ = c.process.Process.Kill() }

func (c *child) end() {
	c.kill()
	_ = c.process.Wait() // it reports the kill
}

// A standby holds at most one child that has rendered nothing yet.
type standby struct {
	mu      sync.Mutex
	keepers int
	child   *child
}

var spare standby

// KeepSpare keeps a child started for the next Renderer, until the context ends. No child serves two.
func KeepSpare(ctx context.Context) {
	spare.count(1)
	context.AfterFunc(ctx, func() { spare.count(-1) })
}

func (s *standby) count(keepers int) {
	s.mu.Lock()
	s.keepers += keepers
	s.mu.Unlock()
	s.refill()
}

// refill starts the spare child where one is wanted, and ends it where not.
func (s *standby) refill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.keepers > 0 && s.child == nil:
		s.child, _ = startChild(usualMemory, true) // a Renderer then tries itself, and reports the error
	case s.keepers == 0 && s.child != nil:
		s.child.end()
		s.child = nil
	}
}

func (s *standby) take() *child {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.child
	s.child = nil
	return taken
}
