/* How a converted trace remembers what was wrong with its input. Each problem is a CM record of
 * this name, whose value is a kind, a count and a cause: "lost 9000 lacks 9,000 events ...". */
#ifndef PFW_TRACE_INPUT_PROBLEMS_H
#define PFW_TRACE_INPUT_PROBLEMS_H

#include "pfw/run.h"
#include "trace/writer.h"

#define PFW_INPUT_PROBLEM_KEY "pfw_input_problem"

/* A counter sample that marks where a tracer lost events: from its ts, for args.span_ns, on
 * args.cpu if it has that. */
#define PFW_LOSS_NAME "lost_events"
#define PFW_LOSS_CAT "pfw"

void pfw_write_input_problem(pfw_buffer *out, const pfw_author *author, pfw_problem_kind kind,
                             uint64_t count, const char *cause);

/* Sets the kind, the count and the cause, which lies in the text. False if it is no such value. */
bool pfw_input_problem_parse(const char *text, pfw_problem *problem);

#endif
