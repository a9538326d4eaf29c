DEBIAN_PACKAGES += libgsl-dev libyaml-dev

REPORT_SOURCES = $(wildcard src/stats/*.c src/report/*.c)
REPORT_TOOL_SOURCES = $(wildcard src/cli/report/*.c)
LIBPFW_REPORT = $(BUILD)/lib/libpfw-report.a
REPORT_LIBS = -lgsl -lgslcblas -lyaml

ifeq ($(call have,gsl yaml-0.1),yes)
TOOLS += pfw-report
else
LEFT_OUT += $(REPORT_SOURCES) $(REPORT_TOOL_SOURCES) tests/unit/test_stats.c
.PHONY: without-report
all: without-report
without-report:
	@echo "pfw-report is left out: it needs GSL and libyaml (libgsl-dev, libyaml-dev)." >&2
endif

$(LIBPFW_REPORT): $(call objects,$(REPORT_SOURCES))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/bin/pfw-report: $(call objects,$(REPORT_TOOL_SOURCES)) $(CLI_OBJECTS) $(LIBPFW_REPORT) $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(REPORT_LIBS) $(CORE_LIBS)

UNIT_OBJECTS_stats = $(call objects,$(wildcard src/stats/*.c))
UNIT_LIBS_stats = $(REPORT_LIBS)
