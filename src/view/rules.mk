DEBIAN_PACKAGES += libmicrohttpd-dev chromium fonts-dejavu-core node-typescript eslint

VIEW_SOURCES = $(wildcard src/view/*.c src/cli/view/*.c)
PAGE_FILES = $(wildcard src/view/page/*)

ifeq ($(call have,libmicrohttpd >= 0.9.74),yes)
TOOLS += pfw-view
else
LEFT_OUT += $(VIEW_SOURCES)
.PHONY: without-view
all: without-view
without-view:
	@echo "pfw-view is left out: it needs libmicrohttpd 0.9.74 or later (libmicrohttpd-dev)." >&2
endif

# The page is built into the binary. The folder is named so that a removed file counts too.
$(BUILD)/obj/page_files.c: $(PAGE_FILES) src/view/page
	@mkdir -p $(@D)
	@{ echo '#include "view/page.h"'; echo 'const pfw_page_file PFW_PAGE_FILES[] = {'; \
	   for file in $(PAGE_FILES); do \
	       echo "{\"$${file##*/}\","; od -An -v -tx1 $$file | sed 's/ /\\x/g; s/.*/"&"/'; echo '},'; \
	   done; echo '{0}};'; } > $@

$(BUILD)/obj/page_files.o: $(BUILD)/obj/page_files.c
	$(COMPILE) -c $< -o $@

# The histogram is that of pfw-report. The linker takes nothing that needs GSL.
$(BUILD)/lib/libpfw-bins.a: $(call objects,$(addprefix src/report/,bins.c reporter.c reporter_output.c))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/pfw-view: $(call objects,$(VIEW_SOURCES)) $(BUILD)/obj/page_files.o $(CLI_OBJECTS) \
                       $(BUILD)/lib/libpfw-bins.a $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lmicrohttpd $(CORE_LIBS)

LINTS += lint-page
.PHONY: lint-page

# Debian's eslint finds its modules only under Debian's node, unless it is told where they are.
lint-page:
	@tsc -p src/view/tsconfig.json
	@NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix --max-warnings 0 src/view/page
