package gh

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/google/go-github/v60/github"
)

// A Delivery is one attempt by GitHub to deliver a webhook. Attempts at one event share a GUID.
type Delivery struct {
	ID   int64
	GUID string
	At   time.Time
	// Status is the answer that GitHub got, or 0 for none.
	Status int
}

// Deliveries yields the attempts that GitHub remembers, newest first. An error ends it.
func (a *App) Deliveries(ctx context.Context) iter.Seq2[Delivery, error] {
	return func(yield func(Delivery, error) bool) {
		options := &github.ListCursorOptions{PerPage: pageSize}
		for {
			page, response, err := a.client.Apps.ListHookDeliveries(ctx, options)
			if err != nil {
				yield(Delivery{}, err)
				return
			}
			for _, d := range page {
				if !yield(Delivery{d.GetID(), d.GetGUID(), d.GetDeliveredAt().Time, d.GetStatusCode()}, nil) {
					return
				}
			}
			if options.Cursor = response.Cursor; options.Cursor == "" {
				return
			}
		}
	}
}

// Redeliver asks GitHub to make another attempt.
func (a *App) Redeliver(ctx context.Context, id int64) error {
	_, _, err := a.client.Apps.RedeliverHookDelivery(ctx, id)
	if errors.As(err, new(*github.AcceptedError)) { // go-github reports success this way
		return nil
	}
	return err
}
