#include "paraver/cut.h"

#include <inttypes.h>

#include "paraver/pass.h"

typedef struct {
    const pfw_prv_window *window;
    uint64_t start; /* in the trace's unit */
    uint64_t end;
} cutting;

static bool is_inside(const cutting *cut, uint64_t time)
{
    return cut->start <= time && time <= cut->end;
}

static bool is_kept(const cutting *cut, const pfw_prv_record *record)
{
    switch (record->kind) {
    case PFW_PRV_STATE:
        return record->time <= cut->end && record->end >= cut->start &&
               !(cut->window->discards_first_states && record->time < cut->start) &&
               !(cut->window->discards_last_states && record->end > cut->end);
    case PFW_PRV_EVENT:
    case PFW_PRV_GLOBAL:
        return is_inside(cut, record->time);
    case PFW_PRV_COMMUNICATION:
        return is_inside(cut, record->logical_send) && is_inside(cut, record->logical_receive);
    default:
        return true;
    }
}

static pfw_status cut_batch(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    const cutting *cut = context;
    pfw_prv_record record;

    while (pfw_prv_batch_take(&worker->batch, &record)) {
        if (!is_kept(cut, &record))
            continue;
        if (!pfw_prv_record_is_sound(&record))
            return pfw_prv_refuse(worker, record.fault, error);

        if (record.kind == PFW_PRV_STATE && cut->window->breaks_states) {
            record.time = PFW_MAX(record.time, cut->start);
            record.end = PFW_MIN(record.end, cut->end);
            pfw_prv_add_record(worker->texts, &record);
        } else {
            pfw_prv_add_line(worker->texts, record.line);
        }
    }
    return PFW_OK;
}

static pfw_status cut_trace(const pfw_prv_job *job, pfw_prv_reader *reader,
                            const pfw_prv_window *window, pfw_error *error)
{
    uint64_t start_unit = window->start.is_in_ns ? reader->header.unit_ns : 1;
    uint64_t end_unit = window->end.is_in_ns ? reader->header.unit_ns : 1;
    cutting cut = {window, (window->start.time + start_unit - 1) / start_unit,
                   window->end.is_set ? window->end.time / end_unit : UINT64_MAX};
    pfw_prv_pass pass = {job, reader, .context = &cut, .work = cut_batch};

    if (cut.start > cut.end)
        return pfw_fail(error, PFW_USAGE,
                        "the window is empty: --start is %" PRIu64 " and --end is %" PRIu64
                        ", in the unit of %s",
                        cut.start, cut.end, reader->path);
    if (cut.start > reader->header.end)
        pfw_notice(job->options, "warning: %s: ends at %" PRIu64 ", before the window",
                   reader->path, reader->header.end);

    return pfw_prv_pass_write(pass, reader->header.end, error);
}

pfw_status pfw_prv_cut(const pfw_prv_job *job, const char *path, const pfw_prv_window *window,
                       pfw_error *error)
{
    pfw_prv_reader *reader;

    PFW_TRY(pfw_prv_job_read(job, path, &reader, error));

    pfw_status status = cut_trace(job, reader, window, error);
    pfw_prv_reader_close(reader);
    return status;
}
