//go:build integration

package setup

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// The pages' screenshots are kept if the test is run with -artifacts.
func TestAPersonRegistersTheAppInABrowser(t *testing.T) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(time.Minute))
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	defer closeBrowser()
	ctx, closeTab := chromedp.NewContext(ctx)
	defer closeTab()

	// reach takes the steps, and expects the page that they lead to.
	reach := func(page, want string, steps ...chromedp.Action[chromedp.Void]) {
		t.Helper()
		if _, err := chromedp.RunResponse(ctx, steps...); err != nil {
			t.Fatalf("%s: %v", page, err)
		}
		if text, err := chromedp.Run(ctx, chromedp.Text("body")); !strings.Contains(text, want) {
			t.Fatalf("%s: want %q in %q (%v)", page, want, text, err)
		}
		picture, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
		if err == nil {
			err = os.WriteFile(filepath.Join(t.ArtifactDir(), page+".png"), picture, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}

	r := begin(t, Options{})
	reach("ask", "Webhook address", chromedp.Navigate(r.startURL))
	reach("mistake", "is not an organisation's login",
		chromedp.SendKeys("#webhook", "https://fixperms.example.com"), chromedp.SendKeys("#organization", "Acme Inc"), chromedp.Click("#review"))
	reach("review", "contents: write", chromedp.SetValue("#organization", "acme"), chromedp.Click("#review"))
	reach("github", "Create GitHub App", chromedp.Click("#register"))
	reach("done", "Install the App", chromedp.Click("#create"))

	r.expectCredentials(t)
	if app := r.registrar.Registered()[0]; app.Organization != "acme" || app.Hook.URL != "https://fixperms.example.com/webhook" || app.Public {
		t.Errorf("registered %+v", app)
	}
}
