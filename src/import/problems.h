/* What is wrong with an input, in the words that its run will report. */
#ifndef PFW_IMPORT_PROBLEMS_H
#define PFW_IMPORT_PROBLEMS_H

#include "import/options.h"
#include "trace/writer.h"

/* The problems have no path. */
void pfw_import_problems(const pfw_import_stats *stats, pfw_problem_visitor *visit, void *context);

/* Writes the records by which the trace remembers them. */
void pfw_write_import_problems(pfw_buffer *lines, int64_t pid, const pfw_import_stats *stats);

/* Events that a tracer lost between two times. */
typedef struct {
    int64_t cpu; /* or PFW_MISSING */
    int64_t begin_ns;
    int64_t end_ns;
    uint64_t count; /* 0 if it is unknown */
} pfw_import_loss;

/* The author's time unit must have been declared. */
void pfw_write_loss(pfw_buffer *lines, const pfw_author *author, pfw_import_loss loss);

#endif
