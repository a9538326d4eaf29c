/* One converter for each format, and what it is given. */
#ifndef PFW_IMPORT_FORMATS_H
#define PFW_IMPORT_FORMATS_H

#include "base/array.h"
#include "base/error.h"
#include "import/options.h"
#include "write/privacy.h"

#define PFW_IMPORT_FORMATS "Chrome JSON, CTF, trace.dat or Paraver"

/* What becomes one trace. */
typedef struct {
    pfw_foreign format;
    const char *path;                /* as reached from the command line */
    const char *source;              /* the same, absolute and without links */
    const char *stem;                /* for the trace's name */
    uint64_t bytes;                  /* as stored */
    pfw_readers readers;             /* who can read all of it */
    PFW_ARRAY(const char *) folders; /* of a CTF trace: path, then its other chunks or snapshots */
    bool lacks_group;                /* pfw_ctf_group_of failed */
} pfw_import_input;

typedef struct {
    const pfw_import_input *input;
    const pfw_import_options *options;
    const char *output;
    const char *scratch;   /* a free path, for a file or a folder that the caller removes */
    uint64_t bytes_before; /* of earlier inputs */
    uint64_t total_bytes;
    bool has_other_inputs; /* there are other inputs, whose pids may be the same */
} pfw_import_job;

/* The stats start zeroed. */
typedef pfw_status pfw_converter(const pfw_import_job *job, pfw_import_stats *stats,
                                 pfw_error *error);

pfw_converter pfw_chrome_convert;
pfw_converter pfw_ctf_convert;
pfw_converter pfw_ftrace_convert;
pfw_converter pfw_paraver_convert;

/* With the converter for the input's format. An input that gives no event because it is cut or
 * broken is a failure, and so is any loss if the options are strict. */
pfw_converter pfw_import_convert;

typedef struct {
    char text[64];
} pfw_ctf_group;

/* Folders with one group are parts of one trace. It is empty for a folder that stands alone. */
PFW_MUST_USE pfw_status pfw_ctf_group_of(const char *folder, pfw_ctf_group *group,
                                         pfw_error *error);

/* Says how many of the input's stored bytes are done. */
void pfw_import_progress(const pfw_import_job *job, uint64_t position);

/* Counts a record as skipped, and keeps the first place: ("line", 7, cause). */
void pfw_import_skip(pfw_import_stats *stats, const char *unit, uint64_t place, const char *cause);

#endif
