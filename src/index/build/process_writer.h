/* Gathers the process facts of an extent from its chunks. Empty when zeroed. */
#ifndef PFW_INDEX_BUILD_PROCESS_WRITER_H
#define PFW_INDEX_BUILD_PROCESS_WRITER_H

#include "index/format/summary.h"
#include "trace/parsed.h"
#include "trace/process_facts.h"

typedef struct {
    pfw_dictionary keys;
    PFW_ARRAY(pfw_process_fact) facts; /* by key; their texts lie in the keys */
    pfw_buffer key;
    pfw_buffer bytes;
    bool failed;
} pfw_process_writer;

void pfw_process_writer_free(pfw_process_writer *writer);

/* There is a summary for each of the parsed chunk's series. */
void pfw_process_writer_add(pfw_process_writer *writer, const pfw_parsed *parsed,
                            const pfw_series_summary *summaries);

/* Replaces writer->bytes with the facts so far, and forgets them. False if memory was short. */
bool pfw_process_writer_finish(pfw_process_writer *writer);

#endif
