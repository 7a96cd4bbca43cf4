package gocode_test

import (
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
)

func TestFlagAllows(t *testing.T) {
	for line, want := range map[string]bool{
		"": false, "--sweep": true, "-sweep=true": true, "--sweep --sweep=false": false, "sweep": false, "--sweeper": false, "--sweep=$(SWEEP)": true,
	} {
		if got := (gocode.Flag{Name: "sweep", Wanted: true}).Allows(strings.Fields(line)); got != want {
			t.Errorf("%q: got %t", line, got)
		}
	}
	if !(gocode.Flag{Name: "sweep", Default: true, Wanted: true}).Allows(nil) {
		t.Error("the default does not count")
	}
}
