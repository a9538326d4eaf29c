#include "context/starts.h"

#include "model/programs.h"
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

typedef struct {
    pfw_run *run;
    pthread_mutex_t lock;
    pfw_programs *programs;
} collector;

/* A series' text is a text even where it spells a number. False if memory is short. */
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
    const pfw_cell *cells = batch->parts->series->cells;
    pfw_producer process = {pfw_run_trace_of(self->run, cells[PFW_FIELD_TRACE]),
                            cells[PFW_FIELD_PID], .host = cells[PFW_FIELD_HOST]};

    for (size_t row = 0; row < batch->count; row++) {
        pfw_start start = {.ts = columns[TS][row], .address = addresses[row]};

        if (!set_text(batch->pool, columns[HASHED_PROGRAM][row], columns[PLAIN_PROGRAM][row],
                      &start.program) ||
            !set_text(batch->pool, columns[HASHED_COMMAND][row], columns[PLAIN_COMMAND][row],
                      &start.command) ||
            !pfw_programs_add(self->programs, &process, start))
            return false;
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

pfw_status pfw_starts_find(pfw_run *run, pfw_error *error)
{
    if (pfw_run_cached(run, PFW_CACHED_PROGRAMS))
        return PFW_OK;

    collector self = {run, PTHREAD_MUTEX_INITIALIZER, pfw_programs_open()};
    pfw_selection *selection = NULL;
    pfw_status status =
        self.programs ? pfw_selection_open(&selection, error) : pfw_fail_memory(error);

    if (status == PFW_OK)
        status = scan_starts(&self, selection, error);
    if (status == PFW_OK)
        pfw_run_cache(run, PFW_CACHED_PROGRAMS, (pfw_cached){self.programs, pfw_programs_close});
    else
        pfw_programs_close(self.programs);
    pfw_selection_close(selection);
    return status;
}
