/* Which of x.pfw and x.pfw.gz holds the other. A tracer that is killed while it compresses leaves
 * a short .gz; a user's `zcat | head` or `zcat | grep` leaves a short .pfw. */
#include <stdio.h>

#include "base/hash.h"
#include "base/parallel.h"
#include "gzip/file_lines.h"
#include "trace/listing_parts.h"

typedef struct {
    pfw_twins *pairs;
    const pfw_listing *listing;
    const pfw_run_options *options;
    const pfw_twin_cache *cache;
} comparison;

/* Whether whole has the lines of part in order, of which the last may be cut. Damage in part may
 * hide lines, so then it has not. */
static pfw_status find_lines(pfw_file_lines *whole, pfw_file_lines *part,
                             const pfw_run_options *options, bool *has_all, pfw_error *error)
{
    pfw_bytes wanted;
    pfw_bytes line;

    PFW_TRY(pfw_file_lines_rewind(whole, error));
    PFW_TRY(pfw_file_lines_rewind(part, error));
    PFW_TRY(pfw_file_lines_next(part, options, &wanted, error));
    while (wanted.length) {
        PFW_TRY(pfw_file_lines_next(whole, options, &line, error));
        if (!line.length)
            break;
        if (line.length >= wanted.length && memcmp(line.data, wanted.data, wanted.length) == 0)
            PFW_TRY(pfw_file_lines_next(part, options, &wanted, error));
    }
    *has_all = !wanted.length && !part->stream.faults.damaged_places;
    return PFW_OK;
}

static pfw_status relate(pfw_twins *pair, pfw_file_lines *plain, pfw_file_lines *gzip,
                         const pfw_run_options *options, pfw_error *error)
{
    bool reads_plain;

    PFW_TRY(find_lines(plain, gzip, options, &reads_plain, error));
    if (!reads_plain)
        PFW_TRY(find_lines(gzip, plain, options, &pair->reads_gzip, error));
    pair->relation = reads_plain        ? PFW_PLAIN_HOLDS_GZIP
                     : pair->reads_gzip ? PFW_GZIP_HOLDS_PLAIN
                                        : PFW_TWINS_DIFFER;

    const pfw_source *first = &plain->stream.source;
    const pfw_source *failed = first->failure != PFW_OK ? first : &gzip->stream.source;
    if (failed->failure == PFW_NO_MEMORY)
        return pfw_fail_memory(error);
    if (failed->failure != PFW_OK) {
        pair->relation = PFW_TWIN_UNREADABLE;
        pair->reads_gzip = failed == first;
        pair->cause = failed->failure == PFW_SYSTEM ? failed->failure_errno : 0;
    }
    return PFW_OK;
}

static pfw_path path_of(const pfw_twin *twin)
{
    pfw_path path;

    (void)snprintf(path.text, sizeof path.text, "%s%s", twin->folder->prefix, twin->file->name);
    return path;
}

static pfw_status read_pair(pfw_twins *pair, const pfw_run_options *options, pfw_error *error)
{
    pfw_path plain_path = path_of(&pair->plain);
    pfw_path gzip_path = path_of(&pair->gzip);
    pfw_file_lines plain;
    pfw_file_lines gzip;

    pfw_file_lines_open(&plain, plain_path.text, pair->plain.file->stamp.size);
    pfw_file_lines_open(&gzip, gzip_path.text, pair->gzip.file->stamp.size);

    pfw_status status = relate(pair, &plain, &gzip, options, error);
    pfw_file_lines_close(&plain);
    pfw_file_lines_close(&gzip);
    return status;
}

static uint64_t key_of(const pfw_twins *pair, pfw_twin_relation relation)
{
    const pfw_stamp *plain = &pair->plain.file->stamp;
    const pfw_stamp *gzip = &pair->gzip.file->stamp;
    const uint64_t values[] = {
        plain->size, plain->inode, (uint64_t)plain->modified_ns, (uint64_t)plain->changed_ns,
        gzip->size,  gzip->inode,  (uint64_t)gzip->modified_ns,  (uint64_t)gzip->changed_ns,
    };
    char bytes[sizeof values];

    for (size_t at = 0; at < PFW_COUNT_OF(values); at++)
        pfw_store_u64(bytes + at * sizeof *values, values[at]);
    return pfw_hash((pfw_bytes){bytes, sizeof bytes}, relation);
}

static bool find_in_cache(const comparison *job, pfw_twins *pair)
{
    const pfw_twin_cache *cache = job->cache;

    for (pfw_twin_relation relation = 0; cache->find && relation <= PFW_TWINS_DIFFER; relation++) {
        bool reads_gzip = relation == PFW_GZIP_HOLDS_PLAIN;
        const pfw_twin *read = reads_gzip ? &pair->gzip : &pair->plain;
        size_t folder = (size_t)(read->folder - job->listing->folders.items);
        uint64_t key = key_of(pair, relation);

        if (cache->find(cache->context, folder, read->file->name) == key) {
            *pair = (pfw_twins){pair->plain, pair->gzip, relation, reads_gzip, .key = key};
            return true;
        }
    }
    return false;
}

static pfw_status compare_pair(void *context, const pfw_task *task, pfw_error *error)
{
    const comparison *job = context;
    pfw_twins *pair = &job->pairs[task->item];

    if (pair->key)
        return PFW_OK;
    PFW_TRY(read_pair(pair, job->options, error));
    if (pair->relation != PFW_TWIN_UNREADABLE &&
        pfw_stamp_is_settled(&pair->plain.file->stamp, job->cache->listed_ns) &&
        pfw_stamp_is_settled(&pair->gzip.file->stamp, job->cache->listed_ns))
        pair->key = key_of(pair, pair->relation);
    return PFW_OK;
}

pfw_status pfw_twins_compare(pfw_twins *pairs, size_t count, const pfw_listing *listing,
                             const pfw_run_options *options, const pfw_twin_cache *cache,
                             pfw_error *error)
{
    comparison job = {pairs, listing, options, cache};
    size_t unknown = 0;

    for (size_t at = 0; at < count; at++)
        unknown += !find_in_cache(&job, &pairs[at]);
    if (!unknown)
        return PFW_OK;

    unsigned threads = pfw_thread_count(options->threads);
    return pfw_parallel((unsigned)PFW_MIN(unknown, threads), count, compare_pair, &job, error);
}
