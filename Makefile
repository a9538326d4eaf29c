# `make` leaves the tools in build/bin. ./configure is optional: it writes config.mk.
# Checks are in tests/rules.mk; shared libraries, Python and installation in packaging/rules.mk.
-include config.mk

BUILD ?= build
CFLAGS ?= -O3 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= python3
MPICC ?= mpicc

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
PFW_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Iinclude -Isrc
# Without errno a square root is an instruction, and a query need not load libm.
PFW_CFLAGS = -std=c11 -pthread -fPIC -fno-math-errno -fno-semantic-interposition $(WARNINGS)
COMPILE = $(CC) $(PFW_CPPFLAGS) $(CPPFLAGS) $(PFW_CFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

# The folders of src/. Each may use only those before it, and takes in its subfolders.
CORE_LAYERS = base sketch gzip trace store index/format index/job index/paths index/build index/refresh \
              model expr scan context exec write
LAYERS = $(CORE_LAYERS) stats report paraver import view cli

DEBIAN_PACKAGES = build-essential pkg-config zlib1g-dev libcjson-dev libxxhash-dev liblmdb-dev \
                  libzstd-dev libpcre2-dev libisal-dev libgsl-dev libyaml-dev libmicrohttpd-dev \
                  libbabeltrace2-dev libtracecmd-dev libtraceevent-dev libtracefs-dev \
                  libopenmpi-dev openmpi-bin

SOURCES := $(sort $(shell find src -name '*.c'))
sources_in = $(filter $(foreach folder,$(1),src/$(folder)/%),$(SOURCES))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(LEFT_OUT),$(1)))
objects_in = $(call objects,$(call sources_in,$(1)))

.SUFFIXES:
.PHONY: all clean without-report without-view without-mpi
all:

# Optional libraries. LEFT_OUT lists the C files that need one which is missing.

# Evaluates to "yes" where pkg-config knows every named package, and WITHOUT lists none of them.
# A name may be followed by ">= VERSION".
have = $(if $(filter $(WITHOUT),$(1)),,$(shell $(PKG_CONFIG) --exists '$(1)' 2>/dev/null && echo yes))
system_flags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1)))

TOOLS = pfw pfw-index pfw-query pfw-import pfw-prv
CORE_LIBS = -llmdb -lzstd -lz -lcjson -lpcre2-8 -lm
REPORT_LIBS = -lgsl -lgslcblas -lyaml
MPI_TRANSPORT = src/cli/mpi/transport.c

WITH_ISAL ?= $(call have,libisal)
ifeq ($(WITH_ISAL),yes)
PFW_CPPFLAGS += -DPFW_WITH_ISAL
CORE_LIBS += -lisal
endif

# pfw-import says so when it is given a format that was left out.
WITH_BABELTRACE ?= $(call have,babeltrace2)
ifeq ($(WITH_BABELTRACE),yes)
IMPORT_CPPFLAGS += -DPFW_WITH_BABELTRACE $(call system_flags,babeltrace2)
IMPORT_CPPFLAGS += $(if $(call have,babeltrace2 >= 2.1),-DPFW_WITH_BABELTRACE_BLOBS)
IMPORT_LIBS += $(shell $(PKG_CONFIG) --libs babeltrace2) -ldl
else
LEFT_OUT += src/import/ctf%
endif

WITH_TRACECMD ?= $(call have,libtracecmd libtraceevent libtracefs)
ifeq ($(WITH_TRACECMD),yes)
IMPORT_CPPFLAGS += -DPFW_WITH_TRACECMD $(call system_flags,libtracecmd libtraceevent libtracefs)
IMPORT_LIBS += $(shell $(PKG_CONFIG) --libs libtracecmd libtraceevent)
else
LEFT_OUT += src/import/ftrace%
endif

ifeq ($(call have,gsl yaml-0.1),yes)
TOOLS += pfw-report
else
LEFT_OUT += src/stats/% src/report/% src/cli/report/% tests/unit/test_stats.c
all: without-report
endif

ifeq ($(call have,gsl yaml-0.1 libmicrohttpd >= 0.9.74),yes)
TOOLS += pfw-view
else
LEFT_OUT += src/view/% src/cli/view/% tests/fuzz/fuzz_requests.c
all: without-view
endif

ifneq ($(if $(filter mpi,$(WITHOUT)),,$(shell command -v $(MPICC))),)
TOOLS += pfw-mpi
MPI_CPPFLAGS = $(filter -I%,$(shell $(MPICC) -show))
else
LEFT_OUT += $(MPI_TRANSPORT)
all: without-mpi
endif

LEFT_OUT := $(LEFT_OUT)

without-report:
	@echo "pfw-report is left out: it needs GSL and libyaml (libgsl-dev, libyaml-dev)." >&2
without-view:
	@echo "pfw-view is left out: it needs pfw-report and libmicrohttpd 0.9.74 or later (libmicrohttpd-dev)." >&2
without-mpi:
	@echo "pfw-mpi is left out: it needs $(MPICC) (libopenmpi-dev, or set MPICC)." >&2

# Objects

# The compiler wrapper of any MPI will do: make MPICC=mpicc.mpich
MPI_WRAPPER = OMPI_CC='$(CC)' MPICH_CC='$(CC)' $(MPICC)
PAGE_FILES = $(wildcard src/view/page/*)

$(BUILD)/obj/%.o: %.c $(wildcard config.mk)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/obj/src/import/%.o: PFW_CPPFLAGS += $(IMPORT_CPPFLAGS)
$(call objects,$(MPI_TRANSPORT)): COMPILE = \
    $(MPI_WRAPPER) $(PFW_CPPFLAGS) $(CPPFLAGS) $(PFW_CFLAGS) $(CFLAGS)
$(call objects,src/base/hash_avx2.c): PFW_CFLAGS += \
    $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-mavx2)

# Its name changes when a library comes or goes, so that the stand-ins for them are built again.
IMPORT_STAMP = $(BUILD)/obj/src/import/with-$(WITH_BABELTRACE)-$(WITH_TRACECMD)
$(BUILD)/obj/src/import/absent.o: $(IMPORT_STAMP)
$(IMPORT_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/with-* && touch $@

# The page is built into the binary. The folder is named so that a removed file counts too.
$(BUILD)/obj/page_files.c: $(PAGE_FILES) src/view/page
	@mkdir -p $(@D)
	@{ echo '#include "view/page.h"'; echo 'const pfw_page_file PFW_PAGE_FILES[] = {'; \
	   for file in $(PAGE_FILES); do \
	       echo "{\"$${file##*/}\","; od -An -v -tx1 $$file | sed 's/ /\\x/g; s/.*/"&"/'; echo '},'; \
	   done; echo '{0}};'; } > $@

$(BUILD)/obj/page_files.o: $(BUILD)/obj/page_files.c
	$(COMPILE) -c $< -o $@

# Static libraries

LIBPFW = $(BUILD)/lib/libpfw.a
LIBPFW_REPORT = $(BUILD)/lib/libpfw-report.a

$(LIBPFW): $(call objects_in,$(CORE_LAYERS))
$(LIBPFW_REPORT): $(call objects_in,stats report)

$(LIBPFW) $(LIBPFW_REPORT):
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

# Tools. They share the files of src/cli/, and each has a folder below that.

ALL_TOOLS = $(addprefix $(BUILD)/bin/pfw-,index query import prv report view mpi)

all: $(LIBPFW) $(TOOLS:%=$(BUILD)/bin/%) $(BUILD)/man/man1

# man looks beside each folder of PATH, so `man pfw` works with no installation.
$(BUILD)/man/man1:
	@mkdir -p $(@D)
	@ln -sfn $(abspath man) $@

$(BUILD)/bin/pfw-index: $(call objects_in,cli/index)
$(BUILD)/bin/pfw-query: $(call objects_in,cli/query)
$(BUILD)/bin/pfw-import: $(call objects_in,cli/import import paraver)
$(BUILD)/bin/pfw-prv: $(call objects_in,cli/prv paraver)
$(BUILD)/bin/pfw-report: $(call objects_in,cli/report) $(LIBPFW_REPORT)
$(BUILD)/bin/pfw-view: $(call objects_in,cli/view view) $(BUILD)/obj/page_files.o $(LIBPFW_REPORT)
$(BUILD)/bin/pfw-mpi: $(call objects_in,cli/mpi) $(call objects,src/cli/index/build.c) \
                      $(filter-out %/main.o,$(call objects_in,cli/query))

ifneq ($(filter pfw-report,$(TOOLS)),)
$(BUILD)/bin/pfw-mpi: $(filter-out %/main.o,$(call objects_in,cli/report)) $(LIBPFW_REPORT)
$(BUILD)/bin/pfw-mpi: TOOL_LIBS += $(REPORT_LIBS)
$(call objects,src/cli/mpi/main.c): PFW_CPPFLAGS += -DPFW_WITH_REPORTS
endif

# Loading the shared libraries takes a tenth of a small query, so archives are linked where the system
# has them. A configured build links what configure found.
archive_or = $(if $(wildcard $(shell $(CC) -print-file-name=lib$(1).a)),-l:lib$(1).a,-l$(1))
QUICK_START_LIBS = $(if $(wildcard config.mk),$(CORE_LIBS),$(foreach flag,$(CORE_LIBS), \
    $(if $(filter -llmdb -lzstd -lz -lpcre2-8,$(flag)), \
        $(call archive_or,$(flag:-l%=%)),$(flag))))

TOOL_LIBS = $(CORE_LIBS)
$(BUILD)/bin/pfw-index $(BUILD)/bin/pfw-query: TOOL_LIBS = $(QUICK_START_LIBS)
$(BUILD)/bin/pfw-import: TOOL_LIBS += $(IMPORT_LIBS)
$(BUILD)/bin/pfw-report: TOOL_LIBS += $(REPORT_LIBS)
$(BUILD)/bin/pfw-view: TOOL_LIBS += $(REPORT_LIBS) -lmicrohttpd
$(BUILD)/bin/pfw-mpi: LINK = $(MPI_WRAPPER) -pthread $(CFLAGS) $(LDFLAGS)

$(ALL_TOOLS): $(call objects,$(wildcard src/cli/*.c)) $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(filter $(LIBPFW_REPORT),$^) $(LIBPFW) $(TOOL_LIBS)

# pfw only starts the others, so it links none of their libraries. It lists the reports even where
# they are left out.
$(BUILD)/bin/pfw: $(call objects_in,cli/pfw) $(BUILD)/obj/src/cli/report/list.o $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^

clean:
	rm -rf $(BUILD)

include packaging/rules.mk
include $(wildcard tests/rules.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
