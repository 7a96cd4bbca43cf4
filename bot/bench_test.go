package bot

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fixperms/fixperms/bot/internal/rig"
	"github.com/fixperms/fixperms/bot/internal/standin"
)

// A sample is a repository, and a report on it.
type sample struct{ name, dir, report string }

// realSite is a site whose server is the shipped binary, with the real engine.
func realSite(b *testing.B) *site {
	s := newSite(b)
	binary, err := rig.Build(b.TempDir())
	s.check(err)
	s.binary = binary
	return s
}

// BenchmarkWebhookToPullRequest sets the time from a command's webhook to its open pull request
// against that of `git clone --depth 1` from the same server. It makes its own repositories, unless
// FIXPERMS_BENCH_REPOS names a folder of git checkouts, each with its report in
// FIXPERMS_BENCH_REPORTS/NAME/report.txt.
func BenchmarkWebhookToPullRequest(b *testing.B) {
	s := realSite(b)
	server := s.start()
	var ratios []float64
	var all []timing
	for _, sample := range samples(s) {
		b.Run(sample.name, func(b *testing.B) {
			defer func(parent testing.TB) { s.tb = parent }(s.tb)
			s.tb = b
			repo, err := s.Import("bench/"+sample.name, sample.dir)
			s.check(err)
			repo.Grant(maintainer, "write")
			var jobs []timing
			var clones []time.Duration
			for b.Loop() {
				clones = append(clones, s.timeClone(repo))
				jobs = append(jobs, s.timeJob(server, repo, sample.report))
			}
			typical := medians(jobs)
			job, clone := typical.whole.Seconds(), median(clones).Seconds()
			ratios, all = append(ratios, job/clone), append(all, typical)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(job*1000, "job-ms")
			b.ReportMetric(typical.plan.Seconds()*1000, "plan-ms")
			b.ReportMetric(clone*1000, "clone-ms")
			b.ReportMetric(job/clone, "job/clone")
		})
	}
	if len(ratios) > 0 {
		fmt.Printf("job/clone on %d repositories: median %.2f, worst %.2f\n", len(ratios), median(ratios), slices.Max(ratios))
		fmt.Println("medians:", medians(all))
	}
}

// A timing is a job's time to its pull request, and its parts as GitHub sees them.
type timing struct{ whole, start, fetch, plan, publish time.Duration }

func (t timing) String() string {
	return fmt.Sprintf("%d ms in all, %d before the fetch, %d to fetch, %d to unpack and plan, %d to publish",
		t.whole.Milliseconds(), t.start.Milliseconds(), t.fetch.Milliseconds(), t.plan.Milliseconds(), t.publish.Milliseconds())
}

func medians(timings []timing) timing {
	var whole, start, fetch, plan, publish []time.Duration
	for _, t := range timings {
		whole, start, fetch = append(whole, t.whole), append(start, t.start), append(fetch, t.fetch)
		plan, publish = append(plan, t.plan), append(publish, t.publish)
	}
	return timing{median(whole), median(start), median(fetch), median(plan), median(publish)}
}

func (s *site) timeClone(repo *standin.Repo) time.Duration {
	dir := filepath.Join(s.dir, "clone")
	defer os.RemoveAll(dir)
	basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + repo.Token(standin.BotLogin)))
	started := time.Now()
	output, err := exec.Command("git", "-c", "http.extraHeader=Authorization: Basic "+basic, "clone", "--quiet", "--depth=1", repo.URL(), dir).CombinedOutput()
	if err != nil {
		s.tb.Fatalf("git clone: %v\n%s", err, output)
	}
	return time.Since(started)
}

// timeJob stops the clock when GitHub has opened the pull request, and then clears it away.
func (s *site) timeJob(server *rig.Server, repo *standin.Repo, report string) timing {
	var mu sync.Mutex
	var fetching, fetched, planned, opened time.Time
	mark := func(at *time.Time, reached func() bool) {
		mu.Lock()
		defer mu.Unlock()
		if at.IsZero() && reached() {
			*at = time.Now()
		}
	}
	s.Intercept(func(*http.Request) standin.Fault {
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			posts := func(to string) bool { return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, to) }
			mark(&fetching, func() bool { return strings.HasSuffix(r.URL.Path, "/info/refs") })
			mark(&planned, func() bool { return !fetched.IsZero() && strings.HasSuffix(r.URL.Path, "/pulls") })
			next.ServeHTTP(w, r)
			mark(&fetched, func() bool { return posts("/git-upload-pack") })
			mark(&opened, func() bool { return posts("/pulls") })
		}
	})
	issue := repo.OpenIssue("reporter", "Refused", "")
	repo.EditIssue(issue, "reporter", report) // an edit starts no job
	started := time.Now()
	repo.Comment(issue, maintainer, "/fix-perms")
	s.await("the answer", func() bool { return len(repo.Issue(issue).Comments) > 1 })
	s.check(server.Idle())
	mu.Lock()
	defer mu.Unlock()
	if opened.IsZero() {
		s.tb.Skip("this report gets no pull request")
	}
	pull := repo.Pulls()[len(repo.Pulls())-1]
	repo.Close(pull.Number)
	repo.Git("branch", "--delete", "--force", pull.Head)
	return timing{opened.Sub(started), fetching.Sub(started), fetched.Sub(fetching), planned.Sub(fetched), opened.Sub(planned)}
}

func samples(s *site) []sample {
	repos := os.Getenv("FIXPERMS_BENCH_REPOS")
	if repos == "" {
		return []sample{grownDemo(s, 100), grownDemo(s, 1000), grownDemo(s, 10_000)}
	}
	entries, err := os.ReadDir(repos)
	s.check(err)
	var found []sample
	for _, entry := range entries {
		if report, err := os.ReadFile(filepath.Join(os.Getenv("FIXPERMS_BENCH_REPORTS"), entry.Name(), "report.txt")); err == nil {
			found = append(found, sample{entry.Name(), filepath.Join(repos, entry.Name()), string(report)})
		}
	}
	if len(found) == 0 {
		s.tb.Fatal("no folder of FIXPERMS_BENCH_REPOS has a report in FIXPERMS_BENCH_REPORTS")
	}
	return found
}

// grownDemo returns the demo's operator with more files, half of them Go and half YAML.
func grownDemo(s *site, files int) sample {
	root, err := rig.Root()
	s.check(err)
	demo := os.DirFS(filepath.Join(root, "testdata/demo"))
	report, err := fs.ReadFile(demo, "issue.md")
	s.check(err)
	dir := s.tb.TempDir()
	s.check(os.CopyFS(dir, demo))
	dir = filepath.Join(dir, "operator")
	for i := range files {
		name, head, line := "%d.go", "package part\n", "func f%x() string { return \"some text\" }\n"
		if i%2 == 0 {
			name, head, line = "%d.yaml", "apiVersion: v1\nkind: ConfigMap\ndata:\n", "  key-%x: some text\n"
		}
		text := []byte(head)
		for n := range 100 {
			text = fmt.Appendf(text, line, uint32(i*100+n)*2654435761)
		}
		path := filepath.Join(dir, "parts", fmt.Sprint(i/20), fmt.Sprintf(name, i))
		s.check(os.MkdirAll(filepath.Dir(path), 0o750))
		s.check(os.WriteFile(path, text, 0o600))
	}
	return sample{fmt.Sprintf("%d-files", files), dir, string(report)}
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkDeliveries sends 200 signed deliveries a second for 30 s, while their jobs run. Each is
// a new issue, and so is stored. One in fifty holds an error, and so costs a clone and a plan.
func BenchmarkDeliveries(b *testing.B) {
	const perSecond, total = 200, 200 * 30
	s := realSite(b)
	demo := grownDemo(s, 0)
	var repos []*standin.Repo
	for i := range 21 {
		repo, err := s.Import(fmt.Sprintf("owner-%d/operator-%d", i%5, i), demo.dir)
		s.check(err)
		repos = append(repos, repo)
	}
	for b.Loop() {
		server, before := s.start(), len(s.Deliveries())
		waits, started := make([]time.Duration, total), time.Now()
		var senders sync.WaitGroup
		for i := range total {
			// The clock runs from when a delivery is due, so a slow answer cannot hide behind a late start.
			due, body := started.Add(time.Duration(i)*time.Second/perSecond), strings.Repeat("A question. ", 200)
			if i%50 == 0 {
				body = demo.report
			}
			time.Sleep(time.Until(due))
			senders.Go(func() {
				repos[i%len(repos)].OpenIssue("reporter", "Hello", body)
				waits[i] = time.Since(due)
			})
		}
		senders.Wait()
		s.check(server.Idle())
		drained := time.Since(started)
		s.check(server.Stop())

		refused := slices.DeleteFunc(s.Deliveries()[before:], func(d standin.Delivery) bool { return d.Status/100 == 2 })
		lost := total - strings.Count(server.Log(), `"msg":"job done"`)
		if lost != 0 || len(refused) > 0 {
			b.Errorf("%d deliveries were lost, and %d refused", lost, len(refused))
		}
		slices.Sort(waits)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(lost), "lost")
		b.ReportMetric(waits[total/2].Seconds()*1000, "p50-ms")
		b.ReportMetric(waits[total*99/100].Seconds()*1000, "p99-ms")
		b.ReportMetric(drained.Seconds(), "drained-s")
	}
}
