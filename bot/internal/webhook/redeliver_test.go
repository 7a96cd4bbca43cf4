package webhook

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/rig"
	"github.com/fixperms/fixperms/bot/internal/standin"
)

func TestSweepAsksOnceForEachDeliveryThatNeverArrived(t *testing.T) {
	hub, err := rig.GitHub(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer hub.Close()
	var status atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if status.Load() == 0 {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(int(status.Load()))
	}))
	defer receiver.Close()
	hub.SetWebhook(receiver.URL)
	repo := hub.NewRepo("acme/operator", standin.Files{"README.md": "An operator.\n"})
	deliver := func(answers ...int32) string {
		status.Store(answers[0])
		repo.OpenIssue("reporter", "Title", "Body")
		all := hub.Deliveries()
		for _, answer := range answers[1:] {
			status.Store(answer)
			hub.Deliver(all[len(all)-1])
		}
		return all[len(all)-1].GUID
	}
	want := []string{deliver(0), deliver(502, 503)}
	deliver(502, 202)
	deliver(401)
	for range 120 {
		deliver(202)
	}
	want = append(want, deliver(404))
	status.Store(202)
	before := len(hub.Deliveries())

	app, err := gh.NewApp(hub.APIURL(), standin.AppID, hub.PrivateKey())
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := sweep(t.Context(), app, time.Time{}, slog.New(slog.DiscardHandler)); err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for _, delivery := range hub.Deliveries()[before:] {
		got = append(got, delivery.GUID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("delivered again: %q, want %q", got, want)
	}
}
