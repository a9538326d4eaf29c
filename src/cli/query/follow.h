/* pfw-query --follow. */
#ifndef PFW_CLI_QUERY_FOLLOW_H
#define PFW_CLI_QUERY_FOLLOW_H

#include "cli/question.h"
#include "pfw/follow.h"

typedef struct {
    bool is_wanted;
    pfw_follow_times times;
} pfw_follow_settings;

/* Its settings are a pfw_follow_settings. */
extern const pfw_option PFW_FOLLOW_OPTIONS[];

/* As pfw_question_reply, until the job has ended or the user interrupts. */
PFW_MUST_USE pfw_status pfw_question_follow(pfw_question *question, pfw_follow_times times,
                                            pfw_error *error);

#endif
