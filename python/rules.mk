# make python   the package, in $(BUILD)/python, for PYTHONPATH
# make wheel    a wheel with the package, the tools and their libraries, in $(BUILD)/dist

DEBIAN_PACKAGES += python3-dev

PYTHON ?= python3
# Asked once, and only by the goals that need it.
PYTHON_INCLUDE = $(eval PYTHON_INCLUDE := $$(shell \
    $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))'))$(PYTHON_INCLUDE)
NATIVE_CPPFLAGS = -isystem $(PYTHON_INCLUDE) $(if $(WITH_REPORTS),-DPFW_WITH_REPORTS)
NATIVE_OBJECTS = $(call objects,$(wildcard python/native/*.c))
NATIVE_MODULE = $(BUILD)/python/pfw/_native.abi3.so
PYTHON_SOURCES = $(wildcard python/pfw/*.py python/pfw/*.pyi) python/pfw/py.typed

LINT_CPPFLAGS += $(NATIVE_CPPFLAGS)

.PHONY: python wheel wheel-contents

python: $(NATIVE_MODULE) $(PYTHON_SOURCES:%=$(BUILD)/%)

$(NATIVE_OBJECTS): PFW_CPPFLAGS += $(NATIVE_CPPFLAGS)

$(NATIVE_MODULE): $(NATIVE_OBJECTS) $(if $(WITH_REPORTS),$(LIBPFW_REPORT)) $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,--exclude-libs,ALL -o $@ $^ $(if $(WITH_REPORTS),$(REPORT_LIBS)) $(CORE_LIBS)

$(PYTHON_SOURCES:%=$(BUILD)/%): $(BUILD)/%: %
	@$(INSTALL) -D -m 644 $< $@

# Python itself is not built with a sanitizer.
pytest: $(if $(SANITIZER),,python shared)
bench bench-quick: python

# pfw-mpi must use the MPI of the cluster that it runs on, so no wheel can carry it.
WHEEL_TOOLS = $(filter-out pfw-mpi,$(TOOLS))

# For python/backend: builds the contents, and lists the tools.
wheel-contents: python $(WHEEL_TOOLS:%=$(BUILD)/bin/%)
	@echo $(WHEEL_TOOLS) > $(BUILD)/wheel-tools

wheel: venv
	$(VENV)/bin/pip wheel -q --no-deps -w $(BUILD)/dist --config-settings build=$(BUILD) .
