/* The paths that fio is given. They lie in one new folder under the root, and a trace adds only
 * letters and digits to their names, so none can lead elsewhere or meet a file that exists. */
#ifndef PFW_REPORT_REPLAY_PATHS_H
#define PFW_REPORT_REPLAY_PATHS_H

#include "report/reporter.h"

/* Its texts last until the current report returns. */
typedef struct {
    const char *root;   /* absolute */
    const char *data;   /* the new folder */
    const char *prefix; /* the same for fio, with a slash at its end */
    bool needs_link;    /* fio cannot read the root's name, and gets there by PFW_REPLAY_LINK */
} pfw_replay_paths;

/* The new folder's name comes from the seed. */
PFW_MUST_USE pfw_status pfw_replay_choose_paths(pfw_reporter *reporter, uint64_t seed,
                                                pfw_replay_paths *paths, pfw_error *error);

/* The name in that folder of a traced file. It lasts as the paths do. */
const char *pfw_replay_file_name(pfw_reporter *reporter, size_t number, pfw_cell traced);

#endif
