package calls

import (
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers/internal/copies"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/plan"
)

// The race detector fails this where the kept analysis does not wait.
func TestAnEarlierAnalysisWaitsForReadAhead(t *testing.T) {
	repo, err := install.Open(t.Context(), fstest.MapFS{
		"go.mod": {Data: []byte("module example.com/shop\n")},
		"main.go": {Data: []byte(`package main

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func main() {
	c, _ := client.New(nil, client.Options{})
	c.Create(ctx, &corev1.Pod{})
}
`)},
	}, plan.Policy{})
	if err != nil {
		t.Fatal(err)
	}
	survey := copies.ReadOwn(repo)
	analyse(survey)
	defer ReadAhead(repo)()
	if got := analyse(survey).program(".", nil).Needs; len(got) != 1 || got[0].Resource != "pods" {
		t.Errorf("got %+v", got)
	}
}
