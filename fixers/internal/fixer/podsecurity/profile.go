package podsecurity

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/text"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

var baseline = api.LevelVersion{Level: api.LevelBaseline, Version: api.LatestVersion()}

var evaluator = sync.OnceValues(func() (policy.Evaluator, error) { return policy.NewEvaluator(policy.DefaultChecks(), nil) })

// typed reads what the profiles judge. The rest of a manifest may hold placeholders of any type.
func typed(pod *pods.Pod) (*corev1.PodSpec, error) {
	spec, node := &corev1.PodSpec{}, pod.Spec()
	err := errors.Join(
		node.Get("securityContext").Decode(&spec.SecurityContext), node.Get("os").Decode(&spec.OS), node.Get("hostUsers").Decode(&spec.HostUsers),
		node.Get("hostNetwork").Decode(&spec.HostNetwork), node.Get("hostPID").Decode(&spec.HostPID), node.Get("hostIPC").Decode(&spec.HostIPC),
	)
	for _, item := range node.Get("volumes").Items() {
		volume := corev1.Volume{Name: item.Get("name").Value()}
		bare := yamldoc.Format(yamldoc.Map{{Key: cmp.Or(pods.VolumeType(item), "emptyDir"), Value: yamldoc.Map{}}})
		err = errors.Join(err, yamldoc.Split("", bare)[0].Root().Decode(&volume.VolumeSource))
		spec.Volumes = append(spec.Volumes, volume)
	}
	for _, c := range pod.Containers {
		container := corev1.Container{Name: c.Name}
		err = errors.Join(err, c.Node.Get("securityContext").Decode(&container.SecurityContext))
		for _, item := range c.Node.Get("ports").Items() {
			var port corev1.ContainerPort
			err = errors.Join(err, item.Get("hostPort").Decode(&port.HostPort))
			container.Ports = append(container.Ports, port)
		}
		container.LivenessProbe, container.ReadinessProbe = probeOf(c.Node.Get("livenessProbe")), probeOf(c.Node.Get("readinessProbe"))
		container.StartupProbe = probeOf(c.Node.Get("startupProbe"))
		container.Lifecycle = &corev1.Lifecycle{PostStart: hookOf(c.Node.Get("lifecycle", "postStart")), PreStop: hookOf(c.Node.Get("lifecycle", "preStop"))}
		spec.Containers = append(spec.Containers, container)
	}
	return spec, err
}

// hookOf reads the hosts that a lifecycle hook or a probe calls.
func hookOf(handler *yamldoc.Node) *corev1.LifecycleHandler {
	return &corev1.LifecycleHandler{
		HTTPGet:   &corev1.HTTPGetAction{Host: handler.Get("httpGet", "host").Value()},
		TCPSocket: &corev1.TCPSocketAction{Host: handler.Get("tcpSocket", "host").Value()},
	}
}

func probeOf(probe *yamldoc.Node) *corev1.Probe {
	hosts := hookOf(probe)
	return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: hosts.HTTPGet, TCPSocket: hosts.TCPSocket}}
}

// breaches returns the reasons for which admission would refuse the spec.
func breaches(profile api.LevelVersion, spec *corev1.PodSpec) []string {
	checks, err := evaluator()
	if err != nil {
		return []string{err.Error()}
	}
	return policy.AggregateCheckResults(checks.EvaluatePod(profile, &metav1.ObjectMeta{}, spec)).ForbiddenReasons
}

func admitted(profile api.LevelVersion, pod *pods.Pod) bool {
	spec, err := typed(pod)
	return err == nil && len(breaches(profile, spec)) == 0
}

// askedPrivileges returns the reasons that would remain with every missing field filled in. They
// are what the pod asks for on purpose.
func askedPrivileges(profile api.LevelVersion, pod *pods.Pod) []string {
	spec, _ := typed(pod) // what does not decode stays unset, and fails the check after the edit
	if spec.SecurityContext == nil {
		spec.SecurityContext = &corev1.PodSecurityContext{}
	}
	shared := spec.SecurityContext
	shared.RunAsNonRoot = cmp.Or(shared.RunAsNonRoot, new(true))
	if shared.SeccompProfile == nil || shared.SeccompProfile.Type == "" {
		shared.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	}
	for i := range spec.Containers {
		own := cmp.Or(spec.Containers[i].SecurityContext, &corev1.SecurityContext{})
		own.AllowPrivilegeEscalation = cmp.Or(own.AllowPrivilegeEscalation, new(false))
		own.Capabilities = cmp.Or(own.Capabilities, &corev1.Capabilities{})
		own.Capabilities.Drop = append(own.Capabilities.Drop, "ALL")
		spec.Containers[i].SecurityContext = own
	}
	return breaches(profile, spec)
}

// A privilege is something that a pod asks for, by how a refusal and a manifest word it.
type privilege struct{ refused, written *regexp.Regexp }

var privileges = []privilege{
	{regexp.MustCompile(`(?i)host ?(namespaces|network|pid|ipc)`), setting("host(Network|PID|IPC)", `true|\{\{`)},
	{regexp.MustCompile(`(?i)hostPath|volume types`), setting("hostPath|nfs", "")},
	{regexp.MustCompile(`(?i)host ?port`), setting("hostPort", "")},
	{regexp.MustCompile(`(?i)probe ?or ?lifecycle`), setting("host", "")},
	{regexp.MustCompile(`(?i)privileged`), setting("privileged", `true|\{\{`)},
	{regexp.MustCompile(`(?i)escalation`), setting("allowPrivilegeEscalation", "true")},
	{regexp.MustCompile(`(?i)capabilit`), setting("add", "")},
	{regexp.MustCompile(`runAsUser`), setting("runAsUser", `0\b`)},
	{regexp.MustCompile(`runAsNonRoot`), setting("runAsNonRoot", "false")},
	{regexp.MustCompile(`seccomp`), setting("seccompProfile", "")},
	{regexp.MustCompile(`(?i)selinux`), setting("seLinuxOptions", "")},
}

// placeOf names the line at which the pod asks for the first of the refused privileges.
func placeOf(pod *pods.Pod, refused []string) string {
	for _, known := range privileges {
		if slices.ContainsFunc(refused, known.refused.MatchString) {
			return pod.Place(known.written)
		}
	}
	return pod.Place(setting("securityContext", ""))
}

var privilegeOptions = []string{
	"If the workload can do without, remove those settings and run again.",
	"Otherwise install it in a namespace of its own, which an administrator labels `pod-security.kubernetes.io/enforce=privileged` (or `baseline`, where that is enough).",
}

func needsPrivilege(pod *pods.Pod, reasons []string) *obstacle {
	return &obstacle{
		why: "It is refused for " + text.Codes(reasons...) + ": see " + placeOf(pod, reasons) + ". That is a privilege or host access which " +
			"the pod asks for. No added field cures it, and taking it away may break the workload.",
		next: privilegeOptions,
	}
}
