/* Where an answer's text goes: a descriptor, a file or a numbered series of files. Workers draft
 * and compress their batches at once, and send them one at a time. */
#ifndef PFW_OUTPUT_STREAM_H
#define PFW_OUTPUT_STREAM_H

#include "base/buffer.h"
#include "output/output.h"

typedef struct pfw_stream pfw_stream;

/* A finished stretch of a worker's draft. */
typedef struct {
    size_t offset;
    size_t length;
    size_t packed_offset;
    size_t packed_length; /* 0 if it has not been compressed */
} pfw_parcel;

/* Refuses a path that belongs to the run. The output must outlive the stream. */
PFW_MUST_USE pfw_status pfw_stream_open(const pfw_output *output, const pfw_run *run,
                                        pfw_stream **stream, pfw_error *error);

/* Unless the stream was finished, removes what it wrote. Accepts NULL. */
void pfw_stream_close(pfw_stream *stream);

bool pfw_stream_is_terminal(const pfw_stream *stream);

/* These two are safe on any worker. The first empties the worker's draft; the second makes a parcel
 * of what was added to it since. */
pfw_buffer *pfw_stream_draft(pfw_stream *stream, unsigned worker);
PFW_MUST_USE pfw_status pfw_stream_seal(pfw_stream *stream, unsigned worker, pfw_parcel *parcel,
                                        pfw_error *error);

/* The rest go one at a time, and give PFW_END if the reader closed the pipe. */
PFW_MUST_USE pfw_status pfw_stream_send(pfw_stream *stream, unsigned worker,
                                        const pfw_parcel *parcel, pfw_error *error);

/* Sends the text and empties it. */
PFW_MUST_USE pfw_status pfw_stream_write(pfw_stream *stream, pfw_buffer *text, pfw_error *error);

/* Completes one file of a split output, and starts the next. */
PFW_MUST_USE pfw_status pfw_stream_next_file(pfw_stream *stream, pfw_error *error);
PFW_MUST_USE pfw_status pfw_stream_finish(pfw_stream *stream, pfw_error *error);

#endif
