/* The second pass of a sweep. For each group it reads some parts, sorts the events that are
 * waiting, hands over those that start before every unread one, and stores the parts that are over.
 */
#include "context/sweep.h"

#include "context/process.h"
#include "context/slices.h"
#include "context/sweep_plan.h"
#include "model/run.h"

enum {
    FEWEST_NEW_EVENTS = 1024, /* of a window */
    /* Rows are put in recorded order, which is nearly sorted, unless they are under one in this
     * many of their chunk's. */
    SPARSEST_READ = 8
};

typedef struct {
    pfw_sweep_part base;
    pfw_sweep_extent *extent;
    uint32_t series;
    uint32_t chunk;
    int64_t over_ns; /* all its events have ended before this */
    pfw_cell cells[];
} swept_part;

/* One for each thread. Empty when zeroed. */
typedef struct {
    pfw_sweep_plan *plan;
    void *state;
    pfw_chunk_reader reader;
    PFW_ARRAY(pfw_open_series) series; /* of the current read */
    PFW_ARRAY(swept_part *) parts;
    pfw_slices waiting;
    pfw_buffer packed;
    char padding[PFW_CACHE_LINE];
} sweeper;

static pfw_status open_extent(pfw_sweep_plan *plan, pfw_sweep_extent *extent, pfw_error *error)
{
    pfw_status status = PFW_OK;

    pthread_mutex_lock(&extent->lock);
    if (!extent->open)
        status = pfw_sweep_extent_open(plan, extent, error);
    if (status != PFW_OK)
        pfw_sweep_extent_close(extent);
    pthread_mutex_unlock(&extent->lock);
    return status;
}

/* Sets the series of a read, their rows, and those of their chunk. */
static pfw_status choose_series(sweeper *self, const pfw_sweep_read *read,
                                const pfw_swept_series *swept, size_t rows[2], pfw_error *error)
{
    pfw_stored_series stored;
    pfw_status status;

    self->series.count = 0;
    while ((status = pfw_chunk_reader_next(&self->reader, &stored, error)) == PFW_OK) {
        pfw_open_series series;

        rows[1] += stored.rows;
        if (swept[stored.series].group != read->group)
            continue;
        PFW_TRY(pfw_chunk_reader_decode(&self->reader, &stored, &series, error));

        int64_t first_ns = series.summary.entry.ts.least;
        if (first_ns < read->firsts.least || first_ns > read->firsts.most ||
            !pfw_sweep_takes_part(self->plan->sweep, &series.part))
            continue;
        rows[0] += stored.rows;
        if (!PFW_PUSH(self->series, series))
            return pfw_fail_memory(error);
    }
    return status == PFW_END ? PFW_OK : status;
}

static pfw_status copy_input(pfw_batch *batch, size_t column, pfw_cell *cells, pfw_error *error)
{
    pfw_vector vector;

    PFW_TRY(pfw_batch_flat_vector(batch, column, &vector, error));
    if (vector.scale || (vector.kinds & PFW_CELLS_TEXTS && !vector.texts->is_lasting))
        return pfw_vector_intern(&vector, batch->count, batch->pool, cells, error);
    memcpy(cells, vector.cells, batch->count * sizeof *cells);
    return PFW_OK;
}

static pfw_status add_part(sweeper *self, pfw_sweep_extent *extent, uint32_t chunk,
                           pfw_batch *batch, pfw_error *error)
{
    const pfw_sweep_rule *rule = self->plan->rule;
    const pfw_entry *entry = batch->parts->entry;
    size_t count = batch->count;
    swept_part *part =
        malloc(sizeof *part + (rule->input_count + rule->output_count) * count * sizeof(pfw_cell));

    if (!part || !PFW_PUSH(self->parts, part)) {
        free(part);
        return pfw_fail_memory(error);
    }
    *part = (swept_part){
        {batch->parts->series, extent->open->series[entry->series].process, .count = count},
        extent,
        entry->series,
        chunk,
        PFW_MAX(entry->last_end, entry->ts.most) + 1};

    pfw_cell *next = part->cells;
    for (size_t input = 0; input < rule->input_count; input++, next += count) {
        part->base.inputs[input] = next;
        PFW_TRY(copy_input(batch, input, next, error));
    }
    for (size_t output = 0; output < rule->output_count; output++)
        part->base.outputs[output] = next + output * count;
    for (size_t at = 0, all = rule->output_count * count; at < all; at++)
        next[at] = PFW_MISSING;
    return rule->begin_part ? rule->begin_part(rule->context, self->state, &part->base, error)
                            : PFW_OK;
}

/* At their rows in the chunk, or else one after another. */
static void place_slices(pfw_slice_columns from, uint32_t count, bool is_placed,
                         pfw_slice *restrict slices)
{
    for (uint32_t row = 0; row < count; row++)
        pfw_slice_load(&from, row, &slices[is_placed ? (uint32_t)from.addresses[row] : row]);
}

/* Of the last part. */
static pfw_status add_slices(const sweeper *self, pfw_batch *batch, bool is_placed,
                             pfw_slice *slices, pfw_error *error)
{
    const pfw_sweep_rule *rule = self->plan->rule;
    pfw_slice_columns from;

    PFW_TRY(pfw_slice_columns_load(batch, rule->input_count, &from, error));
    from.model.owner = self->parts.items[self->parts.count - 1];
    from.is_outer_first |= rule->is_in_recorded_order;
    from.durations = rule->is_in_recorded_order ? NULL : from.durations;
    place_slices(from, (uint32_t)batch->count, is_placed, slices);
    return PFW_OK;
}

static void close_gaps(pfw_slice *slices, size_t count)
{
    for (size_t at = 0, kept = 0; at < count; at++) {
        if (slices[at].owner)
            slices[kept++] = slices[at];
    }
}

static pfw_status read_parts(sweeper *self, const pfw_task *task, const pfw_sweep_read *read,
                             pfw_error *error)
{
    pfw_sweep_extent *extent = &self->plan->extents.items[read->extent];
    size_t rows[2] = {0};

    PFW_TRY(open_extent(self->plan, extent, error));
    PFW_TRY(pfw_chunk_reader_seek(&self->reader, task, &extent->open->view, read->chunk, error));
    PFW_TRY(choose_series(self, read, extent->open->series, rows, error));
    if (rows[1] > self->reader.chunk.node.place.text_length)
        return pfw_fail_extent(error, extent->place.extent, "row count");

    bool is_placed = rows[0] * SPARSEST_READ >= rows[1];
    bool has_gaps = is_placed && rows[0] < rows[1];

    if (!PFW_RESERVE(self->waiting, self->waiting.count + rows[is_placed]))
        return pfw_fail_memory(error);

    pfw_slice *slices = self->waiting.items + self->waiting.count;
    for (size_t at = 0; has_gaps && at < rows[1]; at++)
        slices[at].owner = NULL;
    for (size_t at = 0, added = 0; at < self->series.count; at++) {
        pfw_open_series *series = &self->series.items[at];
        pfw_batch *batch;

        series->part.entry = &series->summary.entry;
        PFW_TRY(pfw_chunk_reader_read(&self->reader, series, &batch, error));
        PFW_TRY(add_part(self, extent, read->chunk, batch, error));
        PFW_TRY(add_slices(self, batch, is_placed, slices + added, error));
        added += is_placed ? 0 : batch->count;
    }
    close_gaps(slices, has_gaps ? rows[1] : 0);
    self->waiting.count += rows[0];
    return PFW_OK;
}

static pfw_status store_outputs(const pfw_sweep_plan *plan, pfw_sweep_extent *extent,
                                pfw_error *error)
{
    for (unsigned output = 0; output < plan->rule->output_count; output++)
        PFW_TRY(pfw_stored_parts_write(&extent->open->outputs[output], plan->sweep->set,
                                       plan->sweep->run, extent->place, output, error));
    pfw_sweep_extent_close(extent);
    return PFW_OK;
}

static pfw_status store_part(sweeper *self, swept_part *part, pfw_error *error)
{
    pfw_sweep_extent *extent = part->extent;

    for (unsigned output = 0; output < self->plan->rule->output_count; output++) {
        pfw_stored_part stored = pfw_stored_part_pack(
            self->plan->source->context.kernels,
            part->base.equal_to_dur >> output & 1 ? NULL : part->base.outputs[output],
            part->base.count, &self->packed);

        stored.series = part->series;
        stored.first_chunk = stored.last_chunk = part->chunk;
        pthread_mutex_lock(&extent->lock);
        bool is_added = pfw_stored_parts_add(&extent->open->outputs[output], stored, &self->packed);
        pthread_mutex_unlock(&extent->lock);
        if (!is_added)
            return pfw_fail_memory(error);
    }
    return __atomic_sub_fetch(&extent->parts_left, 1, __ATOMIC_ACQ_REL)
               ? PFW_OK
               : store_outputs(self->plan, extent, error);
}

static pfw_status store_parts(sweeper *self, int64_t now_ns, pfw_error *error)
{
    for (size_t at = self->parts.count; at-- > 0;) {
        swept_part *part = self->parts.items[at];

        if (part->over_ns > now_ns)
            continue;
        PFW_TRY(store_part(self, part, error));
        self->parts.items[at] = self->parts.items[--self->parts.count];
        free(part);
    }
    return PFW_OK;
}

static pfw_status visit_window(sweeper *self, int64_t end_ns, bool ends_rank, pfw_error *error)
{
    const pfw_sweep_rule *rule = self->plan->rule;
    pfw_slices *waiting = &self->waiting;
    pfw_sweep_window window = {.count = waiting->count, .end_ns = end_ns, .ends_rank = ends_rank};

    if (!pfw_slices_sort(waiting))
        return pfw_fail_memory(error);
    window.slices = waiting->items;
    while (window.count && waiting->items[window.count - 1].start_ns >= end_ns)
        window.count--;
    PFW_TRY(rule->visit(rule->context, self->state, &window, error));

    waiting->count -= window.count;
    memmove(waiting->items, waiting->items + window.count, waiting->count * sizeof(pfw_slice));
    return store_parts(self, end_ns, error);
}

/* A window takes in at least as much as the last left behind, so that the work of going over what
 * is left is at most that of reading. */
static pfw_status sweep_task(void *context, const pfw_task *task, pfw_error *error)
{
    sweeper *self = (sweeper *)context + task->worker;
    pfw_bounds places = self->plan->tasks.items[task->item];
    const pfw_sweep_read *read = self->plan->reads.items + places.least;
    const pfw_sweep_read *end = self->plan->reads.items + places.most + 1;

    while (read < end) {
        size_t left = self->waiting.count;
        size_t wanted = left + PFW_MAX(left + self->parts.count, (size_t)FEWEST_NEW_EVENTS);
        bool has_more;

        do {
            PFW_TRY(read_parts(self, task, read++, error));
            has_more = read < end && read->group == read[-1].group;
        } while (has_more && self->waiting.count < wanted);
        PFW_TRY(visit_window(self, has_more ? read->firsts.least : INT64_MAX, read == end, error));
    }
    return PFW_OK;
}

static void free_sweeper(sweeper *self, const pfw_sweep_rule *rule)
{
    if (self->state)
        rule->free_state(self->state);
    free(self->state);
    pfw_chunk_reader_free(&self->reader);
    free(self->series.items);
    for (size_t at = 0; at < self->parts.count; at++)
        free(self->parts.items[at]);
    free((void *)self->parts.items);
    free(self->waiting.items);
    pfw_buffer_free(&self->packed);
}

static pfw_status sweep_processes(pfw_sweep_plan *plan, pfw_error *error)
{
    unsigned threads = plan->sweep->run->options.threads;
    sweeper *sweepers = calloc(threads, sizeof *sweepers);
    bool has_room = sweepers;

    for (unsigned worker = 0; has_room && worker < threads; worker++) {
        sweepers[worker].plan = plan;
        has_room = (sweepers[worker].state = calloc(1, plan->rule->state_size + PFW_CACHE_LINE));
    }

    pfw_status status = has_room
                            ? pfw_parallel(threads, plan->tasks.count, sweep_task, sweepers, error)
                            : pfw_fail_memory(error);

    for (unsigned worker = 0; sweepers && worker < threads; worker++)
        free_sweeper(&sweepers[worker], plan->rule);
    free(sweepers);
    return status;
}

pfw_status pfw_sweep_run(pfw_sweep *sweep, const pfw_sweep_rule *rule, pfw_error *error)
{
    pfw_field fields[PFW_MOST_SWEEP_INPUTS + PFW_SLICE_FIELD_COUNT];
    pfw_chunk_source source;
    pfw_sweep_plan plan = {sweep, rule, .source = &source};

    memcpy(fields, rule->inputs, rule->input_count * sizeof *fields);
    pfw_slice_fields(fields + rule->input_count);

    pfw_status status = pfw_chunk_source_open(&source, sweep->run, fields,
                                              rule->input_count + PFW_SLICE_FIELD_COUNT,
                                              sweep->deriver, sweep->demand, error);
    if (status == PFW_OK)
        status = pfw_sweep_plan_make(&plan, error);
    if (status == PFW_OK)
        status = sweep_processes(&plan, error);
    pfw_sweep_plan_free(&plan);
    pfw_chunk_source_close(&source);
    return status;
}
