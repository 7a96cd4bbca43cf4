package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fixperms/fixperms/config"
)

func newConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Work with a repository's " + config.RepositoryPath,
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("config needs a subcommand: check")
		},
	}
	cmd.AddCommand(newConfigCheckCommand())
	return cmd
}

func newConfigCheckCommand() *cobra.Command {
	var repo string
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Validate " + config.RepositoryPath,
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			check, target := checkRepository, repo
			if len(args) > 0 {
				check, target = checkFile, args[0]
			}
			verdict, err := check(target)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), verdict)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&repo, "repo", ".", "the `DIR` that holds the repository, if no FILE is given")
	return cmd
}

func checkFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = parseSettings(name, file)
	return name + " is valid.", err
}

func checkRepository(dir string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", fmt.Errorf("--repo: %w", err)
	}
	defer root.Close()
	name := filepath.Join(dir, config.RepositoryPath)
	_, found, err := repositorySettings(root.FS())
	if !found {
		return "There is no " + name + ", so the defaults apply.", err
	}
	return name + " is valid.", err
}

// repositorySettings gives the defaults where the repository has no file.
func repositorySettings(files fs.FS) (settings config.Repository, found bool, err error) {
	file, err := files.Open(config.RepositoryPath)
	if errors.Is(err, fs.ErrNotExist) {
		// Ignoring this would ignore the denials in it.
		misspelt := strings.TrimSuffix(config.RepositoryPath, ".yml") + ".yaml"
		if _, err := fs.Stat(files, misspelt); err == nil {
			return settings, false, fmt.Errorf("%s is not read: rename it to %s", misspelt, config.RepositoryPath)
		}
		return config.DefaultRepository(), false, nil
	}
	if err != nil {
		return settings, false, err
	}
	defer file.Close()
	settings, err = parseSettings(config.RepositoryPath, file)
	return settings, true, err
}

func parseSettings(name string, file io.Reader) (config.Repository, error) {
	content, err := io.ReadAll(io.LimitReader(file, config.MaxRepositoryBytes+1))
	if err != nil {
		return config.Repository{}, err
	}
	settings, err := config.ParseRepository(content)
	if err != nil {
		return settings, fmt.Errorf("%s is not valid:\n  %s", name, strings.ReplaceAll(err.Error(), "\n", "\n  "))
	}
	return settings, nil
}
