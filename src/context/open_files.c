#include "context/open_files.h"

enum {
    FEWEST_SLOTS = 16,
    SLOTS_A_FILE = 2, /* at least, so that searches are short */
};

void pfw_open_files_free(pfw_open_files *files)
{
    for (size_t at = 0; at < files->capacity; at++) {
        if (files->slots[at].opens)
            free(files->slots[at].recent.items);
    }
    free(files->slots);
    free(files->spare.items);
    *files = (pfw_open_files){0};
}

static pfw_open_file *free_slot(const pfw_open_files *files, pfw_cell file)
{
    size_t at = pfw_open_files_start(file);

    while (files->slots[at & (files->capacity - 1)].opens)
        at++;
    return &files->slots[at & (files->capacity - 1)];
}

static bool grow(pfw_open_files *files)
{
    pfw_open_files larger = *files;

    larger.capacity = files->capacity ? 2 * files->capacity : FEWEST_SLOTS;
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t at = 0; at < files->capacity; at++) {
        if (files->slots[at].opens)
            *free_slot(&larger, files->slots[at].handle.file) = files->slots[at];
    }
    free(files->slots);
    *files = larger;
    return true;
}

pfw_open_file *pfw_open_files_add(pfw_open_files *files, pfw_file_handle handle)
{
    if ((files->count + 1) * SLOTS_A_FILE > files->capacity && !grow(files))
        return NULL;

    pfw_open_file *slot = free_slot(files, handle.file);

    *slot = (pfw_open_file){handle, .opens = 1, .busy_until_ns = INT64_MIN,
                            .others_until_ns = INT64_MIN,
                            .recent = {files->spare.items, 0, files->spare.capacity}};
    files->spare = (pfw_recent_transfers){0};
    files->count++;
    files->latest = slot;
    return slot;
}

void pfw_open_files_remove(pfw_open_files *files, pfw_open_file *file)
{
    size_t mask = files->capacity - 1;
    size_t gap = (size_t)(file - files->slots);

    if (files->spare.items)
        free(file->recent.items);
    else
        files->spare = file->recent;

    /* A search ends at a free slot, so each file that is found by way of the gap moves into it. */
    for (size_t at = (gap + 1) & mask; files->slots[at].opens; at = (at + 1) & mask) {
        size_t start = pfw_open_files_start(files->slots[at].handle.file);

        if (((at - start) & mask) >= ((at - gap) & mask)) {
            files->slots[gap] = files->slots[at];
            gap = at;
        }
    }
    files->slots[gap].opens = 0;
    files->count--;
    files->latest = NULL;
}
