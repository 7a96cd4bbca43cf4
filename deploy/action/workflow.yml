# Copy this to .github/workflows/fixperms.yml, and mend the two lines that are marked.
name: fixperms

on:
  issue_comment:
    types: [created]
  issues:
    types: [opened, labeled]
  pull_request:
    types: [opened, reopened, synchronize, edited]
  workflow_run:
    workflows: [CI] # the names of the workflows whose failures to read
    types: [completed]
  push:
    branches: [main]

permissions:
  contents: write
  pull-requests: write
  issues: write
  checks: write
  actions: read
  statuses: read

jobs:
  fixperms:
    # fixperms decides for itself. This only saves starting a runner.
    # A job that runs out of time counts as cancelled.
    if: >-
      contains(github.event.comment.body, '/fix') ||
      github.event.label.name == 'fix-perms' ||
      github.event.action == 'opened' ||
      contains(fromJSON('["failure", "timed_out", "startup_failure", "cancelled"]'), github.event.workflow_run.conclusion) ||
      github.event_name == 'pull_request' && (github.event.action != 'edited' || github.event.changes.base) ||
      github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # There is no `concurrency`, since GitHub drops runs that wait in a group, and commands with them.
    steps:
      - uses: OWNER/fixperms/deploy/action@COMMIT # the repository that you took this from, and the full commit of a release
