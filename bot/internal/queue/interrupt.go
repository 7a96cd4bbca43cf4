package queue

import (
	"context"
	"errors"
	"sync"
)

var errInterrupted = errors.New("a command goes first")

// running is the jobs that this process is working on.
type running struct {
	mu   sync.Mutex
	jobs map[int64]*runningJob
}

type runningJob struct {
	// stop is nil where the job may not be interrupted.
	stop    context.CancelCauseFunc
	stopped bool
}

// begin returns a job's context, and a function to call at its end.
func (r *running) begin(ctx context.Context, id int64, interruptible bool) (context.Context, func()) {
	ctx, stop := context.WithCancelCause(ctx)
	job := &runningJob{}
	if interruptible {
		job.stop = stop
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.jobs[id] = job
	return ctx, func() {
		stop(nil)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.jobs, id)
	}
}

func (j *runningJob) interrupt() {
	if j != nil && j.stop != nil {
		j.stopped = true
		j.stop(errInterrupted)
	}
}

// interrupt stops a job, if it runs here and may be stopped.
func (r *running) interrupt(id int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.jobs[id].interrupt()
}

// freeWorker interrupts the newest job that may be, unless a worker is free or about to be.
func (r *running) freeWorker(workers int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.jobs) < workers {
		return
	}
	var newest int64
	for id, job := range r.jobs {
		if job.stopped {
			return
		}
		if job.stop != nil {
			newest = max(newest, id)
		}
	}
	r.jobs[newest].interrupt()
}
