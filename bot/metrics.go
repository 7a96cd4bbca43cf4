package bot

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/fixperms/fixperms/bot/internal/event"
	"github.com/fixperms/fixperms/bot/internal/job"
	"github.com/fixperms/fixperms/bot/internal/webhook"
)

type metrics struct {
	registry   *prometheus.Registry
	deliveries *prometheus.CounterVec
	jobs       *prometheus.CounterVec
	jobTime    *prometheus.HistogramVec
}

func newMetrics(depth func(context.Context) (int, error)) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "fixperms_queue_depth", Help: "Jobs that are waiting or running, in all replicas.",
	}, func() float64 {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		jobs, err := depth(ctx)
		if err != nil {
			return math.NaN()
		}
		return float64(jobs)
	})
	return &metrics{
		registry: registry,
		deliveries: add.NewCounterVec(prometheus.CounterOpts{
			Name: "fixperms_deliveries_total", Help: "Webhook deliveries, by what became of them.",
		}, []string{"event", "result"}),
		jobs: add.NewCounterVec(prometheus.CounterOpts{
			Name: "fixperms_jobs_total", Help: "Attempts at jobs, by outcome.",
		}, []string{"trigger", "outcome"}),
		jobTime: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "fixperms_job_duration_seconds", Help: "The time that an attempt at a job took.",
			Buckets: prometheus.ExponentialBuckets(0.05, 2, 14),
		}, []string{"trigger"}),
	}
}

func (m *metrics) countDelivery(name string, result webhook.Result) {
	m.deliveries.WithLabelValues(cmp.Or(name, "other"), string(result)).Inc()
}

func (m *metrics) countJob(trigger event.Trigger, outcome job.Outcome, took time.Duration) {
	m.jobs.WithLabelValues(string(trigger), string(outcome)).Inc()
	m.jobTime.WithLabelValues(string(trigger)).Observe(took.Seconds())
}

func (m *metrics) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return mux
}
