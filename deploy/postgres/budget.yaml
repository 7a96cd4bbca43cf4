apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: fixperms
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: fixperms
