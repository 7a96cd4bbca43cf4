//go:build integration

package rig

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Postgres starts a real PostgreSQL for the length of a test, and returns its URL. It listens only
// on a socket in a folder of its own.
func Postgres(tb testing.TB) string {
	tb.Helper()
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal("starting PostgreSQL: ", err)
		}
	}
	programs, err := postgresPrograms()
	must(err)
	// A test's own folder is closed to other users, and its path may be too long for a socket.
	dir, err := os.MkdirTemp("", "postgres") //nolint:usetesting // see above
	must(err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	owner, err := unprivileged(dir)
	must(err)
	command := func(name string, args ...string) *exec.Cmd {
		c := exec.Command(filepath.Join(programs, name), args...)
		c.Dir, c.SysProcAttr, c.Env = dir, owner, []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}
		return c
	}

	if output, err := command("initdb", "-D", "data", "--username=fixperms", "--auth=trust", "--encoding=UTF8", "--no-sync").CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, output)
	}
	server := command("postgres", "-D", "data", "-k", dir, "-c", "listen_addresses=")
	must(server.Start())
	tb.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	})
	address := "postgres://fixperms@/postgres?host=" + dir
	must(Await("PostgreSQL to start", func() bool {
		connection, err := pgx.Connect(context.Background(), address)
		return err == nil && connection.Close(context.Background()) == nil
	}))
	return address
}

// postgresPrograms finds the folder that holds initdb and postgres.
func postgresPrograms() (string, error) {
	if found, err := exec.LookPath("postgres"); err == nil {
		found, err = filepath.EvalSymlinks(found)
		return filepath.Dir(found), err
	}
	root, err := Root()
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin/postgres", filepath.Join(root, ".tools/postgresql/bin/postgres")} {
		if found, _ := filepath.Glob(pattern); len(found) > 0 {
			return filepath.Dir(found[len(found)-1]), nil
		}
	}
	return "", errors.Join(errors.New("postgres is not installed: `make integration` installs it"), err)
}

// unprivileged gives dir to nobody where this process is root, as whom PostgreSQL will not run.
func unprivileged(dir string) (*syscall.SysProcAttr, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid) // They are decimal on Unix.
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, os.Chown(dir, uid, gid)
}
