apiVersion: apps/v1
kind: Deployment
metadata:
  name: fixperms
  labels:
    app.kubernetes.io/name: fixperms
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: fixperms
  template:
    metadata:
      labels:
        app.kubernetes.io/name: fixperms
    spec:
      serviceAccountName: fixperms
      # The Service's variables would start with FIXPERMS_, like the settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: fixperms
          image: fixperms
          args: [serve, --config=/etc/fixperms/server.yml]
          env:
            - name: FIXPERMS_PRIVATE_KEY_FILE
              value: /etc/fixperms/private-key.pem
            - name: FIXPERMS_LISTEN
              value: ":8080"
            - name: FIXPERMS_METRICS_LISTEN
              value: ":9090"
          ports:
            - name: http
              containerPort: 8080
            - name: metrics
              containerPort: 9090
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            # The default memory-budget is three quarters of this. Change the two together.
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: credentials
              mountPath: /etc/fixperms
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        # The two files that `fixperms setup` writes.
        - name: credentials
          secret:
            secretName: fixperms
        - name: tmp
          emptyDir: {}
