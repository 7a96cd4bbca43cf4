apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fixperms
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
