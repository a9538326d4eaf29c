#include "scan/extent_files.h"

#include "base/hash.h"
#include "model/run.h"
#include "sketch/bloom.h"

/* Past this many files, some would be in nearly every chunk. */
enum {
    MOST_PROBES = 64
};

struct pfw_file_test {
    uint32_t *passing_before; /* for each id, and one more */
    uint64_t *probes;         /* the hashes of the first files that pass */
};

typedef PFW_ARRAY(pfw_bytes) reference_list;

pfw_extent_files pfw_extent_files_of(const pfw_scan_context *context, const pfw_head *head,
                                     size_t trace)
{
    return (pfw_extent_files){context, head, trace, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .texts = &context->pool};
}

void pfw_extent_files_free(pfw_extent_files *files)
{
    pfw_arena_free(&files->storage);
}

static bool run_test(pfw_extent_files *files, const pfw_test *test, const pfw_bytes *references,
                     pfw_memo *memo)
{
    struct pfw_file_test *results = &files->tests[test->number];
    uint32_t passing = 0;

    results->passing_before = pfw_arena_room(&files->storage, files->count + 1, sizeof(uint32_t));
    results->probes = pfw_arena_room(&files->storage, PFW_MIN(files->count, (size_t)MOST_PROBES),
                                     sizeof(uint64_t));
    if (!results->passing_before || !results->probes)
        return false;

    for (size_t id = 0; id < files->count; id++) {
        results->passing_before[id] = passing;
        if (pfw_test_cell(&files->context->filter, test, files->cells[id], memo) &&
            passing++ < MOST_PROBES)
            results->probes[passing - 1] = pfw_hash(references[id], 0);
    }
    results->passing_before[files->count] = passing;
    return true;
}

static pfw_status resolve(pfw_extent_files *files, pfw_bytes table, reference_list *references,
                          pfw_error *error)
{
    const pfw_scan_context *context = files->context;

    for (pfw_wire in = pfw_wire_over(table); in.left;) {
        pfw_bytes reference = pfw_get_string(&in);

        if (!reference.length)
            return pfw_fail_extent(error, files->head->extent, "file table");
        if (!PFW_PUSH(*references, reference))
            return pfw_fail_memory(error);
    }

    files->count = references->count;
    files->cells = pfw_arena_room(&files->storage, files->count, sizeof *files->cells);
    files->tests =
        pfw_arena_room(&files->storage, context->filter.numbered.count, sizeof *files->tests);
    if (!files->cells || !files->tests)
        return pfw_fail_memory(error);
    return pfw_names_resolve(context->run->names, files->trace, references->items, files->count,
                             files->cells, error);
}

static pfw_status load(pfw_extent_files *files, pfw_codec *codec, pfw_memo *memo, pfw_error *error)
{
    const pfw_filter *filter = &files->context->filter;
    pfw_buffer table = {0};
    reference_list references = {0};
    pfw_status status = pfw_head_table(files->head, PFW_TABLE_FILES, codec, &table, error);

    if (status == PFW_OK)
        status = resolve(files, pfw_buffer_bytes(&table), &references, error);
    for (size_t at = 0; status == PFW_OK && at < filter->numbered.count; at++) {
        const pfw_test *test = filter->numbered.items[at];

        if (test->field == PFW_FIELD_FILE && !run_test(files, test, references.items, memo))
            status = pfw_fail_memory(error);
    }
    if (status == PFW_OK)
        status = pfw_memo_status(memo, error);
    __atomic_store_n(&files->is_loaded, status == PFW_OK, __ATOMIC_RELEASE);
    pfw_buffer_free(&table);
    free(references.items);
    return status;
}

pfw_status pfw_extent_files_load(pfw_extent_files *files, pfw_codec *codec, pfw_memo *memo,
                                 pfw_error *error)
{
    if (pfw_extent_files_are_loaded(files))
        return PFW_OK;
    pthread_mutex_lock(&files->lock);
    pfw_status status = files->is_loaded ? PFW_OK : load(files, codec, memo, error);
    pthread_mutex_unlock(&files->lock);
    return status;
}

pfw_truth_bounds pfw_extent_files_truth(const pfw_extent_files *files, const pfw_test *test,
                                        pfw_bounds ids, pfw_bytes bloom)
{
    if (!pfw_extent_files_are_loaded(files) || (uint64_t)ids.most >= files->count)
        return (pfw_truth_bounds){PFW_FALSE, PFW_TRUE};

    const struct pfw_file_test *results = &files->tests[test->number];
    uint32_t first = results->passing_before[ids.least];
    uint32_t end = results->passing_before[ids.most + 1];

    if (end - first == ids.most + 1 - ids.least)
        return (pfw_truth_bounds){PFW_TRUE, PFW_TRUE};

    bool may_pass = end > first && end > MOST_PROBES;
    for (uint32_t at = first; !may_pass && at < end; at++)
        may_pass = pfw_bloom_may_hold(bloom, results->probes[at]);
    return (pfw_truth_bounds){PFW_FALSE, may_pass ? PFW_TRUE : PFW_FALSE};
}
