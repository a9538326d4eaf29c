TOOLS += pfw-import

# The last two are the independent readers that the tests compare with. The first of them also
# holds the plugins that the library loads.
DEBIAN_PACKAGES += libbabeltrace2-dev libtracecmd-dev libtraceevent-dev libtracefs-dev \
                   babeltrace2 trace-cmd

CTF_SOURCES = $(wildcard src/import/ctf*.c)
FTRACE_SOURCES = $(wildcard src/import/ftrace*.c)
system_flags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1)))

# A format whose library is missing is left out, and pfw-import says so when it is given one.
WITH_BABELTRACE ?= $(call have,babeltrace2)
ifeq ($(WITH_BABELTRACE),yes)
IMPORT_CPPFLAGS += -DPFW_WITH_BABELTRACE $(call system_flags,babeltrace2)
IMPORT_LIBS += $(shell $(PKG_CONFIG) --libs babeltrace2) -ldl
else
LEFT_OUT += $(CTF_SOURCES)
endif

WITH_TRACECMD ?= $(call have,libtracecmd libtraceevent libtracefs)
ifeq ($(WITH_TRACECMD),yes)
IMPORT_CPPFLAGS += -DPFW_WITH_TRACECMD $(call system_flags,libtracecmd libtraceevent libtracefs)
IMPORT_LIBS += $(shell $(PKG_CONFIG) --libs libtracecmd libtraceevent)
else
LEFT_OUT += $(FTRACE_SOURCES)
endif

IMPORT_OBJECTS = $(call objects,$(filter-out $(LEFT_OUT),$(wildcard src/import/*.c)) \
                                $(wildcard src/paraver/*.c))
LINT_CPPFLAGS += $(IMPORT_CPPFLAGS)
FUZZ_OBJECTS_chrome = $(IMPORT_OBJECTS)
FUZZ_LIBS_chrome = $(IMPORT_LIBS)

$(BUILD)/obj/src/import/%.o: PFW_CPPFLAGS += $(IMPORT_CPPFLAGS)

# Its name changes when a library comes or goes, so that the stand-ins for them are built again.
IMPORT_STAMP = $(BUILD)/obj/src/import/with-$(WITH_BABELTRACE)-$(WITH_TRACECMD)
$(BUILD)/obj/src/import/absent.o: $(IMPORT_STAMP)
$(IMPORT_STAMP):
	@mkdir -p $(@D) && rm -f $(@D)/with-* && touch $@

$(BUILD)/bin/pfw-import: $(call objects,$(wildcard src/cli/import/*.c)) $(IMPORT_OBJECTS) \
                         $(CLI_OBJECTS) $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(LIBPFW) $(IMPORT_LIBS) $(CORE_LIBS)
