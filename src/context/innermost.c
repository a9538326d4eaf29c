#include "context/innermost.h"

#include "context/moments.h"
#include "context/slices.h"
#include "expr/typed.h"
#include "scan/scan.h"

enum {
    TID,
    FIRST_SLICE_FIELD
};

typedef struct {
    pfw_slice slice;
    uint64_t address;
} running_event;

typedef struct {
    int64_t moment_ns;
    pthread_mutex_t lock; /* of the rest */
    pfw_dictionary threads;
    PFW_ARRAY(running_event) innermost; /* by thread */
} search;

static bool offer(search *self, const pfw_resolved_series *series, pfw_cell tid,
                  running_event event)
{
    const struct {
        pfw_process process;
        pfw_cell tid;
    } key = {pfw_process_of(series), tid};
    uint32_t thread =
        pfw_dictionary_add(&self->threads, (pfw_bytes){(const char *)&key, sizeof key});

    if (thread >= self->innermost.count)
        return thread != PFW_NO_ID && PFW_PUSH(self->innermost, event);
    if (pfw_slice_compare(&event.slice, &self->innermost.items[thread].slice) > 0)
        self->innermost.items[thread] = event;
    return true;
}

static pfw_status take_batch(void *context, const pfw_task *task, pfw_batch *batch,
                             pfw_error *error)
{
    search *self = context;
    pfw_slice_columns columns;
    pfw_vector tids;
    bool has_room = true;

    (void)task;
    PFW_TRY(pfw_batch_vector(batch, TID, &tids, error));
    PFW_TRY(pfw_slice_columns_load(batch, FIRST_SLICE_FIELD, &columns, error));

    pthread_mutex_lock(&self->lock);
    for (uint32_t row = 0; has_room && row < batch->count; row++) {
        running_event event = {.address = columns.addresses[row]};

        pfw_slice_load(&columns, row, &event.slice);
        if (pfw_slice_can_have_children(&event.slice) && event.slice.end_ns > self->moment_ns)
            has_room = offer(self, batch->parts->series, pfw_vector_cell(&tids, row), event);
    }
    pthread_mutex_unlock(&self->lock);
    return has_room ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status scan_moment(search *self, pfw_run *run, pfw_field field, pfw_selection *selection,
                              pfw_error *error)
{
    pfw_field fields[FIRST_SLICE_FIELD + PFW_SLICE_FIELD_COUNT] = {pfw_field_of(PFW_FIELD_TID)};
    pfw_consumer consumer = {fields, PFW_COUNT_OF(fields), .take_batch = take_batch,
                             .context = self};
    pfw_field_id clock;
    int64_t moment_ns = pfw_field_moment(field, &clock);

    self->moment_ns = pfw_moment_of_field(field, run);
    if (moment_ns == INT64_MAX || self->moment_ns == INT64_MAX)
        return PFW_OK;

    pfw_slice_fields(fields + FIRST_SLICE_FIELD);
    PFW_TRY(pfw_selection_require(selection,
                                  pfw_expr_during(pfw_selection_builder(selection),
                                                  PFW_FIELD_NAMES[clock], moment_ns, moment_ns + 1),
                                  error));
    return pfw_scan(run, selection, &consumer, &(pfw_query_stats){0}, error);
}

static int ascending(const void *left, const void *right)
{
    return PFW_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool summarise(const pfw_derived_column *base, const void *state,
                      const pfw_derived_node *node, pfw_column_summary *summary)
{
    const pfw_innermost *self = (const pfw_innermost *)base;
    size_t low = 0;

    (void)state;
    for (size_t high = self->addresses.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (self->addresses.items[middle] < node->first_address)
            low = middle + 1;
        else
            high = middle;
    }
    *summary = pfw_derived_summary(true);
    summary->flags |= PFW_COLUMN_HAS_NUMBERS;
    summary->numbers = (pfw_bounds){1, 1};
    return low < self->addresses.count &&
           (self->addresses.items[low] - node->first_address) >> 32 < node->chunks;
}

static pfw_status read_innermost(const pfw_derived_column *base, void *state,
                                 const pfw_derived_rows *rows, pfw_cell *cells, pfw_error *error)
{
    const pfw_innermost *self = (const pfw_innermost *)base;

    (void)state;
    (void)error;
    for (size_t row = 0; row < rows->count; row++)
        cells[row] = bsearch(&rows->addresses[row], self->addresses.items, self->addresses.count,
                             sizeof(uint64_t), ascending)
                         ? 1
                         : PFW_MISSING;
    return PFW_OK;
}

pfw_status pfw_innermost_find(pfw_innermost *innermost, pfw_run *run, pfw_field field,
                              pfw_error *error)
{
    static const pfw_derived_methods methods = {.summarise = summarise, .read = read_innermost};
    search self = {.lock = PTHREAD_MUTEX_INITIALIZER};
    pfw_selection *selection;

    innermost->base = (pfw_derived_column){&methods, .wants_addresses = true};
    PFW_TRY(pfw_selection_open(&selection, error));

    pfw_status status = scan_moment(&self, run, field, selection, error);

    for (size_t at = 0; status == PFW_OK && at < self.innermost.count; at++) {
        if (!PFW_PUSH(innermost->addresses, self.innermost.items[at].address))
            status = pfw_fail_memory(error);
    }
    if (innermost->addresses.count)
        qsort(innermost->addresses.items, innermost->addresses.count, sizeof(uint64_t), ascending);

    pfw_selection_close(selection);
    pfw_dictionary_free(&self.threads);
    free(self.innermost.items);
    return status;
}

void pfw_innermost_free(pfw_innermost *innermost)
{
    free(innermost->addresses.items);
}
