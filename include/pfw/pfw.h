/* libpfw: index DFTracer runs and query them. Open a run (run.h), describe the events wanted
 * (selection.h), and ask with the words of pfw-query (query.h) or step by step (plan.h). Answers
 * are tables (table.h), read at once, a batch at a time (cursor.h), or into a file (write.h).
 * follow.h keeps answering while the run grows. */
#ifndef PFW_PFW_H
#define PFW_PFW_H

#include "pfw/common.h"
#include "pfw/cursor.h"
#include "pfw/follow.h"
#include "pfw/plan.h"
#include "pfw/query.h"
#include "pfw/run.h"
#include "pfw/selection.h"
#include "pfw/table.h"
#include "pfw/write.h"

#endif
