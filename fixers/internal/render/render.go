// Package render runs Helm and kustomize on untrusted files.
//
// A template can loop or allocate without bound and cannot be cancelled, so the work is done in a
// child process of the same binary, from bytes in memory, under limits on time and memory.
package render

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fixperms/fixperms/fixers/internal/memory"
)

const (
	// MaxTime bounds one render.
	MaxTime = 8 * time.Second
	// MaxTotalTime bounds all the renders of one Renderer.
	MaxTotalTime = 20 * time.Second
	// MaxMemory bounds, in bytes, what the child process may allocate.
	MaxMemory = 512 << 20
	// usualMemory is the bound of the first child. Few renders pass it, and only then is more reserved.
	usualMemory = 96 << 20
	maxOutput   = 32 << 20

	childArgument = "--fixperms-render-child"
)

// ErrLimit is wrapped by the errors of renders that ran out of time or memory.
var ErrLimit = errors.New("rendering was stopped")

// A Request is a chart or a kustomization, with every file that it needs.
type Request struct {
	Files map[string]string
	// Kustomization is the folder to build. Where it is empty, Files is a chart.
	Kustomization string
	// Release, Namespace and Values are Helm's. Values is YAML.
	Release, Namespace, Values string
}

// A Result is rendered YAML.
type Result struct {
	// Files maps each template of a chart to its output. A kustomization has one entry, named "".
	Files map[string]string
	// Failed maps the templates that were left out, so that the others could render, to their errors.
	Failed map[string]string
}

func (r Result) size() (bytes int) {
	for _, output := range r.Files {
		bytes += len(output)
	}
	return bytes
}

type response struct {
	Result Result
	Err    string
}

// A Renderer owns one child process, which it starts when needed. It is not safe for concurrent use.
type Renderer struct {
	ctx     context.Context
	child   *child
	unwatch func() bool // stops the context from ending the child
	spent   time.Duration
	// memory is what a child may allocate, and reserved what the caller has been told of.
	memory, reserved int
	kustomizes       bool
}

// New returns a Renderer whose child ends with the context, or at Close.
func New(ctx context.Context) *Renderer { return &Renderer{ctx: ctx, memory: usualMemory} }

// Render returns the request's output.
func (r *Renderer) Render(request Request) (Result, error) {
	allowed := min(MaxTime, MaxTotalTime-r.spent)
	if allowed <= 0 {
		return Result{}, fmt.Errorf("%w: all renders together may take %v", ErrLimit, MaxTotalTime)
	}
	if err := r.start(); err != nil {
		return Result{}, fmt.Errorf("starting the renderer: %w", err)
	}
	began, deadline := time.Now(), time.AfterFunc(allowed, r.child.kill)
	var answer response
	err := r.child.requests.Encode(request)
	if err == nil {
		err = r.child.responses.Decode(&answer)
	}
	inTime := deadline.Stop()
	r.spent += time.Since(began)
	if err != nil || !inTime {
		r.Close()
	}
	switch {
	case !inTime:
		return Result{}, fmt.Errorf("%w at its time limit of %v", ErrLimit, allowed.Round(time.Second))
	case err != nil && r.memory < MaxMemory && r.ctx.Err() == nil:
		r.memory = MaxMemory
		return r.Render(request)
	case err != nil:
		return Result{}, fmt.Errorf("%w: it crashed, or passed its memory limit of %d MiB", ErrLimit, MaxMemory>>20)
	case answer.Err != "":
		return Result{}, errors.New(answer.Err)
	}
	return answer.Result, memory.Reserve(r.ctx, answer.Result.size())
}

// Prepare starts the child ahead of its first request, and has it get ready for kustomizations if
// there are any. Render reports any failure.
func (r *Renderer) Prepare(kustomizes bool) {
	r.kustomizes = kustomizes
	_ = r.start()
}

func (r *Renderer) start() (err error) {
	if r.child != nil {
		return nil
	}
	if err := memory.ReserveForRenderer(r.ctx, r.memory-r.reserved); err != nil {
		return err
	}
	if r.reserved = r.memory; r.memory == usualMemory {
		r.child = spare.take()
	}
	if r.child == nil {
		if r.child, err = startChild(r.memory, r.kustomizes); err != nil {
			return err
		}
	}
	r.unwatch = context.AfterFunc(r.ctx, r.child.kill)
	return nil
}

// Close ends the child process.
func (r *Renderer) Close() {
	if r.child != nil {
		r.unwatch()
		r.child.end()
		r.child = nil
		go spare.refill()
	}
}
