/* The rules. A new one is a function in the file of its family, and a line here. */
#ifndef PFW_REPORT_DIAGNOSE_RULES_H
#define PFW_REPORT_DIAGNOSE_RULES_H

#include "report/diagnose/question.h"

/* clang-format off */

/* About the recording. They run once, on a job that has no threads. */
#define PFW_RUN_RULES(rule)                                 \
    rule(pfw_rule_incomplete) /* recording.c */             \
    rule(pfw_rule_clock_skew)

/* In the order in which they run. One cause gives one finding, so a rule comes before those that
 * would see only its effects, and leaves in the job what it has explained. */
#define PFW_JOB_RULES(rule)                                 \
    rule(pfw_rule_checkpoint)  /* checkpoints.c */          \
    rule(pfw_rule_stall)       /* stalls.c */               \
    rule(pfw_rule_io_patterns) /* io_patterns.c */          \
    rule(pfw_rule_straggler)   /* stragglers.c */           \
    rule(pfw_rule_input_bound) /* input.c */                \
    rule(pfw_rule_gpus)        /* gpus.c */                 \
    rule(pfw_rule_other_stragglers) /* stragglers.c */

/* clang-format on */

typedef void pfw_rule(pfw_job *job);

#define PFW_DECLARE_RULE(name) pfw_rule name;
PFW_RUN_RULES(PFW_DECLARE_RULE)
PFW_JOB_RULES(PFW_DECLARE_RULE)

/* The share of the wall time that checkpoints and syncs need. A job pays for safety on purpose: at
 * the interval that Young's formula gives, checkpoints take up to about a tenth. Ranks that
 * idle while another saves are no part of that price, so there any finding's share is enough. */
#define PFW_SAFETY_SHARE 0.10

/* Where all ranks wait for batches, chance decides whether one does so there or in the collective
 * after. So longer waits are one rank's fault only if the rank's workers take this many times as
 * long. */
#define PFW_SLOW_WORKERS_FACTOR 1.25

/* The rows of evidence that a command shows. */
enum {
    PFW_EVIDENCE_ROWS = 20
};

#endif
