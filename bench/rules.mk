# make bench        every suite at full size; the first run makes about 15 GB of traces and tables
# make bench-quick  a tenth of the size, for daily use
# make bench-page   copy the latest results into docs/performance.md
#
# SUITES="engine indexing" picks some of bench/*.py, and may hold the options of python -m bench.
# Traces, peers and results go to BENCH_DATA.

DEBIAN_PACKAGES += isal strace time

BENCH_DATA ?= $(BUILD)/bench
BENCH_VENV ?= $(BENCH_DATA)/venv
BENCH = $(BENCH_VENV)/bin/python -m bench --bin $(BUILD)/bin --data $(BENCH_DATA)

.PHONY: bench bench-quick bench-page bench-venv

bench-venv:
	@$(call make_venv,$(BENCH_VENV),bench/requirements.txt)

bench bench-quick: bench-venv | $(AFTER_DEPS)
	@$(MAKE) $(PARALLEL) -s all
	$(BENCH) $(if $(filter bench-quick,$@),--quick) $(SUITES)

bench-page: bench-venv
	$(BENCH) --update-page
