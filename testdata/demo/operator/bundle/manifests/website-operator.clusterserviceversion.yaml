apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: website-operator.v0.3.0
  namespace: placeholder
spec:
  displayName: Website Operator
  install:
    spec:
      clusterPermissions:
      - rules:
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
        serviceAccountName: website-operator-controller-manager
      deployments:
      - name: website-operator-controller-manager
        spec:
          selector:
            matchLabels:
              app.kubernetes.io/name: website-operator
          template:
            metadata:
              labels:
                app.kubernetes.io/name: website-operator
            spec:
              containers:
              - image: example.com/website-operator:0.3.0
                name: manager
              serviceAccountName: website-operator-controller-manager
    strategy: deployment
  installModes:
  - supported: true
    type: AllNamespaces
  version: 0.3.0
