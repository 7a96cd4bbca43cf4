package install

import (
	"path"
	"slices"
	"strings"
)

type bundleLayout struct{ asWritten }

func (bundleLayout) traits() Traits { return Traits{noun: "OLM bundle", ByOLM: true} }

// find makes an install of each CSV, with the other files of its bundle's folder.
func (bundleLayout) find(r *Repo, taken map[string]bool) []*recipe {
	var bundles []*recipe
	for folder, names := range byFolder(r.looseManifests(taken)) {
		csvs := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !strings.Contains(r.Text(name), CSVKind) || !r.holdsKind(name, CSVKind)
		})
		ownFolder := len(csvs) == 1 && (path.Base(folder) == "manifests" || versionIn(path.Base(folder)) != "") &&
			!slices.ContainsFunc(names, func(name string) bool { return r.holdsKind(name, "Deployment") })
		for _, csv := range csvs {
			bundle := &recipe{Path: csv, Files: []string{csv}}
			if ownFolder {
				bundle.Files = slices.Clone(names)
			}
			for _, name := range bundle.Files {
				taken[name] = true
			}
			bundles = append(bundles, bundle)
		}
	}
	return bundles
}
