# fixperms never calls the cluster that it runs in, so this account has no role and no token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: fixperms
automountServiceAccountToken: false
