package names

import (
	"slices"
	"testing"
)

func TestFit(t *testing.T) {
	for _, c := range []struct {
		name, chart, reported string
		fixed                 int
		fits                  bool
	}{
		{"shop", "", "shop", 4, true},
		{"shop", "", "shop-2", 0, false},
		{"{{ .Prefix }}-agent", "", "my-agent", 6, true},
		{"${NAME}-agent-$ZONE", "", "a-agent-b", 7, true},
		{"{{ .A }}-agent", "", "agent", 0, false},
		{Release + "-shop", "shop", "prod-shop", 5, true},
		{Release + "-shop-web", "shop", "shop-web", 8, true},
		{Release + "-shop-web", "shop", "my-shop-eu-web", 4, true},
		{Release + "-shop-web", "shop", "cart-web", 0, false},
	} {
		if fixed, fits := Fit(c.name, c.chart, c.reported); fits != c.fits || fits && fixed != c.fixed {
			t.Errorf("%q as %q: got %d, %t", c.name, c.reported, fixed, fits)
		}
	}
}

func TestStemLeavesOutScaffoldWordsAndHoles(t *testing.T) {
	if got := Stem(Release + "-widget-controller-manager"); !slices.Equal(got, []string{"widget"}) {
		t.Errorf("got %q", got)
	}
}

func TestIsChosen(t *testing.T) {
	for namespace, chosen := range map[string]bool{"": true, "system": true, "{{ .NS }}": true, "REPLACE_ME": true, Namespace: true, "kube-system": false, "default": false} {
		if IsChosen(namespace) != chosen {
			t.Errorf("%q: want %t", namespace, chosen)
		}
	}
}

func TestIndexFindsOnlyWholeNames(t *testing.T) {
	if got := Index("shop-web, myshop, (shop)", "shop"); got != 19 {
		t.Errorf("got %d", got)
	}
}
