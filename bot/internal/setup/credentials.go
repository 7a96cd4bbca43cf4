package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/go-github/v60/github"
	"go.yaml.in/yaml/v3"
)

// credentials names the two files that `fixperms serve` needs.
type credentials struct{ Settings, Key string }

// prepareCredentials finds out early what would stop a save, for GitHub gives the key only once.
func prepareCredentials(dir string) (credentials, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return credentials{}, err
	}
	files := credentials{Settings: filepath.Join(dir, "server.yml"), Key: filepath.Join(dir, "private-key.pem")}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return files, err
	}
	for _, name := range []string{files.Settings, files.Key} {
		if err := createPrivate(name, nil); errors.Is(err, os.ErrExist) {
			return files, fmt.Errorf("%s exists, and credentials are never overwritten: move it, or choose another folder with --dir", name)
		} else if err != nil {
			return files, err
		}
		if err := os.Remove(name); err != nil {
			return files, err
		}
	}
	return files, nil
}

func (c credentials) save(app *github.AppConfig, apiURL string) error {
	settings, err := yaml.Marshal(struct {
		AppID          int64  `yaml:"app-id"`
		PrivateKeyFile string `yaml:"private-key-file"`
		WebhookSecret  string `yaml:"webhook-secret"`
		GitHubAPIURL   string `yaml:"github-api-url"`
	}{app.GetID(), c.Key, app.GetWebhookSecret(), apiURL})
	if err != nil {
		return err
	}
	if err := createPrivate(c.Key, []byte(app.GetPEM())); err != nil {
		return err
	}
	if err := createPrivate(c.Settings, settings); err != nil {
		return errors.Join(err, os.Remove(c.Key)) // so that another try can create it
	}
	return nil
}

func createPrivate(name string, content []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
