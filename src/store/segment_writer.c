#include "store/segment_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"

enum {
    /* The map grows in steps, since all of it counts against ulimit -v. */
    MAP_STEP_BYTES = 4 << 20
};

#ifndef MDB_SHORT_WRITE
#define MDB_SHORT_WRITE EIO /* what LMDB 0.9 calls it */
#endif

static pfw_status fail_lmdb(const pfw_segment *segment, int code, pfw_error *error)
{
    if (code == ENOMEM)
        return pfw_fail_memory(error);
    /* The next write tells the cause, such as a full disk. */
    if (code == MDB_SHORT_WRITE && lseek(segment->descriptor, 0, SEEK_END) >= 0 &&
        !pfw_write_all(segment->descriptor, PFW_LITERAL("?")))
        code = errno;
    return pfw_fail(error, PFW_SYSTEM, "cannot write in %s: %s", segment->folder_path,
                    mdb_strerror(code));
}

pfw_status pfw_segment_writer_start(pfw_segment_writer *writer, pfw_segment *segment,
                                    pfw_error *error)
{
    writer->segment = segment;
    writer->slab_count = 0;
    if (!segment->folder_path)
        return PFW_OK;

    /* No sync: what a crash loses fails its checksum, and is indexed again. */
    int code = pfw_segment_open_lmdb(segment, MDB_NOSYNC | MDB_NORDAHEAD, &writer->environment);
    return code ? fail_lmdb(segment, code, error) : PFW_OK;
}

void pfw_segment_writer_stop(pfw_segment_writer *writer)
{
    mdb_env_close(writer->environment);
    pfw_buffer_free(&writer->slab);
    writer->environment = NULL;
    writer->segment = NULL;
}

static int make_room(MDB_env *environment)
{
    MDB_envinfo information;
    MDB_stat facts;

    mdb_env_info(environment, &information);
    mdb_env_stat(environment, &facts);

    size_t used = (information.me_last_pgno + 1) * facts.ms_psize;
    if (used + MAP_STEP_BYTES / 2 <= information.me_mapsize)
        return 0;
    return mdb_env_set_mapsize(environment, used + MAP_STEP_BYTES);
}

/* A transaction for each slab, because LMDB keeps what is uncommitted in memory. */
static int put_slab(pfw_segment_writer *writer)
{
    uint64_t number = htobe64(writer->slab_count);
    MDB_val key = {sizeof number, &number};
    MDB_val value = {writer->slab.length, writer->slab.data};
    MDB_txn *transaction;
    MDB_dbi database;
    int code = make_room(writer->environment);

    if (!code)
        code = mdb_txn_begin(writer->environment, NULL, 0, &transaction);
    if (code)
        return code;

    code = mdb_dbi_open(transaction, NULL, 0, &database);
    if (!code)
        code = mdb_put(transaction, database, &key, &value, MDB_APPEND);
    if (!code)
        return mdb_txn_commit(transaction);
    mdb_txn_abort(transaction);
    return code;
}

static pfw_status spill_slab(pfw_segment_writer *writer, pfw_slab *slab, pfw_error *error)
{
    pfw_segment *segment = writer->segment;
    const char *folder = pfw_temporary_folder();

    if (segment->descriptor < 0)
        segment->descriptor = pfw_scratch_file(folder, "/pfw-");
    if (segment->descriptor < 0 ||
        !pfw_write_all(segment->descriptor, pfw_buffer_bytes(&writer->slab)))
        return pfw_fail_errno(error, "cannot write a temporary file in %s (set TMPDIR)", folder);

    slab->offset = (uint64_t)lseek(segment->descriptor, 0, SEEK_CUR) - writer->slab.length;
    return PFW_OK;
}

static pfw_status keep_scratch_slab(pfw_segment_writer *writer, pfw_error *error)
{
    pfw_segment *segment = writer->segment;

    if (!PFW_PUSH(segment->slabs, (pfw_slab){0}))
        return pfw_fail_memory(error);

    pfw_slab *slab = &segment->slabs.items[segment->slabs.count - 1];
    if (writer->slab.length == PFW_SLAB_BYTES && writer->memory_left < PFW_SLAB_BYTES)
        return spill_slab(writer, slab, error);

    slab->memory = malloc(writer->slab.length);
    if (!slab->memory)
        return pfw_fail_memory(error);
    memcpy(slab->memory, writer->slab.data, writer->slab.length);
    writer->memory_left -= PFW_MIN(writer->memory_left, writer->slab.length);
    return PFW_OK;
}

static pfw_status flush(pfw_segment_writer *writer, pfw_error *error)
{
    if (writer->environment) {
        int code = put_slab(writer);

        if (code)
            return fail_lmdb(writer->segment, code, error);
    } else {
        PFW_TRY(keep_scratch_slab(writer, error));
    }
    writer->slab_count++;
    writer->slab.length = 0;
    return PFW_OK;
}

pfw_status pfw_segment_writer_add(pfw_segment_writer *writer, pfw_bytes bytes, pfw_error *error)
{
    while (bytes.length) {
        size_t step = PFW_MIN(bytes.length, PFW_SLAB_BYTES - writer->slab.length);

        pfw_buffer_add(&writer->slab, (pfw_bytes){bytes.data, step});
        PFW_TRY(pfw_buffer_status(&writer->slab, error));
        writer->segment->label.stream_bytes += step;
        bytes = pfw_bytes_after(bytes, step);
        if (writer->slab.length == PFW_SLAB_BYTES)
            PFW_TRY(flush(writer, error));
    }
    return PFW_OK;
}

static int compare_ranges(const void *a, const void *b)
{
    const pfw_file_range *first = a;
    const pfw_file_range *second = b;

    return PFW_COMPARE(first->offset, second->offset);
}

/* The pages that hold nothing but a slab, in file order. A short last slab lies in the tree. */
static size_t list_slab_pages(const pfw_segment *segment, uint64_t page_bytes,
                              pfw_file_range *ranges)
{
    size_t count = 0;

    for (size_t at = 0; at < segment->slabs.count; at++) {
        uint64_t start = segment->slabs.items[at].offset - PFW_PAGE_HEADER_BYTES;
        uint64_t left = segment->label.stream_bytes - at * PFW_SLAB_BYTES;
        uint64_t length = PFW_PAGE_HEADER_BYTES + PFW_MIN(left, (uint64_t)PFW_SLAB_BYTES);

        if (start % page_bytes == 0)
            ranges[count++] =
                (pfw_file_range){start, (length + page_bytes - 1) / page_bytes * page_bytes};
    }
    qsort(ranges, count, sizeof *ranges, compare_ranges);
    return count;
}

/* The tree is what lies between the slabs. */
static pfw_status describe_tree(pfw_segment *segment, uint64_t page_bytes, pfw_error *error)
{
    pfw_segment_label *label = &segment->label;
    uint64_t end = 0;

    label->tree = calloc(segment->slabs.count + 1, sizeof *label->tree);
    if (!label->tree)
        return pfw_fail_memory(error);

    size_t count = list_slab_pages(segment, page_bytes, label->tree);
    label->tree[count] = (pfw_file_range){label->file_bytes, 0};
    for (size_t at = 0; at <= count; at++) {
        pfw_file_range slab = label->tree[at];

        if (slab.offset > end)
            label->tree[label->tree_count++] = (pfw_file_range){end, slab.offset - end};
        end = slab.offset + slab.length;
    }
    return pfw_segment_hash_tree(segment, &label->tree_hash, error);
}

pfw_status pfw_segment_writer_finish(pfw_segment_writer *writer, pfw_error *error)
{
    pfw_segment *segment = writer->segment;
    struct stat status;
    MDB_stat facts;

    if (writer->slab.length)
        PFW_TRY(flush(writer, error));
    if (!writer->environment)
        return PFW_OK;

    int code = pfw_segment_find_slabs(segment, writer->environment);
    /* A network file system may report a full disk only when a descriptor is closed. */
    if (!code && (close(fcntl(segment->descriptor, F_DUPFD_CLOEXEC, 0)) != 0 ||
                  fstat(segment->descriptor, &status) != 0))
        return fail_lmdb(segment, errno, error);
    if (code)
        return fail_lmdb(segment, code, error);

    mdb_env_stat(writer->environment, &facts);
    segment->label.file_bytes = (uint64_t)status.st_size;
    return describe_tree(segment, facts.ms_psize, error);
}
