package render

import (
	"context"
	"os"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	os.Exit(m.Run())
}

// awaitSpare waits until there is a spare child, or until there is none.
func awaitSpare(t *testing.T, wanted bool) *child {
	t.Helper()
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
		spare.mu.Lock()
		found := spare.child
		spare.mu.Unlock()
		if (found != nil) == wanted {
			return found
		}
	}
	t.Fatalf("want a spare child: %v", wanted)
	return nil
}

func TestASpareChildServesOneRenderer(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	KeepSpare(ctx)
	request := Request{Files: map[string]string{"Chart.yaml": "{apiVersion: v2, name: a, version: 1.0.0}", "templates/a.yaml": "{{ add 1 2 }}"}}
	for _, dies := range []bool{false, true, false} {
		waiting, r := awaitSpare(t, true), New(t.Context())
		if dies {
			waiting.kill()
		}
		result, err := r.Render(request)
		if err != nil || result.Files["templates/a.yaml"] != "3" || (r.child == waiting) == dies {
			t.Errorf("with a spare that dies (%v): got %v, %v", dies, result, err)
		}
		if r.Close(); waiting.process.ProcessState == nil {
			t.Error("the child outlives its Renderer")
		}
	}
	last := awaitSpare(t, true)
	cancel()
	if awaitSpare(t, false); last.process.ProcessState == nil {
		t.Error("the spare outlives its context")
	}
}
