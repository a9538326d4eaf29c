#include "scan/extent_view.h"

#include "model/run.h"
#include "trace/arguments.h"

enum {
    PROCESS_FIELDS = PFW_FIELD_BIT(PFW_FIELD_HOST) | PFW_FIELD_BIT(PFW_FIELD_PROCESS) |
                     PFW_FIELD_BIT(PFW_FIELD_RANK),
};

static pfw_bytes kind_of(unsigned flags)
{
    if (flags & PFW_SERIES_COUNTER)
        return PFW_LITERAL("counter");
    if (flags & PFW_SERIES_AGGREGATED)
        return PFW_LITERAL("aggregated");
    return flags & PFW_SERIES_HAS_DUR ? PFW_LITERAL("call") : PFW_LITERAL("instant");
}

static pfw_bytes text_of(const pfw_series *series, pfw_field_id field)
{
    if (field == PFW_FIELD_KIND)
        return kind_of(series->flags);
    return field == PFW_FIELD_NAME ? series->name : series->cat;
}

/* Resolves name, cat or kind, for many series under each lock. */
static bool resolve_texts(pfw_extent_view *view, pfw_field_id field)
{
    enum {
        AT_ONCE = 64
    };

    for (size_t first = 0; first < view->head.series.count; first += AT_ONCE) {
        size_t count = PFW_MIN(view->head.series.count - first, (size_t)AT_ONCE);
        pfw_resolved_series *resolved = view->series + first;
        pfw_bytes texts[AT_ONCE];
        pfw_cell cells[AT_ONCE];

        for (size_t at = 0; at < count; at++)
            texts[at] = text_of(&view->head.series.items[first + at], field);
        if (!pfw_texts_add_many(view->run->texts, texts, count, cells))
            return false;
        for (size_t at = 0; at < count; at++) {
            if (field != PFW_FIELD_CAT || resolved[at].flags & PFW_SERIES_HAS_CAT)
                resolved[at].cells[field] = cells[at];
        }
    }
    return true;
}

/* "host:pid", or the pid alone where the host is not known. */
static pfw_status name_process(pfw_run *run, pfw_producer process, pfw_cell *cell, pfw_error *error)
{
    pfw_buffer text = {0};

    if (process.pid == PFW_MISSING)
        return PFW_OK;
    if (process.host != PFW_MISSING) {
        pfw_buffer_add(&text, pfw_texts_get(run->texts, process.host));
        pfw_buffer_add_byte(&text, ':');
    }
    pfw_integer_write(&text, process.pid);

    *cell = text.failed ? PFW_MISSING : pfw_texts_add(run->texts, pfw_buffer_bytes(&text));
    pfw_buffer_free(&text);
    return *cell == PFW_MISSING ? pfw_fail_memory(error) : PFW_OK;
}

static pfw_status resolve_process(pfw_extent_view *view, size_t at, unsigned fields,
                                  pfw_error *error)
{
    const pfw_series *series = &view->head.series.items[at];
    pfw_cell *cells = view->series[at].cells;
    const pfw_cell *before = view->series[at ? at - 1 : 0].cells;
    pfw_producer process = {view->trace, cells[PFW_FIELD_PID], .reference = series->host};

    if (at && before[PFW_FIELD_PID] == process.pid &&
        pfw_bytes_equal(series[-1].host, series->host)) {
        cells[PFW_FIELD_HOST] = before[PFW_FIELD_HOST];
        cells[PFW_FIELD_PROCESS] = before[PFW_FIELD_PROCESS];
        cells[PFW_FIELD_RANK] = before[PFW_FIELD_RANK];
        return PFW_OK;
    }

    PFW_TRY(pfw_run_identify(view->run, &process, fields & PFW_FIELD_BIT(PFW_FIELD_RANK), error));
    cells[PFW_FIELD_HOST] = process.host;
    cells[PFW_FIELD_RANK] = process.rank;
    if (fields & PFW_FIELD_BIT(PFW_FIELD_PROCESS))
        PFW_TRY(name_process(view->run, process, &cells[PFW_FIELD_PROCESS], error));
    return PFW_OK;
}

static pfw_status resolve_series(pfw_extent_view *view, unsigned fields, pfw_error *error)
{
    static const pfw_field_id text_fields[] = {PFW_FIELD_NAME, PFW_FIELD_CAT, PFW_FIELD_KIND};
    bool wants_trace = fields & PFW_FIELD_BIT(PFW_FIELD_TRACE);
    pfw_cell trace = wants_trace ? pfw_run_trace_cell(view->run, view->trace) : PFW_MISSING;

    if (wants_trace && trace == PFW_MISSING)
        return pfw_fail_memory(error);

    for (size_t at = 0; at < view->head.series.count; at++) {
        const pfw_series *series = &view->head.series.items[at];
        pfw_cell *cells = view->series[at].cells;

        view->series[at].flags = series->flags;
        for (size_t field = 0; field < PFW_SERIES_FIELD_COUNT; field++)
            cells[field] = PFW_MISSING;
        cells[PFW_FIELD_TRACE] = trace;
        cells[PFW_FIELD_UNIT] = series->unit_ns;
        if (series->flags & PFW_SERIES_HAS_PID)
            cells[PFW_FIELD_PID] = series->pid;
        if (fields & PROCESS_FIELDS)
            PFW_TRY(resolve_process(view, at, fields, error));
    }

    for (size_t at = 0; at < PFW_COUNT_OF(text_fields); at++) {
        if (fields & PFW_FIELD_BIT(text_fields[at]) && !resolve_texts(view, text_fields[at]))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

uint32_t pfw_extent_view_key(const pfw_extent_view *view, pfw_bytes key)
{
    for (uint32_t id = 0; id < view->head.keys.count; id++) {
        if (pfw_bytes_equal(view->head.keys.items[id], key))
            return id;
    }
    return PFW_NO_ID;
}

static void find_keys(const pfw_extent_view *view, const pfw_test *test, pfw_local_test *local)
{
    local->key = pfw_extent_view_key(view, test->key);
    for (size_t end = 0; end < PFW_COUNT_OF(local->spread_keys); end++)
        local->spread_keys[end] = view->head.extent->aggregated_calls
                                      ? pfw_extent_view_key(view, test->spread_keys[end])
                                      : PFW_NO_ID;
}

pfw_status pfw_extent_view_open(pfw_extent_view *view, pfw_run *run, size_t trace,
                                const pfw_extent *extent, unsigned fields, const pfw_filter *filter,
                                pfw_error *error)
{
    *view = (pfw_extent_view){.run = run, .trace = trace, .lock = PTHREAD_MUTEX_INITIALIZER};
    PFW_TRY(pfw_head_read(&view->head, extent, error));

    view->series = pfw_arena_room(&view->storage, view->head.series.count, sizeof *view->series);
    view->tests = pfw_arena_array(&view->storage, filter->numbered.count, sizeof *view->tests);
    if (!view->series || !view->tests)
        return pfw_fail_memory(error);

    for (size_t at = 0; at < filter->numbered.count; at++) {
        if (filter->numbered.items[at]->field == PFW_FIELD_ARGUMENT)
            find_keys(view, filter->numbered.items[at], &view->tests[at]);
    }
    return resolve_series(view, fields, error);
}

void pfw_extent_view_close(pfw_extent_view *view)
{
    pfw_head_free(&view->head);
    pfw_arena_free(&view->storage);
    *view = (pfw_extent_view){0};
}

/* A file is in a bloom filter as the argument that named it. */
static void add_probes(pfw_local_test *local, pfw_bytes reference, pfw_buffer *scratch)
{
    static const char *const keys[] = {"fhash", "fname", "filename"};
    bool is_hash = reference.data[0] == PFW_REFERENCE_HASH;

    for (size_t at = is_hash ? 0 : 1; at < (is_hash ? 1 : PFW_COUNT_OF(keys)); at++)
        local->probes[local->probe_count++] = pfw_argument_hash(
            pfw_argument_seed(pfw_bytes_of(keys[at])), pfw_bytes_after(reference, 1), scratch);
}

typedef struct {
    PFW_ARRAY(pfw_bytes) references;
    pfw_cell *cells;
} file_list;

static bool test_files(pfw_extent_view *view, const pfw_filter *filter, const pfw_test *test,
                       const file_list *files, pfw_memo *memo)
{
    pfw_local_test *local = &view->tests[test->number];
    size_t count = files->references.count;
    unsigned char *truth = pfw_arena_room(&view->storage, count, 1);

    if (!truth)
        return false;
    local->passing_files = 0;
    for (size_t at = 0; at < count; at++) {
        truth[at] = pfw_test_cell(filter, test, files->cells[at], memo) ? PFW_TRUE : PFW_FALSE;
        local->passing_files += truth[at] == PFW_TRUE;
    }

    local->probe_count = 0;
    if (local->passing_files <= PFW_MOST_PROBES) {
        local->probes = pfw_arena_room(&view->storage, 2 * local->passing_files, sizeof(uint64_t));
        for (size_t at = 0; local->probes && at < count; at++) {
            if (truth[at] == PFW_TRUE)
                add_probes(local, files->references.items[at], &memo->text);
        }
    }
    local->truth_of_file = truth;
    return !memo->text.failed;
}

static pfw_status resolve_files(pfw_extent_view *view, pfw_bytes table, file_list *files,
                                pfw_error *error)
{
    for (pfw_wire in = pfw_wire_over(table); in.left;) {
        pfw_bytes reference = pfw_get_string(&in);

        if (!reference.length)
            return pfw_fail_extent(error, view->head.extent, "file table");
        if (!PFW_PUSH(files->references, reference))
            return pfw_fail_memory(error);
    }

    files->cells = pfw_arena_room(&view->storage, files->references.count + 1, sizeof(pfw_cell));
    if (!files->cells)
        return pfw_fail_memory(error);
    files->cells[files->references.count] = PFW_MISSING;
    return pfw_names_resolve(view->run->names, view->trace, files->references.items,
                             files->references.count, files->cells, error);
}

static pfw_status load_files(pfw_extent_view *view, const pfw_filter *filter, pfw_codec *codec,
                             pfw_memo *memo, pfw_error *error)
{
    pfw_buffer table = {0};
    file_list files = {0};
    pfw_status status = pfw_head_table(&view->head, PFW_TABLE_FILES, codec, &table, error);

    if (status == PFW_OK)
        status = resolve_files(view, pfw_buffer_bytes(&table), &files, error);
    for (size_t at = 0; status == PFW_OK && at < filter->numbered.count; at++) {
        const pfw_test *test = filter->numbered.items[at];

        if (test->field == PFW_FIELD_FILE && !test_files(view, filter, test, &files, memo))
            status = pfw_fail_memory(error);
    }
    if (status == PFW_OK)
        status = pfw_memo_status(memo, error);
    if (status == PFW_OK) {
        view->files = files.cells;
        view->file_count = files.references.count;
    }
    pfw_buffer_free(&table);
    free(files.references.items);
    return status;
}

pfw_status pfw_extent_view_load_files(pfw_extent_view *view, const pfw_filter *filter,
                                      pfw_codec *codec, pfw_memo *memo, pfw_error *error)
{
    pthread_mutex_lock(&view->lock);
    pfw_status status = view->files ? PFW_OK : load_files(view, filter, codec, memo, error);
    pthread_mutex_unlock(&view->lock);
    return status;
}
