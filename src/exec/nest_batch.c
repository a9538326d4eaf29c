#include "exec/nest_batch.h"

#include "trace/roles.h"

enum {
    CAT = PFW_THREAD_COLUMNS,
    NAME,
    UNIT,
    TS,
    DUR,
    CHROME_PHASE /* only in a run that has it */
};

void pfw_plan_project_slices(pfw_plan *plan, const pfw_table *argument_keys)
{
    static const char *const columns[] = {"cat", "name", "unit", "ts", "dur"};

    pfw_plan_project_thread(plan);
    for (size_t at = 0; at < PFW_COUNT_OF(columns); at++)
        pfw_plan_project(plan, columns[at]);
    for (size_t row = 0; row < argument_keys->row_count; row++)
        if (pfw_cell_is(argument_keys->texts, argument_keys->columns[0].cells[row], "ph"))
            pfw_plan_project(plan, "args.ph");
}

/* pfw-import keeps the phase with which an async span began. */
static pfw_status mark_async(pfw_batch *batch, pfw_slice *slices, pfw_error *error)
{
    const pfw_cell *phases;

    PFW_TRY(pfw_batch_cells(batch, CHROME_PHASE, batch->pool, &phases, error));
    for (size_t row = 0; row < batch->count; row++)
        if (pfw_cell_is(batch->pool, phases[row], "b") ||
            pfw_cell_is(batch->pool, phases[row], "S"))
            slices[row].is_leaf = true;
    return PFW_OK;
}

static bool share_a_process(const pfw_batch *batch)
{
    pfw_thread first = pfw_thread_of_series(batch->parts[0].series, PFW_MISSING);

    for (size_t part = 1; part < batch->part_count; part++) {
        pfw_thread other = pfw_thread_of_series(batch->parts[part].series, PFW_MISSING);

        if (memcmp(&other, &first, sizeof first) != 0)
            return false;
    }
    return true;
}

pfw_status pfw_slice_batch_load(pfw_batch *batch, pfw_schema schema, pfw_slice_batch *loaded,
                                pfw_error *error)
{
    const pfw_cell *starts;
    const pfw_cell *durations;
    const uint64_t *addresses;
    pfw_slice *shared;

    *loaded = (pfw_slice_batch){.batch = batch};
    if (batch->count == 0)
        return PFW_OK;
    PFW_TRY(pfw_batch_cells(batch, PFW_THREAD_TID, batch->pool, &loaded->tids, error));
    PFW_TRY(pfw_batch_cells(batch, TS, batch->pool, &starts, error));
    PFW_TRY(pfw_batch_cells(batch, DUR, batch->pool, &durations, error));
    PFW_TRY(pfw_batch_addresses(batch, &addresses, error));
    PFW_TRY(pfw_batch_parts(batch, &loaded->parts, error));
    if (!PFW_BATCH_ROOM(batch, shared, batch->part_count) ||
        !PFW_BATCH_ROOM(batch, loaded->slices, batch->count))
        return pfw_fail_memory(error);

    loaded->has_one_process = share_a_process(batch);
    for (size_t part = 0; part < batch->part_count; part++)
        shared[part] = pfw_slice_of_series(batch->pool, batch->parts[part].series);
    for (size_t row = 0; row < batch->count; row++) {
        pfw_slice *slice = &loaded->slices[row];

        *slice = shared[loaded->parts[row]];
        slice->start_ns = starts[row];
        slice->end_ns = starts[row] + PFW_MAX(durations[row], 0);
        slice->address = addresses[row];
    }
    return schema.count > CHROME_PHASE ? mark_async(batch, loaded->slices, error) : PFW_OK;
}

size_t pfw_slice_batch_thread(const pfw_slice_batch *loaded, size_t row, pfw_thread *thread)
{
    const pfw_batch *batch = loaded->batch;

    *thread = pfw_thread_of_series(batch->parts[loaded->parts[row]].series, loaded->tids[row]);
    while (++row < batch->count && loaded->tids[row] == thread->cells[PFW_THREAD_TID]) {
        if (loaded->has_one_process)
            continue;

        pfw_thread next =
            pfw_thread_of_series(batch->parts[loaded->parts[row]].series, loaded->tids[row]);

        if (memcmp(&next, thread, sizeof next) != 0)
            break;
    }
    return row;
}
