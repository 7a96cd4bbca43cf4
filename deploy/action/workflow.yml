# Copy this to .github/workflows/fixperms.yml, and mend the two lines that are marked.
name: fixperms

on:
  issue_comment:
    types: [created]
  issues:
    types: [opened, labeled]
  workflow_run:
    workflows: [CI] # the names of the workflows whose failures to read
    types: [completed]
  push:
    branches: [main]

permissions:
  contents: write
  pull-requests: write
  issues: write
  checks: read
  actions: read
  statuses: read

jobs:
  fixperms:
    # fixperms decides for itself. This only saves starting a runner.
    if: >-
      contains(github.event.comment.body, '/fix-perms') ||
      github.event.label.name == 'fix-perms' ||
      github.event.action == 'opened' ||
      contains(fromJSON('["failure", "timed_out", "startup_failure"]'), github.event.workflow_run.conclusion) ||
      github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: fixperms-${{ github.event.issue.number || github.run_id }}
    steps:
      - uses: fixperms/fixperms/deploy/action@main # pin this to a commit
