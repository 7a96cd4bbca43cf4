package standin

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/google/go-github/v60/github"
)

// DefaultBranch is the default branch of every repository.
const DefaultBranch = "main"

// A Repo is a repository on which the App is installed.
type Repo struct {
	FullName string

	hub         *GitHub
	id          int64
	owner, name string
	dir         string
	objects     *filesystem.Storage
	rules       Rules
	roles       map[string]string
	issues      []*Issue // pull requests too; an issue's number is its index plus one
	checks      []*checkRun
	runs        []*github.WorkflowRun
	statuses    map[string][]*github.RepoStatus // by commit
}

// Rules are a repository's settings that make GitHub refuse things.
type Rules struct {
	NoDrafts       bool
	NoPullRequests bool
	// GuardWorkflows refuses a new branch whose workflows differ from the default branch's.
	GuardWorkflows bool
	// ProtectedBranches matches the branches that a ruleset forbids the App to create.
	ProtectedBranches *regexp.Regexp
}

// NewRepo makes a repository, named OWNER/NAME, whose one commit holds files.
func (g *GitHub) NewRepo(fullName string, files Files) *Repo {
	r := g.emptyRepo(fullName)
	g.do(func() {
		r.open()
		check(r.moveRef("refs/heads/"+DefaultBranch, r.commitFiles("founder", "", files), ""))
	})
	return r
}

// Import makes a repository from the HEAD of a git checkout, or else from the files of a folder.
func (g *GitHub) Import(fullName, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	steps := [][]string{{"fetch", "--quiet", "--keep", "--depth=1", dir, "HEAD:refs/heads/" + DefaultBranch}}
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		steps = [][]string{{"--work-tree", dir, "add", "--all"}, {"--work-tree", dir, "commit", "--quiet", "--message=Import"}}
	}
	r := g.emptyRepo(fullName)
	// GitHub serves packed repositories, which are much quicker to clone.
	for _, step := range append(steps, []string{"repack", "-adq"}) {
		if _, err := r.git(step...); err != nil {
			return nil, err
		}
	}
	g.do(r.open)
	return r, nil
}

func (g *GitHub) emptyRepo(fullName string) *Repo {
	r := &Repo{FullName: fullName, hub: g, roles: map[string]string{}, statuses: map[string][]*github.RepoStatus{}}
	r.owner, r.name, _ = strings.Cut(fullName, "/")
	r.dir = filepath.Join(g.dir, r.owner, r.name+".git")
	check(os.MkdirAll(r.dir, 0o750))
	must(r.git("init", "--quiet", "--bare", "--template=", "--initial-branch="+DefaultBranch))
	return r
}

func (r *Repo) open() {
	r.id = r.hub.nextID()
	r.objects = filesystem.NewStorage(osfs.New(r.dir), cache.NewObjectLRUDefault())
	r.hub.repos[r.FullName] = r
	if r.hub.owners[r.owner] == 0 {
		r.hub.owners[r.owner] = r.hub.nextID()
	}
}

// SetRules replaces the repository's settings.
func (r *Repo) SetRules(rules Rules) { r.hub.do(func() { r.rules = rules }) }

// Grant gives a person a role: admin, maintain, write, triage or read.
func (r *Repo) Grant(login, role string) { r.hub.do(func() { r.roles[login] = role }) }

// ID is the repository's id.
func (r *Repo) ID() int64 { return r.id }

// URL is the address of the repository's page, and of git.
func (r *Repo) URL() string { return r.hub.URL() + "/" + r.FullName }

// Git runs git in the repository, and returns its output.
func (r *Repo) Git(args ...string) string {
	return locked(r.hub, func() string { return must(r.git(args...)) })
}

func (r *Repo) git(args ...string) (string, error) {
	var stderr strings.Builder
	command := r.gitCommand(context.Background(), args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(output), nil
}

// gitCommand shuts out the user's git settings, which could sign commits or convert line ends.
func (r *Repo) gitCommand(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = r.dir
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + r.dir, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=founder", "GIT_AUTHOR_EMAIL=founder@example.com",
		"GIT_COMMITTER_NAME=founder", "GIT_COMMITTER_EMAIL=founder@example.com",
	}
	return command
}

// repositoryJSON has a list among its custom properties, which go-github v60 cannot decode.
type repositoryJSON struct {
	github.Repository
	CustomProperties map[string][]string `json:"custom_properties"`
}

func (r *Repo) json() repositoryJSON {
	return repositoryJSON{
		github.Repository{
			ID: &r.id, NodeID: new(r.ownNodeID()), Name: &r.name, FullName: &r.FullName, Owner: user(r.owner),
			HTMLURL: new(r.URL()), CloneURL: new(r.URL() + ".git"), DefaultBranch: new(DefaultBranch),
		},
		map[string][]string{"teams": {"platform", "security"}},
	}
}

func (r *Repo) ownNodeID() string { return fmt.Sprint("R_", r.id) }

func (r *Repo) getRepository(*call) reply { return ok(r.json()) }

func (r *Repo) getPermission(c *call) reply {
	// As in a public repository, anyone at all may read.
	level := map[string]string{"admin": "admin", "maintain": "write", "write": "write"}[r.roles[c.PathValue("login")]]
	return ok(github.RepositoryPermissionLevel{Permission: new(cmp.Or(level, "read")), User: user(c.PathValue("login"))})
}
