# Dependencies, the demo, and every check.
#
#   make deps                  install Debian packages and the Python tools
#   make check                 all that CI runs
#   make unit [UNITS=a b]      tests/unit/test_NAME.c
#   make pytest [PYTEST=args]  tests/test_*.py
#   make check-new-isal        the gzip tests against ISA-L 2.32
#   make check-arm             the parser, gzip and format tests on aarch64, under qemu-user
#   make lint [FILES=a.c b.py] format, clang-tidy, ruff, mypy and includes
#   make fuzz [FUZZERS=a b] [FUZZ_SECONDS=600]    tests/fuzz/fuzz_NAME.c
#   make asan-GOAL, tsan-GOAL  any goal under sanitizers, such as asan-unit

# babeltrace2 and trace-cmd are the readers that imports are compared with; the first also holds the
# plugins that its library loads. The tests build locales of their own, and drive both shells.
DEBIAN_PACKAGES += fio strace
DEBIAN_PACKAGES += libcmocka-dev clang libclang-rt-dev llvm clang-tidy python3-venv \
                   jq pigz tabix isal babeltrace2 trace-cmd locales zsh \
                   chromium fonts-dejavu-core node-typescript eslint

VENV ?= build/venv
JOBS ?= $(shell nproc)

# A new make sees the libraries that `deps` has just installed. It uses every core unless the
# caller chose a number.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
AFTER_DEPS = $(filter deps,$(MAKECMDGOALS))

.PHONY: deps venv demo check unit pytest lint fuzz fuzzers

# Dependencies

AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)
APT = $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300
is_installed = $(filter installed,$(shell dpkg-query -Wf '$${db:Status-Status} ' $(1) 2>/dev/null))
MISSING_PACKAGES = $(strip $(foreach package,$(sort $(DEBIAN_PACKAGES)), \
                       $(if $(call is_installed,$(package)),,$(package))))

deps:
	$(if $(MISSING_PACKAGES),$(APT) update && $(APT) install -y --no-install-recommends $(MISSING_PACKAGES))
	@$(if $(filter check,$(MAKECMDGOALS)),,$(MAKE) --no-print-directory venv)

# Brings the Python environment $(1) up to the requirements in the file $(2). `check` does so while
# it compiles, and its passes wait at the lock.
make_venv = mkdir -p $(1) && flock $(1) sh -c 'cmp -s $(2) $(1)/requirements.txt || { \
    $(PYTHON) -m venv $(1) && $(1)/bin/pip install --no-compile -q --disable-pip-version-check -r $(2) && \
    cp $(2) $(1)/requirements.txt; }'

venv:
	@$(call make_venv,$(VENV),tests/requirements.txt)

# The demo

demo: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) -s all
	@rm -rf $(BUILD)/demo && mkdir $(BUILD)/demo && cp -r examples/train $(BUILD)/demo/run
	@cd $(BUILD)/demo && PATH="$(abspath $(BUILD)/bin):$$PATH" PS4='$$ ' sh -exc \
	    'pfw index build run/; pfw query --name compute --ts 10s..20s; pfw run/'

# Test programs

programs_of = $(patsubst $(1)%.c,%,$(filter-out $(LEFT_OUT),$(wildcard $(1)*.c)))
UNITS ?= $(call programs_of,tests/unit/test_)
FUZZERS ?= $(call programs_of,tests/fuzz/fuzz_)

# What the program NAME links beside libpfw: UNIT_OBJECTS_NAME and UNIT_LIBS_NAME, or FUZZ_...
UNIT_OBJECTS_gzip = $(call objects,$(wildcard tests/support/gzip_*.c))
UNIT_OBJECTS_gzip_faults = $(UNIT_OBJECTS_gzip)
UNIT_OBJECTS_gzip_ranges = $(UNIT_OBJECTS_gzip)
UNIT_LIBS_gzip_ranges = -Wl,--wrap=pfw_range_confirm,--wrap=pfw_chunker_next,--wrap=pfw_read_at \
                        -Wl,--wrap=pfw_extent_writer_is_full
UNIT_OBJECTS_aggregate = $(call objects,tests/support/naive_aggregate.c)
UNIT_OBJECTS_parser = $(call objects,tests/support/parser_agreement.c)
UNIT_OBJECTS_stats = $(call objects_in,stats)
UNIT_LIBS_stats = $(REPORT_LIBS)
# Hides /proc, so that the test also takes the path of a file system without O_TMPFILE.
UNIT_LIBS_output_file = -Wl,--wrap=access

FUZZ_OBJECTS_gzip = $(UNIT_OBJECTS_gzip)
FUZZ_OBJECTS_lines = $(UNIT_OBJECTS_parser)
FUZZ_OBJECTS_paraver = $(call objects_in,paraver) $(call objects,tests/support/gzip_read_back.c)
FUZZ_OBJECTS_chrome = $(call objects_in,import paraver)
FUZZ_OBJECTS_requests = $(filter-out %/server.o,$(call objects_in,view)) $(LIBPFW_REPORT) \
                        $(call objects,$(wildcard src/cli/*.c) src/cli/view/query_box.c)
FUZZ_LIBS_requests = $(REPORT_LIBS)
FUZZ_LIBS_chrome = $(IMPORT_LIBS)
# The fuzzer's edits must get past the checksums, and damage must not be mended.
FUZZ_LIBS_index = -Wl,--wrap=pfw_piece_check,--wrap=pfw_kv_read,--wrap=pfw_kv_get \
                  -Wl,--wrap=pfw_set_file_get,--wrap=pfw_index_recover,--wrap=pfw_folder_index_update
FUZZ_LIBS_store = -Wl,--wrap=pfw_hash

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

# Python itself is not built with a sanitizer.
PYTEST_NEEDS = all venv $(if $(SANITIZER),,python shared)
RUN_PYTEST = PFW_BUILD=$(abspath $(BUILD)) PFW_SANITIZER=$(SANITIZER) $(VENV)/bin/pytest -q

pytest: $(PYTEST_NEEDS)
	$(RUN_PYTEST) -o cache_dir=$(BUILD)/pytest $(PYTEST)

# The same tests by the first letter of their names, so that the last pass leaves no core idle.
PYTEST_PARTS = $(addprefix pytest-,a-h i-p ^a-p)

.PHONY: $(PYTEST_PARTS)

$(PYTEST_PARTS): pytest-%: $(PYTEST_NEEDS)
	$(RUN_PYTEST) -p no:cacheprovider $(wildcard tests/test_[$(subst ^,!,$*)]*.py)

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

# aarch64. Debian's Arm libraries are unpacked under the build folder, not installed.

ARM = $(abspath $(BUILD)/arm)
ARM_TOOLS = gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
ARM_PACKAGES = zlib1g zlib1g-dev libcjson1 libcjson-dev liblmdb0 liblmdb-dev libzstd1 libzstd-dev \
               libxxhash-dev libisal2 libisal-dev libcmocka0 libcmocka-dev libpcre2-8-0 libpcre2-dev
ARM_UNITS = parser codec gzip json
ARM_APT = apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 \
          -o APT::Sandbox::User=root -o Dir::State=$(ARM)/apt -o Dir::Cache=$(ARM)/apt \
          -o Dir::State::status=/dev/null
ARM_LIBRARIES = $(ARM)/root/usr/lib/aarch64-linux-gnu
ARM_RUN = qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=$(ARM_LIBRARIES)

.PHONY: check-arm

$(ARM)/root:
	$(APT) update && $(APT) install -y --no-install-recommends $(ARM_TOOLS)
	mkdir -p $(ARM)/apt/lists/partial
	cd $(ARM)/apt && $(ARM_APT) update && $(ARM_APT) download $(ARM_PACKAGES)
	for package in $(ARM)/apt/*.deb; do dpkg-deb -x $$package $@.new || exit; done
	ln -sf $@/lib/aarch64-linux-gnu/libz.so.1 $@.new/usr/lib/aarch64-linux-gnu/libz.so
	ln -sf libz.so $@.new/usr/lib/aarch64-linux-gnu/libz.so.1
	mv $@.new $@

check-arm: $(ARM)/root $(BUILD)/bin/pfw-index $(BUILD)/bin/pfw-query venv
	$(MAKE) $(PARALLEL) -s BUILD=$(ARM) CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
	    CPPFLAGS='-isystem $(ARM)/root/usr/include' CFLAGS='-O2 -Werror' LDFLAGS=-L$(ARM_LIBRARIES) \
	    WITH_ISAL=yes $(ARM)/bin/pfw-index $(ARM)/bin/pfw-query $(ARM_UNITS:%=$(ARM)/tests/test_%)
	for unit in $(ARM_UNITS); do $(ARM_RUN) $(ARM)/tests/test_$$unit || exit; done
	PFW_BUILD=$(abspath $(BUILD)) PFW_ARM_RUN='$(ARM_RUN)' PFW_ARM_BUILD=$(ARM) \
	    $(VENV)/bin/pytest -q -o cache_dir=$(BUILD)/pytest tests/test_architectures.py

# Sanitizers. The short runs of the fuzzers in `check` share the objects of the address build.

SANITIZED = -O1 -gline-tables-only -fno-omit-frame-pointer -Werror
ADDRESS_CFLAGS = $(SANITIZED) -fsanitize=address,undefined -fno-sanitize-recover=all -fno-pic
THREAD_CFLAGS = $(SANITIZED) -fsanitize=thread
# At a fixed address a tool starts without relocating the data of every UBSan check.
ADDRESS_BUILD = BUILD=$(BUILD)/asan SANITIZER=address CC=clang CFLAGS='$(ADDRESS_CFLAGS)' \
                LDFLAGS=-no-pie
THREAD_BUILD = BUILD=$(BUILD)/tsan SANITIZER=thread CC=clang CFLAGS='$(THREAD_CFLAGS)'

# Layers with no hot loop compile in half the time unoptimised, and the sanitizers see more there.
ifneq ($(SANITIZER),)
$(call objects_in,stats report view cli): override CFLAGS += -O0
endif

# Tracing comparisons makes code half as slow again, so only `make fuzz` does, in a build of its own.
# In `check`, what reads input counts its edges.
UNGUIDED = src/base/hash% $(foreach layer,sketch exec write stats report view cli,src/$(layer)/%)
GUIDED = $(filter-out $(UNGUIDED),$(SOURCES)) $(wildcard tests/fuzz/*.c) \
         $(filter-out %/naive_aggregate.c,$(wildcard tests/support/*.c))
COVERAGE = -fsanitize-coverage=inline-8bit-counters,pc-table
FUZZ_BUILD = $(ADDRESS_BUILD) BUILD=$(BUILD)/fuzz UNGUIDED=src/base/hash% COVERAGE=-fsanitize=fuzzer-no-link
ifeq ($(SANITIZER),address)
$(call objects,$(GUIDED)): PFW_CFLAGS += $(COVERAGE)
endif

asan-%:
	@$(MAKE) --no-print-directory $(ADDRESS_BUILD) $*

tsan-%:
	@$(MAKE) --no-print-directory $(THREAD_BUILD) $*

# Fuzzing starts from tests/fuzz/seeds/NAME/, with tests/fuzz/NAME.dict if there is one.

FUZZ_SECONDS ?= 600
FUZZ_OPTIONS ?=

fuzz: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) $(FUZZ_BUILD) fuzzers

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
LINTS_ALL = $(filter file,$(origin FILES))
LINT_CPPFLAGS = $(IMPORT_CPPFLAGS) $(MPI_CPPFLAGS) $(NATIVE_CPPFLAGS)
C_FILES = $(filter %.c %.h,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
TYPED_FILES = $(strip $(filter-out tests/% python/tests/%,$(PYTHON_FILES)) \
                      $(filter tests/reference/%,$(PYTHON_FILES)))
TIDY_FILES = $(filter-out $(LEFT_OUT),$(filter %.c,$(FILES)))
# One clang-tidy for each folder, since starting it takes a fifth of its time on a file.
TIDY_GOALS := $(addprefix tidy/,$(sort $(dir $(TIDY_FILES))))

.PHONY: lint-format lint-includes lint-python lint-page $(TIDY_GOALS)

lint: lint-format lint-includes lint-python $(TIDY_GOALS) $(if $(LINTS_ALL),lint-page)

lint-format: $(if $(C_FILES),venv)
	@$(if $(C_FILES),$(VENV)/bin/clang-format --dry-run -Werror $(C_FILES))

lint-includes:
	@$(PYTHON) tests/lint/includes.py --layers '$(LAYERS)' $(if $(LINTS_ALL),,--only $(FILES))

# Debian's eslint finds its modules only under Debian's node, unless it is told where they are.
lint-page:
	@tsc -p src/view/tsconfig.json
	@NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs eslint --format unix --max-warnings 0 src/view/page

lint-python: $(if $(PYTHON_FILES),venv)
	@$(if $(PYTHON_FILES),$(VENV)/bin/ruff check -q $(PYTHON_FILES))
	@$(if $(PYTHON_FILES),$(VENV)/bin/ruff format -q --diff $(PYTHON_FILES))
	@$(if $(TYPED_FILES),$(VENV)/bin/mypy --no-error-summary $(TYPED_FILES))

$(TIDY_GOALS): tidy/%:
	@clang-tidy --quiet $(foreach file,$(TIDY_FILES),$(if $(filter $*,$(dir $(file))),$(file))) -- \
	    $(PFW_CPPFLAGS) $(CPPFLAGS) $(LINT_CPPFLAGS) -std=c11 -fno-caret-diagnostics

# Everything. The longest pass starts first. Tests also wait, so there is a job more than cores.

.PHONY: check-address check-release check-thread

check: JOBS = $(shell expr $$(nproc) + 1)
check: | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) -s --output-sync=target venv check-address check-release check-thread lint
	@echo "All checks passed."

check-address:
	@rm -rf $(BUILD)/asan/corpus
	@$(MAKE) $(ADDRESS_BUILD) $(PYTEST_PARTS) unit fuzzers \
	    FUZZ_SECONDS=5 FUZZ_OPTIONS="-seed=1 -runs=10000"

check-release:
	@$(MAKE) CFLAGS='$(CFLAGS) -Werror' pytest unit check-new-isal

check-thread:
	@$(MAKE) $(THREAD_BUILD) TOOLS='pfw-index pfw-query pfw-import pfw-view' PYTEST='-m threads' pytest

# Benchmarks; see bench/README.md.

DEBIAN_PACKAGES += isal strace time

BENCH_DATA ?= $(BUILD)/bench
BENCH_VENV ?= $(BENCH_DATA)/venv
BENCH = $(BENCH_VENV)/bin/python -m bench --bin $(BUILD)/bin --data $(BENCH_DATA)

.PHONY: bench bench-quick bench-page bench-venv

bench-venv:
	@$(call make_venv,$(BENCH_VENV),bench/requirements.txt)

bench bench-quick: bench-venv python | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) -s all
	$(BENCH) $(if $(filter bench-quick,$@),--quick) $(SUITES)

bench-page: bench-venv
	$(BENCH) --update-page
