/* Answers as Arrow streams. Both calls give false if memory or a thread cannot be had; even then,
 * release the stream if it can be. */
#ifndef PFW_PYTHON_STREAM_H
#define PFW_PYTHON_STREAM_H

#include "session.h"

#include "schema.h"

/* Reads the session's plan through a cursor. formats is as for pfw_schema_choose. */
bool pfw_stream_query(struct ArrowArrayStream *stream, pfw_session *session, pfw_times times,
                      const char *formats);

/* One batch, with a copy of the table. */
bool pfw_stream_table(struct ArrowArrayStream *stream, const pfw_table *table, pfw_times times);

#endif
