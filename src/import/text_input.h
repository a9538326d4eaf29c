/* The text of a plain or gzip file, in pieces that pay no heed to lines. */
#ifndef PFW_IMPORT_TEXT_INPUT_H
#define PFW_IMPORT_TEXT_INPUT_H

#include "gzip/stream.h"
#include "pfw/run.h"

/* It must not move once it is open. */
typedef struct {
    pfw_stream stream;
    bool is_finished;
    bool is_cut; /* its gzip stream stops short */
} pfw_text_input;

/* Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_text_input_open(pfw_text_input *input, const char *path,
                                            pfw_error *error);
void pfw_text_input_close(pfw_text_input *input);

/* Appends length bytes, or fewer only at the end. A damaged gzip stream is PFW_BAD_INPUT. */
PFW_MUST_USE pfw_status pfw_text_input_read(pfw_text_input *input, pfw_buffer *out, size_t length,
                                            pfw_error *error);

/* Reads on to the end, and leaves in out the last length bytes or more. */
PFW_MUST_USE pfw_status pfw_text_input_read_tail(pfw_text_input *input, pfw_buffer *out,
                                                 size_t length, const pfw_run_options *run,
                                                 pfw_error *error);

#endif
