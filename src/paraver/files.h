/* The files of one Paraver trace: NAME.prv or NAME.prv.gz, NAME.pcf and NAME.row. */
#ifndef PFW_PARAVER_FILES_H
#define PFW_PARAVER_FILES_H

#include "base/buffer.h"
#include "write/privacy.h"

enum {
    PFW_PRV_COMPANION_COUNT = 2
};

extern const char *const PFW_PRV_COMPANION_ENDINGS[PFW_PRV_COMPANION_COUNT];

/* The most that a .pcf or a .row may hold. */
enum {
    PFW_PRV_MAX_COMPANION_BYTES = 1 << 30
};

/* NAME, with its folder: a view of path. */
pfw_bytes pfw_prv_stem(const char *path);

/* NAME alone. */
pfw_bytes pfw_prv_name(const char *path);

/* Replaces the buffer's contents with stem and ending. NULL if memory is short. */
const char *pfw_prv_path(pfw_buffer *path, pfw_bytes stem, const char *ending);

/* Leaves those who can read every file of the trace. */
void pfw_prv_inherit_privacy(pfw_readers *readers, const char *path);

/* Opens a regular file for reading, without waiting on a FIFO. */
PFW_MUST_USE pfw_status pfw_prv_file_open(const char *path, int *descriptor, uint64_t *size,
                                          pfw_error *error);

/* A .pcf or a .row, read whole. Empty when zeroed. */
typedef struct {
    pfw_buffer path; /* with a NUL after it */
    pfw_buffer text; /* with PFW_BUFFER_SLACK zeros after it */
    bool exists;
} pfw_prv_companion;

/* Reads the file at stem followed by ending. That there is none is no failure. */
PFW_MUST_USE pfw_status pfw_prv_companion_read(pfw_bytes stem, const char *ending,
                                               pfw_prv_companion *companion, pfw_error *error);
void pfw_prv_companion_free(pfw_prv_companion *companion);

#endif
