/* Second names for a trace's outputs, in the current folder. */
#ifndef PFW_PARAVER_LINKS_H
#define PFW_PARAVER_LINKS_H

#include "paraver/job.h"

/* Links NAME.suffix.* to the outputs that the job made of this trace. Replaces files of those
 * names, as far as an output may. */
PFW_MUST_USE pfw_status pfw_prv_link_outputs(const pfw_prv_job *job, const char *path,
                                             const char *suffix, pfw_error *error);

#endif
