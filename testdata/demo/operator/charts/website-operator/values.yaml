image: example.com/website-operator

rbac:
  create: true
