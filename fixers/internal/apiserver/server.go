//go:build integration

package apiserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

const startDeadline = 3 * time.Minute

type server struct {
	programs  programs
	dir       string
	processes []*process
}

func start() (*server, error) {
	found, err := findPrograms()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "fixperms-apiserver")
	if err != nil {
		return nil, err
	}
	s := &server{programs: found, dir: dir}
	if err = s.launch(); err == nil {
		err = s.awaitReady()
	}
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("starting the API server: %w", err)
	}
	return s, nil
}

func (s *server) launch() error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	etcd, peer, port := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1], ports[2]
	if err := s.writeSettings(port); err != nil {
		return err
	}
	err = s.spawn(s.programs.etcd, "--name=test", "--data-dir=etcd",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=test="+peer)
	if err != nil {
		return err
	}
	return s.spawn(s.programs.apiserver, "--etcd-servers="+etcd, "--secure-port="+port,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--cert-dir=certs", "--token-auth-file=tokens.csv", "--service-cluster-ip-range=10.0.0.0/16",
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file=key.pem", "--service-account-signing-key-file=key.pem",
		"--authorization-mode=RBAC", "--allow-privileged",
		"--audit-policy-file=audit.yaml", "--audit-log-path="+auditLog,
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement", "--disable-admission-plugins=ServiceAccount")
}

const kubeconfig = `apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: "https://127.0.0.1:%s", certificate-authority: certs/apiserver.crt}}]
users: [{name: admin, user: {token: %s}}]
`

func (s *server) writeSettings(port string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return err
	}
	token := rand.Text()
	write := func(name string, content []byte) error {
		return os.WriteFile(filepath.Join(s.dir, name), content, 0o600)
	}
	return errors.Join(
		write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})),
		write("audit.yaml", []byte(auditPolicy)),
		write("tokens.csv", []byte(token+",admin,admin,system:masters\n")),
		write("kubeconfig", fmt.Appendf(nil, kubeconfig, port, token)),
	)
}

func freePorts(n int) ([]string, error) {
	var ports []string
	for range n {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		defer listener.Close() // not before all are chosen, so that they differ
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

func (s *server) awaitReady() error {
	admin := Client{server: s}
	for deadline := time.Now().Add(startDeadline); ; time.Sleep(300 * time.Millisecond) {
		_, err := admin.Kubectl("", "get", "--request-timeout=10s", "--raw=/readyz")
		if err == nil {
			// The server makes this namespace on its own, a moment later.
			_, err = admin.Kubectl("", "get", "--request-timeout=10s", "--raw=/api/v1/namespaces/default")
		}
		if err == nil {
			return nil
		}
		for _, p := range s.processes {
			select {
			case <-p.ended:
				return fmt.Errorf("%s ended:\n%s", p.name, p.lastWords())
			default:
			}
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("not ready after %s: %w\n%s", startDeadline, err, s.processes[len(s.processes)-1].lastWords())
		}
	}
}

func (s *server) stop() {
	for _, p := range slices.Backward(s.processes) {
		p.lifeline.Close()
		<-p.ended
		p.log.Close()
	}
	os.RemoveAll(s.dir)
}

// A process runs until its lifeline is closed.
type process struct {
	name     string
	lifeline io.Closer
	log      *os.File
	ended    chan struct{}
}

// watchdog runs a program until standard input closes, and then removes the folder $0. The system
// closes it however the test binary ends, so even a panic or a timeout leaves nothing behind.
const watchdog = `trap '' INT; exec 3<&0; "$@" & program=$!
(read -r _ <&3; kill -9 $program) & reader=$!
wait $program; kill $reader; rm -rf "$0"`

func (s *server) spawn(program string, args ...string) error {
	log, err := os.CreateTemp(s.dir, "log")
	if err != nil {
		return err
	}
	cmd := exec.Command("sh", append([]string{"-c", watchdog, s.dir, program}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return errors.Join(err, log.Close())
	}
	p := &process{filepath.Base(program), lifeline, log, make(chan struct{})}
	s.processes = append(s.processes, p)
	go func() {
		_ = cmd.Wait() // the log says why
		close(p.ended)
	}()
	return nil
}

// lastWords reads through the open file, for the folder may be gone.
func (p *process) lastWords() []byte {
	tail := make([]byte, 4096)
	size, _ := p.log.Seek(0, io.SeekEnd)
	n, _ := p.log.ReadAt(tail, max(0, size-int64(len(tail))))
	return tail[:n]
}
