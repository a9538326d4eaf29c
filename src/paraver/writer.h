/* A trace that is made from another, and appears whole or not at all. A pass (pass.h) fills it. */
#ifndef PFW_PARAVER_WRITER_H
#define PFW_PARAVER_WRITER_H

#include "paraver/job.h"
#include "paraver/reader.h"
#include "write/file_set.h"

/* The traces that one step writes, which appear together. Empty when zeroed. */
typedef struct {
    pfw_file_set *files;
    pfw_readers readers;
} pfw_prv_outputs;

/* They are as private as these traces. The caller commits and closes the files. */
PFW_MUST_USE pfw_status pfw_prv_outputs_open(pfw_prv_outputs *outputs, const char *const *sources,
                                             size_t count, pfw_error *error);

/* Empty when zeroed. */
typedef struct {
    const pfw_prv_job *job;
    const pfw_prv_outputs *outputs;
    const pfw_prv_reader *source;
    pfw_buffer stem;
    pfw_buffer path; /* scratch */
    pfw_output_file *file;
    bool compresses; /* if asked to, or if the source is a .gz */
    uint64_t end;    /* for the header; the source's at first */
} pfw_prv_writer;

/* Opens NAME.SUFFIX.prv, or with a part, NAME.SUFFIX/NAME.PART.prv. Close it even on failure. */
PFW_MUST_USE pfw_status pfw_prv_writer_open(pfw_prv_writer *writer, const pfw_prv_job *job,
                                            const pfw_prv_outputs *outputs,
                                            const pfw_prv_reader *source, const char *part,
                                            pfw_error *error);

/* Appends the header line. */
void pfw_prv_writer_header(const pfw_prv_writer *writer, pfw_buffer *out);

/* Adds it to the outputs, with copies of the source's .pcf and .row. If labels is not NULL, the
 * .pcf holds that instead. */
PFW_MUST_USE pfw_status pfw_prv_writer_finish(pfw_prv_writer *writer, const pfw_buffer *labels,
                                              pfw_error *error);
void pfw_prv_writer_close(pfw_prv_writer *writer);

/* Appends NAME.SUFFIX. */
void pfw_prv_output_stem(pfw_buffer *out, const pfw_prv_job *job, const char *path);
const char *pfw_prv_output_ending(const pfw_prv_job *job, const char *path);

static inline void pfw_prv_add_line(pfw_buffer *out, pfw_bytes line)
{
    pfw_buffer_add(out, line);
    pfw_buffer_add_byte(out, '\n');
}

/* Appends a colon and a number. */
void pfw_prv_add_field(pfw_buffer *out, pfw_wide value);

/* Appends a state, an event or a communication from its members, as a line. */
void pfw_prv_add_record(pfw_buffer *out, const pfw_prv_record *record);

#endif
