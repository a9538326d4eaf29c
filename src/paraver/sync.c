#include "paraver/sync.h"

#include "paraver/pass.h"
#include "paraver/reorder.h"

enum {
    /* Above what a batch brings, so that the queues catch up. */
    DRAINED_BYTES = 2 << 20
};

/* Of a batch's records, before they moved. */
typedef struct {
    bool has_any;
    bool is_unsorted;
    uint64_t first_time;
    uint64_t last_time;
} span;

typedef struct {
    const pfw_prv_job *job;
    const char *path;
    PFW_ARRAY(uint64_t) shifts;
    pfw_prv_reorder *reorder;
    /* No task moves back. So in a sorted trace, nothing can come to lie before the last time read.
     * In one that is only sorted task by task, every line must wait for the end. */
    bool waits_for_end;
    bool is_unsorted;
    uint64_t last_time;
} syncing;

/* Gives a fault, or NULL. */
static const char *shift_record(const syncing *sync, const pfw_prv_header *header, size_t task,
                                pfw_prv_record *record)
{
    if (task == PFW_PRV_NO_TASK)
        return PFW_PRV_UNKNOWN_TASK;

    uint64_t shift = sync->shifts.items[task];
    record->time += shift;
    if (record->kind == PFW_PRV_STATE) {
        record->end += shift;
    } else if (record->kind == PFW_PRV_COMMUNICATION) {
        size_t receiver = pfw_prv_task_of(header, &record->receiver);

        if (receiver == PFW_PRV_NO_TASK)
            return PFW_PRV_UNKNOWN_TASK;
        record->logical_send += shift;
        record->logical_receive += sync->shifts.items[receiver];
        record->physical_receive += sync->shifts.items[receiver];
    }
    return pfw_prv_latest_time(record) < PFW_PRV_TIME_LIMIT
               ? NULL
               : "a time would move past the limit of 2^62";
}

static void add_entry(pfw_prv_worker *worker, size_t task, const pfw_prv_record *record)
{
    pfw_prv_entry_header header = {record->time, worker->batch.line_number, (uint32_t)task, 0};
    pfw_buffer *entries = &worker->found;
    size_t start = entries->length;

    pfw_buffer_add(entries, (pfw_bytes){(char *)&header, sizeof header});
    pfw_prv_add_record(entries, record);
    if (entries->failed)
        return;
    header.length = (uint32_t)(entries->length - start - sizeof header);
    memcpy(entries->data + start, &header, sizeof header);
}

static pfw_status shift_batch(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    const pfw_prv_header *header = &worker->pass->reader->header;
    span *times = worker->own;
    pfw_prv_record record;

    *times = (span){0};
    while (pfw_prv_batch_take(&worker->batch, &record)) {
        if (!pfw_prv_record_is_sound(&record))
            return pfw_prv_refuse(worker, record.fault, error);
        if (record.kind == PFW_PRV_NOTE) {
            pfw_prv_add_line(worker->texts, record.line);
            continue;
        }
        *times = (span){true, times->is_unsorted || record.time < times->last_time,
                        times->has_any ? times->first_time : record.time, record.time};

        size_t task = pfw_prv_task_of(header, &record.actor);
        const char *fault = shift_record(context, header, task, &record);
        if (fault)
            return pfw_prv_refuse(worker, fault, error);
        add_entry(worker, task, &record);
    }
    return PFW_OK;
}

static pfw_status merge_batch(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    syncing *sync = context;
    const span *times = worker->own;

    PFW_TRY(pfw_prv_reorder_add(sync->reorder, pfw_buffer_bytes(&worker->found), error));
    if (sync->waits_for_end || !times->has_any)
        return PFW_OK;

    sync->is_unsorted = times->is_unsorted || times->first_time < sync->last_time;
    if (sync->is_unsorted)
        return pfw_fail(error, PFW_CANCELLED, "%s: is not sorted", sync->path);
    sync->last_time = times->last_time;
    return pfw_prv_reorder_drain(sync->reorder, sync->last_time, DRAINED_BYTES, worker->texts,
                                 error);
}

static pfw_status drain_rest(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    const syncing *sync = context;

    PFW_TRY(pfw_prv_reorder_drain(sync->reorder, UINT64_MAX, DRAINED_BYTES, worker->texts, error));
    return worker->texts->length ? PFW_OK : PFW_END;
}

static pfw_status write_shifted(syncing *sync, pfw_prv_reader *reader, pfw_error *error)
{
    pfw_prv_pass pass = {sync->job,   reader,      .own_bytes = sizeof(span), sync,
                         shift_batch, merge_batch, .finish = drain_rest};
    uint64_t end = reader->header.end;

    if (reader->header.tasks.count != sync->shifts.count)
        return pfw_fail(error, PFW_CHANGED, "%s: changed while it was being read", sync->path);
    if (!sync->reorder)
        return pfw_fail_memory(error);

    for (size_t i = 0; i < sync->shifts.count; i++)
        end = PFW_MAX(end, reader->header.end + sync->shifts.items[i]);
    return pfw_prv_pass_write(pass, PFW_MIN(end, PFW_PRV_TIME_LIMIT - 1), error);
}

static pfw_status rewrite(syncing *sync, pfw_error *error)
{
    pfw_prv_reader *reader;

    PFW_TRY(pfw_prv_job_read(sync->job, sync->path, &reader, error));
    sync->reorder = pfw_prv_reorder_open(sync->shifts.count, sync->path);

    pfw_status status = write_shifted(sync, reader, error);
    pfw_prv_reorder_close(sync->reorder);
    pfw_prv_reader_close(reader);
    return status;
}

pfw_status pfw_prv_sync(const pfw_prv_job *job, const char *path,
                        const pfw_prv_reference *reference, pfw_error *error)
{
    syncing sync = {job, .path = path};
    pfw_prv_reader *reader;

    PFW_TRY(pfw_prv_job_read(job, path, &reader, error));

    pfw_status status = PFW_EXTEND(sync.shifts, reader->header.tasks.count)
                            ? pfw_prv_find_shifts(job, reader, reference, sync.shifts.items, error)
                            : pfw_fail_memory(error);
    pfw_prv_reader_close(reader);

    if (status == PFW_OK)
        status = rewrite(&sync, error);
    if (sync.is_unsorted) {
        sync.waits_for_end = true;
        status = rewrite(&sync, error);
    }
    free(sync.shifts.items);
    return status;
}
