package bot

import (
	"compress/gzip"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/oauth2"
	"golang.org/x/tools/txtar"

	"github.com/fixperms/fixperms/bot/internal/gh"
	"github.com/fixperms/fixperms/bot/internal/queue"
	"github.com/fixperms/fixperms/bot/internal/rig"
	"github.com/fixperms/fixperms/bot/internal/standin"
)

// beforeTheUpgrade is what people did while the first release ran. It answered the first command,
// was killed in the middle of the second, and never began the rest. The files in testdata are the
// database that it left, and the pull request and the answer that it wrote.
func beforeTheUpgrade(repo *standin.Repo, afterFirst, afterSecond func()) {
	ask(repo, forbidden("list", "nodes")) // #1, and its pull request is #2
	afterFirst()
	ask(repo, forbidden("get", "services")) // #3
	afterSecond()
	repo.Comment(1, maintainer, "/fix-perms\n"+forbidden("get", "pods"))
	repo.OpenIssue("stranger", "Me too", forbidden("list", "nodes")) // #4
}

func TestWhatTheFirstReleaseLeftCarriesOn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	repo := s.demoRepo()
	var branch string
	beforeTheUpgrade(repo, func() { branch = s.restorePull(repo) }, func() {})
	s.restoreQueue(repo)
	oldAnswer := repo.Issue(1).Comments[1]

	var err error
	s.binary, err = rig.Build(t.TempDir())
	s.check(err)
	server := s.start()
	s.check(server.Idle())
	wantLast := func(issue int, want string) {
		t.Helper()
		s.check(server.Idle())
		if comments := repo.Issue(issue).Comments; len(comments) == 0 || !strings.Contains(comments[len(comments)-1].Body, want) {
			t.Fatalf("#%d lacks %q: %+v\n%s", issue, want, comments, server.Log())
		}
	}
	wantLast(3, "Opened #5")
	wantLast(1, "Added the fix to #2")
	wantLast(4, "#2 already has the fix")

	repo.Comment(2, maintainer, "/fix-perms rebase")
	wantLast(2, "Rebuilt #2")
	if diff := repo.Diff(repo.Issue(2)); !strings.Contains(diff, "resources=nodes,") || !strings.Contains(diff, "resources=pods,") {
		t.Errorf("the rebuilt diff is:\n%s", diff)
	}
	if now := repo.Issue(1).Comments[1]; now.Body != oldAnswer.Body {
		t.Errorf("the old answer became:\n%s", now.Body)
	}

	repo.Close(2)
	repo.Comment(4, maintainer, "/fix-perms")
	wantLast(4, "Opened #6")
	if head := repo.Issue(6).Head; head != branch {
		t.Errorf("the same cause now has the branch %s, and had %s", head, branch)
	}
}

// restorePull writes the first release's pull request and answer as the App, and returns the branch.
func (s *site) restorePull(repo *standin.Repo) string {
	archive, err := txtar.ParseFile("testdata/first-release.txtar")
	s.check(err)
	texts := map[string]string{}
	commit := gh.NewCommit{
		Parent:     strings.TrimSpace(repo.Git("rev-parse", "main")),
		ParentTree: strings.TrimSpace(repo.Git("rev-parse", "main^{tree}")),
	}
	for _, file := range archive.Files {
		texts[file.Name] = string(file.Data)
		if path, inTree := strings.CutPrefix(file.Name, "tree/"); inTree {
			commit.Files = append(commit.Files, gh.File{Path: path, Mode: "100644", Content: string(file.Data)})
		}
	}
	commit.Message = texts["commit"]
	branch, ctx := strings.TrimSpace(texts["branch"]), s.tb.Context()

	token := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: repo.Token(standin.BotLogin)})
	client, err := gh.TokenRepo(ctx, s.APIURL(), token, standin.BotLogin, gh.Repository{Owner: gh.User{Login: "acme"}, Name: "operator"})
	s.check(err)
	hash, err := client.CreateCommit(ctx, commit)
	s.check(err)
	s.check(client.CreateBranch(ctx, branch, hash))
	_, err = client.CreatePull(ctx, gh.NewPull{Title: texts["title"], Body: texts["body"], Base: "main", Head: branch})
	s.check(err)
	s.check(client.CreateComment(ctx, 1, texts["answer"]))
	return branch
}

// restoreQueue unpacks the first release's database, and points its jobs at this stand-in's port.
func (s *site) restoreQueue(repo *standin.Repo) {
	packed, err := os.Open("testdata/first-release.db.gz")
	s.check(err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	s.check(err)
	content, err := io.ReadAll(unpacked)
	s.check(err)
	path := filepath.Join(s.dir, "fixperms.db")
	s.check(os.WriteFile(path, content, 0o600))

	db, err := sql.Open("sqlite", path)
	s.check(err)
	defer db.Close()
	var listed string
	s.check(db.QueryRow(`SELECT json_group_object(id, json(args)) FROM river_job`).Scan(&listed))
	var jobs map[int]queue.Job
	s.check(json.Unmarshal([]byte(listed), &jobs))
	oldURL := regexp.MustCompile(`http://127\.0\.0\.1:\d+/acme/operator`)
	for id, job := range jobs {
		payload := base64.StdEncoding.EncodeToString(oldURL.ReplaceAll(job.Payload, []byte(repo.URL())))
		_, err := db.Exec(`UPDATE river_job SET args = jsonb_set(args, '$.payload', ?) WHERE id = ?`, payload, id)
		s.check(err)
	}
}
