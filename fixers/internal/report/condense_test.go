package report

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/util/rand"
)

var keywords = []string{"forbidden"}

func TestCondenseKeepsEachDistinctErrorWithItsContext(t *testing.T) {
	var log strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&log, "12:%d pod web-%s is Forbidden: first\n", i, rand.String(5))
	}
	log.WriteString("the line above\nsecond is forbidden\nthe line below")
	kept, err := Condense(strings.NewReader(log.String()), keywords)
	if err != nil || len(kept) > 2*keptWhole || !strings.HasSuffix(kept, "the line above\nsecond is forbidden\nthe line below") {
		t.Errorf("kept %d bytes, ending %q: %v", len(kept), kept[max(len(kept)-80, 0):], err)
	}
}

func TestCondenseFindsAnErrorAtTheEndOfOneLongLine(t *testing.T) {
	kept, err := Condense(strings.NewReader(strings.Repeat("x ", 4<<20)+"pods is forbidden"), keywords)
	if err != nil || !strings.HasSuffix(kept, "pods is forbidden") || len(kept) > keptAtMost {
		t.Errorf("kept %d bytes: %v", len(kept), err)
	}
}

func TestCondenseReadsWhatPowerShellSaves(t *testing.T) {
	saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("é is forbidden")
	if kept, err := Condense(strings.NewReader(saved), keywords); kept != "é is forbidden" {
		t.Errorf("got %q, %v", kept, err)
	}
}

func TestCondenseRefusesPastItsLimits(t *testing.T) {
	if _, err := condense(strings.NewReader(strings.Repeat("ok\n", 400)), keywords, 1000); !errors.Is(err, ErrTooLong) {
		t.Errorf("got %v", err)
	}
	var log strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&log, "%si is forbidden, and so on\n", strings.Map(func(r rune) rune { return r - '0' + 'm' }, fmt.Sprint(i)))
	}
	if _, err := Condense(strings.NewReader(log.String()), keywords); !errors.Is(err, ErrTooDense) {
		t.Errorf("got %v", err)
	}
}
