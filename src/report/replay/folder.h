/* The folder that holds a job for fio. Its files appear together or not at all, and replace only
 * those of an earlier replay. */
#ifndef PFW_REPORT_REPLAY_FOLDER_H
#define PFW_REPORT_REPLAY_FOLDER_H

#include "base/buffer.h"
#include "pfw/run.h"

#define PFW_REPLAY_JOB "job.fio"
#define PFW_REPLAY_FILES "files.tsv"
#define PFW_REPLAY_LINK "pfw-replay-root"
/* Of a process's number. */
#define PFW_REPLAY_SECTION "process-%zu"
#define PFW_REPLAY_IOLOG PFW_REPLAY_SECTION ".iolog"

typedef struct pfw_replay_folder pfw_replay_folder;

/* Makes the folder if need be. It is to be closed whatever this returns, and until then interrupts
 * are delayed. */
PFW_MUST_USE pfw_status pfw_replay_folder_open(const char *path, const pfw_run *run,
                                               pfw_replay_folder **folder, pfw_error *error);

/* Without a commit, leaves things as they were. Accepts NULL. */
void pfw_replay_folder_close(pfw_replay_folder *folder);

/* Ends the current file and starts another. The job comes last, so that a commit that is killed
 * leaves none. */
PFW_MUST_USE pfw_status pfw_replay_folder_start(pfw_replay_folder *folder, const char *name,
                                                pfw_error *error);

/* The end of the current file, to append to. */
pfw_buffer *pfw_replay_folder_text(pfw_replay_folder *folder);

/* Writes that text out if it has grown long. */
PFW_MUST_USE pfw_status pfw_replay_folder_drain(pfw_replay_folder *folder, pfw_error *error);

/* Adds PFW_REPLAY_LINK. */
PFW_MUST_USE pfw_status pfw_replay_folder_link(pfw_replay_folder *folder, const char *target,
                                               pfw_error *error);

PFW_MUST_USE pfw_status pfw_replay_folder_commit(pfw_replay_folder *folder, pfw_error *error);

#endif
