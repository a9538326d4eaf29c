#include "context/open_files.h"

#include "base/hash.h"

enum {
    FEWEST_SLOTS = 16,
    SLOTS_A_FILE = 2, /* at least, so that searches are short */
    /* A search meets every descriptor of its path. So past this many, one is no longer followed,
     * and counts as inherited if it is used again. */
    MOST_DESCRIPTORS = 1024,
};

/* As recorded on Linux, whatever this system's are. */
enum {
    ACCESS_MODE_BITS = 3,
    CREATE_FLAG = 0x40,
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

static size_t first_slot_of(pfw_cell file)
{
    return pfw_scatter((uint64_t)file) >> 32;
}

/* The next open file of this path and layer after one, or with NULL the first. NULL at the end. */
static pfw_open_file *next_of_path(const pfw_open_files *files, pfw_file_handle handle,
                                   const pfw_open_file *after)
{
    size_t at = after ? (size_t)(after - files->slots) + 1 : first_slot_of(handle.file);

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

static pfw_open_file *free_slot(const pfw_open_files *files, pfw_cell file)
{
    size_t at = first_slot_of(file);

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

/* Moves only the files that a search meets after this one. */
static void remove_file(pfw_open_files *files, pfw_open_file *file)
{
    size_t mask = files->capacity - 1;
    size_t gap = (size_t)(file - files->slots);

    if (files->spare.items)
        free(file->recent.items);
    else
        files->spare = file->recent;

    /* A search ends at a free slot, so each file that is found by way of the gap moves into it. */
    for (size_t at = (gap + 1) & mask; files->slots[at].opens; at = (at + 1) & mask) {
        size_t start = first_slot_of(files->slots[at].handle.file);

        if (((at - start) & mask) >= ((at - gap) & mask)) {
            files->slots[gap] = files->slots[at];
            gap = at;
        }
    }
    files->slots[gap].opens = 0;
    files->count--;
    files->latest = NULL;
}

static void limit_descriptors(pfw_open_files *files, pfw_file_handle handle)
{
    pfw_open_file *last = NULL;
    size_t count = 0;

    for (pfw_open_file *file = NULL; (file = next_of_path(files, handle, file)); count++)
        last = pfw_cell_is_integer(file->handle.fd) ? file : last;
    if (last && count >= MOST_DESCRIPTORS)
        remove_file(files, last);
}

/* A file that is open once, at 0. NULL if memory is short. */
static pfw_open_file *add(pfw_open_files *files, pfw_file_handle handle)
{
    if (pfw_cell_is_integer(handle.fd))
        limit_descriptors(files, handle);
    if ((files->count + 1) * SLOTS_A_FILE > files->capacity && !grow(files))
        return NULL;

    pfw_open_file *slot = free_slot(files, handle.file);

    *slot = (pfw_open_file){handle,
                            .opens = 1,
                            .forks = files->forks,
                            .copies = files->copies,
                            .busy_until_ns = INT64_MIN,
                            .others_until_ns = INT64_MIN,
                            .recent = {files->spare.items, 0, files->spare.capacity}};
    files->spare = (pfw_recent_transfers){0};
    files->count++;
    files->latest = slot;
    return slot;
}

static inline pfw_open_file *catch_up(const pfw_open_files *files, pfw_open_file *file)
{
    if (file->forks != files->forks)
        pfw_open_file_share(file);
    if (file->copies != files->copies && file->handle.fd != PFW_STREAM)
        pfw_open_file_forget_position(file);
    file->forks = files->forks;
    file->copies = files->copies;
    return file;
}

static void merge(pfw_open_files *files, pfw_open_file *into, pfw_open_file *other)
{
    catch_up(files, other);
    into->handle.fd = PFW_MISSING;
    into->opens += other->opens;
    into->appends |= other->appends;
    into->is_shared |= other->is_shared;
    into->is_lost |= other->is_lost;
    pfw_open_file_forget_position(into);
    remove_file(files, other);
}

static pfw_open_file *find_exactly(const pfw_open_files *files, pfw_file_handle handle)
{
    pfw_open_file *file = next_of_path(files, handle, NULL);

    while (file && file->handle.fd != handle.fd)
        file = next_of_path(files, handle, file);
    return file;
}

/* A call without a descriptor may be on any open of its path, so those become one. */
static pfw_open_file *search(pfw_open_files *files, pfw_file_handle handle)
{
    if (handle.fd != PFW_MISSING)
        return find_exactly(files, handle);

    pfw_open_file *file = next_of_path(files, handle, NULL);

    for (pfw_open_file *other; file && (other = next_of_path(files, handle, file));)
        merge(files, file, other);
    return file;
}

static inline pfw_open_file *find(pfw_open_files *files, pfw_file_handle handle)
{
    pfw_open_file *file = files->latest;

    if (!file || file->handle.file != handle.file || file->handle.fd != handle.fd)
        file = files->latest = search(files, handle);
    return file ? catch_up(files, file) : NULL;
}

/* DFTracer 2 does not record whether an open failed, so each counts. But a program that finds no
 * file, and opens it again to create it, has it open once. */
pfw_open_file *pfw_open_files_open(pfw_open_files *files, pfw_file_handle handle, pfw_cell flags)
{
    pfw_open_file *file = find(files, handle);
    uint8_t mode = flags == PFW_MISSING ? 0 : (flags & ACCESS_MODE_BITS) + 1;
    bool creates = mode && flags & CREATE_FLAG;

    if (file && (pfw_cell_is_integer(handle.fd) ||
                 (file->opens == 1 && creates && file->probed_mode == mode))) {
        remove_file(files, file);
    } else if (file) {
        file->opens++;
        file->probed_mode = 0;
        pfw_open_file_forget_position(file);
        return file;
    }

    file = add(files, handle);
    if (file && !creates && handle.fd == PFW_MISSING)
        file->probed_mode = mode;
    return file;
}

/* It was inherited, or it is the descriptor of a stream. */
static pfw_open_file *add_unopened(pfw_open_files *files, pfw_file_handle handle)
{
    pfw_open_file *stream = find(files, (pfw_file_handle){handle.file, PFW_STREAM});

    if (stream)
        pfw_open_file_share(stream);

    pfw_open_file *file = add(files, handle);
    if (file)
        pfw_open_file_share(file);
    return file;
}

pfw_open_file *pfw_open_files_use(pfw_open_files *files, pfw_file_handle handle)
{
    pfw_open_file *file = find(files, handle);

    if (!file)
        return add_unopened(files, handle);
    file->probed_mode = 0;
    return file;
}

static void release(pfw_open_files *files, pfw_open_file *file)
{
    if (file && file->opens > 1)
        file->opens--;
    else if (file)
        remove_file(files, file);
}

void pfw_open_files_close(pfw_open_files *files, pfw_file_handle handle)
{
    release(files, find(files, handle));
}

pfw_open_file pfw_open_files_close_descriptor(pfw_open_files *files, pfw_file_handle handle)
{
    pfw_open_file *descriptor = find(files, handle);
    pfw_open_file state = {.position = PFW_MISSING, .is_shared = true};

    handle.fd = PFW_MISSING;
    if (descriptor || (descriptor = find_exactly(files, handle)))
        state = *catch_up(files, descriptor);
    release(files, descriptor);
    return state;
}
