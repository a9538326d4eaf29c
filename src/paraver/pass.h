/* One pass over a trace on threads: batches are read in turn, worked on at once, and merged and
 * written in order. Memory is a batch and its texts for each thread. */
#ifndef PFW_PARAVER_PASS_H
#define PFW_PARAVER_PASS_H

#include "paraver/writer.h"

/* What one thread works with. */
typedef struct {
    const struct pfw_prv_pass *pass;
    pfw_prv_batch batch;
    pfw_buffer *texts; /* one for each writer: lines for it */
    pfw_buffer found;  /* whatever work has to tell merge; empty for each batch */
    void *own;         /* own_bytes, zeroed at first and kept from batch to batch */
} pfw_prv_worker;

typedef pfw_status pfw_prv_stage(void *context, pfw_prv_worker *worker, pfw_error *error);

typedef struct pfw_prv_pass {
    const pfw_prv_job *job;
    pfw_prv_reader *reader;
    pfw_prv_writer *writers;
    size_t writer_count;
    size_t own_bytes;
    void *context;
    pfw_prv_stage *work;   /* on any thread */
    pfw_prv_stage *merge;  /* in order; PFW_END ends the pass well. May be NULL, as may the next. */
    pfw_prv_stage *finish; /* after the last batch, again and again until it gives PFW_END */
    bool is_quiet;         /* a cut trace is for the caller to report */
} pfw_prv_pass;

PFW_MUST_USE pfw_status pfw_prv_pass_run(const pfw_prv_pass *pass, pfw_error *error);

/* Gives a pass its one writer, runs it, and commits the trace, with this end in its header. */
PFW_MUST_USE pfw_status pfw_prv_pass_write(pfw_prv_pass pass, uint64_t end, pfw_error *error);

/* Opens a trace with the job's batch size. */
PFW_MUST_USE pfw_status pfw_prv_job_read(const pfw_prv_job *job, const char *path,
                                         pfw_prv_reader **reader, pfw_error *error);

/* PFW_BAD_INPUT, with the place of the record last taken. */
PFW_MUST_USE pfw_status pfw_prv_refuse(const pfw_prv_worker *worker, const char *fault,
                                       pfw_error *error);

#endif
