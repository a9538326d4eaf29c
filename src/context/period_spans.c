#include "context/period_spans.h"

#include "context/roles.h"

enum {
    PROFILER_GENERATION = PFW_GENERATIONS,
    NO_GENERATION
};

/* The first columns of the scan. */
enum {
    TS,
    DUR,
    NUMBER
};

/* What the events of a series mark. */
typedef struct {
    pfw_event_class event_class; /* PFW_ROLE_NONE if nothing that is wanted */
    pfw_cell step;               /* the number in their name, or missing */
} marker;

typedef struct {
    const pfw_span_search *search;
    const pfw_texts *pool;
    const char *phases; /* NULL unless they name the spans that are wanted */
    pthread_mutex_t lock;
    pfw_period_spans *found;
} collector;

static pfw_role span_role(pfw_field_id marks)
{
    return marks == PFW_FIELD_EPOCH ? PFW_ROLE_EPOCH : PFW_ROLE_STEP;
}

static pfw_roles roles_of(pfw_field_id marks)
{
    return marks == PFW_FIELD_EPOCH ? PFW_ROLE(EPOCH) : PFW_ROLE(STEP) | PFW_ROLE(WAIT);
}

static pfw_cell whole_number(pfw_decimal number)
{
    int64_t whole;

    return pfw_decimal_integer(number, &whole) ? whole : PFW_MISSING;
}

static pfw_cell number_in_text(pfw_bytes text)
{
    pfw_decimal number;

    return pfw_decimal_parse(text, &number) ? whole_number(number) : PFW_MISSING;
}

/* PyTorch's profiler marks each step again where the GPU runs it. */
static marker usual_marker(const pfw_texts *pool, pfw_cell cat, pfw_cell name)
{
    pfw_bytes text = pfw_texts_get(pool, name);
    marker found = {pfw_classify(pool, cat, name), PFW_MISSING};

    if (pfw_names_profiler_step(text))
        found.step = number_in_text(pfw_bytes_after(text, strlen(PFW_PROFILER_STEP)));
    if (found.step != PFW_MISSING && !pfw_cell_is(pool, cat, PFW_GPU_ANNOTATION))
        found.event_class = (pfw_event_class){PFW_ROLE_STEP, PROFILER_GENERATION};
    if (found.event_class.role == PFW_ROLE_WAIT && found.event_class.generation == PFW_BARE_FETCH)
        found.event_class.role = PFW_ROLE_NONE;
    return found;
}

/* The choice of spans is here and in list_names. The job's own names replace the usual ones. */
static marker marker_of(const collector *self, const pfw_resolved_series *series)
{
    pfw_cell name = series->cells[PFW_FIELD_NAME];
    pfw_field_id marks = self->search->marks;
    marker found = {.step = PFW_MISSING};

    if (self->phases)
        found.event_class.role =
            pfw_own_role(self->phases, 1U << span_role(marks), pfw_texts_get(self->pool, name));
    else
        found = usual_marker(self->pool, series->cells[PFW_FIELD_CAT], name);

    bool is_compute = self->search->number == PFW_FIELD_STEP &&
                      found.event_class.role == PFW_ROLE_COMPUTE && found.event_class.generation;

    if (!(is_compute || roles_of(marks) & 1U << found.event_class.role) ||
        !(series->flags & (PFW_SERIES_HAS_DUR | PFW_SERIES_AGGREGATED)))
        found.event_class.role = PFW_ROLE_NONE;
    return found;
}

/* All that could be a marker, as a list of globs. NULL if memory is short. */
static const char *list_names(const collector *self, pfw_buffer *list)
{
    pfw_field_id marks = self->search->marks;

    if (self->phases) {
        pfw_own_list_names(self->phases, 1U << span_role(marks), list);
        return pfw_buffer_string(list);
    }
    pfw_phase_list_names(roles_of(marks), list);
    if (marks == PFW_FIELD_STEP)
        pfw_buffer_add_text(list, PFW_PROFILER_STEP "*," PFW_DLIO_COMPUTE_NAMES);
    return pfw_buffer_string(list);
}

pfw_span_owner pfw_span_owner_of(const pfw_resolved_series *series)
{
    const pfw_cell *cells = series->cells;
    bool has_rank = cells[PFW_FIELD_RANK] != PFW_MISSING;

    return (pfw_span_owner){cells[PFW_FIELD_RUN_DIR], cells[PFW_FIELD_RANK],
                            has_rank ? PFW_MISSING : cells[PFW_FIELD_HOST],
                            has_rank ? PFW_MISSING : cells[PFW_FIELD_PID]};
}

static int64_t wanted_from(const collector *self, const pfw_resolved_series *series)
{
    const pfw_span_search *search = self->search;

    return search->wanted_from ? search->wanted_from(search->context, pfw_span_owner_of(series))
                               : INT64_MIN;
}

static pfw_need need_part(void *context, const pfw_part *part)
{
    return part->entry->ts.most >= wanted_from(context, part->series) &&
                   marker_of(context, part->series).event_class.role != PFW_ROLE_NONE
               ? PFW_NEEDS_ROWS
               : PFW_NEEDS_NOTHING;
}

static pfw_status read_number(pfw_batch *batch, const pfw_vector *numbers, size_t row,
                              pfw_cell *number, pfw_error *error)
{
    pfw_bytes text;

    *number = pfw_vector_cell(numbers, row);
    if (pfw_cell_is_text(*number)) {
        PFW_TRY(numbers->texts->fetch(numbers->texts, number, 1, &text, batch->scratch, error));
        *number = number_in_text(text);
    } else if (numbers->scale && *number != PFW_MISSING) {
        *number = whole_number(pfw_decimal_scaled(*number, numbers->scale));
    }
    return PFW_OK;
}

/* Puts the spans in the batch's scratch. One of no length still holds its start. */
static pfw_status read_spans(const collector *self, pfw_batch *batch, marker mark,
                             pfw_numbered_spans *spans, pfw_error *error)
{
    int64_t from_ns = wanted_from(self, batch->parts->series);
    pfw_cell named = self->search->number == PFW_FIELD_STEP ? mark.step : PFW_MISSING;
    pfw_vector columns[NUMBER + 1];

    for (size_t at = 0; at < PFW_COUNT_OF(columns); at++)
        PFW_TRY(pfw_batch_vector(batch, at, &columns[at], error));
    if (!PFW_BATCH_ROOM(batch, spans->items, batch->count))
        return pfw_fail_memory(error);

    for (size_t row = 0; row < batch->count; row++) {
        int64_t ts = pfw_vector_cell(&columns[TS], row);
        pfw_numbered_span span = {ts, ts + PFW_MAX(pfw_vector_cell(&columns[DUR], row), 1), named};

        if (named == PFW_MISSING)
            PFW_TRY(read_number(batch, &columns[NUMBER], row, &span.number, error));
        if (ts >= from_ns)
            spans->items[spans->count++] = span;
    }
    return PFW_OK;
}

/* NULL if memory is short. */
static pfw_owned_spans *find_owned(pfw_period_spans *found, pfw_span_owner owner)
{
    if (!PFW_RESERVE(found->owned, found->owned.count + 1))
        return NULL;

    uint32_t id = pfw_dictionary_add(&found->owners, PFW_BYTES_OF_VALUE(owner));
    if (id == found->owned.count)
        found->owned.items[found->owned.count++] = (pfw_owned_spans){.generation = NO_GENERATION};
    return id == PFW_NO_ID ? NULL : &found->owned.items[id];
}

static bool append_spans(pfw_numbered_spans *into, pfw_numbered_spans spans)
{
    if (!PFW_RESERVE(*into, into->count + spans.count))
        return false;
    memcpy(into->items + into->count, spans.items, spans.count * sizeof *spans.items);
    into->count += spans.count;
    return true;
}

/* With no spans, they were aggregated. False if memory is short. */
static bool add_spans(pfw_owned_spans *owned, pfw_event_class added, pfw_numbered_spans spans)
{
    if (added.role == PFW_ROLE_COMPUTE)
        return !spans.count || append_spans(&owned->computes, spans);
    if (!spans.count && added.role != PFW_ROLE_WAIT)
        owned->aggregated_generations |= 1U << added.generation;
    if (!spans.count || added.generation > owned->generation)
        return true;
    if (added.generation < owned->generation)
        owned->spans.count = owned->waits.count = 0;
    owned->generation = added.generation;
    return append_spans(added.role == PFW_ROLE_WAIT ? &owned->waits : &owned->spans, spans);
}

static pfw_status take_batch(void *context, const pfw_task *task, pfw_batch *batch,
                             pfw_error *error)
{
    collector *self = context;
    const pfw_resolved_series *series = batch->parts->series;
    marker mark = marker_of(self, series);
    pfw_numbered_spans spans = {0};

    (void)task;
    if (!(series->flags & PFW_SERIES_AGGREGATED)) {
        PFW_TRY(read_spans(self, batch, mark, &spans, error));
        if (!spans.count)
            return PFW_OK;
    }

    pthread_mutex_lock(&self->lock);
    pfw_owned_spans *owned = find_owned(self->found, pfw_span_owner_of(series));
    bool is_added = owned && add_spans(owned, mark.event_class, spans);
    pthread_mutex_unlock(&self->lock);
    return is_added ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status scan_names(collector *self, pfw_run *run, const char *names, pfw_error *error)
{
    const pfw_field fields[] = {
        [TS] = pfw_field_of(PFW_FIELD_TS),
        [DUR] = pfw_field_of(PFW_FIELD_DUR),
        [NUMBER] =
            pfw_field_named(self->search->number == PFW_FIELD_EPOCH ? "args.epoch" : "args.step"),
        pfw_field_of(PFW_FIELD_NAME),
        pfw_field_of(PFW_FIELD_CAT),
        pfw_field_of(PFW_FIELD_RUN_DIR),
        pfw_field_of(PFW_FIELD_RANK),
        pfw_field_of(PFW_FIELD_HOST)};
    pfw_consumer consumer = {fields, PFW_COUNT_OF(fields), .need = need_part,
                             .take_batch = take_batch, .context = self};
    pfw_selection *selection;

    PFW_TRY(pfw_selection_open(&selection, error));

    pfw_status status = pfw_selection_add(selection, "name", names, error);
    if (status == PFW_OK)
        status = pfw_scan(run, selection, &consumer, &(pfw_query_stats){0}, error);
    pfw_selection_close(selection);
    return status;
}

pfw_status pfw_period_spans_find(pfw_period_spans *found, pfw_run *run,
                                 const pfw_span_search *search, pfw_error *error)
{
    const char *phases = run->options.phases;
    bool is_own = pfw_own_roles(phases) & 1U << span_role(search->marks);
    collector self = {search, run->texts, is_own ? phases : NULL, PTHREAD_MUTEX_INITIALIZER, found};
    pfw_buffer list = {0};
    const char *names = list_names(&self, &list);
    pfw_status status = names ? scan_names(&self, run, names, error) : pfw_fail_memory(error);

    pfw_buffer_free(&list);
    for (size_t at = 0; status == PFW_OK && at < found->owned.count; at++) {
        if (!pfw_numbered_spans_sort(&found->owned.items[at].spans) ||
            !pfw_numbered_spans_sort(&found->owned.items[at].waits) ||
            !pfw_numbered_spans_sort(&found->owned.items[at].computes))
            status = pfw_fail_memory(error);
    }
    return status;
}

void pfw_period_spans_free(pfw_period_spans *found)
{
    for (size_t at = 0; at < found->owned.count; at++) {
        free(found->owned.items[at].spans.items);
        free(found->owned.items[at].waits.items);
        free(found->owned.items[at].computes.items);
    }
    free(found->owned.items);
    pfw_dictionary_free(&found->owners);
}
