package webhook

import (
	"context"
	"iter"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/fixperms/fixperms/bot/internal/gh"
)

const (
	// remembered is how long GitHub Enterprise Server keeps a delivery. On github.com it is 3 days.
	remembered = 7 * 24 * time.Hour
	// maxSwept keeps a sweep to 200 calls.
	maxSwept = 20_000
	// overlap allows for clocks that differ, and for a list that lags.
	overlap = 10 * time.Minute
)

type deliveryLog interface {
	Deliveries(ctx context.Context) iter.Seq2[gh.Delivery, error]
	Redeliver(ctx context.Context, id int64) error
}

// Recover asks again for the deliveries that never arrived, which GitHub does not retry by itself.
// It looks at once and then ever less often, since a new server may not be reachable at first.
// It returns when ctx ends.
func Recover(ctx context.Context, app deliveryLog, log *slog.Logger) {
	since := time.Now().Add(-remembered)
	for wait := 2 * time.Second; ; wait = min(2*wait, 5*time.Minute) {
		started := time.Now()
		if err := sweep(ctx, app, since, log); err == nil {
			since = started.Add(-overlap)
		} else if ctx.Err() == nil {
			log.Warn("looking for missed deliveries", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func sweep(ctx context.Context, app deliveryLog, since time.Time, log *slog.Logger) error {
	var failed []gh.Delivery
	settled, count := map[string]bool{}, 0
	for delivery, err := range app.Deliveries(ctx) {
		if err != nil {
			return err
		}
		if count++; count > maxSwept || delivery.At.Before(since) {
			break
		}
		if arrived(delivery.Status) {
			settled[delivery.GUID] = true
		} else {
			failed = append(failed, delivery)
		}
	}
	for _, delivery := range slices.Backward(failed) {
		if settled[delivery.GUID] {
			continue
		}
		settled[delivery.GUID] = true
		log.Info("asking again for a missed delivery", "delivery", delivery.GUID)
		// One that has grown too old is refused, and must not hold up the rest.
		if err := app.Redeliver(ctx, delivery.ID); err != nil && !gh.Refused(err) {
			return err
		}
	}
	return nil
}

// arrived reports whether an answer is this server's last word. A proxy with nothing behind it may say 404.
func arrived(status int) bool {
	transient := []int{http.StatusNotFound, http.StatusRequestTimeout, http.StatusTooManyRequests}
	return status >= http.StatusOK && status < http.StatusInternalServerError && !slices.Contains(transient, status)
}
