/* The files that one process has open, as far as its records tell them apart. */
#ifndef PFW_CONTEXT_OPEN_FILES_H
#define PFW_CONTEXT_OPEN_FILES_H

#include "base/array.h"
#include "pfw/table.h"

/* In place of a descriptor: no record tells the streams of one path apart. */
#define PFW_STREAM PFW_FIRST_TEXT

typedef struct {
    pfw_cell file;
    pfw_cell fd; /* missing in the records of DFTracer 2 */
} pfw_file_handle;

/* A transfer whose cells are set, and which another thread's call may yet overlap. */
typedef struct {
    pfw_cell *offset;
    pfw_cell *access;
    int64_t end_ns;
} pfw_recent_transfer;

typedef PFW_ARRAY(pfw_recent_transfer) pfw_recent_transfers;

typedef struct {
    pfw_file_handle handle;
    uint64_t opens;    /* that it stands for; 0 in a free slot */
    pfw_cell position; /* these two are missing where they are not known */
    pfw_cell last_end; /* of the last transfer */
    bool appends;
    bool is_shared; /* another process or layer may move it, so only a fresh seek is believed */
    bool is_lost;   /* calls that are not recorded may move it, so nothing is */
    uint8_t probed_mode; /* 1 more than the access mode of an open that may have found no file */

    uint64_t forks; /* as its table had them at its last use; likewise the next */
    uint64_t copies;

    pfw_cell busy_tid; /* the thread whose calls on it end last, and when */
    int64_t busy_until_ns;
    int64_t others_until_ns; /* the same for all other threads */
    pfw_recent_transfers recent;
} pfw_open_file;

static inline void pfw_open_file_forget_position(pfw_open_file *file)
{
    file->position = file->last_end = PFW_MISSING;
}

static inline void pfw_open_file_share(pfw_open_file *file)
{
    file->is_shared = true;
    file->position = PFW_MISSING;
}

/* Empty when zeroed. A file lasts until the next call on its table. */
typedef struct {
    /* The caller counts these. They concern every file, and are applied to each at its next use. */
    uint64_t forks;
    uint64_t copies;

    pfw_open_file *slots; /* probed by the path alone, so one search meets all its opens */
    size_t capacity;      /* a power of two */
    size_t count;
    pfw_open_file *latest;      /* the last that was added or found, or NULL */
    pfw_recent_transfers spare; /* saves an allocation for each open */
} pfw_open_files;

void pfw_open_files_free(pfw_open_files *files);

/* flags are those of open(2), or missing. NULL if memory is short. */
pfw_open_file *pfw_open_files_open(pfw_open_files *files, pfw_file_handle handle, pfw_cell flags);

/* The file that a call is on. One that was not seen to open is added as shared. NULL if memory is
 * short. */
pfw_open_file *pfw_open_files_use(pfw_open_files *files, pfw_file_handle handle);

void pfw_open_files_close(pfw_open_files *files, pfw_file_handle handle);

/* For fdopen: closes the descriptor, and returns its state, of which recent must not be used. */
pfw_open_file pfw_open_files_close_descriptor(pfw_open_files *files, pfw_file_handle handle);

#endif
