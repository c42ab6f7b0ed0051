# Installing, and the packages: the source tarball, and those for Debian and R.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

.PHONY: install uninstall deb r-package dist

# Paths go through the environment, where they need no quoting. Only for these two targets: a make
# that a test starts would otherwise take this one's BINDIR in place of its own PREFIX's.
$(foreach name,DESTDIR PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR, \
	$(eval install uninstall: export $(name) := $$($(name))))
install: all
install uninstall:
	@BUILD='$(BUILD)' VERSION=$(VERSION) SONAME=$(SONAME) LINK_NAME=$(LINK_NAME) \
		LIBS='$(strip $(PROJECT_LIBS))' scripts/install.sh $@

# Without episim-mpi, which would make every user install MPI, and which a cluster builds with its own.
deb: $(BUILD)/episim $(BUILD)/$(SONAME) $(BUILD)/libepisim.a
	@BUILD='$(BUILD)' VERSION=$(VERSION) SONAME=$(SONAME) LINK_NAME=$(LINK_NAME) \
		LIBS='$(strip $(PROJECT_LIBS))' scripts/debian-package.sh

# R installs the package once, to run its vignette. That takes this build's library.
r-package: $(BUILD)/libepisim.a
	@scripts/install-deps.sh run r
	cd $(BUILD) && EPISIM_STATIC_LIBRARY="$$PWD/libepisim.a" MAKEFLAGS= \
		R CMD build --no-manual "$$OLDPWD/bindings/r"

DISTRIBUTED := .ci .clang-format .clang-tidy .gitignore CHANGELOG.md LICENSE Makefile README.md \
	pyproject.toml bindings docs include kernels mk models scripts share src tests

dist:
	@mkdir -p $(BUILD)
	find $(DISTRIBUTED) -name __pycache__ -prune -o ! -type d -print0 | LC_ALL=C sort -z | \
		tar --create --gzip --file $(BUILD)/episim-$(VERSION).tar.gz --owner=0 --group=0 \
		--numeric-owner --mode=go-w --transform='s,^,episim-$(VERSION)/,S' --null --files-from=-
