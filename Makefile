VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
GO_BUILD = CGO_ENABLED=0 go build -ldflags '-s -w -X main.version=$(VERSION)'

LINT_VERSION := 2.12.2
LINT_INSTALLED := .tools/golangci-lint-$(LINT_VERSION)/golangci-lint
# One of the pinned version on PATH saves building it.
LINT = $(if $(filter $(LINT_VERSION),$(shell golangci-lint version --short 2>/dev/null)),golangci-lint,$(LINT_INSTALLED))
ACTIONLINT_VERSION := 1.7.12
ACTIONLINT := .tools/actionlint-$(ACTIONLINT_VERSION)/actionlint

# On Linux the race detector needs cgo, which Go turns off where it finds no C compiler.
RACE = $(if $(filter darwin 1,$(shell go env GOOS CGO_ENABLED)),-race)
POSTGRES = $(shell command -v postgres)$(wildcard /usr/lib/postgresql/*/bin/postgres)
INTEGRATION_PACKAGES = $(sort $(dir $(shell grep -rl --include='*_test.go' '^//go:build integration' ./*/)))

.PHONY: build test lint integration demo bench dist clean

build:
	$(GO_BUILD) -o bin/fixperms ./cmd/fixperms

test:
	$(if $(RACE),,@echo 'There is no C compiler, so the race detector is off.')
	go test $(RACE) -timeout 30m ./...

lint: $(filter $(LINT_INSTALLED),$(LINT)) $(ACTIONLINT)
	go vet -tags integration ./...
	$(LINT) run ./...
	$(ACTIONLINT) .github/workflows/*.yml deploy/action/workflow.yml

$(ACTIONLINT):
	GOBIN='$(abspath $(@D))' go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION)

$(LINT_INSTALLED):
	GOBIN='$(abspath $(@D))' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

# Needs a real API server, PostgreSQL and Chromium: see .ci/run.
integration: $(if $(POSTGRES),,.tools/postgresql/bin/postgres)
	go test -tags integration -count=1 -timeout 30m $(INTEGRATION_PACKAGES)

.tools/postgresql/bin/postgres:
	micromamba create --yes --quiet --prefix '$(abspath .tools/postgresql)' --channel conda-forge postgresql

demo:
	go run ./bot/internal/demo

bench:
	go test -run '^$$' -bench . -benchmem -p 1 -timeout 30m ./...

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=fixperms_$(VERSION)_$${os}_$$arch; \
		GOOS=$$os GOARCH=$$arch $(GO_BUILD) -trimpath -o dist/$$name/fixperms ./cmd/fixperms; \
		cp LICENSE dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz > checksums.txt

clean:
	rm -rf bin dist
