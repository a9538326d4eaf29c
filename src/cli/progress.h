/* A progress bar on stderr, with rate and time left. It appears only on a terminal, and only once
 * the work has lasted long enough to be noticed. One thread at a time. */
#ifndef PFW_CLI_PROGRESS_H
#define PFW_CLI_PROGRESS_H

#include "pfw/common.h"

/* Idle when zeroed. */
typedef struct {
    const char *label; /* NULL for "indexing" */
    int64_t began_ns;
    int64_t drawn_ns;
    bool is_shown;
} pfw_progress;

/* The bar goes away when done_bytes reaches total_bytes. */
void pfw_progress_update(pfw_progress *progress, uint64_t done_bytes, uint64_t total_bytes);

/* Takes the bar off the screen, so that something else can be printed. */
void pfw_progress_erase(pfw_progress *progress);

#endif
