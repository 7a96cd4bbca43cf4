# Every key, with a value that is not its default.
triggers:
  command: suggest
  label: off
  issue: pull-request
  check: off
fixers:
  rbac: on
  selectors: off
  podsecurity: false
paths:
  ignore: [/docs/, "**/données"]
  live:
    - ./bundle/1.2.*
grants:
  allow:
    - group: security.openshift.io
      resource: securitycontextconstraints
      verbs: [use]
      cluster-wide: true
  deny:
    - group: ""
      resource: secrets
pull-requests:
  labels: [sécurité, 権限]
  reviewers: ["@octocat", acme/platform]
  draft: true
  branch-prefix: bot/rbac-
commits:
  prefix: "fix(rbac):"
  sign-off: true
review:
  enabled: off
  conclusion: failure
audits:
  on-push: true
  suppress:
    - {cause: rbac drift manager charts/Lite cluster, reason: The lite chart has no webhooks.}
changelog:
  enabled: false
  path: news/{issue}.bugfix.md
  text: "{title}."
