/* One trace while it is being indexed. Several workers may share it: each in turn inflates a chunk,
 * parses and encodes that on its own, and adds it to the extent in order. */
#ifndef PFW_INDEX_BUILD_READING_H
#define PFW_INDEX_BUILD_READING_H

#include <pthread.h>

#include "index/build/build.h"
#include "index/build/extent_writer.h"
#include "index/build/repeats.h"
#include "trace/parser.h"

/* What one worker reuses from chunk to chunk. */
typedef struct {
    pfw_parser *parser;
    pfw_chunk chunk;
    pfw_parsed parsed;
    pfw_hashed_chunk hashed;
    pfw_encoder encoder;
    pfw_buffer bookmark;
    pfw_extent_writer spare_writer; /* empty but for its memory, which the next trace takes over */
} pfw_workbench;

void pfw_workbench_free(pfw_workbench *bench);

typedef struct pfw_reading pfw_reading;

/* Opens no file yet. lock guards the target's storage and its skipped callback. NULL if memory is
 * short. */
pfw_reading *pfw_reading_open(const pfw_build_target *target, pthread_mutex_t *lock,
                              pfw_build_job *job, size_t job_number);
void pfw_reading_close(pfw_reading *reading, pfw_workbench *bench);

/* Indexes the next chunk, and gives the stored bytes that this covered. PFW_END if none is left for
 * this worker. The step that adds the last chunk completes the job's record. */
PFW_MUST_USE pfw_status pfw_reading_step(pfw_reading *reading, pfw_workbench *bench,
                                         uint64_t *stored_bytes, pfw_error *error);

#endif
