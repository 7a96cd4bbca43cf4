# Metrics are left out, so that exposing this Service cannot expose them.
apiVersion: v1
kind: Service
metadata:
  name: fixperms
  labels:
    app.kubernetes.io/name: fixperms
spec:
  selector:
    app.kubernetes.io/name: fixperms
  ports:
    - name: http
      port: 80
      targetPort: http
