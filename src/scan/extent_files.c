#include "scan/extent_files.h"

#include "base/hash.h"
#include "index/format/file_table.h"
#include "sketch/bloom.h"

/* Past this many files, some would be in nearly every chunk. */
enum {
    MOST_PROBES = 64
};

typedef struct pfw_file_test {
    PFW_ARRAY(uint32_t) passing; /* ids, ascending */
    uint64_t *probes;            /* what bloom filters hold for them, if they are few */
} file_test;

pfw_status pfw_extent_files_open(pfw_extent_files *files, const pfw_scan_context *context,
                                 const pfw_head *head, size_t trace, const pfw_extent *extent,
                                 pfw_error *error)
{
    pfw_trace_list traces = pfw_index_trace_list(&context->run->index);

    *files = (pfw_extent_files){context, head, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!context->paths)
        return PFW_OK;
    return pfw_path_dictionary_find_map(&context->paths->dictionary,
                                        pfw_extent_key(traces, trace, extent), &files->table,
                                        &files->place, error);
}

void pfw_extent_files_free(pfw_extent_files *files)
{
    for (size_t at = 0; files->tests && at < files->context->filter.numbered.count; at++)
        free(files->tests[at].passing.items);
    pfw_arena_free(&files->storage);
}

/* Known without the map. A delta's extents use the base's paths too, which it does not record. */
static bool none_passes(const pfw_extent_files *files, const pfw_passing_paths *passing)
{
    return !passing->count || (files->table == &files->context->paths->dictionary.tables[0] &&
                               !passing->base_batches[files->place.batch]);
}

bool pfw_extent_files_may_pass(const pfw_extent_files *files, const pfw_test *test)
{
    return !none_passes(files, &files->context->filter.passing_paths[test->number]);
}

/* False if memory is short. */
static bool list_passing(const pfw_extent_files *files, const pfw_passing_paths *passing,
                         file_test *results)
{
    const pfw_cell *cells = files->cells;

    results->passing.count = 0;
    if (!passing->bits || none_passes(files, passing))
        return true;
    for (size_t id = 0, count = files->count; id < count; id++) {
        if (pfw_path_passes(passing, pfw_text_number(cells[id])) &&
            !PFW_PUSH(results->passing, (uint32_t)id))
            return false;
    }
    return true;
}

static pfw_status load(pfw_extent_files *files, pfw_error *error)
{
    const pfw_filter *filter = &files->context->filter;

    PFW_TRY(pfw_path_table_read_map(files->table, &files->place, &files->storage, &files->cells,
                                    &files->count, error));
    for (size_t id = 0, count = files->count; id < count; id++)
        files->cells[id] += PFW_FIRST_TEXT;

    if (!files->tests)
        files->tests = pfw_arena_array(&files->storage, filter->numbered.count, sizeof(file_test));
    for (size_t at = 0; at < filter->numbered.count; at++) {
        if (!files->tests || !list_passing(files, &filter->passing_paths[at], &files->tests[at]))
            return pfw_fail_memory(error);
    }
    __atomic_store_n(&files->is_loaded, true, __ATOMIC_RELEASE);
    return PFW_OK;
}

pfw_status pfw_extent_files_load(pfw_extent_files *files, pfw_error *error)
{
    if (pfw_extent_files_are_loaded(files))
        return PFW_OK;
    pthread_mutex_lock(&files->lock);
    pfw_status status = files->is_loaded ? PFW_OK : load(files, error);
    pthread_mutex_unlock(&files->lock);
    return status;
}

/* Takes a copy of the table, to read it from its start. */
static pfw_status hash_references(pfw_extent_files *files, file_test *results, pfw_file_table table,
                                  pfw_error *error)
{
    results->probes = pfw_arena_room(&files->storage, results->passing.count, sizeof(uint64_t));
    if (!results->probes)
        return pfw_fail_memory(error);
    for (size_t id = 0, found = 0; found < results->passing.count; id++) {
        pfw_bytes text;
        char mark;

        PFW_TRY(pfw_file_table_next(&table, &mark, &text, error));
        if (id != results->passing.items[found])
            continue;

        char *reference = pfw_arena_room(&files->storage, text.length + 1, 1);
        if (!reference)
            return pfw_fail_memory(error);
        reference[0] = mark;
        memcpy(reference + 1, text.data, text.length);
        results->probes[found++] = pfw_hash((pfw_bytes){reference, text.length + 1}, 0);
    }
    return PFW_OK;
}

static pfw_status load_probes(pfw_extent_files *files, pfw_codec *codec, pfw_error *error)
{
    pfw_file_table table = {0};
    pfw_status status = PFW_OK;

    for (size_t at = 0; status == PFW_OK && at < files->context->filter.numbered.count; at++) {
        size_t passing = files->tests[at].passing.count;

        if (!passing || passing > MOST_PROBES)
            continue;
        if (!table.extent)
            status = pfw_file_table_read(&table, files->head, codec, error);
        if (status == PFW_OK)
            status = hash_references(files, &files->tests[at], table, error);
    }
    __atomic_store_n(&files->has_probes, status == PFW_OK, __ATOMIC_RELEASE);
    pfw_file_table_free(&table);
    return status;
}

pfw_status pfw_extent_files_load_probes(pfw_extent_files *files, pfw_bounds ids,
                                        size_t bloom_length, pfw_codec *codec, pfw_error *error)
{
    /* Below this, the references are quickly read. Above it, a filter that has a byte for each id
     * within the bounds holds nearly all of them. */
    enum {
        MANY_FILES = 4096
    };

    if (!pfw_extent_files_are_loaded(files) ||
        __atomic_load_n(&files->has_probes, __ATOMIC_ACQUIRE) ||
        (files->count >= MANY_FILES && (uint64_t)ids.most - (uint64_t)ids.least < bloom_length))
        return PFW_OK;
    pthread_mutex_lock(&files->lock);
    pfw_status status = files->has_probes ? PFW_OK : load_probes(files, codec, error);
    pthread_mutex_unlock(&files->lock);
    return status;
}

static size_t passing_before(const file_test *results, int64_t id)
{
    size_t first = 0;

    for (size_t end = results->passing.count; first < end;) {
        size_t middle = first + (end - first) / 2;

        if (results->passing.items[middle] < id)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

pfw_truth_bounds pfw_extent_files_truth(const pfw_extent_files *files, const pfw_test *test,
                                        pfw_bounds ids, pfw_bytes bloom)
{
    if (!pfw_extent_files_may_pass(files, test))
        return (pfw_truth_bounds){PFW_FALSE, PFW_FALSE};
    if (!pfw_extent_files_are_loaded(files) || (uint64_t)ids.most >= files->count)
        return (pfw_truth_bounds){PFW_FALSE, PFW_TRUE};

    const file_test *results = &files->tests[test->number];
    size_t first = passing_before(results, ids.least);
    size_t end = passing_before(results, ids.most + 1);

    if (end - first == (uint64_t)ids.most + 1 - (uint64_t)ids.least)
        return (pfw_truth_bounds){PFW_TRUE, PFW_TRUE};

    bool can_probe = __atomic_load_n(&files->has_probes, __ATOMIC_ACQUIRE) && results->probes;
    bool may_pass = end > first && !can_probe;
    for (size_t at = first; !may_pass && at < end; at++)
        may_pass = pfw_bloom_may_hold(bloom, results->probes[at]);
    return (pfw_truth_bounds){PFW_FALSE, may_pass ? PFW_TRUE : PFW_FALSE};
}
