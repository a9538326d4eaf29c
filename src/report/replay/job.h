/* Writes job.fio, which makes the files that are read and then runs the iologs, and the list of
 * those files. */
#ifndef PFW_REPORT_REPLAY_JOB_H
#define PFW_REPORT_REPLAY_JOB_H

#include "report/replay/iolog.h"
#include "report/replay/paths.h"

/* fio runs about 4,080 jobs. The others make the files. */
enum {
    PFW_MOST_REPLAYED_PROCESSES = 4000
};

typedef struct {
    size_t file_count;
    pfw_wide bytes;
} pfw_replay_layout;

/* The job opens with the comment, which is whole lines that start with a semicolon. */
PFW_MUST_USE pfw_status pfw_replay_write_job(pfw_reporter *reporter, pfw_replay_folder *folder,
                                             const pfw_replay_paths *paths, const pfw_iologs *logs,
                                             const char *comment, pfw_replay_layout *layout,
                                             pfw_error *error);

#endif
