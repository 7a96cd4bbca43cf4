package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/rig"
)

type workFunc = func(ctx context.Context, job Job, attempt int) error

// contract is what must hold on either database.
var contract = map[string]func(t *testing.T, database string){
	"a repository's jobs run one at a time, in order": testLanes,
	"a busy installation does not starve another":     testFairness,
	"a burst with repeats is stored once each":        testBurst,
	"failures are retried in the right way":           testRetries,
	"a command goes ahead of its lane":                testCommandsGoFirst,
	"a command takes a worker from unasked work":      testCommandsTakeAWorker,
	"another program's jobs are left alone":           testOtherKinds,
	"a ping fails while nothing can be written":       testPing,
}

func TestSQLite(t *testing.T) {
	for name, test := range contract {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, filepath.Join(t.TempDir(), "a queue?.db"))
		})
	}
}

func TestASecondProcessCannotShareSQLite(t *testing.T) {
	t.Parallel()
	database := filepath.Join(t.TempDir(), "queue.db")
	if err := open(t, database, nil).Close(); err != nil {
		t.Fatal(err)
	}
	open(t, database, nil)
	if _, err := Open(t.Context(), Options{Database: database}); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("the error is %v", err)
	}
}

func TestAJobStartsWithoutWaitingForAPoll(t *testing.T) {
	t.Parallel()
	store, err := openSQLite(t.Context(), filepath.Join(t.TempDir(), "queue.db"))
	if err != nil {
		t.Fatal(err)
	}
	store.poll = time.Hour
	worked := make(chan string, 10)
	q, err := newQueue(Options{Workers: 2, Log: slog.New(slog.DiscardHandler), Work: func(_ context.Context, job Job, _ int) error {
		worked <- job.Delivery
		return nil
	}}, store)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- q.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := errors.Join(<-done, q.Close()); err != nil {
			t.Error(err)
		}
	})
	for _, delivery := range []string{"first", "second", "third"} {
		if _, err := q.Add(t.Context(), Job{Delivery: delivery}); err != nil {
			t.Fatal(err)
		}
		select {
		case got := <-worked:
			if got != delivery {
				t.Fatalf("it worked %q, and not %q", got, delivery)
			}
		case <-time.After(time.Minute):
			t.Fatalf("%s did not start", delivery)
		}
	}
}

func open(t *testing.T, database string, work workFunc) *Queue {
	t.Helper()
	q, err := Open(t.Context(), Options{Database: database, Workers: 4, Work: work, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = q.Close() })
	return q
}

// start runs a queue until the test ends.
func start(t *testing.T, database string, work workFunc) *Queue {
	t.Helper()
	q, done := open(t, database, work), make(chan error)
	go func() { done <- q.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return q
}

func add(t *testing.T, q *Queue, delivery string, installation, repository int64) bool {
	t.Helper()
	fresh, err := q.Add(t.Context(), Job{Delivery: delivery, Installation: installation, Repository: repository, Payload: []byte("text with \x00 and \xff")})
	if err != nil {
		t.Fatal(err)
	}
	return fresh
}

func awaitDepth(t *testing.T, q *Queue, want int) {
	t.Helper()
	if err := rig.Await(fmt.Sprint("a depth of ", want), func() bool { depth, err := q.Depth(t.Context()); return err == nil && depth == want }); err != nil {
		t.Fatal(err)
	}
}

// A journal records which jobs ran, and fails the test if two of one repository overlap.
type journal struct {
	t       *testing.T
	mu      sync.Mutex
	running map[int64]bool
	ran     map[int64][]string
}

func newJournal(t *testing.T) *journal {
	return &journal{t: t, running: map[int64]bool{}, ran: map[int64][]string{}}
}

func (j *journal) work(_ context.Context, job Job, _ int) error {
	j.mark(job, true)
	time.Sleep(30 * time.Millisecond) // longer than a poll, to give an overlap its chance
	j.mark(job, false)
	return nil
}

func (j *journal) mark(job Job, running bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if running && j.running[job.Repository] {
		j.t.Errorf("%s races another job", job.Delivery)
	}
	if j.running[job.Repository] = running; running {
		j.ran[job.Repository] = append(j.ran[job.Repository], job.Delivery)
	}
}

// fill adds jobs through each queue in turn, and checks that each ran once and in order.
func (j *journal) fill(queues ...*Queue) {
	want := map[int64][]string{}
	for i := range int64(30) {
		delivery := fmt.Sprint("delivery-", i)
		want[i%3] = append(want[i%3], delivery)
		if !add(j.t, queues[int(i)%len(queues)], delivery, i%3, i%3) || add(j.t, queues[0], delivery, i%3, i%3) {
			j.t.Errorf("%s is not new exactly once", delivery)
		}
	}
	awaitDepth(j.t, queues[0], 0)
	if add(j.t, queues[0], "delivery-0", 0, 0) {
		j.t.Error("a delivery that is done counts as new")
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for repository, deliveries := range want {
		if !slices.Equal(j.ran[repository], deliveries) {
			j.t.Errorf("ran %q, want %q", j.ran[repository], deliveries)
		}
	}
}

func testLanes(t *testing.T, database string) {
	j := newJournal(t)
	j.fill(start(t, database, j.work))
}

func testBurst(t *testing.T, database string) {
	const distinct = 3 * maxBatch
	q := open(t, database, nil)
	var fresh [distinct]atomic.Int32
	var senders sync.WaitGroup
	for i := range 2 * distinct {
		senders.Go(func() {
			if isNew, err := q.Add(t.Context(), Job{Delivery: fmt.Sprint(i / 2)}); err != nil {
				t.Error(err)
			} else if isNew {
				fresh[i/2].Add(1)
			}
		})
	}
	senders.Wait()
	awaitDepth(t, q, distinct)
	for i := range fresh {
		if n := fresh[i].Load(); n != 1 {
			t.Errorf("delivery %d was new %d times", i, n)
		}
	}
}

func testFairness(t *testing.T, database string) {
	const busy, backlog = 1, 20
	release := make(chan struct{})
	defer close(release)
	q := start(t, database, func(_ context.Context, job Job, _ int) error {
		if job.Installation == busy {
			<-release
		}
		return nil
	})
	for i := range int64(backlog) {
		add(t, q, fmt.Sprint("busy-", i), busy, 100+i)
	}
	add(t, q, "quiet", 2, 200)
	awaitDepth(t, q, backlog)
}

func testRetries(t *testing.T, database string) {
	var mu sync.Mutex
	attempts := map[string][]int{}
	q := start(t, database, func(_ context.Context, job Job, attempt int) error {
		mu.Lock()
		defer mu.Unlock()
		attempts[job.Delivery] = append(attempts[job.Delivery], attempt)
		if len(attempts[job.Delivery]) > 1 {
			return nil
		}
		return map[string]error{
			"passing":     errors.New("502"),
			"final":       retry.Finalf("422"),
			"short limit": &retry.RateLimitError{Until: time.Now().Add(6 * time.Second)},
			"long limit":  &retry.RateLimitError{Until: time.Now().Add(time.Hour)},
		}[job.Delivery]
	})
	// They share a lane, which the job that waits for an hour must give up.
	for _, delivery := range []string{"short limit", "long limit", "passing", "final"} {
		add(t, q, delivery, 1, 1)
	}
	awaitDepth(t, q, 1)
	mu.Lock()
	defer mu.Unlock()
	if got, want := fmt.Sprint(attempts), "map[final:[1] long limit:[1] passing:[1 2] short limit:[1 1]]"; got != want {
		t.Errorf("the attempts are %s, want %s", got, want)
	}
}
