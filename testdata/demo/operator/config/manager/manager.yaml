apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: website-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: website-operator
    spec:
      serviceAccountName: controller-manager
      containers:
      - name: manager
        image: example.com/website-operator:0.3.0
