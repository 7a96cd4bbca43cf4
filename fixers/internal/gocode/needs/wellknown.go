package needs

import (
	"path"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/gocode"
	"github.com/fixperms/fixperms/fixers/internal/kube"
)

// wellKnown maps the import paths of widely used APIs and of their clients to groups. The first
// entry whose path is a part of the import path, and whose folder fits, decides. The folder is the
// one above the version, and stands for * in the group.
var wellKnown = []struct{ path, folder, group string }{
	{"k8s.io/apiextensions-apiserver/", "apiextensions", "apiextensions.k8s.io"},
	{"k8s.io/kube-aggregator/", "apiregistration", "apiregistration.k8s.io"},
	{"k8s.io/metrics/", "metrics", "metrics.k8s.io"},
	{"sigs.k8s.io/gateway-api/apisx/", "", "gateway.networking.x-k8s.io"},
	{"sigs.k8s.io/gateway-api/", "experimental", "gateway.networking.x-k8s.io"},
	{"sigs.k8s.io/gateway-api/", "", "gateway.networking.k8s.io"},
	{"sigs.k8s.io/cluster-api/api/", "api core", "cluster.x-k8s.io"},
	{"sigs.k8s.io/cluster-api/exp/api/", "", "cluster.x-k8s.io"},
	{"sigs.k8s.io/external-dns/", "", "externaldns.k8s.io"},
	{"sigs.k8s.io/jobset/", "", "jobset.x-k8s.io"},
	{"sigs.k8s.io/kueue/", "kueue", "kueue.x-k8s.io"},
	{"sigs.k8s.io/lws/", "leaderworkerset", "leaderworkerset.x-k8s.io"},
	{"sigs.k8s.io/mcs-api/", "", "multicluster.x-k8s.io"},
	{"sigs.k8s.io/scheduler-plugins/", "scheduling", "scheduling.x-k8s.io"},
	{"/external-snapshotter/", "volumegroupsnapshot groupsnapshot", "groupsnapshot.storage.k8s.io"},
	{"/external-snapshotter/", "", "snapshot.storage.k8s.io"},
	{"/prometheus-operator/", "monitoring", "monitoring.coreos.com"},
	{"/cert-manager/", "certmanager", "cert-manager.io"},
	{"/cert-manager/", "acme", "acme.cert-manager.io"},
	{"github.com/openshift/api/", "operatoringress", "ingress.operator.openshift.io"},
	{"github.com/openshift/api/", "imageregistry", "imageregistry.operator.openshift.io"},
	{"github.com/openshift/api/", openShiftGroups, "*.openshift.io"},
	{"github.com/openshift/client-go/", openShiftGroups, "*.openshift.io"},
	{"github.com/openshift/cloud-credential-operator/", "cloudcredential", "cloudcredential.openshift.io"},
	{"github.com/open-telemetry/opentelemetry-operator/", "apis", "opentelemetry.io"},
	{"/operator-lifecycle-manager/pkg/package-server/", "", "packages.operators.coreos.com"},
	{"github.com/operator-framework/", "operators", "operators.coreos.com"},
	{"istio.io/client-go/", "networking security telemetry extensions", "*.istio.io"},
	{"knative.dev/", "serving eventing messaging sources", "*.knative.dev"},
	{"github.com/kedacore/keda/", "keda", "keda.sh"},
	{"github.com/tektoncd/pipeline/", "pipeline tekton", "tekton.dev"},
	{"github.com/argoproj/", "application workflow rollouts argoproj", "argoproj.io"},
	{"github.com/fluxcd/source-controller/", "", "source.toolkit.fluxcd.io"},
	{"github.com/fluxcd/helm-controller/", "", "helm.toolkit.fluxcd.io"},
	{"github.com/fluxcd/kustomize-controller/", "", "kustomize.toolkit.fluxcd.io"},
	{"github.com/vmware-tanzu/velero/", "velero", "velero.io"},
	{"/network-attachment-definition-client/", "", "k8s.cni.cncf.io"},
	{"kubevirt.io/api/", "core", "kubevirt.io"},
	{"kubevirt.io/containerized-data-importer", "core", "cdi.kubevirt.io"},
	{"open-cluster-management.io/api/", "addon cluster operator work", "*.open-cluster-management.io"},
	{"volcano.sh/apis/", "batch scheduling", "*.volcano.sh"},
}

const openShiftGroups = `apps authorization build cloudcredential config console image machine machineconfiguration network oauth
	operator project quota route security template user`

// irregularPlurals corrects the resources whose names do not follow from their kinds.
var irregularPlurals = map[string]string{
	"securitycontextconstraintses": "securitycontextconstraints",
	"networkattachmentdefinitions": "network-attachment-definitions",
	"podmetricses":                 "pods",
	"nodemetricses":                "nodes",
}

// folderOf returns the folder that holds a package's versions, or the package's own where it has none.
func folderOf(importPath string) string {
	return path.Base(gocode.APIVersion.ReplaceAllString(importPath, ""))
}

func wellKnownGroup(importPath string) packageGroup {
	folder := folderOf(importPath)
	if strings.HasPrefix(importPath, "k8s.io/client-go/") {
		return builtinGroup(folder)
	}
	for _, known := range wellKnown {
		if strings.Contains(importPath+"/", known.path) && (known.folder == "" || slices.Contains(strings.Fields(known.folder), folder)) {
			return packageGroup{strings.Replace(known.group, "*", folder, 1), true}
		}
	}
	if strings.HasSuffix(folder, ".k8s.io") && gocode.APIVersion.MatchString(importPath) { // the folder is named after its group
		return packageGroup{folder, true}
	}
	return packageGroup{}
}

// builtinGroup returns the group that client-go calls by a word.
func builtinGroup(word string) packageGroup {
	if word == "core" {
		return packageGroup{"", true}
	}
	for _, group := range []string{word, word + ".k8s.io", word + ".authorization.k8s.io", word + ".apiserver.k8s.io"} {
		if kube.IsBuiltinGroup(group) {
			return packageGroup{group, true}
		}
	}
	return packageGroup{}
}
