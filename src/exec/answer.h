/* One try at answering a request: what the three operators share, and the way out to the sink. */
#ifndef PFW_EXEC_ANSWER_H
#define PFW_EXEC_ANSWER_H

#include "exec/pile.h"
#include "exec/request.h"
#include "scan/scan.h"

typedef struct {
    pfw_run *run;
    pfw_request *request;
    const pfw_sink *sink;
    pfw_texts *texts;
    unsigned threads;
    int64_t origin_ns;
    pfw_query_stats stats; /* rows counts those of earlier tries too */
    bool has_begun;
    bool has_sink_stopped; /* it wants no more, or has failed in a way of its own */
    pfw_column *columns;   /* the shown ones, for each worker */

    /* Set for a try that is shared: see sharing.h. */
    const struct pfw_peers *peers;
    pfw_bounds traces;  /* this rank's */
    unsigned next_peer; /* the first that has not been heard to the end */
    uint64_t pulled_rows;
} pfw_answer;

/* Sets all that comes from the run. Free the columns when done. */
pfw_answer pfw_answer_of(pfw_run *run, pfw_request *request, const pfw_sink *sink);

/* Runs the request's operator once. */
PFW_MUST_USE pfw_status pfw_answer_try(pfw_answer *answer, pfw_error *error);

/* The operators: events in the run's order, events in another order, and groups. */
PFW_MUST_USE pfw_status pfw_answer_stream(pfw_answer *answer, pfw_error *error);
PFW_MUST_USE pfw_status pfw_answer_rank(pfw_answer *answer, pfw_error *error);
PFW_MUST_USE pfw_status pfw_answer_group(pfw_answer *answer, pfw_error *error);

/* Scans the request's selection and fields. */
PFW_MUST_USE pfw_status pfw_answer_scan(pfw_answer *answer, pfw_consumer *consumer,
                                        pfw_error *error);

/* Gives the sink the header, unless an earlier try has. */
PFW_MUST_USE pfw_status pfw_answer_begin(pfw_answer *answer, pfw_error *error);

/* A batch with the worker's own columns, whose cells are yet to be set. */
pfw_table pfw_answer_batch(const pfw_answer *answer, unsigned worker, uint64_t first_row,
                           size_t row_count);

/* Renders a batch, then emits it inside a gate. An empty one only passes the gate. */
PFW_MUST_USE pfw_status pfw_answer_send(pfw_answer *answer, const pfw_task *task, unsigned gate,
                                        const pfw_table *batch, pfw_error *error);

/* Consecutive rows of an answer. Each item is a row of the request's cells; if lines are wanted, a
 * pfw_bytes lies at its cell number line_cell. */
typedef struct {
    const pfw_pair *items;
    size_t count;
    uint64_t first_row;
    size_t line_cell;
    const size_t *batch_ends; /* NULL for batches of one size */
    size_t batch_count;
} pfw_ordered_rows;

/* Sends, on all threads, those that are within the limit and that no earlier try has sent. */
PFW_MUST_USE pfw_status pfw_answer_deliver(pfw_answer *answer, pfw_ordered_rows rows,
                                           pfw_error *error);

static inline pfw_pile pfw_answer_pile(const pfw_answer *answer)
{
    return (pfw_pile){.field_count = answer->request->fields.count,
                      .has_lines = answer->request->query->lines};
}

static inline pfw_ordering pfw_answer_ordering(const pfw_answer *answer)
{
    return (pfw_ordering){answer->texts, answer->request->order.items, answer->request->order.count,
                          answer->threads};
}

#endif
