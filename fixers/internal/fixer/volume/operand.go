package volume

import (
	"slices"

	"github.com/fixperms/fixperms/fixers/internal/fixer"
	"github.com/fixperms/fixperms/fixers/internal/goedit"
	"github.com/fixperms/fixperms/fixers/internal/install"
	"github.com/fixperms/fixperms/fixers/internal/pods"
	"github.com/fixperms/fixperms/fixers/internal/yamldoc"
)

// groupInCode sets fsGroup on a pod that Go builds, in each way that it is built.
func groupInCode(repo *install.Repo, p fixer.Proposal, lacking []*pods.Pod, id string) fixer.Proposal {
	request := goedit.Request{
		Holds: func(_, after *pods.Pod) bool {
			return !slices.ContainsFunc(after.Views(true), func(view *pods.Pod) bool { return fsGroup(view).Value() != id })
		},
		What: "`fsGroup` is " + id, Note: "Sets `FSGroup` to " + id + " on the pod.", Manual: "Set `FSGroup` to " + id + " in the pod's `SecurityContext`.",
	}
	fields := yamldoc.Map{{Key: "securityContext", Value: yamldoc.Map{{Key: "fsGroup", Value: yamldoc.Raw(id)}}}}
	for _, pod := range lacking {
		request.Changes = append(request.Changes, goedit.Change{Pod: pod, Fields: fields})
	}
	return goedit.Propose(repo, p, request)
}
