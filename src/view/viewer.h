/* The run that a server shows, with its list of tracks. One call at a time. */
#ifndef PFW_VIEW_VIEWER_H
#define PFW_VIEW_VIEWER_H

#include "base/buffer.h"
#include "pfw/query.h"

/* As stated under LIMITS in pfw-view(1). */
enum {
    PFW_VIEW_MAX_ROWS = 100000,
    PFW_VIEW_MAX_REPLY_BYTES = 32 << 20,
    PFW_VIEW_MAX_EXPORTED = 1000000
};

/* The caller sets the first members, which must outlive the viewer, and zeroes the rest. */
typedef struct {
    const char *const *paths;
    size_t path_count;
    const pfw_run_options *options;
    const pfw_selection *selection; /* all that is shown; may be NULL */
    pfw_run *run;                   /* open, and the viewer's to replace and to close */

    bool was_described; /* else the next refresh keeps the run */
    pfw_table *tracks;  /* the columns of a thread, its count and its sum of dur */
    pfw_table *argument_keys;
    uint64_t thread_count;            /* before the limit on tracks */
    uint64_t totals_hash;             /* of all columns of the tracks */
    uint32_t tracks_hash;             /* a page that knows other tracks numbers them otherwise */
    struct pfw_viewer_budget *budget; /* kept by budget.c, which sets the next too */
    void (*close_budget)(struct pfw_viewer_budget *budget);
} pfw_viewer;

/* Looks at the traces again, unless this is the first call, and lists the tracks. After a failure
 * the viewer shows what it did before. */
PFW_MUST_USE pfw_status pfw_viewer_refresh(pfw_viewer *viewer, pfw_error *error);

/* Takes in what the traces have gained, at a stat a trace, and keeps the origin. Not with
 * no_refresh. */
PFW_MUST_USE pfw_status pfw_viewer_grow(pfw_viewer *viewer, pfw_error *error);

/* Sets the members from tracks on. */
PFW_MUST_USE pfw_status pfw_viewer_list_tracks(pfw_viewer *viewer, pfw_error *error);

/* Changes when the run grows, shrinks or is rewritten. Viewers of the same traces agree on it. */
uint32_t pfw_viewer_fingerprint(const pfw_viewer *viewer);

void pfw_viewer_close(pfw_viewer *viewer);

#endif
