package emptydir

import (
	"strings"
	"testing"

	"github.com/fixperms/fixperms/fixers/internal/report"
)

func TestEachWordingGivesItsFolder(t *testing.T) {
	for log, want := range map[string]string{
		`{"error":"open /tmp/a/b.txt: read-only file system"}`:                                   "/tmp",
		"mkdir /tmp/a: read-only\n  file system":                                                 "/tmp",
		"cannot create directory: open /var/log/shop/out.log: read-only file system":             "/var/log/shop",
		"mkdir /.config: read-only file system":                                                  "/.config",
		"mkdir /home/shop/.cache/helm: read-only file system":                                    "/home/shop/.cache",
		"mkdir /srv/work/clone123456789: read-only file system":                                  "/srv/work",
		"mkdir /srv/données: read-only file system":                                              "/srv/données",
		"listen unix /var/run/shop.sock: bind: read-only file system":                            "/var/run",
		"    mkdir(name, mode)\nOSError: [Errno 30] Read-only file system: '/srv/models'":        "/srv/models",
		"    open(name, 'w')\nOSError: [Errno 30] Read-only file system: b'/srv/models/weights'": "/srv/models",
		"[Errno 2] No usable temporary directory found in ['/tmp', '/var/tmp', '/srv']":          "/tmp",
		"java.io.FileNotFoundException: /srv/logs/shop.log (Read-only file system)":              "/srv/logs",
		"java.nio.file.FileSystemException: /srv/index: Read-only file system\n" +
			"\tat sun.nio.fs.UnixFileSystemProvider.createDirectory(UnixFileSystemProvider.java:1)": "/srv/index",
		"Error: EROFS: read-only file system, mkdir '/srv/.next/cache/images'":                "/srv/.next/cache",
		"Error: EROFS: read-only file system, mkdtemp '/tmp/shop-XXXXXX'":                     "/tmp",
		"Errno::EROFS: Read-only file system @ dir_s_mkdir - /srv/tmp/pids":                   "/srv/tmp",
		"System.IO.IOException: Read-only file system : '/tmp/keys'":                          "/tmp",
		`cannot open "/var/cache/shop/db": Read-only file system (os error 30)`:               "/var/cache/shop",
		`nginx: [emerg] open() "/run/nginx.pid" failed (30: Read-only file system)`:           "/run",
		"mkdir: cannot create directory ‘/srv/out’: Read-only file system":                    "/srv/out",
		"/entry.sh: line 4: can't create /srv/conf/shop.ini: Read-only file system":           "/srv/conf",
		"/entry.sh: line 9: cannot create temp file for here-document: Read-only file system": "/tmp",
		"mktemp: failed to create file via template '/tmp/tmp.XXXXXX': Read-only file system": "/tmp",
		"open /srv/$(id)/x: read-only file system":                                            "",
		"2024-01-01 store.go:12: saving failed: read-only file system":                        "",
	} {
		failures := recognize(report.New(log))
		if len(failures) != 1 {
			t.Errorf("%q: %d failures", log, len(failures))
		} else if got, _, _ := strings.Cut(failures[0].Key, " "); got != want {
			t.Errorf("%q: got %q, want %q", log, got, want)
		}
	}
}

func TestProseIsNoError(t *testing.T) {
	if failures := recognize(report.New("Please support a read-only file system.")); len(failures) > 0 {
		t.Errorf("got %+v", failures)
	}
}

func TestTheReportSaysWhoseLogItShows(t *testing.T) {
	for above, want := range map[string]string{
		"kubectl logs -n shop -f web-5d8c7b9f6d-x2k4q -c proxy\n":         "web proxy",
		"oc -n shop logs statefulset/db --container=backup --tail 5\n":    "db backup",
		"kubectl logs old-0 -c first\nfine\nkubectl logs new-0\n":         "new ",
		"kubectl logs -l app=web\n":                                       " ",
		"kubectl logs $POD\nDefaulted container \"web\" out of: web, x\n": " web",
		"kubectl exec -it db-0 -- sh -c true\n":                           "db ",
		"[pod/web-5d8c7b9f6d-x2k4q/proxy] ":                               "web proxy",
		"web-5d8c7b9f6d-x2k4q proxy ":                                     "web proxy",
		"shop@web-5d8c7b9f6d-x2k4q:/srv$ make\n":                          "web ",
		"The `migrate` init container fails:\n":                           " migrate",
		"a-0  0/1  Error  1  1m\nb-0  0/1  CrashLoopBackOff  1  1m\n":     " ",
	} {
		failures := recognize(report.New(above + "open /tmp/x: read-only file system"))
		if len(failures) != 1 || failures[0].Key != "/tmp "+want {
			t.Errorf("%q: got %+v, want %q", above, failures, want)
		}
	}
}
