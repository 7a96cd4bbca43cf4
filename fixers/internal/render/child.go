package render

import (
	"encoding/gob"
	"errors"
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"time"
)

// serving is set once this program is known to answer as a child. One that does not would run its
// own main again.
var serving atomic.Bool

// ServeIfChild answers requests and exits in a child process. In any other it returns at once.
func ServeIfChild() {
	serving.Store(true)
	if len(os.Args) != 4 || os.Args[1] != childArgument {
		return
	}
	bytes, err := strconv.ParseUint(os.Args[2], 10, 32)
	if err != nil || limitMemory(bytes*raceFactor) != nil {
		os.Exit(1)
	}
	debug.SetMemoryLimit(int64(bytes) * 3 / 4)
	debug.SetGCPercent(400) // the limit is what matters
	if os.Args[3] == "true" {
		prepareKustomize()
	}
	http.DefaultTransport = refusingTransport{}
	requests, responses := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr // a library's prints must not reach the pipe
	for {
		var request Request
		if requests.Decode(&request) != nil {
			os.Exit(0)
		}
		orphaned := time.AfterFunc(2*MaxTime, func() { os.Exit(1) }) // a living parent kills it sooner
		if responses.Encode(answer(request)) != nil {
			os.Exit(1)
		}
		orphaned.Stop()
	}
}

func answer(request Request) response {
	run := renderChart
	if request.Kustomization != "" {
		run = buildKustomization
	}
	result, err := run(request)
	if err != nil {
		return response{Err: err.Error()}
	}
	if result.size() > maxOutput {
		return response{Err: fmt.Sprintf("the output is larger than the limit of %d MiB", maxOutput>>20)}
	}
	return response{Result: result}
}

type refusingTransport struct{}

func (refusingTransport) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("fixperms fetches nothing that a repository points at")
}
