# Dependencies, the demo, and every check.
#
#   make deps                  install Debian packages and the Python tools
#   make check                 all that CI runs
#   make unit [UNITS=a b]      tests/unit/test_NAME.c
#   make pytest [PYTEST=args]  tests/test_*.py
#   make check-new-isal        the gzip tests against ISA-L 2.32
#   make lint [FILES=a.c b.py] format, clang-tidy, ruff, mypy and layers
#   make fuzz [FUZZERS=a b] [FUZZ_SECONDS=600]    tests/fuzz/fuzz_NAME.c
#   make asan-GOAL, tsan-GOAL  any goal under sanitizers, such as asan-unit
#
# Another rules.mk may set:
#   UNIT_OBJECTS_name, UNIT_LIBS_name, FUZZ_OBJECTS_name, FUZZ_LIBS_name
#                   what a program links beside libpfw
#   LEFT_OUT +=     C files, of tests too, that need a library which is missing
#   LINT_CPPFLAGS +=, LINT_NEEDS +=    flags and generated headers that clang-tidy needs
#   LINTS +=        goals that `make lint` runs too

DEBIAN_PACKAGES += libcmocka-dev clang libclang-rt-dev llvm clang-format clang-tidy python3-venv \
                   jq pigz tabix isal

PYTHON ?= python3
VENV ?= build/venv
JOBS ?= $(shell nproc)

# A new make sees the libraries that `deps` has just installed. It uses every core unless the
# caller chose a number.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
AFTER_DEPS = $(filter deps,$(MAKECMDGOALS))

.PHONY: venv demo check unit pytest lint fuzz fuzzers

# Dependencies

AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
APT = $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300
is_installed = $(filter installed,$(shell dpkg-query -Wf '$${db:Status-Status} ' $(1) 2>/dev/null))
MISSING_PACKAGES = $(strip $(foreach package,$(sort $(DEBIAN_PACKAGES)), \
                       $(if $(call is_installed,$(package)),,$(package))))

deps:
	$(if $(MISSING_PACKAGES),$(APT) update && $(APT) install -y --no-install-recommends $(MISSING_PACKAGES))
	@$(MAKE) --no-print-directory venv

# Brings the Python environment $(1) up to the requirements in the file $(2).
make_venv = cmp -s $(2) $(1)/requirements.txt || { $(PYTHON) -m venv $(1) && \
    $(1)/bin/pip install -q --disable-pip-version-check -r $(2) && cp $(2) $(1)/requirements.txt; }

venv:
	@$(call make_venv,$(VENV),tests/requirements.txt)

# The demo

demo: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) -s $(BUILD)/bin/pfw-index $(BUILD)/bin/pfw-query
	@rm -rf $(BUILD)/demo && mkdir $(BUILD)/demo && cp -r examples/train $(BUILD)/demo/run
	@cd $(BUILD)/demo && PATH="$(abspath $(BUILD)/bin):$$PATH" PS4='$$ ' sh -exc \
	    'pfw-index build run/; pfw-query --name compute --ts 10s..20s'

# Test programs

programs_of = $(patsubst $(1)%.c,%,$(filter-out $(LEFT_OUT),$(wildcard $(1)*.c)))
UNITS ?= $(call programs_of,tests/unit/test_)
FUZZERS ?= $(call programs_of,tests/fuzz/fuzz_)

.SECONDEXPANSION:
.PRECIOUS: $(BUILD)/obj/%.o $(BUILD)/tests/test_% $(BUILD)/tests/fuzz_%

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/unit/test_%.o $$(UNIT_OBJECTS_$$*) $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(LIBPFW) $(UNIT_LIBS_$*) $(CORE_LIBS) -lcmocka

$(BUILD)/tests/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $$(FUZZ_OBJECTS_$$*) $(LIBPFW)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBPFW) $(FUZZ_LIBS_$*) $(CORE_LIBS)

unit: $(UNITS:%=unit-%)

unit-%: $(BUILD)/tests/test_%
	$<

pytest: all venv
	PFW_BUILD=$(abspath $(BUILD)) PFW_SANITIZER=$(SANITIZER) \
	    $(VENV)/bin/pytest -q -o cache_dir=$(BUILD)/pytest $(PYTEST)

# ISA-L 2.32 ends a stream differently from Debian's. The isal wheel has it inside a Python
# module, which can stand in for the library once the symbols of Python are there to bind to.

NEW_ISAL = $(abspath $(BUILD))/tests/new-isal
WITH_NEW_ISAL = LD_LIBRARY_PATH=$(NEW_ISAL) PFW_TEST_NEW_ISAL=1

.PHONY: check-new-isal

$(NEW_ISAL)/libisal.so.2: tests/requirements.txt | venv
	@mkdir -p $(@D)
	cp $(VENV)/lib/python*/site-packages/isal/igzip_lib.*.so $(@D)/module.so
	nm -Du $(@D)/module.so | sed -n 's/.* \(_*Py.*\)/char \1;/p' | \
	    $(CC) -shared -o $@ -Wl,--no-as-needed $(@D)/module.so -x c -

check-new-isal: $(NEW_ISAL)/libisal.so.2 $(BUILD)/tests/test_gzip $(BUILD)/tests/test_gzip_faults
	$(WITH_NEW_ISAL) $(BUILD)/tests/test_gzip
	$(WITH_NEW_ISAL) $(BUILD)/tests/test_gzip_faults

# Sanitizers. The fuzzers share the objects of the address build.

SANITIZED = -O1 -gline-tables-only -fno-omit-frame-pointer -Werror
ADDRESS_CFLAGS = $(SANITIZED) -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
THREAD_CFLAGS = $(SANITIZED) -fsanitize=thread
ADDRESS_BUILD = BUILD=$(BUILD)/asan SANITIZER=address CC=clang CFLAGS='$(ADDRESS_CFLAGS)'
THREAD_BUILD = BUILD=$(BUILD)/tsan SANITIZER=thread CC=clang CFLAGS='$(THREAD_CFLAGS)'

asan-%:
	@$(MAKE) --no-print-directory $(ADDRESS_BUILD) $*

tsan-%:
	@$(MAKE) --no-print-directory $(THREAD_BUILD) $*

# Fuzzing starts from tests/fuzz/seeds/NAME/, with tests/fuzz/NAME.dict if there is one.

FUZZ_SECONDS ?= 600
FUZZ_OPTIONS ?=

fuzz: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) asan-fuzzers

fuzzers: $(FUZZERS:%=fuzzer-%)

fuzzer-%: $(BUILD)/tests/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=25 -artifact_prefix=$(BUILD)/$*- $(FUZZ_OPTIONS) \
	    $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
	    $(BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*) > $(BUILD)/fuzz_$*.log 2>&1 || \
	    { tail -n 60 $(BUILD)/fuzz_$*.log; exit 1; }
	@echo "fuzz_$*: $$(tail -n 1 $(BUILD)/fuzz_$*.log)"

# Lint

FILES ?= $(shell find $(wildcard include src tests bench python index-format) -name build -prune -o \
                 \( -name '*.[ch]' -o -name '*.py' \) -print)
C_FILES = $(filter %.c %.h,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
TYPED_FILES = $(filter-out tests/% python/tests/%,$(PYTHON_FILES))
TIDY_GOALS = $(patsubst %,tidy/%,$(filter-out $(LEFT_OUT),$(filter %.c,$(FILES))))

.PHONY: lint-format lint-layers lint-python $(TIDY_GOALS)

lint: lint-format lint-layers lint-python $(TIDY_GOALS) $(if $(filter file,$(origin FILES)),$(LINTS))

lint-format:
	@$(if $(C_FILES),clang-format --dry-run -Werror $(C_FILES))

lint-layers:
	@awk -f tests/lint/layers.awk $(filter src/% include/%,$(C_FILES)) /dev/null

lint-python: $(if $(PYTHON_FILES),venv)
	@$(if $(PYTHON_FILES),$(VENV)/bin/ruff check -q $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(VENV)/bin/ruff format -q --diff $(PYTHON_FILES))
	@$(if $(TYPED_FILES),$(VENV)/bin/mypy --no-error-summary $(TYPED_FILES))

$(TIDY_GOALS): tidy/%: % $(LINT_NEEDS)
	@clang-tidy --quiet $< -- $(PFW_CPPFLAGS) $(CPPFLAGS) $(LINT_CPPFLAGS) -std=c11 -fno-caret-diagnostics

# Everything. The longest pass starts first.

.PHONY: check-address check-release check-thread

check: | $(AFTER_DEPS)
	@$(MAKE) --no-print-directory venv
	@$(MAKE) $(PARALLEL) -s --output-sync=target check-address check-release check-thread lint
	@echo "All checks passed."

check-address:
	@rm -rf $(BUILD)/asan/corpus
	@$(MAKE) $(ADDRESS_BUILD) pytest unit fuzzers FUZZ_SECONDS=5 FUZZ_OPTIONS="-seed=1 -runs=10000"

check-release:
	@$(MAKE) CFLAGS='$(CFLAGS) -Werror' pytest unit check-new-isal

check-thread:
	@$(MAKE) $(THREAD_BUILD) TOOLS='pfw-index pfw-query pfw-import pfw-view' PYTEST='-m threads' pytest
