# pfw-mpi is built with the compiler wrapper of any MPI: make MPICC=mpicc.mpich

MPICC ?= mpicc
DEBIAN_PACKAGES += libopenmpi-dev openmpi-bin
MPI_TRANSPORT = src/cli/mpi/transport.c
MPI_WRAPPER = OMPI_CC='$(CC)' MPICH_CC='$(CC)' $(MPICC)

ifneq ($(if $(filter mpi,$(WITHOUT)),,$(shell command -v $(MPICC))),)
TOOLS += pfw-mpi
LINT_CPPFLAGS += $(filter -I%,$(shell $(MPICC) -show))
else
LEFT_OUT += $(MPI_TRANSPORT)
.PHONY: without-mpi
all: without-mpi
without-mpi:
	@echo "pfw-mpi is left out: it needs $(MPICC) (libopenmpi-dev, or set MPICC)." >&2
endif

$(call objects,$(MPI_TRANSPORT)): $(MPI_TRANSPORT)
	@mkdir -p $(@D)
	$(MPI_WRAPPER) $(PFW_CPPFLAGS) $(CPPFLAGS) $(PFW_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

MPI_SOURCES = $(wildcard src/cli/mpi/*.c) src/cli/index/build.c \
              $(filter-out %/main.c,$(wildcard src/cli/query/*.c))

$(BUILD)/bin/pfw-mpi: $(call objects,$(MPI_SOURCES)) $(CLI_OBJECTS) $(LIBPFW)
	@mkdir -p $(@D)
	$(MPI_WRAPPER) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CORE_LIBS)
