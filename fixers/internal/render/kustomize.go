package render

import (
	"regexp"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"
)

var unwelcomeInName = regexp.MustCompile(`[^\w./:-]`)

// inMemory spells a path as the in-memory file system allows. References between files are
// relative, so a folder such as "1.8+" above them does no harm.
func inMemory(name string) string { return "/repo/" + unwelcomeInName.ReplaceAllString(name, "_") }

var preparing sync.WaitGroup

// prepareKustomize begins to read Kubernetes' schema, which takes longer than most builds do.
func prepareKustomize() { preparing.Go(func() { openapi.Schema() }) }

func buildKustomization(request Request) (Result, error) {
	preparing.Wait()
	files := filesys.MakeFsInMemory()
	for name, content := range request.Files {
		if err := files.WriteFile(inMemory(name), []byte(content)); err != nil {
			return Result{}, err
		}
	}
	options := krusty.MakeDefaultOptions() // plugins and Helm are off
	options.LoadRestrictions = types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(files, inMemory(request.Kustomization))
	if err != nil {
		return Result{}, err
	}
	built, err := resources.AsYaml()
	return Result{Files: map[string]string{"": string(built)}}, err
}
