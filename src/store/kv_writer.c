#include <errno.h>
#include <unistd.h>

#include "base/io.h"
#include "store/kv_file.h"

enum {
    /* LMDB keeps what is uncommitted in memory, so values are committed in batches. */
    BATCH_BYTES = 1 << 20,
    /* Generous room for a value's key and padding, and for the pages that a commit copies. */
    PAGES_A_VALUE = 2,
    PAGES_A_COMMIT = 64,
};

#ifndef MDB_SHORT_WRITE
#define MDB_SHORT_WRITE EIO /* what LMDB 0.9 calls it */
#endif

static pfw_status fail_lmdb(const pfw_segment *file, int code, pfw_error *error)
{
    if (code == ENOMEM)
        return pfw_fail_memory(error);
    /* The next write tells the cause, such as a full disk. */
    if (code == MDB_SHORT_WRITE && lseek(file->descriptor, 0, SEEK_END) >= 0 &&
        !pfw_write_all(file->descriptor, PFW_LITERAL("?")))
        code = errno;
    return pfw_fail(error, PFW_SYSTEM, "cannot write in %s: %s", file->folder_path,
                    mdb_strerror(code));
}

void pfw_kv_writer_stop(pfw_kv_writer *writer)
{
    mdb_txn_abort(writer->batch);
    mdb_env_close(writer->environment);
    pfw_segment_writer_stop(&writer->file);
    *writer = (pfw_kv_writer){0};
}

static size_t page_bytes(const pfw_kv_writer *writer)
{
    MDB_stat facts;

    mdb_env_stat(writer->environment, &facts);
    return facts.ms_psize;
}

static int commit(pfw_kv_writer *writer)
{
    MDB_txn *batch = writer->batch;

    writer->batch = NULL;
    return batch ? mdb_txn_commit(batch) : 0;
}

/* The map grows a batch at a time, since all of it counts against ulimit -v. */
static int start_batch(pfw_kv_writer *writer, size_t room)
{
    MDB_envinfo information;

    mdb_env_info(writer->environment, &information);
    writer->batch_room = room;

    size_t pages = information.me_last_pgno + room / page_bytes(writer) + PAGES_A_COMMIT;
    int code = mdb_env_set_mapsize(writer->environment, pages * page_bytes(writer));
    if (!code)
        code = mdb_txn_begin(writer->environment, NULL, 0, &writer->batch);
    return code ? code : mdb_dbi_open(writer->batch, NULL, 0, &writer->database);
}

static int make_room(pfw_kv_writer *writer, size_t value_bytes)
{
    int code =
        writer->environment ? 0 : pfw_kv_open_lmdb(writer->table, MDB_NOSYNC, &writer->environment);

    if (code)
        return code;

    size_t needed = value_bytes + PAGES_A_VALUE * page_bytes(writer);
    if (needed > writer->batch_room && !(code = commit(writer)))
        code = start_batch(writer, PFW_MAX(needed, (size_t)BATCH_BYTES));
    writer->batch_room -= needed;
    return code;
}

static pfw_status put_in_scratch(pfw_kv_writer *writer, pfw_bytes key, pfw_bytes value,
                                 pfw_bytes checksum, pfw_error *error)
{
    pfw_kv *table = writer->table;
    pfw_kv_item item = {{pfw_arena_copy(&table->storage, key), key.length},
                        {table->file->label.bytes, value.length + checksum.length}};

    if (!item.key.data || !PFW_PUSH(table->items, item))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_segment_writer_add(&writer->file, value, error));
    return pfw_segment_writer_add(&writer->file, checksum, error);
}

pfw_status pfw_kv_writer_put(pfw_kv_writer *writer, pfw_bytes key, pfw_bytes value,
                             pfw_error *error)
{
    pfw_kv *table = writer->table;
    char checksum[PFW_KV_CHECKSUM_BYTES];
    MDB_val stored = {value.length + sizeof checksum, NULL};

    pfw_store_u64(checksum, pfw_kv_checksum(table, key, value));
    table->layout.count++;
    if (!table->file->folder_path)
        return put_in_scratch(writer, key, value, (pfw_bytes){checksum, sizeof checksum}, error);

    int code = make_room(writer, stored.mv_size);
    if (!code)
        code = mdb_put(writer->batch, writer->database, &(MDB_val){key.length, (void *)key.data},
                       &stored, MDB_APPEND | MDB_RESERVE);
    if (code)
        return fail_lmdb(table->file, code, error);
    if (value.length)
        memcpy(stored.mv_data, value.data, value.length);
    memcpy((char *)stored.mv_data + value.length, checksum, sizeof checksum);
    writer->last_checksum = pfw_load_u64(checksum);
    return PFW_OK;
}

/* LMDB gives addresses, and does not tell where its map starts. But a map starts on a page, and the
 * last value's checksum was written only once, so it is looked for at its place in each page. */
static pfw_status locate_last_value(const pfw_kv_writer *writer, pfw_error *error)
{
    pfw_kv *table = writer->table;
    pfw_file_range last = table->items.items[table->items.count - 1].value;
    uint64_t step = (uint64_t)sysconf(_SC_PAGESIZE);
    char found[PFW_KV_CHECKSUM_BYTES];

    for (uint64_t page = (table->file->label.bytes - last.length) / step + 1; page--;) {
        uint64_t offset = page * step + last.offset % step;

        if (pfw_read_at(table->file->descriptor, found, sizeof found,
                        offset + last.length - sizeof found) == sizeof found &&
            pfw_load_u64(found) == writer->last_checksum) {
            table->layout.last_value = offset;
            return PFW_OK;
        }
    }
    return fail_lmdb(table->file, MDB_CORRUPTED, error);
}

static int compare_ranges(const void *a, const void *b)
{
    const pfw_file_range *first = a;
    const pfw_file_range *second = b;

    return PFW_COMPARE(first->offset, second->offset);
}

/* In file order. A value as long as a page cannot lie in the tree, so it has its pages to itself.
 */
static size_t list_value_pages(const pfw_kv *table, uint64_t page, pfw_file_range *ranges)
{
    size_t count = 0;

    for (size_t at = 0; at < table->items.count; at++) {
        pfw_file_range value = table->items.items[at].value;
        uint64_t before = value.offset % page;

        if (value.length >= page)
            ranges[count++] = (pfw_file_range){value.offset - before,
                                               (before + value.length + page - 1) / page * page};
    }
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    return count;
}

/* The tree is what lies between the large values. */
static pfw_status describe_tree(pfw_kv *table, uint64_t page, pfw_error *error)
{
    pfw_kv_layout *layout = &table->layout;
    uint64_t end = 0;

    layout->tree = pfw_arena_array(&table->storage, table->items.count + 1, sizeof *layout->tree);
    if (!layout->tree)
        return pfw_fail_memory(error);

    size_t count = list_value_pages(table, page, layout->tree);
    layout->tree[count] = (pfw_file_range){table->file->label.bytes, 0};
    for (size_t at = 0; at <= count; at++) {
        pfw_file_range value = layout->tree[at];

        if (value.offset > end)
            layout->tree[layout->tree_count++] = (pfw_file_range){end, value.offset - end};
        end = value.offset + value.length;
    }
    return pfw_kv_hash_tree(table, &layout->tree_hash, error);
}

pfw_status pfw_kv_writer_finish(pfw_kv_writer *writer, pfw_error *error)
{
    pfw_kv *table = writer->table;
    struct stat status;

    if (!table->file->folder_path)
        return pfw_segment_writer_finish(&writer->file, error);

    int code = commit(writer);
    if (!code)
        code = pfw_kv_list(table, writer->environment);
    if (code)
        return fail_lmdb(table->file, code, error);
    PFW_TRY(pfw_segment_writer_finish(&writer->file, error));
    if (fstat(table->file->descriptor, &status) != 0)
        return pfw_fail_write(error, table->file);

    table->file->label.bytes = (uint64_t)status.st_size;
    PFW_TRY(locate_last_value(writer, error));
    pfw_kv_rebase(table);
    return describe_tree(table, page_bytes(writer), error);
}
