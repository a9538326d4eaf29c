/* Writes text that several workers make to one or more files, plain or as gzip members. Each worker
 * fills and compresses its own buffers at any time; the caller then has them written one at a time,
 * in the order that it wants. */
#ifndef PFW_WRITE_ORDERED_WRITER_H
#define PFW_WRITE_ORDERED_WRITER_H

#include "base/buffer.h"
#include "base/output_file.h"

typedef struct pfw_ordered_writer pfw_ordered_writer;

/* A finished part of a worker's text for one target. */
typedef struct {
    size_t target;
    size_t offset;
    size_t length;
    size_t member_offset;
    size_t member_length; /* 0 if it has not been compressed */
} pfw_text_span;

/* A target is a file, or a series of them. NULL if memory is short.
 *
 * Spans shorter than least_member_bytes would compress badly alone, so they are gathered into one
 * member. That is done while writing, and so on one thread. */
pfw_ordered_writer *pfw_ordered_writer_open(unsigned workers, size_t target_count,
                                            size_t least_member_bytes);
void pfw_ordered_writer_close(pfw_ordered_writer *writer);

/* Gives a target its first file, before any worker begins. The file stays the caller's. */
void pfw_ordered_writer_set_target(pfw_ordered_writer *writer, size_t target, pfw_output_file *file,
                                   bool is_compressed);

/* Workers may call the next four at once. The first empties the worker's text, and gives its
 * buffers, one for each target. */
pfw_buffer *pfw_ordered_writer_begin(pfw_ordered_writer *writer, unsigned worker);

/* Makes a span of the text that was added since the last one, and compresses it. */
PFW_MUST_USE pfw_status pfw_ordered_writer_end_span(pfw_ordered_writer *writer, unsigned worker,
                                                    size_t target, pfw_text_span *span,
                                                    pfw_error *error);

/* The same for every target, for pfw_ordered_writer_write_all. */
PFW_MUST_USE pfw_status pfw_ordered_writer_end_all(pfw_ordered_writer *writer, unsigned worker,
                                                   pfw_error *error);
pfw_bytes pfw_ordered_writer_text(const pfw_ordered_writer *writer, unsigned worker,
                                  const pfw_text_span *span);

/* The rest go one at a time, and give PFW_END if a reader closed the pipe. */
PFW_MUST_USE pfw_status pfw_ordered_writer_write_span(pfw_ordered_writer *writer, unsigned worker,
                                                      const pfw_text_span *span, pfw_error *error);
PFW_MUST_USE pfw_status pfw_ordered_writer_write_all(pfw_ordered_writer *writer, unsigned worker,
                                                     pfw_error *error);
PFW_MUST_USE pfw_status pfw_ordered_writer_write_text(pfw_ordered_writer *writer, size_t target,
                                                      pfw_bytes text, pfw_error *error);

/* Writes what has been gathered. An empty file is no gzip, so that gets an empty member. */
PFW_MUST_USE pfw_status pfw_ordered_writer_flush(pfw_ordered_writer *writer, size_t target,
                                                 pfw_error *error);

/* After a flush, goes on in another file. */
void pfw_ordered_writer_next_file(pfw_ordered_writer *writer, size_t target, pfw_output_file *file);

#endif
