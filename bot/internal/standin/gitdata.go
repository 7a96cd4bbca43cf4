package standin

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/google/go-github/v60/github"
)

// Verifier is the committer of the commits that GitHub signs, and shows as Verified.
const Verifier = "web-flow"

func (r *Repo) getContents(c *call) reply {
	commit := r.revision(cmp.Or(c.URL.Query().Get("ref"), DefaultBranch))
	if commit == "" {
		return notFound()
	}
	file, err := must(r.commit(commit)).File(c.PathValue("path"))
	if err != nil {
		return notFound()
	}
	content := base64.StdEncoding.EncodeToString([]byte(must(file.Contents())))
	return ok(github.RepositoryContent{Type: new("file"), Encoding: new("base64"), Content: &content})
}

func (r *Repo) createBlob(c *call) reply {
	blob := decode[github.Blob](c)
	content := []byte(blob.GetContent())
	if blob.GetEncoding() == "base64" {
		content = must(base64.StdEncoding.DecodeString(blob.GetContent()))
	}
	return created(github.Blob{SHA: new(r.writeBlob(content).String())})
}

// maxTreeRequest is about the size at which GitHub gives up on a tree.
const maxTreeRequest = 2_500_000

func (r *Repo) createTree(c *call) reply {
	if len(c.body) > maxTreeRequest {
		return unprocessable("Sorry, your request timed out. It's likely that your input was too large to process.")
	}
	tree := decode[struct {
		Base    string             `json:"base_tree"`
		Entries []github.TreeEntry `json:"tree"`
	}](c)
	entries := map[string]object.TreeEntry{}
	for _, entry := range tree.Entries {
		if strings.HasPrefix(entry.GetPath(), ".github/workflows/") && r.hub.manifest.Permissions["workflows"] != "write" {
			return notAccessible()
		}
		hash := plumbing.NewHash(entry.GetSHA())
		if entry.Content != nil {
			hash = r.writeBlob([]byte(*entry.Content))
		}
		entries[entry.GetPath()] = object.TreeEntry{Mode: must(filemode.New(entry.GetMode())), Hash: hash}
	}
	return created(github.Tree{SHA: new(r.writeTree(plumbing.NewHash(tree.Base), entries).String())})
}

func (r *Repo) createCommit(c *call) reply {
	want := decode[struct {
		Message, Tree     string
		Parents           []string
		Author, Committer *github.CommitAuthor
	}](c)
	commit := &object.Commit{Message: want.Message, TreeHash: plumbing.NewHash(want.Tree), Author: r.signature(c.login)}
	commit.Committer = commit.Author
	if want.Author == nil && want.Committer == nil && strings.HasSuffix(c.login, "[bot]") {
		commit.Committer = r.signature(Verifier)
	}
	for _, parent := range want.Parents {
		commit.ParentHashes = append(commit.ParentHashes, plumbing.NewHash(parent))
	}
	return created(github.Commit{SHA: new(r.write(commit).String())})
}

type refRequest struct {
	Ref, SHA string
	Force    bool
}

func (r *Repo) createRef(c *call) reply {
	want := decode[refRequest](c)
	if protected := r.rules.ProtectedBranches; protected != nil && protected.MatchString(strings.TrimPrefix(want.Ref, "refs/heads/")) {
		return unprocessable("Repository rule violations found\n\nCannot create ref due to creations being restricted.\n\n")
	}
	if r.resolve(want.Ref) != "" {
		return unprocessable("Reference already exists")
	}
	if r.rules.GuardWorkflows && r.changesWorkflows(want.SHA) {
		return notAccessible()
	}
	if r.moveRef(want.Ref, want.SHA, "") != nil {
		return unprocessable("Reference update failed")
	}
	r.raise("push", c.login, payload{Ref: want.Ref})
	return created(github.Reference{Ref: &want.Ref, Object: &github.GitObject{SHA: &want.SHA}})
}

// changesWorkflows reports whether a commit's workflows differ from the default branch's.
func (r *Repo) changesWorkflows(commit string) bool {
	return must(r.git("diff", "--name-only", DefaultBranch, commit, "--", ".github/workflows")) != ""
}

func (r *Repo) updateRef(c *call) reply {
	want, ref := decode[refRequest](c), "refs/heads/"+c.PathValue("branch")
	old := r.resolve(ref)
	if old == "" {
		return unprocessable("Reference does not exist")
	}
	if !want.Force && len(r.commitsBetween(want.SHA, old)) > 0 {
		return unprocessable("Update is not a fast forward")
	}
	check(r.moveRef(ref, want.SHA, old))
	r.pushed(c.login, ref)
	return ok(github.Reference{Ref: &ref, Object: &github.GitObject{SHA: &want.SHA}})
}

// commitsBetween lists the commits that head has and base lacks, oldest first.
func (r *Repo) commitsBetween(base, head string) []string {
	return strings.Fields(must(r.git("rev-list", "--reverse", fmt.Sprintf("%s..%s", base, head), "--")))
}

func (r *Repo) compare(c *call) reply {
	from, to, _ := strings.Cut(c.PathValue("range"), "...")
	base, head := r.revision(from), r.revision(to)
	if base == "" || head == "" {
		return refusal(http.StatusNotFound, "Not Found")
	}
	var commits []*github.RepositoryCommit
	for _, sha := range r.commitsBetween(base, head) {
		commit := must(r.commit(sha))
		commits = append(commits, &github.RepositoryCommit{
			SHA: &sha, Author: user(commit.Author.Name), Committer: user(commit.Committer.Name),
			Commit: &github.Commit{Message: &commit.Message},
		})
	}
	shared := strings.TrimSpace(must(r.git("merge-base", base, head)))
	return ok(github.CommitsComparison{
		AheadBy: new(len(commits)), TotalCommits: new(len(commits)), Commits: page(c, commits),
		MergeBaseCommit: &github.RepositoryCommit{SHA: &shared}, Files: r.changedFiles(shared, head),
	})
}

// changedFiles lists no more than GitHub does, and does not say that there are more.
func (r *Repo) changedFiles(base, head string) []*github.CommitFile {
	const most = 300
	var files []*github.CommitFile
	for line := range strings.Lines(must(r.git("-c", "core.quotePath=false", "diff", "--name-status", "--find-renames", base, head, "--"))) {
		names := strings.Split(strings.TrimSuffix(line, "\n"), "\t")[1:]
		file := &github.CommitFile{Filename: &names[len(names)-1]}
		if len(names) > 1 {
			file.PreviousFilename = &names[0]
		}
		files = append(files, file)
	}
	return files[:min(len(files), most)]
}

// revision returns the commit that a branch's name or a hash stands for, or "".
func (r *Repo) revision(name string) string {
	if _, err := r.commit(name); err == nil && plumbing.IsHash(name) {
		return name
	}
	return r.resolve("refs/heads/" + name)
}
