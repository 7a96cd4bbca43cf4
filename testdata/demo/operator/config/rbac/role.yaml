---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - get
  - list
  - update
  - watch
- apiGroups:
  - web.example.com
  resources:
  - websites
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - web.example.com
  resources:
  - websites/status
  verbs:
  - update
