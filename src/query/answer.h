/* One try at answering a request: what the three operators share, and the way out to the sink. */
#ifndef PFW_QUERY_ANSWER_H
#define PFW_QUERY_ANSWER_H

#include "query/request.h"
#include "query/scan.h"

typedef struct {
    pfw_run *run;
    pfw_request *request;
    const pfw_sink *sink;
    pfw_texts *texts;
    unsigned threads;
    int64_t origin_ns;
    pfw_query_stats stats; /* rows counts those of earlier tries too */
    bool has_begun;
    bool has_sink_failed; /* so a failure is not the operator's to explain or to recover from */
    pfw_column *columns;  /* the shown ones, for each worker */
} pfw_answer;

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

/* Sends the rows that the limit leaves, on all threads. Each item is a row of the request's cells;
 * if lines are wanted, a pfw_bytes lies at its cell number line_cell. */
PFW_MUST_USE pfw_status pfw_answer_deliver(pfw_answer *answer, const pfw_pair *rows, size_t count,
                                           size_t line_cell, pfw_error *error);

static inline pfw_ordering pfw_answer_ordering(const pfw_answer *answer)
{
    return (pfw_ordering){answer->texts, answer->request->order.items, answer->request->order.count,
                          answer->threads};
}

#endif
