# Two replicas that share a queue in your PostgreSQL.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: fixperms
resources:
  - ../base
  - budget.yaml
patches:
  - path: deployment-patch.yaml
images:
  - name: fixperms
    newName: registry.example.com/fixperms # where you pushed it
    newTag: dev
