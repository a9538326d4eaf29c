/* Reading a segment. LMDB is asked only where the slabs are; they are read with pread, which gives
 * an error where a map would give SIGBUS, and does not grow the resident set. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/io.h"
#include "store/segment_file.h"

#define SCRATCH_PATH "the scratch index"

enum {
    MOST_TREE_BYTES = 64 << 20, /* a terabyte of slabs needs less */
    ADDRESS_SPACE_SHARE = 8,
    PLENTY_OF_DESCRIPTORS = 16, /* below this, no need to ask for the limit */
};

pfw_segment *pfw_segment_new(const char *folder_path, const pfw_file_name *name)
{
    size_t size = folder_path ? strlen(folder_path) + 1 + sizeof *name : sizeof SCRATCH_PATH;
    pfw_segment *segment = calloc(1, sizeof *segment + size);

    if (!segment)
        return NULL;
    segment->descriptor = -1;
    segment->folder_path = folder_path;
    segment->label.name = *name;
    if (folder_path)
        snprintf(segment->path, size, "%s/%s", folder_path, name->text);
    else
        memcpy(segment->path, SCRATCH_PATH, size);
    return segment;
}

void pfw_segment_close(pfw_segment *segment)
{
    if (!segment)
        return;
    if (segment->descriptor >= 0)
        close(segment->descriptor);
    for (size_t at = 0; at < segment->slabs.count; at++)
        free(segment->slabs.items[at].memory);
    free(segment->slabs.items);
    free(segment->label.tree);
    free(segment);
}

uint64_t pfw_segment_length(const pfw_segment *segment)
{
    return segment->label.stream_bytes;
}

uint64_t pfw_segment_file_bytes(const pfw_segment *segment)
{
    return segment->label.file_bytes;
}

uint64_t pfw_segment_most_bytes(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    return limit.rlim_cur / ADDRESS_SPACE_SHARE;
}

const char *pfw_segment_path(const pfw_segment *segment)
{
    return segment->path;
}

static pfw_status fail_damaged(const pfw_segment *segment, const char *cause, pfw_error *error)
{
    return pfw_fail(error, PFW_DAMAGED, "%s is damaged: %s", segment->path, cause);
}

static pfw_status read_file(const pfw_segment *segment, int descriptor, pfw_file_range range,
                            char *into, pfw_error *error)
{
    ssize_t got = pfw_read_at(descriptor, into, range.length, range.offset);

    if (got == (ssize_t)range.length)
        return PFW_OK;
    return fail_damaged(segment, got < 0 ? strerror(errno) : "it is cut short", error);
}

static pfw_status read_slabs(const pfw_segment *segment, int descriptor, uint64_t position,
                             size_t length, char *into, pfw_error *error)
{
    while (length) {
        const pfw_slab *slab = &segment->slabs.items[position / PFW_SLAB_BYTES];
        size_t skipped = position % PFW_SLAB_BYTES;
        size_t step = PFW_MIN(length, PFW_SLAB_BYTES - skipped);

        if (slab->memory)
            memcpy(into, slab->memory + skipped, step);
        else
            PFW_TRY(read_file(segment, descriptor, (pfw_file_range){slab->offset + skipped, step},
                              into, error));
        position += step;
        into += step;
        length -= step;
    }
    return PFW_OK;
}

pfw_status pfw_segment_read(const pfw_segment *segment, uint64_t position, size_t length,
                            void *into, pfw_error *error)
{
    if (position > segment->label.stream_bytes || length > segment->label.stream_bytes - position)
        return fail_damaged(segment, "a place lies past its end", error);
    if (segment->descriptor >= 0 || !segment->folder_path)
        return read_slabs(segment, segment->descriptor, position, length, into, error);

    int descriptor = open(segment->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return fail_damaged(segment, strerror(errno), error);

    pfw_status status = read_slabs(segment, descriptor, position, length, into, error);
    close(descriptor);
    return status;
}

void pfw_segment_spare_descriptor(pfw_segment *segment)
{
    struct rlimit limit;

    if (segment->descriptor < PLENTY_OF_DESCRIPTORS || getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
        (rlim_t)segment->descriptor < limit.rlim_cur / 4)
        return;
    close(segment->descriptor);
    segment->descriptor = -1;
}

pfw_status pfw_segment_hash_tree(const pfw_segment *segment, uint64_t *hash, pfw_error *error)
{
    const pfw_segment_label *label = &segment->label;
    pfw_buffer pages = {0};
    pfw_status status = PFW_OK;

    for (size_t at = 0; at < label->tree_count && status == PFW_OK; at++) {
        pfw_file_range range = label->tree[at];

        if (pages.length + range.length > MOST_TREE_BYTES)
            status = fail_damaged(segment, "its tree is too large", error);
        else if (!pfw_buffer_room(&pages, range.length))
            status = pfw_fail_memory(error);
        else
            status =
                read_file(segment, segment->descriptor, range, pages.data + pages.length, error);
        pages.length += range.length;
    }
    if (status == PFW_OK)
        *hash = pfw_hash(pfw_buffer_bytes(&pages), 0);
    pfw_buffer_free(&pages);
    return status;
}

int pfw_segment_open_lmdb(const pfw_segment *segment, unsigned flags, MDB_env **environment)
{
    char path[sizeof "/proc/self/fd/2147483647"];

    /* LMDB takes only a path, and this one cannot be swapped for a link or another file. */
    snprintf(path, sizeof path, "/proc/self/fd/%d", segment->descriptor);
    *environment = NULL;

    int code = mdb_env_create(environment);
    /* LMDB raises it to what the file needs. Unset, it would be the writer's. */
    if (!code)
        code = mdb_env_set_mapsize(*environment, 1 << 16);
    return code ? code : mdb_env_open(*environment, path, flags | MDB_NOSUBDIR | MDB_NOLOCK, 0);
}

/* LMDB does not tell where its map starts. But a key lies in a page that opens with its number. */
static uint64_t file_offset_of(const MDB_val *key, const MDB_val *value, MDB_env *environment)
{
    MDB_stat facts;
    size_t number;

    mdb_env_stat(environment, &facts);

    const char *page = (const char *)key->mv_data - (uintptr_t)key->mv_data % facts.ms_psize;
    memcpy(&number, page, sizeof number);
    return (uint64_t)number * facts.ms_psize + (uint64_t)((const char *)value->mv_data - page);
}

static int walk_slabs(pfw_segment *segment, MDB_cursor *cursor, MDB_env *environment)
{
    pfw_segment_label *label = &segment->label;
    uintptr_t map = 0;
    MDB_val key;
    MDB_val value;

    segment->slabs.count = 0;
    for (uint64_t left = label->stream_bytes; left; left -= value.mv_size) {
        int code = mdb_cursor_get(cursor, &key, &value, MDB_NEXT);

        if (code)
            return code;
        if (value.mv_size != PFW_MIN(left, (uint64_t)PFW_SLAB_BYTES))
            return MDB_CORRUPTED;
        if (!label->first_slab)
            label->first_slab = file_offset_of(&key, &value, environment);
        if (!map)
            map = (uintptr_t)value.mv_data - label->first_slab;
        if (!PFW_PUSH(segment->slabs, (pfw_slab){.offset = (uintptr_t)value.mv_data - map}))
            return ENOMEM;
    }
    return 0;
}

int pfw_segment_find_slabs(pfw_segment *segment, MDB_env *environment)
{
    MDB_txn *transaction;
    MDB_cursor *cursor;
    MDB_dbi database;
    int code = mdb_txn_begin(environment, NULL, MDB_RDONLY, &transaction);

    if (code)
        return code;
    code = mdb_dbi_open(transaction, NULL, 0, &database);
    if (!code)
        code = mdb_cursor_open(transaction, database, &cursor);
    if (!code) {
        code = walk_slabs(segment, cursor, environment);
        mdb_cursor_close(cursor);
    }
    mdb_txn_abort(transaction);
    return code;
}

static pfw_status load(pfw_segment *segment, const pfw_folder *folder, pfw_error *error)
{
    struct stat status;
    uint64_t hash;
    MDB_env *environment;

    PFW_TRY(
        pfw_folder_read(folder, segment->label.name.text, &segment->descriptor, &status, error));
    if ((uint64_t)status.st_size != segment->label.file_bytes)
        return fail_damaged(segment, "its size has changed", error);

    /* LMDB trusts its pages, and crashes on damaged ones. */
    PFW_TRY(pfw_segment_hash_tree(segment, &hash, error));
    if (hash != segment->label.tree_hash || !segment->label.first_slab)
        return fail_damaged(segment, "bad checksum of its tree", error);

    int code = pfw_segment_open_lmdb(segment, MDB_RDONLY | MDB_NORDAHEAD, &environment);
    if (!code)
        code = pfw_segment_find_slabs(segment, environment);
    mdb_env_close(environment);
    /* One that is too large to map is as good as unreadable: this user needs smaller ones. */
    if (code == ENOMEM && segment->label.file_bytes <= pfw_segment_most_bytes())
        return pfw_fail_memory(error);
    if (code > 0) /* an errno */
        return pfw_fail(error, PFW_SYSTEM, "%s: %s", segment->path, mdb_strerror(code));
    return code ? fail_damaged(segment, mdb_strerror(code), error) : PFW_OK;
}

pfw_status pfw_segment_open(const pfw_folder *folder, const pfw_segment_label *label,
                            pfw_segment **segment, pfw_error *error)
{
    pfw_segment *opened = pfw_segment_new(folder->path, &label->name);
    pfw_file_range *tree = calloc(label->tree_count + 1, sizeof *tree);
    pfw_status status = opened && tree ? PFW_OK : pfw_fail_memory(error);

    if (status == PFW_OK) {
        opened->label = *label;
        opened->label.tree = memcpy(tree, label->tree, label->tree_count * sizeof *tree);
        status = load(opened, folder, error);
    } else {
        free(tree);
    }

    *segment = status == PFW_OK ? opened : NULL;
    if (status == PFW_OK)
        pfw_segment_spare_descriptor(opened);
    else
        pfw_segment_close(opened);
    return status;
}
