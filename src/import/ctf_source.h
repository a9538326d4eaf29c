/* Babeltrace's CTF reader. All of this runs in a process that ends with the work (isolate.h), so
 * nothing is released. */
#ifndef PFW_IMPORT_CTF_SOURCE_H
#define PFW_IMPORT_CTF_SOURCE_H

#include <babeltrace2/babeltrace.h>

#include "import/formats.h"

typedef struct {
    bt_graph *graph;
    const bt_port_output *messages; /* of all streams, in time order */
    bool is_cut;                    /* a stream's last packet is left out */
    int64_t first_ns;               /* these two are for showing progress, and may be 0 */
    int64_t last_ns;
} pfw_ctf_source;

PFW_MUST_USE pfw_status pfw_ctf_source_open(pfw_ctf_source *source, const pfw_import_job *job,
                                            pfw_error *error);

/* Takes this thread's Babeltrace error, and says what it means for the path. */
pfw_status pfw_ctf_fail(const char *path, pfw_error *error);

#endif
