package rig

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/fixperms/fixperms/bot/internal/standin"
)

// A Server is a running `fixperms serve`.
type Server struct {
	// URL is the root of /webhook.
	URL string

	metricsURL string
	process    *os.Process
	done       chan struct{}
	exit       error
	log        sharedText
}

var listening = regexp.MustCompile(`"setting":"([a-z-]+)","address":"([^"]+)"`)

// Serve starts a server on loopback with its files in dir, and points the stand-in's webhook at it.
// Variables in env win over its own.
func Serve(hub *standin.GitHub, binary, dir string, env ...string) (*Server, error) {
	key := filepath.Join(dir, "app.pem")
	if err := os.WriteFile(key, hub.PrivateKey(), 0o600); err != nil {
		return nil, err
	}
	s := &Server{done: make(chan struct{})}
	command := exec.Command(binary, "serve")
	command.Dir, command.Stdout, command.Stderr = dir, &s.log, &s.log
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "FIXPERMS_") })
	command.Env = slices.Concat(inherited, []string{
		fmt.Sprint("FIXPERMS_APP_ID=", standin.AppID),
		"FIXPERMS_PRIVATE_KEY_FILE=" + key,
		"FIXPERMS_WEBHOOK_SECRET=" + standin.WebhookSecret,
		"FIXPERMS_GITHUB_API_URL=" + hub.APIURL(),
		"FIXPERMS_LISTEN=127.0.0.1:0",
		"FIXPERMS_METRICS_LISTEN=127.0.0.1:0",
	}, env)
	if err := command.Start(); err != nil {
		return nil, err
	}
	s.process = command.Process
	go func() {
		s.exit = command.Wait()
		close(s.done)
	}()

	addresses := map[string]string{}
	err := s.await("the server to listen", func() bool {
		for _, match := range listening.FindAllStringSubmatch(s.Log(), -1) {
			addresses[match[1]] = "http://" + match[2]
		}
		return len(addresses) == 2
	})
	if err != nil {
		s.Kill()
		return nil, err
	}
	s.URL, s.metricsURL = addresses["listen"], addresses["metrics-listen"]+"/metrics"
	hub.SetWebhook(s.URL + "/webhook")
	return s, nil
}

// await is [Await], but gives up when the server ends.
func (s *Server) await(what string, holds func() bool) error {
	err := Await(what, func() bool { return s.Exited() || holds() })
	if err == nil && s.Exited() {
		err = errors.Join(errors.New("the server has ended"), s.exit)
	}
	if err != nil {
		return fmt.Errorf("%w; its log:\n%s", err, s.Log())
	}
	return nil
}

// Log returns all that the server has written.
func (s *Server) Log() string { return s.log.String() }

// Metrics returns the server's metrics, or "" if it does not answer.
func (s *Server) Metrics() string {
	response, err := http.Get(s.metricsURL)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

// Idle waits until every stored job is finished.
func (s *Server) Idle() error {
	return s.await("the queue to empty", func() bool { return strings.Contains(s.Metrics(), "\nfixperms_queue_depth 0\n") })
}

// Exited reports whether the server has ended.
func (s *Server) Exited() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

// Stop sends SIGTERM, and returns how the server ended.
func (s *Server) Stop() error {
	_ = s.process.Signal(syscall.SIGTERM) // It may have ended already.
	<-s.done
	return s.exit
}

// Kill sends SIGKILL, and waits for the server to end.
func (s *Server) Kill() {
	_ = s.process.Kill()
	<-s.done
}

type sharedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *sharedText) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *sharedText) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
