# The GitHub App's manifest. `fixperms setup` registers the App from it.
name: fixperms
description: Turns a Kubernetes permission error into an explained pull request.
url: https://github.com/fixperms/fixperms
public: false

default_events:
  - issue_comment # /fix-perms
  - issues # a new issue, and the fix-perms label
  - pull_request # the permissions check
  - check_run # failed checks, and the Fix button
  - workflow_run
  - status
  - push # a base branch that makes a pull request needless, or is due an audit

# There is no `workflows` permission: a change to a workflow file is offered as a patch.
default_permissions:
  metadata: read # who has write access
  contents: write # clone, commit and branch
  pull_requests: write
  issues: write # comments, reactions and labels
  checks: write # the permissions check, and a failed check's output
  actions: read # job logs
  statuses: read
