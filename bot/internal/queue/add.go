package queue

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// maxBatch bounds the time for which one insert holds the database.
const maxBatch = 200

// An intake stores together the jobs that arrive while an earlier batch is being written. A burst
// of deliveries then costs a few writes to disk, and not one each.
type intake struct {
	// writing is held by whoever is writing a batch.
	writing sync.Mutex

	mu   sync.Mutex
	next *batch
}

type batch struct {
	jobs []river.InsertManyParams
	// index gives each delivery's place in jobs.
	index map[string]int

	written sync.Once
	results []*rivertype.JobInsertResult
	err     error
}

// Add stores a job durably, and reports whether its delivery is new.
func (q *Queue) Add(ctx context.Context, job Job) (bool, error) {
	place := lane{Name: fmt.Sprintf("repository-%d", job.Repository), Installation: job.Installation}
	metadata, err := json.Marshal(place)
	if err != nil {
		return false, err
	}
	priority := askedPriority
	if job.Unasked {
		priority = unaskedPriority
	}
	b, i, first := q.intake.join(job, &river.InsertOpts{
		Pending: true, Queue: place.Name, Priority: priority, Metadata: metadata, UniqueOpts: river.UniqueOpts{ByArgs: true},
	})
	b.written.Do(func() {
		q.intake.writing.Lock()
		defer q.intake.writing.Unlock()
		q.intake.seal(b)
		// The batch is others' too, so it does not end with this caller's request.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		b.results, b.err = q.client.InsertMany(ctx, b.jobs)
		q.nudge()
	})
	return b.err == nil && first && !b.results[i].UniqueSkippedAsDuplicate, b.err
}

// join returns the batch that will store a job, its place there, and whether it is the first of its delivery.
func (in *intake) join(job Job, options *river.InsertOpts) (b *batch, place int, first bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.next == nil || len(in.next.jobs) == maxBatch {
		in.next = &batch{index: map[string]int{}}
	}
	b = in.next
	place, repeated := b.index[job.Delivery]
	if !repeated {
		place = len(b.jobs)
		b.index[job.Delivery] = place
		b.jobs = append(b.jobs, river.InsertManyParams{Args: job, InsertOpts: options})
	}
	return b, place, !repeated
}

// seal lets no more jobs into a batch.
func (in *intake) seal(b *batch) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.next == b {
		in.next = nil
	}
}
