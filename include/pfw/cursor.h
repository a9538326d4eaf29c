/* Reading an answer a batch at a time, in flat memory.
 *
 *     status = pfw_cursor_open(run, plan, &cursor, &error);
 *     while (status == PFW_OK && (status = pfw_cursor_next(cursor, &batch, &error)) == PFW_OK)
 *         use(batch);
 *     pfw_cursor_close(cursor);
 *
 * The run's threads work a few batches ahead of the reader. Until the cursor is closed, make no
 * other call on the run. One thread at a time may use a cursor. */
#ifndef PFW_CURSOR_H
#define PFW_CURSOR_H

#include "pfw/plan.h"

typedef struct pfw_cursor pfw_cursor;

/* The run and the plan must outlive the cursor. */
PFW_API PFW_MUST_USE pfw_status pfw_cursor_open(pfw_run *run, const pfw_plan *plan,
                                                pfw_cursor **cursor, pfw_error *error);

/* The columns, with no rows, for as long as the cursor. It may wait as long as the first batch. */
PFW_API PFW_MUST_USE pfw_status pfw_cursor_header(pfw_cursor *cursor, const pfw_table **header,
                                                  pfw_error *error);

/* The next rows, never none, or PFW_END. A batch has a pool of its own, so compare the texts of two
 * batches and not their cells. It is valid until the next call. A damaged index is rebuilt on the
 * way, and no row comes twice. Every call after a failure gives that failure. */
PFW_API PFW_MUST_USE pfw_status pfw_cursor_next(pfw_cursor *cursor, const pfw_table **batch,
                                                pfw_error *error);

/* All zero until pfw_cursor_next has given PFW_END. */
PFW_API pfw_query_stats pfw_cursor_stats(const pfw_cursor *cursor);

/* At any point; it stops the work that is left. Accepts NULL. */
PFW_API void pfw_cursor_close(pfw_cursor *cursor);

#endif
