namespace: website-operator-system
namePrefix: website-operator-
resources:
- ../rbac
- ../manager
