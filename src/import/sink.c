#include "import/sink.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/parallel.h"
#include "gzip/compressor.h"

enum {
    /* Small enough to stay in a core's cache from stage to stage. */
    DEFAULT_BLOCK_BYTES = 512 << 10,
    READ_GATE = 0,
    SETTLE_GATE,
    WRITE_GATE,
};

struct pfw_sink_worker {
    pfw_buffer lines;
    pfw_buffer packed;
    pfw_compressor *compressor;
};

typedef struct {
    pfw_import_sink *sink;
    const pfw_sink_stages *stages;
    void *context;
} pumping;

void pfw_import_skip(pfw_import_tally *tally, const char *unit, uint64_t place, const char *cause)
{
    if (tally->skipped++ == 0)
        (void)snprintf(tally->first_skip, sizeof tally->first_skip, "%s %" PRIu64 ": %s", unit,
                       place, cause);
}

pfw_status pfw_sink_open(pfw_import_sink *sink, const pfw_import_job *job, pfw_import_tally *tally,
                         pfw_error *error)
{
    const pfw_import_options *options = job->options;

    *tally = (pfw_import_tally){0};
    *sink = (pfw_import_sink){.job = job,
                              .tally = tally,
                              .threads = pfw_thread_count(options->run->threads),
                              .block_bytes = options->block_bytes ? options->block_bytes
                                                                  : DEFAULT_BLOCK_BYTES};
    sink->workers = calloc(sink->threads, sizeof *sink->workers);
    sink->hasher = pfw_hasher_open();
    if (!sink->workers || !sink->hasher)
        return pfw_fail_memory(error);
    return pfw_privacy_open_file(job->input->readers, job->output, &sink->file, error);
}

void pfw_sink_close(pfw_import_sink *sink)
{
    for (unsigned at = 0; sink->workers && at < sink->threads; at++) {
        pfw_buffer_free(&sink->workers[at].lines);
        pfw_buffer_free(&sink->workers[at].packed);
        pfw_compressor_close(sink->workers[at].compressor);
    }
    free(sink->workers);
    pfw_hasher_close(sink->hasher);
    pfw_output_file_close(sink->file);
    pfw_dictionary_free(&sink->pids);
    *sink = (pfw_import_sink){0};
}

static pfw_status pack(struct pfw_sink_worker *worker, pfw_error *error)
{
    worker->packed.length = 0;
    PFW_TRY(pfw_buffer_status(&worker->lines, error));
    if (worker->lines.length == 0)
        return PFW_OK;

    if (!worker->compressor)
        worker->compressor = pfw_compressor_open();
    if (!worker->compressor)
        return pfw_fail_memory(error);
    return pfw_compressor_member(worker->compressor, pfw_buffer_bytes(&worker->lines),
                                 &worker->packed, error);
}

void pfw_import_progress(const pfw_import_job *job, uint64_t position)
{
    const pfw_run_options *run = job->options->run;

    if (run->progress)
        run->progress(run->context, job->bytes_before + PFW_MIN(position, job->input->bytes),
                      job->total_bytes);
}

static pfw_status pump_block(void *context, const pfw_task *task, pfw_error *error)
{
    const pumping *pump = context;
    const pfw_sink_stages *stages = pump->stages;
    pfw_import_sink *sink = pump->sink;
    struct pfw_sink_worker *worker = &sink->workers[task->worker];

    worker->lines.length = 0;
    PFW_TRY(pfw_gate_enter(task, READ_GATE));
    PFW_TRY(stages->read(pump->context, task->worker, &worker->lines, error));
    uint64_t position = sink->position;
    pfw_gate_leave(task, READ_GATE);

    if (stages->convert)
        stages->convert(pump->context, task->worker, &worker->lines);
    if (stages->settle) {
        PFW_TRY(pfw_gate_enter(task, SETTLE_GATE));
        PFW_TRY(stages->settle(pump->context, task->worker, &worker->lines, error));
        pfw_gate_leave(task, SETTLE_GATE);
    }
    PFW_TRY(pack(worker, error));

    PFW_TRY(pfw_gate_enter(task, WRITE_GATE));
    PFW_TRY(pfw_output_file_write(sink->file, pfw_buffer_bytes(&worker->packed), error));
    pfw_hasher_add(sink->hasher, pfw_buffer_bytes(&worker->lines));
    pfw_import_progress(sink->job, position);
    pfw_gate_leave(task, WRITE_GATE);
    return PFW_OK;
}

pfw_status pfw_sink_pump(pfw_import_sink *sink, const pfw_sink_stages *stages, void *context,
                         pfw_error *error)
{
    pumping pump = {sink, stages, context};
    pfw_status status = pfw_parallel(sink->threads, SIZE_MAX, pump_block, &pump, error);

    return status == PFW_END ? PFW_OK : status;
}

bool pfw_sink_declare(pfw_import_sink *sink, pfw_buffer *lines, int64_t pid)
{
    size_t known = sink->pids.keys.count;

    if (known && pid == sink->last_pid)
        return false;
    sink->last_pid = pid;

    uint32_t id = pfw_dictionary_add(&sink->pids, (pfw_bytes){(const char *)&pid, sizeof pid});
    lines->failed |= id == PFW_NO_ID;
    if (id == known)
        pfw_write_time_unit(lines, &(pfw_author){.pid = pid, .tid = pid}, 1);
    return id == known;
}

void pfw_sink_event(pfw_import_sink *sink, pfw_buffer *lines, const pfw_author *author,
                    const pfw_written_event *event)
{
    pfw_sink_declare(sink, lines, author->pid);
    pfw_write_event(lines, author, event);
    sink->tally->counters += event->is_counter;
    sink->tally->events += !event->is_counter;
}

void pfw_write_host(pfw_buffer *lines, int64_t pid, pfw_bytes host)
{
    pfw_name_hash hash = pfw_name_hash_of(host);

    pfw_write_declaration(lines, &(pfw_author){.pid = pid, .tid = pid}, "HH", host,
                          pfw_name_hash_json(&hash));
}

void pfw_write_rank(pfw_buffer *lines, int64_t pid, pfw_bytes rank)
{
    pfw_write_metadata(lines, &(pfw_author){.pid = pid, .tid = pid}, PFW_LITERAL("PR"),
                       PFW_LITERAL("rank"), rank);
}

void pfw_write_label(pfw_buffer *lines, const pfw_author *author, const char *record,
                     pfw_bytes label)
{
    pfw_write_metadata(lines, author, pfw_bytes_of(record), label, pfw_bytes_of(record));
}

pfw_status pfw_sink_commit(pfw_import_sink *sink, pfw_bytes host, pfw_bytes rank, pfw_error *error)
{
    struct pfw_sink_worker *worker = &sink->workers[0];

    /* The path stays out of the hash, since a copy of an input holds the same events. */
    pfw_hasher_add(sink->hasher, host);
    sink->tally->hash = pfw_hasher_finish(sink->hasher);
    if (!host.length && !sink->has_hosts && sink->job->has_company)
        host = pfw_bytes_of(sink->job->input->path);

    worker->lines.length = 0;
    for (size_t at = 0; at < sink->pids.keys.count; at++) {
        int64_t pid;

        memcpy(&pid, sink->pids.keys.items[at].data, sizeof pid);
        if (host.length)
            pfw_write_host(&worker->lines, pid, host);
        if (rank.length)
            pfw_write_rank(&worker->lines, pid, rank);
    }
    PFW_TRY(pack(worker, error));
    PFW_TRY(pfw_output_file_write(sink->file, pfw_buffer_bytes(&worker->packed), error));
    return pfw_output_file_commit(sink->file, error);
}

void pfw_argument_open_named(pfw_buffer *arguments, const char *prefix, const char *name)
{
    pfw_argument_open(arguments, "");

    size_t start = arguments->length;
    pfw_json_write_string(arguments, pfw_bytes_of(name));
    pfw_buffer_add_byte(arguments, ':');
    if (prefix[0])
        pfw_buffer_insert(arguments, start + 1, pfw_bytes_of(prefix));
}
