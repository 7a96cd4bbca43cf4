apiVersion: apps/v1
kind: Deployment
metadata:
  name: fixperms
spec:
  # Only one process may use the SQLite file, during an upgrade too.
  replicas: 1
  strategy:
    type: Recreate
  template:
    spec:
      # Remove these two lines on OpenShift, which assigns the group itself.
      securityContext:
        fsGroup: 65532
      containers:
        - name: fixperms
          env:
            - name: FIXPERMS_DATABASE
              value: /data/fixperms.db
          volumeMounts:
            - name: data
              mountPath: /data
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: fixperms
