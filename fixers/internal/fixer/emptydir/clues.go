package emptydir

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/report"
)

// A language is what a program is written in, as far as the wording of its error shows.
type language struct {
	name    string
	wording *regexp.Regexp
	runtime *regexp.Regexp // of commands and base images
}

var (
	golang    = &language{name: "Go", wording: regexp.MustCompile(`(open|mkdir|at|chmod|chown|remove|rename|symlink) [^\n]*: read-only file system`)}
	java      = &language{"Java", regexp.MustCompile(`java\.n?io\.`), regexp.MustCompile(`\b(java|\w*jdk|jre|temurin)\b`)}
	languages = []*language{
		{"Node.js", regexp.MustCompile(`EROFS: read-only`), regexp.MustCompile(`\b(node(js)?|npm|yarn|pnpm)\b`)},
		{"Python", regexp.MustCompile(`\[Errno 30\]|No usable temporary`), regexp.MustCompile(`\b(python[\d.]*|gunicorn|uvicorn|celery|ansible)\b`)},
		java,
		{"Ruby", regexp.MustCompile(`Errno::EROFS|system @ |could not find a temporary`), regexp.MustCompile(`\b(ruby|rails|bundle|puma)\b`)},
		golang,
	}
)

// clues are what a report tells of the container that wrote.
type clues struct {
	// pod and container are set where the report says whose log it shows.
	pod       pods.Name
	container string
	// defaulted is set where kubectl chose the container of that pod.
	defaulted bool
	// initFailed is set where a pod listing shows that pod stuck in its init containers.
	initFailed bool
	// mentioned has the other pods that the report names, which may be the writer or its operands.
	mentioned []pods.Name
	// chart is the one that the report installs.
	chart string
	// program is the name that the error's line begins with.
	program  string
	language *language
	// operator is set where the log is that of a Kubernetes controller.
	operator bool
	// workDir is the writer's working folder.
	workDir string
	// line is the error's own.
	line string
}

const (
	dnsName       = `[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?`
	generatedName = `[a-z][a-z0-9-]*-` + pods.Random + `{8,10}-` + pods.Random + `{5}`
)

var (
	operatorLog = regexp.MustCompile(`controller-runtime|Reconciler error|reconcileID|"controllerKind"|\bcontrollers?\.[A-Za-z]+\s|"logger": ?"controller`)
	helmChart   = regexp.MustCompile(`\bhelm (?:install|upgrade)\b[^\n]*? (?:oci://)?[\w./-]+/([a-z0-9-]+)(?:\s|$)|helm\.sh/chart[=:] ?([a-z0-9-]+?)-v?\d+\.`)
	mention     = regexp.MustCompile(`\b` + generatedName + `\b`)
	failingPod  = regexp.MustCompile(`(?m)^\s*(?:\S+\s+)?(?:pod/)?(` + dnsName + `)\s+\d+/\d+\s+(Init:)?(?:CrashLoopBackOff|Error)`)

	logsCommand    = regexp.MustCompile(`\b(?:kubectl|oc|k)\b[^\n|]*?\s(?:logs|exec)\s([^\n|]*)`)
	commandWords   = regexp.MustCompile(`\s-- .*|(?:-c|--container)[ =]+(?P<container>` + dnsName + `)|(?:-n|-l|--namespace|--selector|--tail|--since|--context|--kubeconfig)[ =]+\S+|-\S+|(?:\w+(?:\.\w+)?/)?(?P<pod>\S+)`)
	validName      = regexp.MustCompile(`^` + dnsName + `$`)
	speaker        = regexp.MustCompile(`(?m)\w@(?P<pod>` + generatedName + `|` + dnsName + `-\d+):[~/]|\[pod/(?P<pod>` + dnsName + `)/(?P<container>` + dnsName + `)\]|^(?P<pod>` + generatedName + `) (?P<container>` + dnsName + `) [^\d]`)
	namedInProse   = regexp.MustCompile("Defaulted container \"(" + dnsName + ")\"|(?:[cC]ontainer|[sS]idecar) [\"`](" + dnsName + ")[\"`]|[\"`](" + dnsName + ")[\"`] (?:init ?)?(?:[cC]ontainer|sidecar)")
	leadingSpeaker = regexp.MustCompile(`(?m)^\s*([a-z][a-z0-9-]+): |\[(emerg|crit|alert)\]`)
)

// readGeneralClues reads what holds for every error in a report.
func readGeneralClues(log string) clues {
	const mostMentions = 20
	c := clues{operator: operatorLog.MatchString(log)}
	if found := helmChart.FindStringSubmatch(log); found != nil {
		c.chart = found[1] + found[2]
	}
	for _, name := range mention.FindAllString(log, mostMentions) {
		c.mentioned = append(c.mentioned, pods.PodName(name))
	}
	failing := failingPod.FindAllStringSubmatch(log, -1)
	if len(failing) > 0 && !slices.ContainsFunc(failing, func(other []string) bool { return pods.PodName(other[1]).Stem != pods.PodName(failing[0][1]).Stem }) {
		c.pod, c.initFailed = pods.PodName(failing[0][1]), failing[0][2] != ""
	}
	return c
}

// near adds what the text above one error says. The nearest statement wins.
func (c clues) near(r *report.Report, span report.Span) clues {
	const reach, longestLine = 8 << 10, 600
	above := r.Before(span, reach)
	c.line = lastLines(r.Before(span, longestLine), 1) + r.Text[span.Start:min(span.End+len(" @ dir"), len(r.Text))]
	if at := slices.IndexFunc(languages, func(l *language) bool { return l.wording.MatchString(c.line) }); at >= 0 {
		c.language = languages[at]
	}
	if found := leadingSpeaker.FindStringSubmatch(c.line); found != nil {
		c.program = cmp.Or(found[1], "nginx")
	}
	if all := namedInProse.FindAllStringSubmatch(above, -1); len(all) > 0 {
		last := all[len(all)-1]
		c.container = last[1] + last[2] + last[3]
	}
	if all := logsCommand.FindAllStringSubmatch(above, -1); len(all) > 0 {
		c.takeCommand(all[len(all)-1][1])
	}
	if all := speaker.FindAllStringSubmatch(above, -1); len(all) > 0 {
		last := all[len(all)-1]
		c.pod, c.container = pods.PodName(last[1]+last[2]+last[4]), cmp.Or(last[3]+last[5], c.container)
	}
	return c
}

// takeCommand reads the arguments of `kubectl logs` or `kubectl exec`.
func (c *clues) takeCommand(arguments string) {
	var positional []string
	for _, found := range commandWords.FindAllStringSubmatch(arguments, -1) {
		c.container = cmp.Or(found[1], c.container)
		if found[2] != "" {
			positional = append(positional, found[2])
		}
	}
	if len(positional) > 0 && validName.MatchString(positional[0]) {
		c.pod, c.defaulted = pods.PodName(positional[0]), c.container == "" && !strings.Contains(arguments, "--all-containers")
	}
}
