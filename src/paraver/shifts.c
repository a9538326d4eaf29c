#include "paraver/shifts.h"

#include <inttypes.h>

#include "paraver/pass.h"

/* A pair of the reference's type that enters or leaves. */
typedef struct {
    size_t task;
    uint64_t thread;
    uint64_t time;
    bool enters;
    bool leaves;
} reference_pair;

typedef struct {
    uint64_t occurrences;
    uint64_t thread; /* of the one that counts */
    uint64_t left_at;
    bool has_left;
} task_state;

typedef struct {
    const pfw_prv_reference *reference;
    PFW_ARRAY(task_state) tasks;
    size_t left_count;
    uint64_t latest;
} search;

static pfw_status search_batch(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    const pfw_prv_reference *reference = ((const search *)context)->reference;
    pfw_prv_record record;
    pfw_prv_pair pair;

    while (pfw_prv_batch_take(&worker->batch, &record)) {
        while (pfw_prv_pair_take(&record, &pair)) {
            if (pair.type != reference->type)
                continue;

            reference_pair seen = {pfw_prv_task_of(&worker->pass->reader->header, &record.actor),
                                   record.actor.thread, record.time, pair.value == reference->value,
                                   pair.value == 0};
            if (seen.task == PFW_PRV_NO_TASK)
                return pfw_prv_refuse(worker, PFW_PRV_UNKNOWN_TASK, error);
            pfw_buffer_add(&worker->found, (pfw_bytes){(char *)&seen, sizeof seen});
        }
        if (record.kind == PFW_PRV_BROKEN)
            return pfw_prv_refuse(worker, record.fault, error);
    }
    return PFW_OK;
}

static pfw_status follow_tasks(void *context, pfw_prv_worker *worker, pfw_error *error)
{
    search *all = context;
    const reference_pair *seen = (const reference_pair *)worker->found.data;

    (void)error;
    for (size_t left = worker->found.length / sizeof *seen; left; left--, seen++) {
        task_state *task = &all->tasks.items[seen->task];

        if (seen->enters && ++task->occurrences == all->reference->occurrence)
            task->thread = seen->thread;
        if (seen->leaves && !task->has_left && task->occurrences >= all->reference->occurrence &&
            task->thread == seen->thread) {
            task->has_left = true;
            task->left_at = seen->time;
            all->latest = PFW_MAX(all->latest, seen->time);
            all->left_count++;
        }
    }
    return all->left_count == all->tasks.count ? PFW_END : PFW_OK;
}

static pfw_status refuse_missing(const search *all, const pfw_prv_reader *reader, pfw_error *error)
{
    const pfw_prv_application *application = reader->header.applications.items;
    pfw_buffer text = {0};
    size_t task = 0;

    if (all->left_count == 0) {
        pfw_buffer_add_text(&text, "no task enters and leaves");
    } else {
        while (all->tasks.items[task].has_left)
            task++;
        while (task >= application->first_task + application->task_count)
            application++;
        pfw_buffer_format(&text, "task %zu of application %td does not enter and leave",
                          task - application->first_task + 1,
                          application - reader->header.applications.items + 1);
    }
    pfw_buffer_format(&text, " occurrence %" PRIu64 " of event %" PRIu64,
                      all->reference->occurrence, all->reference->type);
    pfw_prv_add_field(&text, all->reference->value);

    pfw_status status =
        pfw_buffer_string(&text)
            ? pfw_fail(error, PFW_BAD_INPUT, "%s: %s; choose another with --event%s", reader->path,
                       text.data, all->left_count ? ", or add --skip-missing" : "")
            : pfw_fail_memory(error);
    pfw_buffer_free(&text);
    return status;
}

pfw_status pfw_prv_find_shifts(const pfw_prv_job *job, pfw_prv_reader *reader,
                               const pfw_prv_reference *reference, uint64_t *shifts,
                               pfw_error *error)
{
    search all = {.reference = reference};
    pfw_prv_pass pass = {job,
                         reader,
                         .context = &all,
                         .work = search_batch,
                         .merge = follow_tasks,
                         .is_quiet = true};

    if (!PFW_EXTEND(all.tasks, reader->header.tasks.count))
        return pfw_fail_memory(error);

    pfw_status status = pfw_prv_pass_run(&pass, error);
    size_t missing = all.tasks.count - all.left_count;
    if (status == PFW_OK && missing && (!reference->skips_missing || all.left_count == 0))
        status = refuse_missing(&all, reader, error);
    if (status == PFW_OK && missing)
        pfw_notice(job->options, "%s: tasks without the event, which stay as they are: %zu of %zu",
                   reader->path, missing, all.tasks.count);

    for (size_t i = 0; i < all.tasks.count; i++)
        if (all.tasks.items[i].has_left)
            shifts[i] = all.latest - all.tasks.items[i].left_at;
    free(all.tasks.items);
    return status;
}
