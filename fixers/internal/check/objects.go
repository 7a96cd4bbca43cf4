package check

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/gosrc"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// stillParses refuses an edit that breaks the syntax of a file.
func stillParses(before, after *install.Repo, name string) error {
	if path.Ext(name) == ".go" {
		if _, err := gosrc.Parse(name, after.Text(name)); err != nil {
			return errors.New("the file would no longer be Go")
		}
	}
	old := before.Docs(name)
	for i, doc := range after.Docs(name) {
		if i < len(old) && old[i].Text() == doc.Text() {
			continue
		}
		wasManifest := i >= len(old) || old[i].Root().IsMap()
		if wasManifest && doc.Err() != nil {
			return errors.New("the file would no longer parse")
		}
	}
	return nil
}

// onlyClaimedFields refuses an edit after which the install differs outside the step's fields.
func onlyClaimedFields(before, after *install.Install, step fixer.Step) error {
	if before.RenderErr() == nil && after.RenderErr() != nil {
		return errors.New("it would no longer render")
	}
	remaining := after.Objects()
	for _, old := range before.Objects() {
		at := slices.IndexFunc(remaining, func(o *install.Object) bool { return o.Kind == old.Kind && o.Name() == old.Name() })
		if at < 0 && old.Kind == step.Renames {
			at = slices.IndexFunc(remaining, func(o *install.Object) bool { return o.Kind == old.Kind && o.Path == old.Path })
		}
		if at < 0 {
			return fmt.Errorf("%s %s would be lost", old.Kind, text.Code(before.Label(old.Name())))
		}
		if old.Node().Doc().Text() != remaining[at].Node().Doc().Text() {
			if keys, differs := difference(old.Node(), remaining[at].Node(), step.Fields); differs {
				return fmt.Errorf("%s of %s %s would change too", text.Code(strings.Join(keys, ".")), old.Kind, text.Code(before.Label(old.Name())))
			}
		}
		remaining = slices.Delete(remaining, at, at+1)
	}
	for _, added := range remaining {
		if !slices.Contains(step.Creates, added.Kind) {
			return fmt.Errorf("%s %s would be added too", added.Kind, text.Code(after.Label(added.Name())))
		}
	}
	return nil
}

// difference returns the keys that lead to the first place where two nodes differ, outside the
// allowed keys. Charts annotate pods with checksums of other templates, so those do not count.
func difference(a, b *yamldoc.Node, allowed []string) (keys []string, differs bool) {
	if a.IsAlias() || b.IsAlias() { // never followed, since one can hold itself
		return nil, a == nil || b == nil || a.Source() != b.Source()
	}
	if a.Value() != b.Value() || len(a.Items()) != len(b.Items()) {
		return nil, true
	}
	others := b.Items()
	for i, item := range a.Items() {
		if keys, differs := difference(item, others[i], allowed); differs {
			return keys, true
		}
	}
	compared := map[string]bool{}
	for _, entry := range append(a.Entries(), b.Entries()...) {
		key := entry.Key()
		if compared[key] || slices.Contains(allowed, key) || strings.Contains(key, "checksum") {
			continue
		}
		compared[key] = true
		if keys, differs := difference(a.Get(key), b.Get(key), allowed); differs {
			return append([]string{key}, keys...), true
		}
	}
	return nil, false
}
