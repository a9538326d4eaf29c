/* The question of pfw-query, from its options to the remarks on its answer. */
#ifndef PFW_CLI_QUESTION_H
#define PFW_CLI_QUESTION_H

#include "base/arena.h"
#include "cli/run.h"
#include "pfw/follow.h"
#include "pfw/write.h"

/* Zero but for the tool before the options are parsed. */
typedef struct {
    pfw_tool *tool;
    /* Of the stage whose options are being read, and in the end of the last one. */
    pfw_stage stage;
    bool is_count; /* once settled: the answer is one number, the only cell of its table */
    pfw_limit limit;
    pfw_buffer where;

    PFW_ARRAY(pfw_stage) stages; /* those that have ended; once settled, all of them */
    pfw_arena storage;
    pfw_plan *plan; /* once settled */
    pfw_output output;
    bool explains;
    bool follows;
    bool is_preview; /* the first rows on a terminal, which the total follows */
    const char *format_name;
} pfw_question;

void pfw_question_free(pfw_question *question);

/* Whether any of its options was given. */
bool pfw_question_is_asked(const pfw_question *question);

/* Its settings are a pfw_question. */
extern const pfw_option PFW_QUESTION_OPTIONS[];

/* Makes the plan, completes the output with the defaults for a terminal of this width, or for a
 * pipe if it is 0, and finds every usage error that needs no run. */
PFW_MUST_USE pfw_status pfw_question_settle(pfw_question *question, unsigned terminal_width,
                                            pfw_error *error);

/* Writes the answer of a question that is_count, given its plan's table. */
PFW_MUST_USE pfw_status pfw_question_write_count(const pfw_question *question, const pfw_run *run,
                                                 const pfw_table *table, pfw_error *error);

/* Prints the plan of --explain on stderr. */
void pfw_question_explain(pfw_tool *tool, const pfw_run_facts *facts, const pfw_query_stats *stats,
                          int64_t elapsed_ns);

#endif
