/* Mistakes in a selection that only the run can show, and that would give a wrong answer. */
#ifndef PFW_EXPR_MISTAKES_H
#define PFW_EXPR_MISTAKES_H

#include "expr/expression.h"
#include "pfw/run.h"

/* Of one test. A mistake is PFW_USAGE. */
PFW_MUST_USE pfw_status pfw_refuse_mistakes(pfw_run *run, const pfw_expression *test,
                                            pfw_error *error);

#endif
