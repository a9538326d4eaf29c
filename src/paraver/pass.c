#include "paraver/pass.h"

#include <inttypes.h>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "write/ordered_writer.h"

enum {
    READ_GATE,
    MERGE_GATE,
    WRITE_GATE,
};

/* Each worker is one allocation, made on its own thread, so that no two share a cache line. */
typedef struct {
    const pfw_prv_pass *pass;
    pfw_prv_worker **workers;
    pfw_ordered_writer *output;
} pass_state;

static pfw_prv_worker *worker_open(const pfw_prv_pass *pass)
{
    pfw_prv_worker *worker = calloc(1, sizeof *worker + pass->own_bytes + PFW_CACHE_LINE);

    if (worker)
        *worker = (pfw_prv_worker){.pass = pass, .own = worker + 1};
    return worker;
}

static void worker_close(pfw_prv_worker *worker)
{
    if (!worker)
        return;
    pfw_buffer_free(&worker->found);
    pfw_chunk_free(&worker->batch.chunk);
    free(worker);
}

static void show_progress(const pfw_prv_pass *pass, uint64_t position)
{
    const pfw_run_options *options = pass->job->options;

    if (options->progress)
        options->progress(options->context, position, pass->reader->size);
}

static pfw_status run_batch(void *context, const pfw_task *task, pfw_error *error)
{
    const pass_state *all = context;
    const pfw_prv_pass *pass = all->pass;
    pfw_prv_worker *worker = all->workers[task->worker];

    if (!worker)
        worker = all->workers[task->worker] = worker_open(pass);
    if (!worker)
        return pfw_fail_memory(error);

    PFW_TRY(pfw_interrupt_check(error));
    PFW_TRY(pfw_gate_enter(task, READ_GATE));
    PFW_TRY(pfw_prv_reader_next(pass->reader, &worker->batch, error));
    uint64_t position = pass->reader->position;
    pfw_gate_leave(task, READ_GATE);

    worker->texts = pfw_ordered_writer_begin(all->output, task->worker);
    for (size_t i = 0; i < pass->writer_count && task->item == 0; i++)
        pfw_prv_writer_header(&pass->writers[i], &worker->texts[i]);
    worker->found.length = 0;
    PFW_TRY(pass->work(pass->context, worker, error));
    PFW_TRY(pfw_buffer_status(&worker->found, error));

    /* Progress is shown in the same gate as merge, which may print. */
    if (pass->merge) {
        PFW_TRY(pfw_gate_enter(task, MERGE_GATE));
        PFW_TRY(pass->merge(pass->context, worker, error));
        show_progress(pass, position);
        pfw_gate_leave(task, MERGE_GATE);
    }
    if (pass->writer_count == 0)
        return PFW_OK;

    PFW_TRY(pfw_ordered_writer_end_all(all->output, task->worker, error));
    PFW_TRY(pfw_gate_enter(task, WRITE_GATE));
    PFW_TRY(pfw_ordered_writer_write_all(all->output, task->worker, error));
    if (!pass->merge)
        show_progress(pass, position);
    pfw_gate_leave(task, WRITE_GATE);
    return PFW_OK;
}

static pfw_status run_finish(const pass_state *all, pfw_error *error)
{
    const pfw_prv_pass *pass = all->pass;
    pfw_prv_worker *worker = worker_open(pass);
    pfw_status status = worker ? PFW_OK : pfw_fail_memory(error);

    while (status == PFW_OK) {
        worker->texts = pfw_ordered_writer_begin(all->output, 0);
        status = pass->finish(pass->context, worker, error);
        if (status == PFW_OK)
            status = pfw_ordered_writer_end_all(all->output, 0, error);
        if (status == PFW_OK)
            status = pfw_ordered_writer_write_all(all->output, 0, error);
    }
    worker_close(worker);
    return status;
}

/* PFW_END once the whole trace is done. */
static pfw_status run_stages(pass_state *all, unsigned threads, pfw_error *error)
{
    const pfw_prv_pass *pass = all->pass;

    for (size_t i = 0; i < pass->writer_count; i++)
        pfw_ordered_writer_set_target(all->output, i, pass->writers[i].file,
                                      pass->writers[i].compresses);

    pfw_status status = pfw_parallel(threads, SIZE_MAX, run_batch, all, error);
    for (unsigned i = 0; i < threads; i++)
        worker_close(all->workers[i]);
    return status == PFW_END && pass->finish ? run_finish(all, error) : status;
}

pfw_status pfw_prv_pass_run(const pfw_prv_pass *pass, pfw_error *error)
{
    unsigned threads = pfw_thread_count(pass->job->options->threads);
    pass_state all = {pass, calloc(threads, sizeof(pfw_prv_worker *)),
                      pfw_ordered_writer_open(threads, pass->writer_count, 0)};
    pfw_status status =
        all.workers && all.output ? run_stages(&all, threads, error) : pfw_fail_memory(error);

    free((void *)all.workers);
    pfw_ordered_writer_close(all.output);
    show_progress(pass, pass->reader->size);
    if (status != PFW_END)
        return status;
    if (pass->reader->is_cut && !pass->is_quiet)
        pfw_notice(pass->job->options,
                   "warning: %s: the gzip stream is cut; its whole lines are used",
                   pass->reader->path);
    return PFW_OK;
}

pfw_status pfw_prv_pass_write(pfw_prv_pass pass, uint64_t end, pfw_error *error)
{
    pfw_prv_outputs outputs;
    pfw_prv_writer writer;

    PFW_TRY(pfw_prv_outputs_open(&outputs, &pass.reader->path, 1, error));

    pfw_status status = pfw_prv_writer_open(&writer, pass.job, &outputs, pass.reader, NULL, error);

    writer.end = end;
    pass.writers = &writer;
    pass.writer_count = 1;
    if (status == PFW_OK)
        status = pfw_prv_pass_run(&pass, error);
    if (status == PFW_OK)
        status = pfw_prv_writer_finish(&writer, NULL, error);
    if (status == PFW_OK)
        status = pfw_file_set_commit(outputs.files, error);
    pfw_prv_writer_close(&writer);
    pfw_file_set_close(outputs.files);
    return status;
}

pfw_status pfw_prv_job_read(const pfw_prv_job *job, const char *path, pfw_prv_reader **reader,
                            pfw_error *error)
{
    return pfw_prv_reader_open(path, job->options->chunk_bytes, reader, error);
}

pfw_status pfw_prv_refuse(const pfw_prv_worker *worker, const char *fault, pfw_error *error)
{
    return pfw_fail(error, PFW_BAD_INPUT, "%s:%" PRIu64 ": %s", worker->pass->reader->path,
                    worker->batch.line_number, fault);
}
