package render

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
)

// mostFailures is how many templates may be left out before the whole chart counts as failed.
const mostFailures = 8

// placeholderVersion matches a version that a release fills in, with which Helm would not load the chart.
var placeholderVersion = regexp.MustCompile(`(?m)^(version|appVersion): *["']?[$@{%<_A-Z].*`)

// renderChart renders a chart's own templates as `helm lint` would: `required` and `fail` pass,
// and no schema, kubeVersion or missing dependency is checked.
func renderChart(request Request) (Result, error) {
	var files []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(request.Files)) {
		content := strings.TrimPrefix(request.Files[name], "\ufeff")
		if path.Base(name) == "Chart.yaml" {
			content = placeholderVersion.ReplaceAllString(content, "$1: 0.0.0")
		}
		files = append(files, &archive.BufferedFile{Name: name, Data: []byte(content)})
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return Result{}, err
	}
	keepOnlyHelpers(loaded.Dependencies())
	overrides, err := common.ReadValues([]byte(request.Values))
	if err != nil {
		return Result{}, err
	}
	if err := chartutil.ProcessDependencies(loaded, overrides); err != nil {
		return Result{}, err
	}
	release := common.ReleaseOptions{Name: request.Release, Namespace: request.Namespace, Revision: 1, IsInstall: true}
	result := Result{Files: map[string]string{}, Failed: map[string]string{}}
	for {
		values, err := commonutil.ToRenderValuesWithSchemaValidation(loaded, overrides, release, common.DefaultCapabilities, true)
		if err != nil {
			return Result{}, err
		}
		outputs, err := engine.Engine{LintMode: true, CustomTemplateFuncs: repeatableFuncs()}.RenderWithContext(context.Background(), loaded, values)
		if err == nil {
			for name, output := range outputs {
				result.Files[strings.TrimPrefix(name, loaded.Name()+"/")] = output
			}
			return result, nil
		}
		culprit := slices.IndexFunc(loaded.Templates, func(t *common.File) bool {
			return !isHelper(t) && strings.Contains(err.Error(), loaded.Name()+"/"+t.Name+":")
		})
		if culprit < 0 || len(result.Failed) == mostFailures {
			return Result{}, err
		}
		result.Failed[loaded.Templates[culprit].Name] = err.Error()
		loaded.Templates = slices.Delete(loaded.Templates, culprit, culprit+1)
	}
}

func isHelper(t *common.File) bool { return strings.HasPrefix(path.Base(t.Name), "_") }

// keepOnlyHelpers drops the manifests of subcharts, each of which is an install of its own.
func keepOnlyHelpers(subcharts []*chart.Chart) {
	for _, subchart := range subcharts {
		subchart.Templates = slices.DeleteFunc(subchart.Templates, func(t *common.File) bool { return !isHelper(t) })
		keepOnlyHelpers(subchart.Dependencies())
	}
}

type certificate struct{ Cert, Key string }

// repeatableFuncs replaces the functions whose results vary, so that two renders can be compared.
func repeatableFuncs() template.FuncMap {
	funcs := template.FuncMap{
		"now":     func() time.Time { return time.Unix(0, 0).UTC() },
		"randInt": func(lowest, _ int) int { return lowest },
	}
	for _, name := range []string{"randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes"} {
		funcs[name] = func(length int) string { return strings.Repeat("x", length) }
	}
	for _, name := range []string{"uuidv4", "genPrivateKey", "htpasswd", "bcrypt", "encryptAES", "shuffle"} {
		funcs[name] = func(...any) string { return "generated" }
	}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		funcs[name] = func(...any) certificate { return certificate{"certificate", "key"} }
		funcs[name+"WithKey"] = funcs[name]
	}
	return funcs
}
