/* The peers of base/peers.h over MPI, in standard calls only. */
#ifndef PFW_CLI_MPI_TRANSPORT_H
#define PFW_CLI_MPI_TRANSPORT_H

#include "base/peers.h"

/* Every rank calls both. The first also gives this rank's share of its node's CPUs. */
pfw_peers pfw_mpi_start(unsigned *threads);
void pfw_mpi_finish(void);

#endif
