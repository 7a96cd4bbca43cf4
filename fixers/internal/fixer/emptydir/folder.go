package emptydir

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/image"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/tree"
)

var (
	// scratch matches the outermost folder of a path that by convention holds nothing of worth.
	scratch     = regexp.MustCompile(`^(?:/var/(?:cache|log)/[^/]+|/(?:var/)?run/[^/]+|.*?/(?:\.?te?mp|\.?cache|\.npm|logs?|pids|scratch|run))(?:/|$)`)
	lasting     = regexp.MustCompile(`(?i)/(data|db|database|storage|uploads?|backups?|pgdata)$|^/data/|^/var/lib/(mysql|postgresql|mongo|redis|etcd)`)
	kernel      = regexp.MustCompile(`^/(sys|proc|dev)(/|$)`)
	credentials = regexp.MustCompile(`^/(var/)?run/secrets/`)
	// projection matches the link, and the timestamped folder, through which the kubelet swaps a volume's files.
	projection = regexp.MustCompile(`/\.\.(data|\d{4}_\d\d_\d\d_[\d_.]+)(/|$)`)
	system     = regexp.MustCompile(`^/((usr|usr/local)/?)?(s?bin|lib|lib64|share)?$|^/(etc|opt|var|var/lib|home)$`)
	fileName   = regexp.MustCompile(`[^/]\.[a-z]{2,6}$`)
	code       = regexp.MustCompile(`/(__pycache__|node_modules)$`)
	random     = regexp.MustCompile(`\d{5,}|X{6}|[0-9a-f]{8}[0-9a-f-]*`)
)

// stablePath returns the path with the random parts of its last name as "*".
func (w write) stablePath() string {
	folder, name := path.Split(w.path)
	return folder + random.ReplaceAllString(name, "*")
}

// madeFolder reports whether the path itself can be the mount: the image lacks it, and it is the same each time.
func (w write) madeFolder() bool {
	return w.action == makesFolder && w.stablePath() == w.path && !fileName.MatchString(w.path)
}

// folder returns the folder to mount: the least that covers the write and those like it.
func (w write) folder() string {
	if at := projection.FindStringIndex(w.path); at != nil && at[0] > 0 {
		return w.path[:at[0]]
	}
	folder := w.path
	if !w.madeFolder() && (w.action != alters || fileName.MatchString(w.path)) && w.path != "" {
		folder = path.Dir(w.path)
	}
	if found := scratch.FindString(folder); found != "" {
		return strings.TrimSuffix(found, "/")
	}
	return folder
}

// objection says in prose why a mount at the folder would do harm, and what to try instead.
// The container, and the file that builds its image, are nil where they are not known.
func (w write) objection(env fixer.Env, c *pods.Container, file *image.Dockerfile, folder string) (why, next string) {
	at := text.Code(folder)
	redirect := "the program write to a folder of its own, or let an init container copy " + at + " into an emptyDir that is then mounted there."
	elsewhere := "Make " + redirect
	confirm := "If " + at + " is empty in the image and what is written there may be lost, run again with " + text.Code("path="+folder) + ". Otherwise "
	if kernel.MatchString(folder) {
		return at + " belongs to the kernel, and a volume cannot stand in for it.", "Set such values through the pod's `securityContext.sysctls`, or on the node."
	}
	if credentials.MatchString(w.path) {
		return text.Code(w.path) + " is where the kubelet mounts credentials, always read-only.", "Make the program write to a folder of its own, such as `/tmp`."
	}
	if projection.MatchString(w.path) {
		return "The path " + text.Code(w.path) + " leads into the kubelet's own folder of a ConfigMap or Secret volume, which is always read-only.",
			"Copy its files into an emptyDir from an init container, and let the program write there. Or stop the program from writing there."
	}
	if system.MatchString(folder) || env.Hints.Path == "" && path.Dir(folder) == "/usr/local" { // an installer's place, and read-only on macOS
		return "The write goes to " + text.Code(w.path) + ", and an emptyDir at " + at + " would hide the image's own files.", "Make the program write to a folder of its own, such as `/tmp`."
	}
	if step, fills := file.Fills(env.Repo.Tree, folder); fills {
		return "An emptyDir at " + at + " would hide the files that " + file.Place(step) + " puts in the image.", elsewhere
	}
	if c != nil {
		if program := c.Node.Get("command").Strings(); len(program) > 0 && tree.Inside(program[0], folder) {
			return "An emptyDir at " + at + " would hide " + text.Code(program[0]) + ", which the container runs.", elsewhere
		}
		if policy := forbiddingPolicy(c.Pod.Install); policy != nil {
			return "The policy at " + text.Place(policy.Path, policy.Line()) + " allows no emptyDir, so a cluster that enforces it would reject the pod.",
				"If the pod may have one, add `emptyDir` to that policy's `volumes`, and run again."
		}
	}
	if env.Hints.Path != "" || scratch.MatchString(folder) || c != nil && (folder == temporaryFolder(c) || folder == javaFolder(c, file)) {
		return "", ""
	}
	if lasting.MatchString(folder) {
		return at + " looks like a place for data that must last, and an emptyDir is wiped whenever the pod is replaced.", confirm + "mount a persistent volume there."
	}
	if w.madeFolder() && !code.MatchString(folder) || file.Prepares(folder) && folder != file.WorkDir() {
		return "", ""
	}
	return "The write goes to " + text.Code(w.path) + ". The folder " + at + " is part of the image and no usual place for temporary files, so an emptyDir would hide whatever the image holds there.", confirm + "make " + redirect
}

// forbiddingPolicy returns an SCC or a PodSecurityPolicy of the install, where each of them lists other volumes than emptyDir.
func forbiddingPolicy(in *install.Install) *install.Object {
	policies := in.Objects("SecurityContextConstraints", "PodSecurityPolicy")
	if len(policies) == 0 || slices.ContainsFunc(policies, func(policy *install.Object) bool {
		volumes := cmp.Or(policy.Node().Get("volumes"), policy.Node().Get("spec", "volumes")).Strings()
		return len(volumes) == 0 || slices.Contains(volumes, "emptyDir") || slices.Contains(volumes, "*")
	}) {
		return nil
	}
	return policies[0]
}
