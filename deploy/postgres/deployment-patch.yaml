apiVersion: apps/v1
kind: Deployment
metadata:
  name: fixperms
spec:
  replicas: 2
  template:
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: fixperms
      containers:
        - name: fixperms
          env:
            - name: FIXPERMS_DATABASE
              valueFrom:
                secretKeyRef:
                  name: fixperms-database
                  key: url
