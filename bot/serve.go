package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fixperms/fixperms/bot/internal/clone"
	"github.com/fixperms/fixperms/bot/internal/event"
	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/job"
	"github.com/fixperms/fixperms/bot/internal/memory"
	"github.com/fixperms/fixperms/bot/internal/queue"
	"github.com/fixperms/fixperms/bot/internal/retry"
	"github.com/fixperms/fixperms/bot/internal/webhook"
	"github.com/fixperms/fixperms/config"
)

// serverPatience is the attempts that a command gets, which span about eight minutes.
const serverPatience = 10

// Serve runs the App until ctx ends, and then lets running jobs finish.
func Serve(ctx context.Context, settings config.Server, log *slog.Logger) error {
	return serve(ctx, settings, log, engine{})
}

type server struct {
	runner  job.Runner
	queue   *queue.Queue
	metrics *metrics
	log     *slog.Logger
}

func serve(ctx context.Context, settings config.Server, log *slog.Logger, engine job.Engine) error {
	app, err := loadApp(settings)
	if err != nil {
		return fmt.Errorf("FIXPERMS_PRIVATE_KEY_FILE (--private-key-file): %w", err)
	}
	s := &server{log: log, runner: job.Runner{
		Engine: engine, Limits: clone.DefaultLimits, Memory: newBudget(settings.MemoryBudget),
		Patience: serverPatience, Log: log,
		Connect: func(ctx context.Context, e *event.Event) (*gh.Repo, error) {
			return app.Repo(ctx, e.Installation.ID, e.Repository)
		},
	}}
	s.queue, err = queue.Open(ctx, queue.Options{Database: settings.Database, Workers: settings.Workers, Work: s.work, Log: log})
	if err != nil {
		return fmt.Errorf("FIXPERMS_DATABASE (--database): %w", err)
	}
	defer s.queue.Close()
	s.metrics = newMetrics(s.queue.Depth)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.queue.Run(ctx) })
	if settings.MetricsListen != "" {
		group.Go(func() error {
			return s.listen(ctx, "metrics-listen", settings.MetricsListen, s.metrics.handler(), func() {})
		})
	}
	group.Go(func() error {
		return s.listen(ctx, "listen", settings.Listen, s.routes(settings), func() { go webhook.Recover(ctx, app, log) })
	})
	return group.Wait()
}

// newBudget takes MiB, where 0 stands for the default.
func newBudget(size int) *memory.Budget {
	const planning = 256 << 20 // for the engine and its renderer, unless they ask for more
	return memory.NewBudget(int64(cmp.Or(size, config.DefaultMemoryBudget))<<20, planning)
}

func loadApp(settings config.Server) (*gh.App, error) {
	key, err := os.ReadFile(settings.PrivateKeyFile)
	if err != nil {
		return nil, err
	}
	return gh.NewApp(settings.GitHubAPIURL, settings.AppID, key)
}

func (s *server) routes(settings config.Server) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /webhook", &webhook.Handler{
		Secret: []byte(settings.WebhookSecret), AllowedOwners: settings.AllowedOwners,
		Store: s.store, Count: s.metrics.countDelivery, Log: s.log,
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if s.queue.Ping(r.Context()) != nil {
			http.Error(w, "the database cannot be written", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	return mux
}

// listen serves until ctx ends, and then answers the requests that have begun.
func (s *server) listen(ctx context.Context, setting, address string, handler http.Handler, ready func()) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("--%s: %w", setting, err)
	}
	s.log.Info("listening", "setting", setting, "address", listener.Addr().String())
	ready()
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	if err := web.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return web.Close() // GitHub will be asked again for what had no answer.
}

func (s *server) store(ctx context.Context, delivery string, e *event.Event) (bool, error) {
	payload, err := json.Marshal(e)
	if err != nil {
		return false, err
	}
	s.runner.Heed(e)
	return s.queue.Add(ctx, queue.Job{
		Delivery: delivery, Installation: e.Installation.ID, Repository: e.Repository.ID, Payload: payload,
		Unasked: !e.Trigger.Asked(), Yields: e.Trigger == event.PullChanged,
	})
}

func (s *server) work(ctx context.Context, stored queue.Job, attempt int) error {
	var e event.Event
	if err := json.Unmarshal(stored.Payload, &e); err != nil {
		return retry.Final(err)
	}
	started := time.Now()
	outcome, err := s.runner.Run(ctx, stored.Delivery, &e, attempt)
	s.metrics.countJob(e.Trigger, outcome, time.Since(started))
	return err
}
