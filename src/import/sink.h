/* The trace that an input becomes. Blocks of lines are made in order, compressed on all threads,
 * and written as one gzip member each. */
#ifndef PFW_IMPORT_SINK_H
#define PFW_IMPORT_SINK_H

#include "base/dictionary.h"
#include "base/output_file.h"
#include "import/formats.h"
#include "trace/writer.h"

/* The times, pids and tids that the engine reads. */
#define PFW_IMPORT_LEAST (-(INT64_C(1) << 61) + 1)
#define PFW_IMPORT_MOST ((INT64_C(1) << 62) - 1)

/* Marks a begin that is kept as an instant. */
#define PFW_UNCLOSED_ARGUMENT "\"unclosed\":true"

typedef struct {
    const pfw_import_job *job;
    pfw_import_stats *stats;
    unsigned threads;
    size_t block_bytes;
    uint64_t position; /* in the input's stored bytes; the read stage keeps it up */
    bool has_hosts;    /* the converter has written some itself */

    pfw_output_file *file;
    struct pfw_hasher *hasher;
    struct pfw_ordered_writer *writer;
    pfw_dictionary pids;
    int64_t last_pid;
} pfw_import_sink;

/* Each block goes through these on one worker, which is below the sink's threads. */
typedef struct {
    /* In order. PFW_END if there is no further block. */
    pfw_status (*read)(void *context, unsigned worker, pfw_buffer *lines, pfw_error *error);
    /* At any time; may be NULL. */
    void (*convert)(void *context, unsigned worker, pfw_buffer *lines);
    /* In order; may be NULL. */
    pfw_status (*merge)(void *context, unsigned worker, pfw_buffer *lines, pfw_error *error);
} pfw_sink_stages;

/* Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_sink_open(pfw_import_sink *sink, const pfw_import_job *job,
                                      pfw_import_stats *stats, pfw_error *error);
void pfw_sink_close(pfw_import_sink *sink);

PFW_MUST_USE pfw_status pfw_sink_run(pfw_import_sink *sink, const pfw_sink_stages *stages,
                                     void *context, pfw_error *error);

/* Writes what must precede a process's events, if it is new, and says whether it was. This and the
 * next are for one stage that runs in order. */
bool pfw_sink_declare(pfw_import_sink *sink, pfw_buffer *lines, int64_t pid);

/* Declares, writes and counts. */
void pfw_sink_event(pfw_import_sink *sink, pfw_buffer *lines, const pfw_author *author,
                    const pfw_written_event *event);

/* Gives every process this host and rank, either of which may be empty, and completes the file.
 * Among several inputs, one without any host gets its path as that, to keep equal pids apart. */
PFW_MUST_USE pfw_status pfw_sink_commit(pfw_import_sink *sink, pfw_bytes host, pfw_bytes rank,
                                        pfw_error *error);

/* Each of these writes one record about a process or a thread. */
void pfw_write_host(pfw_buffer *lines, int64_t pid, pfw_bytes host);
void pfw_write_rank(pfw_buffer *lines, int64_t pid, pfw_bytes rank);
void pfw_write_label(pfw_buffer *lines, const pfw_author *author, const char *record,
                     pfw_bytes label);

/* Starts another member of an args object. key is JSON, with its quotes and its colon. */
static inline void pfw_argument_open(pfw_buffer *arguments, const char *key)
{
    if (arguments->length)
        pfw_buffer_add_byte(arguments, ',');
    pfw_buffer_add_text(arguments, key);
}

/* The same for any name, to which prefix is added. */
void pfw_argument_open_named(pfw_buffer *arguments, const char *prefix, const char *name);

#endif
