//go:build !linux

package render

import (
	"os"
	"runtime/metrics"
	"time"
)

// limitMemory ends the process soon after it passes the limit. Only Linux enforces RLIMIT_DATA.
func limitMemory(bytes uint64) error {
	go func() {
		total := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		for range time.Tick(10 * time.Millisecond) {
			if metrics.Read(total); total[0].Value.Uint64() > bytes {
				os.Exit(1)
			}
		}
	}()
	return nil
}
