package standin

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
)

// serveGit speaks git's smart HTTP protocol, for fetches, by running the real git.
func (g *GitHub) serveGit(w http.ResponseWriter, r *http.Request) {
	service := cmp.Or(r.URL.Query().Get("service"), path.Base(r.URL.Path))
	if service != "git-upload-pack" {
		http.Error(w, "Unsupported service", http.StatusForbidden)
		return
	}
	var repo *Repo
	var denial reply
	g.do(func() { repo, denial = g.authorize(r, "contents", false) })
	// Git takes a token only as a password.
	if _, _, basic := r.BasicAuth(); !basic {
		repo, denial = nil, badCredentials()
	}
	if repo == nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		writeJSON(w, denial)
		return
	}

	command := repo.gitCommand(r.Context(), "-c", "uploadpack.allowReachableSHA1InWant=true", strings.TrimPrefix(service, "git-"), "--stateless-rpc")
	command.Stdout = w
	if r.Method == http.MethodGet {
		w.Header().Set("Content-Type", "application/x-"+service+"-advertisement")
		banner := "# service=" + service + "\n"
		_, _ = fmt.Fprintf(w, "%04x%s0000", len(banner)+4, banner)
		command.Args = append(command.Args, "--advertise-refs")
	} else {
		w.Header().Set("Content-Type", "application/x-"+service+"-result")
		command.Stdin = requestBody(r)
		_ = http.NewResponseController(w).EnableFullDuplex() // A recorder needs none.
	}
	command.Args = append(command.Args, repo.dir)
	_ = command.Run() // Git tells the client what went wrong.
}

func requestBody(r *http.Request) io.Reader {
	if r.Header.Get("Content-Encoding") == "gzip" {
		return must(gzip.NewReader(r.Body))
	}
	return r.Body
}
