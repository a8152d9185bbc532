LINT_VERSION := 2.12.2
LINT_DIR := .tools/golangci-lint-$(LINT_VERSION)
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64

LINT := $(or $(GOLANGCI_LINT),$(CURDIR)/$(LINT_DIR)/golangci-lint)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

.PHONY: help test lint lint-version demo bench dist

help:
	@echo 'make demo    run the support desk: a request, a pause, an approval'
	@echo 'make test    run the tests (RACE=1 adds the race detector, which needs a C compiler)'
	@echo 'make lint    run go vet and golangci-lint $(LINT_VERSION) (GOLANGCI_LINT=path uses your copy)'
	@echo 'make bench   measure Reeve beside its peers (BENCH_FLAGS=-h lists the flags)'
	@echo 'make dist    build the command for Linux, macOS and Windows into dist/'

demo:
	@sh examples/support/demo.sh

test:
	go test $(if $(filter-out 0,$(RACE)),-race -timeout 30m) ./...

lint: $(if $(GOLANGCI_LINT),,$(LINT_DIR)/golangci-lint)
	go vet ./...
	"$(LINT)" run ./...
	cd bench && go vet ./...
	cd bench && "$(LINT)" run ./...

lint-version:
	@echo $(LINT_VERSION)

$(LINT_DIR)/golangci-lint:
	GOBIN="$(CURDIR)/$(LINT_DIR)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

bench:
	@if command -v npm >/dev/null && ! (cd bench/langgraph && npm ls >/dev/null 2>&1); then \
		(cd bench/langgraph && npm ci --no-audit --no-fund) || echo 'LangGraph could not be installed'; \
	fi
	cd bench && go run . $(BENCH_FLAGS)

dist:
	@for platform in $(PLATFORMS); do \
		export GOOS=$${platform%-*} GOARCH=$${platform#*-} CGO_ENABLED=0; \
		out=dist/reeve-$$platform$$(go env GOEXE); \
		echo $$out; \
		go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o $$out ./cmd/reeve || exit; \
	done
