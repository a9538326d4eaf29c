#include "paraver/check.h"

#include <inttypes.h>

#include "paraver/digits.h"
#include "paraver/labels.h"
#include "paraver/pass.h"

static const char OUT_OF_ORDER[] = "out of order: its time is before that of the record before";

/* What a batch's neighbours need to know of it. Its faults are in the worker's found. */
typedef struct {
    uint64_t records;
    uint64_t first_line;
    uint64_t first_time;
    uint64_t last_time;
} batch_bounds;

typedef struct {
    pfw_prv_checker *checker;
    uint64_t last_time;
    bool is_stopped;
} checking;

static const char *actor_fault(const pfw_prv_header *header, const pfw_prv_actor *actor)
{
    size_t task = pfw_prv_task_of(header, actor);

    if (task == PFW_PRV_NO_TASK)
        return actor->application - 1 < header->applications.count
                   ? PFW_PRV_UNKNOWN_TASK
                   : "the header has no such application";
    if (actor->thread - 1 >= header->tasks.items[task].thread_count)
        return "the header has no such thread";
    if (header->cpu_count && actor->cpu > header->cpu_count)
        return "the header has no such CPU";
    return NULL;
}

static const char *record_fault(const pfw_prv_header *header, const pfw_prv_record *record)
{
    const char *fault = actor_fault(header, &record->actor);

    if (!fault && record->kind == PFW_PRV_COMMUNICATION)
        fault = actor_fault(header, &record->receiver);
    if (!fault && record->kind == PFW_PRV_STATE && record->end < record->time)
        fault = "the state ends before it begins";
    if (!fault && pfw_prv_latest_time(record) > header->end)
        fault = "a time is past the end that the header gives";
    return fault;
}

/* c:APPLICATION:ID:COUNT:TASK... */
static const char *communicator_fault(const pfw_prv_header *header, pfw_bytes line)
{
    enum {
        APPLICATION,
        ID,
        COUNT,
        FIRST_TASK
    };
    uint64_t numbers[FIRST_TASK + 1] = {0};
    size_t count = 0;

    for (const char *at = line.data + 1; at != line.data + line.length; count++) {
        uint64_t *number = &numbers[PFW_MIN(count, (size_t)FIRST_TASK)];

        at = *at == ':' ? pfw_prv_digits_read(at + 1, number) : NULL;
        if (!at)
            return "a communicator's field is not a whole number";

        pfw_prv_actor member = {.application = numbers[APPLICATION], .task = *number};
        if (count >= FIRST_TASK && pfw_prv_task_of(header, &member) == PFW_PRV_NO_TASK)
            return PFW_PRV_UNKNOWN_TASK;
    }
    if (count < FIRST_TASK || numbers[COUNT] != count - FIRST_TASK)
        return "a communicator does not list as many tasks as it says";
    return NULL;
}

static void add_fault(pfw_prv_worker *worker, const char *cause)
{
    pfw_prv_fault fault = {worker->batch.line_number, cause};

    if (cause)
        pfw_buffer_add(&worker->found, (pfw_bytes){(char *)&fault, sizeof fault});
}

static pfw_status check_batch(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    const pfw_prv_header *header = &worker->pass->reader->header;
    batch_bounds *seen = worker->own;
    pfw_prv_record record;

    (void)context, (void)error;
    *seen = (batch_bounds){0};
    while (pfw_prv_batch_take(&worker->batch, &record)) {
        if (!pfw_prv_record_is_sound(&record)) {
            add_fault(worker, record.fault);
        } else if (record.kind != PFW_PRV_NOTE) {
            if (seen->records++ == 0)
                *seen = (batch_bounds){1, worker->batch.line_number, record.time, record.time};
            add_fault(worker, record.time < seen->last_time ? OUT_OF_ORDER : NULL);
            add_fault(worker, record_fault(header, &record));
            seen->last_time = record.time;
        } else if (pfw_bytes_starts_with(record.line, "c:")) {
            add_fault(worker, communicator_fault(header, record.line));
        }
    }
    return PFW_OK;
}

static pfw_status report(checking *check, const char *path, pfw_prv_fault fault, pfw_error *error)
{
    pfw_error text;

    pfw_error_format(&text, "%s:%" PRIu64 ": %s", path, fault.line, fault.cause);

    pfw_status status = check->checker->report(check->checker->context, text.message, error);
    check->is_stopped = status != PFW_OK;
    return status;
}

static pfw_status report_batch(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    checking *check = context;
    const char *path = worker->pass->reader->path;
    const batch_bounds *seen = worker->own;
    const pfw_prv_fault *faults = (const pfw_prv_fault *)worker->found.data;
    size_t count = worker->found.length / sizeof *faults;
    size_t i = 0;

    for (; i < count && faults[i].line < seen->first_line; i++)
        PFW_TRY(report(check, path, faults[i], error));
    if (seen->records && seen->first_time < check->last_time)
        PFW_TRY(report(check, path, (pfw_prv_fault){seen->first_line, OUT_OF_ORDER}, error));
    for (; i < count; i++)
        PFW_TRY(report(check, path, faults[i], error));

    if (seen->records)
        check->last_time = seen->last_time;
    check->checker->records += seen->records;
    return PFW_OK;
}

static pfw_status check_records(const pfw_prv_job *job, pfw_prv_reader *reader, checking *check,
                                pfw_error *error)
{
    const pfw_prv_header *header = &reader->header;
    pfw_prv_pass pass = {job,
                         reader,
                         .own_bytes = sizeof(batch_bounds),
                         .context = check,
                         .work = check_batch,
                         .merge = report_batch,
                         .is_quiet = true};
    uint64_t last_node = 0;

    for (size_t i = 0; i < header->tasks.count; i++)
        last_node = PFW_MAX(last_node, header->tasks.items[i].node);
    if (header->node_count && last_node > header->node_count)
        PFW_TRY(report(check, reader->path,
                       (pfw_prv_fault){1, "a task is on a node that the header does not have"},
                       error));

    PFW_TRY(pfw_prv_pass_run(&pass, error));
    if (check->is_stopped)
        return PFW_END;
    if (reader->is_cut)
        return report(check, reader->path,
                      (pfw_prv_fault){reader->cut_line, "the gzip stream is cut"}, error);
    return PFW_OK;
}

static pfw_status check_labels(const char *path, checking *check, pfw_error *error)
{
    pfw_prv_labels labels = {0};
    pfw_status status = pfw_prv_labels_read(pfw_prv_stem(path), ".pcf", &labels, error);

    for (size_t i = 0; i < labels.faults.count && status == PFW_OK; i++)
        status = report(check, labels.file.path.data, labels.faults.items[i], error);
    pfw_prv_labels_free(&labels);
    return status;
}

pfw_status pfw_prv_check(const pfw_prv_job *job, const char *path, pfw_prv_checker *checker,
                         pfw_error *error)
{
    checking check = {.checker = checker};
    pfw_prv_reader *reader;
    pfw_status status = pfw_prv_job_read(job, path, &reader, error);

    if (status == PFW_OK)
        status = check_records(job, reader, &check, error);
    pfw_prv_reader_close(reader);

    if (status == PFW_BAD_INPUT) {
        pfw_error fault = *error;

        status = checker->report(checker->context, fault.message, error);
    }
    if (status == PFW_OK)
        status = check_labels(path, &check, error);
    return status == PFW_END ? PFW_OK : status;
}
