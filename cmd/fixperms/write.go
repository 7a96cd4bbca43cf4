package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/fixperms/fixperms/fixers/plan"
)

// writeChanges replaces each file atomically. It stages them all first, so that a full disk or a
// file that was edited meanwhile leaves every file as it was.
func writeChanges(root *os.Root, changes []plan.Change) error {
	var staged []string
	defer func() {
		for _, temporary := range staged {
			_ = root.Remove(temporary) // gone already, unless something failed
		}
	}()
	for _, change := range changes {
		temporary := path.Join(path.Dir(change.Path), ".fixperms-"+rand.Text())
		staged = append(staged, temporary)
		if err := stage(root, temporary, change); err != nil {
			return fmt.Errorf("no file was changed, because %s cannot be written: %w", change.Path, err)
		}
	}
	for i, change := range changes {
		if err := root.Rename(staged[i], change.Path); err != nil {
			return fmt.Errorf("stopped after %d of %d files: %w", i, len(changes), err)
		}
	}
	return nil
}

func stage(root *os.Root, temporary string, change plan.Change) error {
	if change.Created {
		if _, err := root.Lstat(change.Path); err == nil {
			return fs.ErrExist
		}
		if err := root.MkdirAll(path.Dir(change.Path), 0o777); err != nil {
			return err
		}
		return create(root, temporary, change.After, 0o666)
	}

	info, err := root.Lstat(change.Path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	current, err := root.ReadFile(change.Path)
	if err != nil {
		return err
	}
	if string(current) != change.Before {
		return errors.New("it was edited while fixperms ran")
	}
	if err := create(root, temporary, change.After, 0o600); err != nil {
		return err
	}
	return root.Chmod(temporary, info.Mode())
}

func create(root *os.Root, name, content string, mode fs.FileMode) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Sync(), file.Close())
}
