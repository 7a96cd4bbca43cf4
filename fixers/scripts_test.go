package fixers_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/fixperms/fixperms/fixers"
	"github.com/fixperms/fixperms/fixers/plan"
)

// Ten times the scripts should take about ten times as long.
func BenchmarkAuditScripts(b *testing.B) {
	for _, tool := range []string{"kubectl", "oc"} {
		for _, count := range []int{20, 200} {
			files, want := fstest.MapFS{}, 0
			for i := range count {
				files[fmt.Sprintf("ci/clean-%d.sh", i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "#!/bin/sh\n%s delete all -l app=shop-%d\n", tool, i)}
			}
			if tool == "oc" {
				want = count
			}
			b.Run(fmt.Sprintf("%s/%d", tool, count), func(b *testing.B) {
				for b.Loop() {
					if p, err := fixers.Audit(b.Context(), files, nil, plan.Options{}); err != nil || len(p.Findings) != want {
						b.Fatalf("got %+v, %v", p, err)
					}
				}
			})
		}
	}
}
