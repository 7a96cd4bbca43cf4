package report

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/util/rand"
)

// keywords reads "forbidden: WORD" as an error.
var keywords = Grammar{Keywords: []string{"forbidden"}, Read: func(text string) (readings []Reading) {
	for _, match := range forbiddenWord.FindAllStringSubmatch(text, -1) {
		readings = append(readings, Reading{Key: match[1], Whole: true})
	}
	return readings
}}

var forbiddenWord = regexp.MustCompile(`orbidden: (\w+)`)

func TestCondenseKeepsEachDistinctErrorWithItsContext(t *testing.T) {
	var log strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&log, "12:%d pod web-%s is Forbidden: first\n", i, rand.String(5))
	}
	log.WriteString("the line above\nit is forbidden: second\nthe line below")
	kept, err := Condense(strings.NewReader(log.String()), keywords)
	if err != nil || len(kept) > 2*keptWhole || !strings.HasSuffix(kept, "the line above\nit is forbidden: second\nthe line below") {
		t.Errorf("kept %d bytes, ending %q: %v", len(kept), kept[max(len(kept)-80, 0):], err)
	}
}

func TestCondenseFindsAnErrorAtTheEndOfOneLongLine(t *testing.T) {
	kept, err := Condense(strings.NewReader(strings.Repeat("x ", 4<<20)+"it is forbidden: pods"), keywords)
	if err != nil || !strings.HasSuffix(kept, "it is forbidden: pods") || len(kept) > keptAtMost {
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
	for i := range 10_000 {
		fmt.Fprintf(&log, "forbidden: %d%s\n", i, strings.Repeat(" and so on", 100))
	}
	if _, err := Condense(strings.NewReader(log.String()), keywords); !errors.Is(err, ErrTooDense) {
		t.Errorf("got %v", err)
	}
}
