/* The program and the command of each process. The run keeps them as PFW_CACHED_PROGRAMS. */
#ifndef PFW_MODEL_PROGRAMS_H
#define PFW_MODEL_PROGRAMS_H

#include "model/ranks.h"

/* A start event. Its two texts may be missing. */
typedef struct {
    int64_t ts;
    uint64_t address;
    pfw_cell program;
    pfw_cell command;
} pfw_start;

typedef struct pfw_programs pfw_programs;

/* NULL if memory is short. */
pfw_programs *pfw_programs_open(void);
void pfw_programs_close(void *programs);

/* An exec replaces the program, so the latest start of a process in each trace is kept. One thread
 * at a time. False if memory is short. */
PFW_MUST_USE bool pfw_programs_add(pfw_programs *programs, const pfw_producer *process,
                                   pfw_start start);

/* The start of an identified producer's process, in its own trace or else in another. The run must
 * have its programs. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_run_find_start(pfw_run *run, const pfw_producer *process,
                                           pfw_start *start, pfw_error *error);

#endif
