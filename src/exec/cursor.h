/* A cursor whose batches take a form of the caller's own, such as Arrow's. */
#ifndef PFW_EXEC_CURSOR_H
#define PFW_EXEC_CURSOR_H

#include "exec/rows.h"
#include "pfw/cursor.h"

typedef struct {
    /* On the run's threads, several at once. The result must not borrow from the rows. */
    pfw_status (*convert)(void *context, unsigned worker, const pfw_rows *rows, void **converted,
                          pfw_error *error);
    void (*release)(void *converted); /* accepts NULL */
    void *context;
    bool joins_small_batches; /* for a reader that pays much for each batch */
} pfw_converter;

PFW_MUST_USE pfw_status pfw_cursor_open_converting(pfw_run *run, const pfw_plan *plan,
                                                   pfw_converter converter, pfw_cursor **cursor,
                                                   pfw_error *error);

/* As pfw_cursor_next, and the caller releases the batch. While it waits, it polls the run's
 * cancelled callback on the calling thread. */
PFW_MUST_USE pfw_status pfw_cursor_take(pfw_cursor *cursor, void **converted, pfw_error *error);

/* Whether pfw_cursor_take would return at once. */
bool pfw_cursor_is_ready(pfw_cursor *cursor);

#endif
