/* Answers as Arrow streams. Both calls give false if memory or a thread cannot be had. */
#ifndef PFW_PYTHON_STREAM_H
#define PFW_PYTHON_STREAM_H

#include "session.h"

#include "schema.h"

/* Answers the session's query on a thread of its own, a few batches ahead of the consumer. */
bool pfw_stream_query(struct ArrowArrayStream *stream, pfw_session *session, pfw_times times);

/* One batch, with a copy of the table. */
bool pfw_stream_table(struct ArrowArrayStream *stream, const pfw_table *table, pfw_times times);

#endif
