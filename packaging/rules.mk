# Shared libraries, the Python package, installation and the source archive.
#
#   make install [prefix=DIR] [DESTDIR=DIR]    make uninstall
#   make python       the package, in $(BUILD)/python, for PYTHONPATH
#   make wheel        a wheel with the package, the tools and their libraries, in $(BUILD)/dist
#   make dist         pfw-VERSION.tar.gz, which needs no autoconf
#   make distcheck    the slow checks: the archive, pip from git, and a fresh Debian (needs root)

DEBIAN_PACKAGES += autoconf python3-dev

VERSION := $(shell sed -n 's/^.define PFW_VERSION "\(.*\)"/\1/p' include/pfw/common.h)
# Goes up when a change to include/pfw breaks programs that were linked before it.
ABI = 1

prefix ?= /usr/local
exec_prefix ?= $(prefix)
bindir ?= $(exec_prefix)/bin
libdir ?= $(exec_prefix)/lib
includedir ?= $(prefix)/include
datarootdir ?= $(prefix)/share
datadir ?= $(datarootdir)
mandir ?= $(datarootdir)/man
docdir ?= $(datarootdir)/doc/pfw
INSTALL ?= install

.PHONY: shared install uninstall dist distcheck

# Shared libraries. The tools link libpfw statically, and so start faster and need no search path.

WITH_REPORTS = $(filter pfw-report,$(TOOLS))
LIBRARIES = pfw $(if $(WITH_REPORTS),pfw-report)
LINK_SHARED = $(LINK) -shared -Wl,-soname,$(@F),--version-script,$(filter %.map,$^) -o $@ \
              -Wl,--whole-archive $< -Wl,--no-whole-archive

shared: $(LIBRARIES:%=$(BUILD)/lib/lib%.so.$(ABI))

# A library exports what include/pfw declares. libpfw also exports what libpfw-report calls in it,
# under a symbol version that names this release, so that the loader refuses a pair from two.
$(BUILD)/lib/symbols.map: packaging/symbols.sh $(wildcard include/pfw/*.h) $(LIBPFW) $(LIBPFW_REPORT)
	sh $< $(ABI) $(VERSION) $(LIBPFW) $(if $(WITH_REPORTS),$(LIBPFW_REPORT)) > $@

$(BUILD)/lib/report-symbols.map: packaging/symbols.sh $(wildcard include/pfw/*.h) $(LIBPFW_REPORT)
	sh $< $(ABI) $(VERSION) $(LIBPFW_REPORT) > $@

$(BUILD)/lib/libpfw.so.$(ABI): $(LIBPFW) $(BUILD)/lib/symbols.map
	$(LINK_SHARED) $(CORE_LIBS)

# It looks for libpfw beside itself, since a program's own search path does not serve its libraries.
$(BUILD)/lib/libpfw-report.so.$(ABI): $(LIBPFW_REPORT) $(BUILD)/lib/report-symbols.map \
                                      $(BUILD)/lib/libpfw.so.$(ABI)
	$(LINK_SHARED) $(lastword $^) -Wl,-rpath,'$$ORIGIN' $(REPORT_LIBS) $(CORE_LIBS)

# The Python package.

# Asked once, and only by the goals that need it.
PYTHON_INCLUDE = $(eval PYTHON_INCLUDE := $$(shell \
    $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))'))$(PYTHON_INCLUDE)
NATIVE_CPPFLAGS = -isystem $(PYTHON_INCLUDE) $(if $(WITH_REPORTS),-DPFW_WITH_REPORTS)
NATIVE_OBJECTS = $(call objects,$(wildcard python/native/*.c))
NATIVE_MODULE = $(BUILD)/python/pfw/_native.abi3.so
PYTHON_SOURCES = $(wildcard python/pfw/*.py python/pfw/*.pyi) python/pfw/py.typed

.PHONY: python wheel wheel-contents

# The package runs pfw-import to open other formats.
python: $(NATIVE_MODULE) $(PYTHON_SOURCES:%=$(BUILD)/%) $(filter %/pfw-import,$(TOOLS:%=$(BUILD)/bin/%))

$(NATIVE_OBJECTS): PFW_CPPFLAGS += $(NATIVE_CPPFLAGS)
$(NATIVE_OBJECTS): PFW_CFLAGS += -fvisibility=hidden

$(NATIVE_MODULE): $(NATIVE_OBJECTS) $(if $(WITH_REPORTS),$(LIBPFW_REPORT)) $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL -o $@ $^ $(if $(WITH_REPORTS),$(REPORT_LIBS)) $(CORE_LIBS)

$(PYTHON_SOURCES:%=$(BUILD)/%): $(BUILD)/%: %
	@$(INSTALL) -D -m 644 $< $@

# pfw-mpi must use the MPI of the cluster that it runs on, so no wheel can carry it.
WHEEL_TOOLS = $(filter-out pfw-mpi,$(TOOLS))

# For python/backend: builds the contents, and lists the tools and the libraries that are compiled in.
wheel-contents: python $(WHEEL_TOOLS:%=$(BUILD)/bin/%)
	@echo $(WHEEL_TOOLS) > $(BUILD)/wheel-tools
	@$(COMPILE) -M src/base/hash.c | grep -o '[^ ]*/xxhash\.h' | sort -u > $(BUILD)/wheel-headers

# A folder for each bundled library whose licence no package of the system has, such as libgsl/.
LICENCES ?= $(BUILD)/licences

wheel: venv
	$(VENV)/bin/pip wheel -q --no-deps -w $(BUILD)/dist --config-settings build=$(BUILD) \
	    --config-settings licences=$(LICENCES) .

# Installation. $(1) of each list below is a command, called with a mode, a source and a target.

HEADERS = $(filter-out $(if $(WITH_REPORTS),,%/report.h),$(wildcard include/pfw/*.h))
MAN_PAGES = $(wildcard $(TOOLS:%=man/%.1))
BASH_COMPLETIONS = $(datadir)/bash-completion/completions

define newline


endef

for_each_file = \
    $(foreach tool,$(TOOLS),$(call $(1),755,$(BUILD)/bin/$(tool),$(bindir)/$(tool))) \
    $(foreach file,$(LIBRARIES:%=lib%.so.$(ABI)), \
        $(call $(1),755,$(BUILD)/lib/$(file),$(libdir)/$(file))) \
    $(foreach file,$(LIBRARIES:%=%.pc),$(call $(1),644,$(BUILD)/$(file),$(libdir)/pkgconfig/$(file))) \
    $(foreach file,$(HEADERS),$(call $(1),644,$(file),$(includedir)/pfw/$(notdir $(file)))) \
    $(foreach file,$(MAN_PAGES),$(call $(1),644,$(file),$(mandir)/man1/$(notdir $(file)))) \
    $(foreach file,$(wildcard docs/*.md),$(call $(1),644,$(file),$(docdir)/$(notdir $(file)))) \
    $(foreach tool,$(TOOLS),$(call $(1),644,completions/pfw.bash,$(BASH_COMPLETIONS)/$(tool))) \
    $(call $(1),644,completions/_pfw,$(datadir)/zsh/site-functions/_pfw)

copy_file = @$(INSTALL) -v -D -m $(1) $(2) '$(DESTDIR)$(3)'$(newline)
remove_file = @rm -v -f '$(DESTDIR)$(3)'$(newline)

# The folders may differ from one call to the next.
.PHONY: $(LIBRARIES:%=$(BUILD)/%.pc)

$(LIBRARIES:%=$(BUILD)/%.pc): $(BUILD)/%.pc: packaging/%.pc.in
	@mkdir -p $(@D)
	@rm -f $@ && sed -e 's|@libdir@|$(libdir)|' -e 's|@includedir@|$(includedir)|' \
	    -e 's|@VERSION@|$(VERSION)|' $< > $@

install: all shared $(LIBRARIES:%=$(BUILD)/%.pc)
	$(call for_each_file,copy_file)
	$(foreach name,$(LIBRARIES),ln -sf lib$(name).so.$(ABI) '$(DESTDIR)$(libdir)/lib$(name).so'$(newline))

uninstall:
	$(call for_each_file,remove_file)
	rm -f $(foreach name,$(LIBRARIES),'$(DESTDIR)$(libdir)/lib$(name).so')
	rm -df '$(DESTDIR)$(includedir)/pfw' '$(DESTDIR)$(docdir)' 2>/dev/null || true

# The source archive.

DIST = pfw-$(VERSION)
DIST_FOLDER ?= .

configure: configure.ac include/pfw/common.h
	autoconf --force

dist: configure
	@mkdir -p $(BUILD)
	{ git ls-files && echo configure; } > $(BUILD)/dist-files
	tar -czf $(DIST_FOLDER)/$(DIST).tar.gz --owner=0 --group=0 --transform='s|^|$(DIST)/|S' \
	    -T $(BUILD)/dist-files

distcheck: venv
	$(VENV)/bin/pytest -q -o cache_dir=$(BUILD)/pytest tests/check_distribution.py $(PYTEST)
