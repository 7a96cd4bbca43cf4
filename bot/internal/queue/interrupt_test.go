package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// stalling returns a queue whose unasked jobs run until a command has, and what it begins.
func stalling(t *testing.T, database string) (*Queue, <-chan string) {
	begun, answered := make(chan string, 100), make(chan struct{})
	return start(t, database, func(ctx context.Context, job Job, attempt int) error {
		begun <- fmt.Sprint(job.Delivery, "#", attempt)
		if strings.HasPrefix(job.Delivery, "command") {
			close(answered)
		}
		select {
		case <-answered:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}), begun
}

func addUnasked(t *testing.T, q *Queue, delivery string, installation, repository int64) {
	t.Helper()
	if _, err := q.Add(t.Context(), Job{Delivery: delivery, Installation: installation, Repository: repository, Unasked: true}); err != nil {
		t.Fatal(err)
	}
}

func next(t *testing.T, begun <-chan string) string {
	t.Helper()
	select {
	case name := <-begun:
		return name
	case <-time.After(time.Minute):
		t.Fatal("no job begins")
		return ""
	}
}

func testCommandsGoFirst(t *testing.T, database string) {
	q, begun := stalling(t, database)
	addUnasked(t, q, "slow", 1, 1)
	addUnasked(t, q, "waiting", 1, 1)
	next(t, begun)
	add(t, q, "command", 1, 1)
	if got := next(t, begun); got != "command#1" {
		t.Errorf("%s goes first", got)
	}
	// An interruption costs no attempt.
	if rest := next(t, begun) + " " + next(t, begun); !strings.Contains(rest, "slow#1") || !strings.Contains(rest, "waiting#1") {
		t.Errorf("then come %s", rest)
	}
	awaitDepth(t, q, 0)
}

func testCommandsTakeAWorker(t *testing.T, database string) {
	q, begun := stalling(t, database)
	for i := range int64(q.options.Workers) {
		addUnasked(t, q, fmt.Sprint("slow-", i), i/2, i)
		next(t, begun)
	}
	add(t, q, "command", 0, 99)
	if got := next(t, begun); got != "command#1" {
		t.Errorf("%s goes first", got)
	}
	awaitDepth(t, q, 0)
}

func TestOnlyAJobThatYieldsIsInterruptedWithoutEnd(t *testing.T) {
	for _, yields := range []bool{false, true} {
		q := &Queue{running: running{jobs: map[int64]*runningJob{}}}
		q.options.Work = func(context.Context, Job, int) error {
			q.running.interrupt(1)
			return errors.New("it ended")
		}
		row := &rivertype.JobRow{ID: 1, Priority: unaskedPriority, Metadata: fmt.Appendf(nil, `{"snoozes": %d}`, mostInterruptions)}
		err := (&worker{queue: q}).Work(t.Context(), &river.Job[Job]{JobRow: row, Args: Job{Yields: yields}})
		if errors.As(err, new(*river.JobSnoozeError)) != yields {
			t.Errorf("where yields is %t: got %v", yields, err)
		}
	}
}
