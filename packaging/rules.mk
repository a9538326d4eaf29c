# Shared libraries, installation and the source archive.
#
#   make install [prefix=DIR] [DESTDIR=DIR]    make uninstall
#   make dist         pfw-VERSION.tar.gz, which needs no autoconf
#   make distcheck    the slow checks: the archive, pip from git, and a fresh Debian (needs root)

DEBIAN_PACKAGES += autoconf

VERSION := $(shell sed -n 's/^.define PFW_VERSION "\(.*\)"/\1/p' include/pfw/common.h)
# Goes up when a change to include/pfw breaks programs that were linked before it.
ABI = 0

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
LINK_SHARED = $(LINK) -shared -Wl,-soname,$(@F) -o $@

shared: $(LIBRARIES:%=$(BUILD)/lib/lib%.so.$(ABI))

$(BUILD)/lib/libpfw.so.$(ABI): $(LIBPFW)
	$(LINK_SHARED) -Wl,--whole-archive $< -Wl,--no-whole-archive $(CORE_LIBS)

# The reports use parts of libpfw that it does not export, so they carry a hidden copy of those.
$(BUILD)/lib/libpfw-report.so.$(ABI): $(LIBPFW_REPORT) $(LIBPFW)
	$(LINK_SHARED) -Wl,--whole-archive $< -Wl,--no-whole-archive $(LIBPFW) \
	    -Wl,--exclude-libs,$(notdir $(LIBPFW)) $(REPORT_LIBS) $(CORE_LIBS)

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

include python/rules.mk
