#include "scan/extent_files.h"

typedef struct pfw_file_test {
    PFW_ARRAY(uint32_t) passing; /* ids, ascending */
    uint64_t *bits;              /* the same, by id */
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
static bool list_passing(pfw_extent_files *files, const pfw_passing_paths *passing,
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

    results->bits = pfw_arena_array(&files->storage, files->count / 64 + 1, sizeof *results->bits);
    for (size_t at = 0; results->bits && at < results->passing.count; at++)
        results->bits[results->passing.items[at] / 64] |= (uint64_t)1
                                                          << results->passing.items[at] % 64;
    return results->bits;
}

static pfw_status load(pfw_extent_files *files, pfw_error *error)
{
    const pfw_filter *filter = &files->context->filter;

    PFW_TRY(pfw_path_table_read_map(files->table, &files->place, &files->storage, &files->cells,
                                    error));
    files->count = files->place.file_count;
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

PFW_VECTORISED static bool has_id(const int64_t *ids, size_t count, int64_t wanted)
{
    int64_t found = 0;

    for (size_t at = 0; at < count; at++)
        found |= ids[at] == wanted;
    return found;
}

static bool has_passing(const file_test *results, const int64_t *ids, size_t count)
{
    enum {
        MOST_COMPARED = 4 /* comparing takes a fraction of the time to look a bit up */
    };
    bool are_few = results->passing.count <= MOST_COMPARED;

    for (size_t at = 0; at < (are_few ? results->passing.count : count); at++) {
        if (are_few ? has_id(ids, count, results->passing.items[at])
                    : results->bits[ids[at] / 64] >> ids[at] % 64 & 1)
            return true;
    }
    return false;
}

void pfw_extent_files_test(const pfw_extent_files *files, const int64_t *ids, size_t count,
                           bool *any_passes)
{
    const pfw_filter *filter = &files->context->filter;

    for (size_t number = 0; number < filter->numbered.count; number++)
        any_passes[number] = has_passing(&files->tests[number], ids, count);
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
                                        pfw_bounds ids)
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
    return (pfw_truth_bounds){PFW_FALSE, end > first ? PFW_TRUE : PFW_FALSE};
}
