/* libpfw: index DFTracer runs and query them. Open a run (run.h), describe the events wanted
 * (selection.h), and ask (query.h); answers are tables (table.h). */
#ifndef PFW_PFW_H
#define PFW_PFW_H

#include "pfw/common.h"
#include "pfw/query.h"
#include "pfw/run.h"
#include "pfw/selection.h"
#include "pfw/table.h"

#endif
