/* Where an answer's text goes: a descriptor, a file or a numbered series of files. Workers format
 * and compress their batches at once, and send them one at a time. */
#ifndef PFW_WRITE_OUTLET_H
#define PFW_WRITE_OUTLET_H

#include "pfw/write.h"
#include "write/ordered_writer.h"

typedef struct pfw_outlet pfw_outlet;

typedef pfw_text_span pfw_parcel;

/* Refuses a path that it may not write (model/claims.h). The output must outlive the stream. */
PFW_MUST_USE pfw_status pfw_outlet_open(const pfw_output *output, const pfw_run *run,
                                        pfw_outlet **stream, pfw_error *error);

/* Unless the stream was finished, removes what it wrote. Accepts NULL. */
void pfw_outlet_close(pfw_outlet *stream);

bool pfw_outlet_is_terminal(const pfw_outlet *stream);

/* These two are safe on any worker. The first empties the worker's draft; the second makes a parcel
 * of what was added to it since. */
pfw_buffer *pfw_outlet_draft(pfw_outlet *stream, unsigned worker);
PFW_MUST_USE pfw_status pfw_outlet_seal(pfw_outlet *stream, unsigned worker, pfw_parcel *parcel,
                                        pfw_error *error);

/* The rest go one at a time, and give PFW_END if the reader closed the pipe. */
PFW_MUST_USE pfw_status pfw_outlet_send(pfw_outlet *stream, unsigned worker,
                                        const pfw_parcel *parcel, pfw_error *error);

/* Sends the text and empties it. */
PFW_MUST_USE pfw_status pfw_outlet_write(pfw_outlet *stream, pfw_buffer *text, pfw_error *error);

/* Completes one file of a split output, and starts the next. */
PFW_MUST_USE pfw_status pfw_outlet_next_file(pfw_outlet *stream, pfw_error *error);
PFW_MUST_USE pfw_status pfw_outlet_finish(pfw_outlet *stream, pfw_error *error);

#endif
