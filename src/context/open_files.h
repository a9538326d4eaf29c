/* The files that one process has open, as far as its records tell them apart. */
#ifndef PFW_CONTEXT_OPEN_FILES_H
#define PFW_CONTEXT_OPEN_FILES_H

#include "base/array.h"
#include "base/hash.h"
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

    uint64_t forks; /* of the process, when it was last used; likewise the next */
    uint64_t copies;

    pfw_cell busy_tid; /* the thread whose calls on it end last, and when */
    int64_t busy_until_ns;
    int64_t others_until_ns; /* the same for all other threads */
    pfw_recent_transfers recent;
} pfw_open_file;

/* Empty when zeroed. A file lasts until the next is added or removed. Slots are probed by the path
 * alone, so one search meets all its opens. */
typedef struct {
    pfw_open_file *slots;
    size_t capacity; /* a power of two */
    size_t count;
    pfw_open_file *latest;      /* the last that was added or that the caller noted here, or NULL */
    pfw_recent_transfers spare; /* saves an allocation for each open */
} pfw_open_files;

void pfw_open_files_free(pfw_open_files *files);

static inline size_t pfw_open_files_start(pfw_cell file)
{
    return pfw_scatter((uint64_t)file) >> 32;
}

/* The next open file of this path and layer after one, or with NULL the first. NULL at the end. */
static inline pfw_open_file *pfw_open_files_next(const pfw_open_files *files,
                                                 pfw_file_handle handle, const pfw_open_file *after)
{
    size_t at = after ? (size_t)(after - files->slots) + 1 : pfw_open_files_start(handle.file);

    for (; files->count; at++) {
        pfw_open_file *slot = &files->slots[at & (files->capacity - 1)];

        if (!slot->opens)
            break;
        if (slot->handle.file == handle.file &&
            (slot->handle.fd == PFW_STREAM) == (handle.fd == PFW_STREAM))
            return slot;
    }
    return NULL;
}

/* A file that is open once, at 0. NULL if memory is short. */
pfw_open_file *pfw_open_files_add(pfw_open_files *files, pfw_file_handle handle);

/* Moves only the files that a search meets after this one. */
void pfw_open_files_remove(pfw_open_files *files, pfw_open_file *file);

#endif
