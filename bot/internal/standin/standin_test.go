package standin

import (
	"net/http"
	"strings"
	"testing"
)

// The App's tests prove little unless the stand-in refuses what GitHub would.
func TestRefusals(t *testing.T) {
	hub := Start(t.TempDir(), Manifest{Permissions: map[string]string{"contents": "write", "pull_requests": "write", "issues": "read"}})
	defer hub.Close()
	repo := hub.NewRepo("acme/operator", Files{"file": "text"})
	hub.NewRepo("acme/other", Files{"file": "text"})
	token := repo.Token(BotLogin)
	const api = apiRoot + "/repos/acme/operator"
	for _, c := range []struct {
		method, path, token, body string
		want                      int
	}{
		{"GET", api + "/contents/file", token, "", 200},
		{"GET", api + "/contents/file", "ghs_unknown", "", 401},
		{"GET", apiRoot + "/repos/acme/other/contents/file", token, "", 404},
		{"GET", apiRoot + "/app", token, "", 401},
		{"GET", api + "/actions/runs", token, "", 403},
		{"GET", "/acme/operator.git/info/refs?service=git-upload-pack", token, "", 401},
		{"POST", api + "/issues", token, `{"title": "t"}`, 403},
		{"POST", api + "/git/trees", token, `{"tree": [{"path": ".github/workflows/ci.yml", "mode": "100644", "content": ""}]}`, 403},
		{"POST", api + "/pulls", token, `{"title": "t", "base": "main", "head": "unpushed"}`, 422},
		{"POST", api + "/pulls", token, `{"title": "t", "base": "main", "head": "main"}`, 422},
	} {
		request := must(http.NewRequestWithContext(t.Context(), c.method, hub.URL()+c.path, strings.NewReader(c.body)))
		request.Header.Set("Authorization", "Bearer "+c.token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("%s %s %s gives %d, want %d", c.method, c.path, c.body, response.StatusCode, c.want)
		}
	}
}
