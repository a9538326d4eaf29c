#include "import/sink.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/cancel.h"
#include "base/hash.h"
#include "base/json.h"
#include "base/parallel.h"
#include "import/problems.h"
#include "write/ordered_writer.h"

enum {
    /* Small enough to stay in a core's cache from stage to stage. */
    DEFAULT_BLOCK_BYTES = 512 << 10,
    READ_GATE = 0,
    MERGE_GATE,
    WRITE_GATE,
};

typedef struct {
    pfw_import_sink *sink;
    const pfw_sink_stages *stages;
    void *context;
} pipeline;

void pfw_import_skip(pfw_import_stats *stats, const char *unit, uint64_t place, const char *cause)
{
    if (stats->skipped++ == 0)
        (void)snprintf(stats->first_skip, sizeof stats->first_skip, "%s %" PRIu64 ": %s", unit,
                       place, cause);
}

pfw_status pfw_sink_open(pfw_import_sink *sink, const pfw_import_job *job, pfw_import_stats *stats,
                         pfw_error *error)
{
    const pfw_import_options *options = job->options;

    *stats = (pfw_import_stats){0};
    *sink = (pfw_import_sink){.job = job,
                              .stats = stats,
                              .threads = pfw_thread_count(options->run->threads),
                              .block_bytes = options->block_bytes ? options->block_bytes
                                                                  : DEFAULT_BLOCK_BYTES};
    sink->writer = pfw_ordered_writer_open(sink->threads, 1, 0);
    sink->hasher = pfw_hasher_open();
    if (!sink->writer || !sink->hasher)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_privacy_open_file(job->input->readers, job->output, &sink->file, error));
    pfw_ordered_writer_set_target(sink->writer, 0, sink->file, true);
    return PFW_OK;
}

void pfw_sink_close(pfw_import_sink *sink)
{
    pfw_ordered_writer_close(sink->writer);
    pfw_hasher_close(sink->hasher);
    pfw_output_file_close(sink->file);
    pfw_dictionary_free(&sink->pids);
    *sink = (pfw_import_sink){0};
}

void pfw_import_progress(const pfw_import_job *job, uint64_t position)
{
    const pfw_run_options *run = job->options->run;

    if (run->progress)
        run->progress(run->context, job->bytes_before + PFW_MIN(position, job->input->bytes),
                      job->total_bytes);
}

static pfw_status run_block(void *context, const pfw_task *task, pfw_error *error)
{
    const pipeline *run = context;
    const pfw_sink_stages *stages = run->stages;
    pfw_import_sink *sink = run->sink;
    pfw_buffer *lines = pfw_ordered_writer_begin(sink->writer, task->worker);

    PFW_TRY(pfw_check_cancelled(sink->job->options->run, error));
    PFW_TRY(pfw_gate_enter(task, READ_GATE));
    PFW_TRY(stages->read(run->context, task->worker, lines, error));
    uint64_t position = sink->position;
    pfw_gate_leave(task, READ_GATE);

    if (stages->convert)
        stages->convert(run->context, task->worker, lines);
    if (stages->merge) {
        PFW_TRY(pfw_gate_enter(task, MERGE_GATE));
        PFW_TRY(stages->merge(run->context, task->worker, lines, error));
        pfw_gate_leave(task, MERGE_GATE);
    }
    PFW_TRY(pfw_ordered_writer_end_all(sink->writer, task->worker, error));

    PFW_TRY(pfw_gate_enter(task, WRITE_GATE));
    PFW_TRY(pfw_ordered_writer_write_all(sink->writer, task->worker, error));
    pfw_hasher_add(sink->hasher, pfw_buffer_bytes(lines));
    pfw_import_progress(sink->job, position);
    pfw_gate_leave(task, WRITE_GATE);
    return PFW_OK;
}

pfw_status pfw_sink_run(pfw_import_sink *sink, const pfw_sink_stages *stages, void *context,
                        pfw_error *error)
{
    pipeline run = {sink, stages, context};
    pfw_status status = pfw_parallel(sink->threads, SIZE_MAX, run_block, &run, error);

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
    sink->stats->counters += event->is_counter;
    sink->stats->events += !event->is_counter;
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
    pfw_buffer *lines = pfw_ordered_writer_begin(sink->writer, 0);

    /* The path stays out of the hash, since a copy of an input holds the same events. */
    pfw_hasher_add(sink->hasher, host);
    sink->stats->hash = pfw_hasher_finish(sink->hasher);
    sink->stats->names_host = host.length || sink->has_hosts;
    if (!sink->stats->names_host && sink->job->has_other_inputs)
        host = pfw_bytes_of(sink->job->input->path);

    for (size_t at = 0; at < sink->pids.keys.count; at++) {
        int64_t pid;

        memcpy(&pid, sink->pids.keys.items[at].data, sizeof pid);
        if (at == 0)
            pfw_write_import_problems(lines, pid, sink->stats);
        if (host.length)
            pfw_write_host(lines, pid, host);
        if (rank.length)
            pfw_write_rank(lines, pid, rank);
    }
    PFW_TRY(pfw_ordered_writer_end_all(sink->writer, 0, error));
    PFW_TRY(pfw_ordered_writer_write_all(sink->writer, 0, error));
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
