#include "context/programs.h"

#include "base/hash.h"
#include "scan/scan.h"

/* The first columns of the scan. Old releases record the texts plainly. */
enum {
    TS,
    HASHED_PROGRAM,
    HASHED_COMMAND,
    PLAIN_PROGRAM,
    PLAIN_COMMAND,
    COLUMN_COUNT
};

/* Where a process's start events are looked for, in turn, since pids repeat across jobs. */
enum {
    IN_TRACE,
    IN_DIRECTORY,
    IN_TRACE_FOLDER,
    SCOPE_COUNT
};

/* For each scope, a hash that the traces in it share. */
typedef struct {
    uint64_t hashes[SCOPE_COUNT];
} trace_scopes;

/* A start event, which is listed once for each scope. Its two texts may be missing. */
typedef struct {
    uint64_t key; /* a hash of the scope, the host and the pid */
    int64_t ts_ns;
    uint64_t address;
    pfw_cell program;
    pfw_cell command;
} start_event;

struct pfw_starts {
    PFW_ARRAY(start_event) list; /* in order of key and time */
};

typedef struct {
    pfw_run *run;
    pthread_mutex_t lock;
    struct pfw_starts *starts;
} collector;

static trace_scopes scopes_of(const pfw_run *run, size_t trace)
{
    const char *name = pfw_run_record(run, trace)->name;
    const char *slash = strrchr(name, '/');
    uint64_t folder = (uintptr_t)run->index.traces.items[trace].folder;

    return (trace_scopes){
        {[IN_TRACE] = trace,
         [IN_DIRECTORY] = pfw_hash((pfw_bytes){name, slash ? (size_t)(slash - name) : 0}, folder),
         [IN_TRACE_FOLDER] = folder}};
}

static uint64_t key_of(const trace_scopes *scopes, size_t scope, const pfw_resolved_series *series)
{
    const uint64_t parts[] = {scope, scopes->hashes[scope], (uint64_t)series->cells[PFW_FIELD_HOST],
                              (uint64_t)series->cells[PFW_FIELD_PID]};

    return pfw_hash(PFW_BYTES_OF_VALUE(parts), 0);
}

/* A program's name is a text even where it spells a number. False if memory is short. */
static bool set_text(pfw_texts *pool, pfw_cell hashed, pfw_cell plain, pfw_cell *text)
{
    pfw_buffer digits = {0};

    *text = hashed != PFW_MISSING ? hashed : plain;
    if (!pfw_cell_is_integer(*text))
        return true;

    pfw_integer_write(&digits, *text);
    *text = digits.failed ? PFW_MISSING : pfw_texts_add(pool, pfw_buffer_bytes(&digits));
    pfw_buffer_free(&digits);
    return *text != PFW_MISSING;
}

static bool add_rows(collector *self, const pfw_batch *batch, const pfw_cell *const *columns,
                     const uint64_t *addresses)
{
    const pfw_resolved_series *series = batch->parts->series;
    trace_scopes scopes =
        scopes_of(self->run, pfw_run_trace_of(self->run, series->cells[PFW_FIELD_TRACE]));

    for (size_t row = 0; row < batch->count; row++) {
        start_event start = {.ts_ns = columns[TS][row], .address = addresses[row]};

        if (!set_text(batch->pool, columns[HASHED_PROGRAM][row], columns[PLAIN_PROGRAM][row],
                      &start.program) ||
            !set_text(batch->pool, columns[HASHED_COMMAND][row], columns[PLAIN_COMMAND][row],
                      &start.command))
            return false;
        for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
            start.key = key_of(&scopes, scope, series);
            if (!PFW_PUSH(self->starts->list, start))
                return false;
        }
    }
    return true;
}

static pfw_status take_batch(void *context, const pfw_task *task, pfw_batch *batch,
                             pfw_error *error)
{
    collector *self = context;
    const pfw_cell *columns[COLUMN_COUNT];
    const uint64_t *addresses;

    (void)task;
    for (size_t at = 0; at < COLUMN_COUNT; at++)
        PFW_TRY(pfw_batch_cells(batch, at, batch->pool, &columns[at], error));
    PFW_TRY(pfw_batch_addresses(batch, &addresses, error));

    pthread_mutex_lock(&self->lock);
    bool is_added = add_rows(self, batch, columns, addresses);
    pthread_mutex_unlock(&self->lock);
    return is_added ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status scan_starts(collector *self, pfw_selection *selection, pfw_error *error)
{
    const pfw_field fields[] = {[TS] = pfw_field_of(PFW_FIELD_TS),
                                [HASHED_PROGRAM] = pfw_field_named("args.exec_hash"),
                                [HASHED_COMMAND] = pfw_field_named("args.cmd_hash"),
                                [PLAIN_PROGRAM] = pfw_field_named("args.exec"),
                                [PLAIN_COMMAND] = pfw_field_named("args.cmd"),
                                pfw_field_of(PFW_FIELD_TRACE),
                                pfw_field_of(PFW_FIELD_HOST)};
    pfw_consumer consumer = {fields, PFW_COUNT_OF(fields), .take_batch = take_batch,
                             .context = self};

    PFW_TRY(pfw_selection_add(selection, "name", "start", error));
    PFW_TRY(pfw_selection_add(selection, "cat", "dftracer", error));
    return pfw_scan(self->run, selection, &consumer, &(pfw_query_stats){0}, error);
}

static void close_starts(void *value)
{
    struct pfw_starts *starts = value;

    if (starts)
        free(starts->list.items);
    free(starts);
}

static int by_key_and_time(const void *a, const void *b)
{
    const start_event *first = a;
    const start_event *second = b;

    if (first->key != second->key)
        return PFW_COMPARE(first->key, second->key);
    if (first->ts_ns != second->ts_ns)
        return PFW_COMPARE(first->ts_ns, second->ts_ns);
    return PFW_COMPARE(first->address, second->address);
}

static pfw_status cache_starts(pfw_run *run, pfw_error *error)
{
    collector self = {run, PTHREAD_MUTEX_INITIALIZER, calloc(1, sizeof *self.starts)};
    pfw_selection *selection = NULL;
    pfw_status status =
        self.starts ? pfw_selection_open(&selection, error) : pfw_fail_memory(error);

    if (status == PFW_OK)
        status = scan_starts(&self, selection, error);
    if (status == PFW_OK && self.starts->list.count)
        qsort(self.starts->list.items, self.starts->list.count, sizeof(start_event),
              by_key_and_time);
    if (status == PFW_OK)
        pfw_run_cache(run, PFW_CACHED_PROGRAMS, (pfw_cached){self.starts, close_starts});
    else
        close_starts(self.starts);
    pfw_selection_close(selection);
    return status;
}

/* The place of the first that comes after this key and time. */
static size_t find_later(const struct pfw_starts *starts, uint64_t key, int64_t ts_ns)
{
    const start_event wanted = {key, ts_ns, .address = UINT64_MAX};
    size_t low = 0;

    for (size_t high = starts->list.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (by_key_and_time(&starts->list.items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The latest start by then in the narrowest scope that has any, or else its first. A later time
 * never gives an earlier start. */
static const start_event *find_start(const struct pfw_starts *starts, const trace_scopes *scopes,
                                     const pfw_resolved_series *series, int64_t ts_ns)
{
    static const start_event none = {.program = PFW_MISSING, .command = PFW_MISSING};
    const start_event *list = starts->list.items;

    for (size_t scope = 0; scope < SCOPE_COUNT; scope++) {
        uint64_t key = key_of(scopes, scope, series);
        size_t later = find_later(starts, key, ts_ns);
        /* A part of a split run can begin with the events before an exec. An aggregated row is no
         * sign of that, since it is stamped with the start of its interval. */
        bool may_look_on = scope == IN_TRACE && !(series->flags & PFW_SERIES_AGGREGATED);

        if (later && list[later - 1].key == key)
            return &list[later - 1];
        if (later < starts->list.count && list[later].key == key && !may_look_on)
            return &list[later];
    }
    return &none;
}

static pfw_cell text_of(const pfw_program_column *self, const start_event *start)
{
    return self->is_command ? start->command : start->program;
}

static pfw_status open_extent(const pfw_derived_column *base, size_t trace, const pfw_head *head,
                              void **state, pfw_error *error)
{
    trace_scopes *scopes = malloc(sizeof *scopes);

    (void)head;
    *state = scopes;
    if (!scopes)
        return pfw_fail_memory(error);
    *scopes = scopes_of(((const pfw_program_column *)base)->run, trace);
    return PFW_OK;
}

static bool summarise(const pfw_derived_column *base, const void *state,
                      const pfw_derived_node *node, pfw_column_summary *summary)
{
    const pfw_program_column *self = (const pfw_program_column *)base;
    pfw_bounds ts_ns = node->summary->entry.ts;
    const start_event *first = find_start(self->starts, state, node->series, ts_ns.least);
    const start_event *last = find_start(self->starts, state, node->series, ts_ns.most);
    bool has_exec = first->address != last->address;
    pfw_cell text = text_of(self, first);

    if (!has_exec && text == PFW_MISSING)
        return false;

    *summary = pfw_derived_summary(has_exec);
    summary->flags |= PFW_COLUMN_HAS_TEXTS | PFW_COLUMN_HAS_WORDS;
    summary->texts = has_exec ? (pfw_bounds){0, PFW_LEAST_INTEGER - 1 - PFW_FIRST_TEXT}
                              : (pfw_bounds){text - PFW_FIRST_TEXT, text - PFW_FIRST_TEXT};
    return true;
}

static pfw_status read_texts(const pfw_derived_column *base, void *state,
                             const pfw_derived_rows *rows, pfw_cell *cells, pfw_error *error)
{
    const pfw_program_column *self = (const pfw_program_column *)base;

    (void)error;
    for (size_t row = 0; row < rows->count; row++)
        cells[row] = text_of(self, find_start(self->starts, state, rows->node.series,
                                              pfw_vector_cell(&rows->starts, row)));
    return PFW_OK;
}

pfw_status pfw_program_column_find(pfw_program_column *column, pfw_run *run, pfw_field_id field,
                                   const pfw_text_list *pool, pfw_error *error)
{
    static const pfw_derived_methods methods = {open_extent, free, summarise, read_texts};

    if (!pfw_run_cached(run, PFW_CACHED_PROGRAMS))
        PFW_TRY(cache_starts(run, error));
    *column = (pfw_program_column){
        {&methods, pool, .needs = PFW_FIELD_BIT(PFW_FIELD_HOST), .wants_starts = true},
        run,
        pfw_run_cached(run, PFW_CACHED_PROGRAMS),
        field == PFW_FIELD_COMMAND};
    return PFW_OK;
}
