CONTROLLER_TOOLS_VERSION ?= v0.17.2

.PHONY: manifests
manifests:
	go run sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_TOOLS_VERSION) rbac:roleName=manager-role paths="./..."
