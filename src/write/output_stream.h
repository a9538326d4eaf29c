/* Where an answer's text goes: a descriptor, a file or a numbered series of files. Workers format
 * and compress their batches at once, and send them one at a time. */
#ifndef PFW_WRITE_OUTPUT_STREAM_H
#define PFW_WRITE_OUTPUT_STREAM_H

#include "pfw/write.h"
#include "write/ordered_writer.h"

typedef struct pfw_output_stream pfw_output_stream;

/* Refuses a path that it may not write (model/claims.h). The output must outlive the stream. */
PFW_MUST_USE pfw_status pfw_output_stream_open(const pfw_output *output, const pfw_run *run,
                                               pfw_output_stream **stream, pfw_error *error);

/* Unless the stream was finished, removes what it wrote. Accepts NULL. */
void pfw_output_stream_close(pfw_output_stream *stream);

bool pfw_output_stream_is_terminal(const pfw_output_stream *stream);

/* These two are safe on any worker. The first empties the worker's buffer; the second makes a span
 * of what was added to it since. */
pfw_buffer *pfw_output_stream_begin(pfw_output_stream *stream, unsigned worker);
PFW_MUST_USE pfw_status pfw_output_stream_end_span(pfw_output_stream *stream, unsigned worker,
                                                   pfw_text_span *span, pfw_error *error);

/* The rest go one at a time, and give PFW_END if the reader closed the pipe. */
PFW_MUST_USE pfw_status pfw_output_stream_send(pfw_output_stream *stream, unsigned worker,
                                               const pfw_text_span *span, pfw_error *error);

/* Sends the text and empties it. */
PFW_MUST_USE pfw_status pfw_output_stream_write(pfw_output_stream *stream, pfw_buffer *text,
                                                pfw_error *error);

/* Completes one file of a split output, and starts the next. */
PFW_MUST_USE pfw_status pfw_output_stream_next_file(pfw_output_stream *stream, pfw_error *error);
PFW_MUST_USE pfw_status pfw_output_stream_finish(pfw_output_stream *stream, pfw_error *error);

#endif
