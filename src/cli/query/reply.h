/* All that pfw-query does once its options are parsed. */
#ifndef PFW_CLI_QUERY_REPLY_H
#define PFW_CLI_QUERY_REPLY_H

#include "cli/question.h"

/* Opens the run, writes the answer and remarks on it. terminal_width is 0 for a pipe. */
PFW_MUST_USE pfw_status pfw_question_reply(pfw_tool *tool, pfw_question *question,
                                           unsigned terminal_width, pfw_error *error);

/* Its second half, for a question that is settled. */
PFW_MUST_USE pfw_status pfw_question_answer(const pfw_question *question, pfw_run *run,
                                            pfw_error *error);

#endif
