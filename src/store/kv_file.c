/* Reading a table. LMDB reads through a map and trusts every page, so a file that is flipped or cut
 * while it is open would end the process. It is therefore open only for a moment: the tree is
 * checked, a cursor lists the keys and their values' places, and later reads use pread. */
#include <errno.h>
#include <fcntl.h>

#include "base/hash.h"
#include "store/kv_file.h"

enum {
    MOST_TREE_BYTES = 64 << 20,
    LEAST_MAP_BYTES = 1 << 16,
};

void pfw_kv_close(pfw_kv *table)
{
    free(table->items.items);
    pfw_arena_free(&table->storage);
    free(table);
}

size_t pfw_kv_count(const pfw_kv *table)
{
    return table->items.count;
}

pfw_bytes pfw_kv_key(const pfw_kv *table, size_t number)
{
    return table->items.items[number].key;
}

const pfw_segment *pfw_kv_file(const pfw_kv *table)
{
    return table->file;
}

size_t pfw_kv_upper_bound(const pfw_kv *table, pfw_bytes key)
{
    size_t low = 0;

    for (size_t high = table->items.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (pfw_bytes_compare(pfw_kv_key(table, middle), key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A file's name is unique, so neither another key's value nor another file's can pass. */
uint64_t pfw_kv_checksum(const pfw_kv *table, pfw_bytes key, pfw_bytes value)
{
    uint64_t file_seed = pfw_hash(pfw_bytes_of(table->file->label.name.text), 0);

    return pfw_hash(value, 0) ^ pfw_hash(key, file_seed);
}

pfw_status pfw_kv_read(const pfw_kv *table, size_t number, pfw_arena *storage, pfw_bytes *value,
                       pfw_error *error)
{
    if (number >= table->items.count)
        return pfw_fail_segment(error, table->file, "a value is missing");

    const pfw_kv_item *item = &table->items.items[number];
    char *bytes = pfw_arena_room(storage, item->value.length + PFW_BUFFER_SLACK, 1);
    if (!bytes)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_segment_read(table->file, item->value.offset, item->value.length, bytes, error));

    *value = (pfw_bytes){bytes, item->value.length - PFW_KV_CHECKSUM_BYTES};
    if (pfw_load_u64(bytes + value->length) != pfw_kv_checksum(table, item->key, *value))
        return pfw_fail_segment(error, table->file, "bad checksum of a value");
    return PFW_OK;
}

pfw_status pfw_kv_get(const pfw_kv *table, pfw_bytes key, pfw_arena *storage, pfw_bytes *value,
                      pfw_error *error)
{
    size_t end = pfw_kv_upper_bound(table, key);
    bool is_found = end && pfw_bytes_equal(pfw_kv_key(table, end - 1), key);

    return pfw_kv_read(table, is_found ? end - 1 : SIZE_MAX, storage, value, error);
}

pfw_status pfw_kv_hash_tree(const pfw_kv *table, uint64_t *hash, pfw_error *error)
{
    pfw_buffer pages = {0};
    pfw_status status = PFW_OK;

    for (size_t at = 0; at < table->layout.tree_count && status == PFW_OK; at++) {
        pfw_file_range range = table->layout.tree[at];

        if (pages.length + range.length > MOST_TREE_BYTES)
            status = pfw_fail_segment(error, table->file, "its tree is too large");
        else if (!pfw_buffer_room(&pages, range.length))
            status = pfw_fail_memory(error);
        else
            status = pfw_segment_read(table->file, range.offset, range.length,
                                      pages.data + pages.length, error);
        pages.length += range.length;
    }
    if (status == PFW_OK)
        *hash = pfw_hash(pfw_buffer_bytes(&pages), 0);
    pfw_buffer_free(&pages);
    return status;
}

/* LMDB takes only a path, which may by now lead to another file than the one that is held open. */
static int check_same_file(const pfw_kv *table, int descriptor)
{
    struct stat ours;
    struct stat theirs;

    if (table->file->descriptor < 0) /* it is read by its path too */
        return 0;
    if (fstat(table->file->descriptor, &ours) != 0 || fstat(descriptor, &theirs) != 0)
        return errno;
    return ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino ? 0 : ESTALE;
}

int pfw_kv_open_lmdb(const pfw_kv *table, unsigned flags, MDB_env **environment)
{
    *environment = NULL;

    int code = mdb_env_create(environment);
    /* LMDB raises it to what the file needs. Unset, it would be the writer's. */
    if (!code)
        code = mdb_env_set_mapsize(*environment, LEAST_MAP_BYTES);
    if (!code)
        code = mdb_env_open(*environment, table->file->path,
                            flags | MDB_NOSUBDIR | MDB_NOLOCK | MDB_NORDAHEAD, S_IRUSR | S_IWUSR);
    if (code)
        return code;

    /* LMDB would let a program that the caller starts meanwhile inherit it. */
    int descriptor;
    mdb_env_get_fd(*environment, &descriptor);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return check_same_file(table, descriptor);
}

static int list_items(pfw_kv *table, MDB_cursor *cursor)
{
    MDB_val key;
    MDB_val value;
    int code;

    while (!(code = mdb_cursor_get(cursor, &key, &value, MDB_NEXT))) {
        pfw_kv_item item = {{key.mv_data, key.mv_size}, {(uintptr_t)value.mv_data, value.mv_size}};

        if (value.mv_size < PFW_KV_CHECKSUM_BYTES)
            return MDB_CORRUPTED;
        item.key.data = pfw_arena_copy(&table->storage, item.key);
        if (!item.key.data || !PFW_PUSH(table->items, item))
            return ENOMEM;
    }
    if (code != MDB_NOTFOUND)
        return code;
    return table->items.count == table->layout.count ? 0 : MDB_CORRUPTED;
}

int pfw_kv_list(pfw_kv *table, MDB_env *environment)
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
        code = list_items(table, cursor);
        mdb_cursor_close(cursor);
    }
    mdb_txn_abort(transaction);
    return code;
}

/* The map is of the whole file, so addresses lie as far apart as offsets. */
void pfw_kv_rebase(pfw_kv *table)
{
    uint64_t map =
        table->items.items[table->items.count - 1].value.offset - table->layout.last_value;

    for (size_t at = 0; at < table->items.count; at++)
        table->items.items[at].value.offset -= map;
}

static pfw_status fail_lmdb(const pfw_kv *table, int code, pfw_error *error)
{
    if (code == ENOENT || code == ESTALE)
        return PFW_END;
    if (code == ENOMEM)
        return pfw_fail_memory(error);
    if (code > 0) /* an errno */
        return pfw_fail(error, PFW_SYSTEM, "%s: %s", table->file->path, mdb_strerror(code));
    return pfw_fail_segment(error, table->file, mdb_strerror(code));
}

pfw_status pfw_kv_describe(pfw_kv *table, const pfw_kv_layout *layout, pfw_error *error)
{
    pfw_file_range *tree = pfw_arena_room(&table->storage, layout->tree_count, sizeof *tree);

    if (!tree)
        return pfw_fail_memory(error);
    table->layout = *layout;
    table->layout.tree = memcpy(tree, layout->tree, layout->tree_count * sizeof *tree);
    return PFW_OK;
}

pfw_status pfw_kv_open(const pfw_kv *stored, pfw_error *error)
{
    pfw_kv *table = (pfw_kv *)stored; /* its values stay as they are */
    MDB_env *environment;
    uint64_t hash;

    if (table->items.count)
        return PFW_OK;
    PFW_TRY(pfw_kv_hash_tree(table, &hash, error));
    if (hash != table->layout.tree_hash)
        return pfw_fail_segment(error, table->file, "bad checksum of its tree");

    int code = pfw_kv_open_lmdb(table, MDB_RDONLY, &environment);
    if (!code)
        code = pfw_kv_list(table, environment);
    mdb_env_close(environment);
    if (code) {
        table->items.count = 0;
        return fail_lmdb(table, code, error);
    }
    pfw_kv_rebase(table);
    return PFW_OK;
}
