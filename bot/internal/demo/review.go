package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/fixperms/fixperms/bot/internal/rig"
	"github.com/fixperms/fixperms/bot/internal/standin"
)

// contribution lists Secrets, and gives the chart that rule but no other copy.
func contribution(repo *standin.Repo) standin.Files {
	const (
		code  = "internal/controller/website_controller.go"
		chart = "charts/website-operator/templates/rbac.yaml"
		call  = "\tvar certificates corev1.SecretList\n" +
			"\tif err := r.List(ctx, &certificates, client.InNamespace(site.Namespace)); err != nil {\n" +
			"\t\treturn ctrl.Result{}, err\n\t}\n"
		rule = "  - apiGroups: [\"\"]\n    resources: [\"secrets\"]\n    verbs: [\"list\", \"watch\"]\n"
	)
	edit := strings.NewReplacer(
		"\tnetworkingv1 \"", "\tcorev1 \"k8s.io/api/core/v1\"\n\tnetworkingv1 \"",
		"\tvar ingresses", call+"\tvar ingresses",
		"rules:\n", "rules:\n"+rule,
	)
	return standin.Files{code: edit.Replace(repo.File(standin.DefaultBranch, code)), chart: edit.Replace(repo.File(standin.DefaultBranch, chart))}
}

// showReview has a contributor open a pull request, and the maintainer press its check's button.
func showReview(out io.Writer, repo *standin.Repo, server *rig.Server) error {
	commit := repo.Push("contributor", "certificates", contribution(repo))
	number := repo.OpenPull("contributor", "certificates", "Find each site's certificate.")
	show(out, fmt.Sprintf("contributor opens pull request #%d", number), repo.Diff(repo.Issue(number)))
	if err := server.Idle(); err != nil {
		return err
	}
	for _, check := range repo.Reviews() {
		if check.Commit != commit || len(check.Buttons) == 0 {
			continue
		}
		show(out, fmt.Sprintf("the check %q concludes %s", check.Name, check.Conclusion), "# "+check.Title+"\n\n"+check.Summary)
		for _, note := range check.Annotations {
			show(out, fmt.Sprintf("its annotation at %s:%d", note.GetPath(), note.GetStartLine()), note.GetMessage())
		}
		repo.Click(check, "maintainer")
		show(out, "maintainer presses", check.Buttons[0].Label)
		if err := server.Idle(); err != nil {
			return err
		}
		return showResult(out, repo, number)
	}
	return errors.New("the pull request got no check with a fix")
}
