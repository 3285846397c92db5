# The product and its end-to-end tests are separate modules, so that the product's go.mod stays small.
MODULES := . e2e

GOLANGCI_LINT ?= golangci-lint
TESTFLAGS ?=
BENCHFLAGS ?=
FUZZTIME ?= 10s

# The race detector needs cgo, and cgo needs a C compiler.
RACE ?= $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo -race)

# slapd needs the schemas of two Debian packages that start services when they are installed.
# `make schemas` unpacks them here instead.
DEBIAN_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/gridinfo/debian
export GRIDINFO_DEBIAN_ROOT ?= $(wildcard $(DEBIAN_CACHE))

.PHONY: build test lint bench fuzz schemas

build:
	CGO_ENABLED=0 go build -trimpath -o bin/gridinfo ./cmd/gridinfo

# Go's test cache cannot see that the end-to-end tests depend on the product, hence -count=1.
# They mostly wait for other processes, so more of them run at once than there are CPUs.
test:
	go test $(RACE) $(TESTFLAGS) ./...
	go -C e2e test $(RACE) -count=1 -parallel=6 $(TESTFLAGS) ./...

lint:
	set -e; for module in $(MODULES); do (cd $$module; go vet ./...; $(GOLANGCI_LINT) run); done

# For example: make bench BENCHFLAGS='-rows scheduler -keep /var/tmp/gridinfo-bench'
bench:
	CGO_ENABLED=0 go -C e2e run ./cmd/bench $(BENCHFLAGS)

# go test fuzzes one target at a time.
fuzz:
	set -e; for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done

schemas: $(DEBIAN_CACHE)

$(DEBIAN_CACHE):
	rm -rf $@.part
	mkdir -p $@.part
	cd $@.part && apt-get download -qq bdii nordugrid-arc-infosys-ldap
	set -e; for package in $@.part/*.deb; do dpkg -x $$package $@.part; done
	mv $@.part $@
