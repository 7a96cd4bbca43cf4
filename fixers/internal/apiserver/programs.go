//go:build integration

package apiserver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

var condaPackages = []string{"kubernetes-server=1.34", "kubernetes-client=1.34", "etcd"}

type programs struct{ etcd, apiserver, kubectl string }

// findPrograms looks in KUBEBUILDER_ASSETS and on PATH, and otherwise installs into .tools.
func findPrograms() (programs, error) {
	if found, ok := programsIn(os.Getenv("KUBEBUILDER_ASSETS"), ""); ok {
		return found, nil
	}
	dir, err := install()
	if err != nil {
		return programs{}, fmt.Errorf("etcd, kube-apiserver and kubectl are not in KUBEBUILDER_ASSETS or on PATH, and installing them failed: %w", err)
	}
	found, ok := programsIn(dir)
	if !ok {
		return found, fmt.Errorf("%s lacks etcd, kube-apiserver or kubectl: delete its parent and try again", dir)
	}
	return found, nil
}

// programsIn takes each program from the first folder that has it. The empty name means PATH.
func programsIn(dirs ...string) (found programs, complete bool) {
	find := func(name string) string {
		for _, dir := range dirs {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				if path, err = filepath.Abs(path); err == nil {
					return path
				}
			}
		}
		return ""
	}
	found = programs{etcd: find("etcd"), apiserver: find("kube-apiserver"), kubectl: find("kubectl")}
	return found, found.etcd != "" && found.apiserver != "" && found.kubectl != ""
}

// install returns the folder that holds the programs.
func install() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(filepath.Dir(strings.TrimSpace(string(goMod))), ".tools", "kubernetes")
	if err := os.MkdirAll(filepath.Dir(prefix), 0o777); err != nil {
		return "", err
	}

	// Test binaries run side by side, and only one may install.
	lock, err := os.Create(prefix + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}

	bin := filepath.Join(prefix, "bin")
	if _, ok := programsIn(bin); ok {
		return bin, nil
	}
	cmd := exec.Command("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge")
	cmd.Args = append(cmd.Args, condaPackages...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return bin, nil
}
