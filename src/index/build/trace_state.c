#include "index/build/trace_state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "index/format/head.h"
#include "trace/foreign.h"

enum {
    DEFAULT_CHUNK_BYTES = 1 << 20,
    /* A range's stored bytes, in chunk sizes. Each range makes an extent, which every query must
     * open, so ranges are not small: 16 MiB of gzip is about 200 MiB of text. */
    RANGE_CHUNK_SIZES = 16,
};

void pfw_line_context_free(pfw_line_context *context)
{
    pfw_time_units_free(&context->units);
    pfw_line_history_free(&context->history);
}

pfw_status pfw_line_context_set_units(pfw_line_context *context, const pfw_time_units *units,
                                      pfw_error *error)
{
    bool is_done = true;

    pthread_mutex_lock(&context->units_lock);
    for (size_t at = 0; is_done && at < units->by_id.count; at++)
        is_done = pfw_time_units_set(&context->units, units->by_id.items[at]);
    context->units_version++;
    pthread_mutex_unlock(&context->units_lock);

    return is_done ? PFW_OK : pfw_fail_memory(error);
}

pfw_trace_state pfw_trace_state_for(const pfw_build_target *target, pthread_mutex_t *target_lock,
                                    pfw_build_job *job, size_t job_number)
{
    size_t wanted = target->options->chunk_bytes;
    size_t chunk_bytes =
        wanted ? PFW_MIN(wanted, (size_t)PFW_MOST_CHUNK_BYTES) : DEFAULT_CHUNK_BYTES;

    return (pfw_trace_state){.target = target,
                             .target_lock = target_lock,
                             .job = job,
                             .job_number = job_number,
                             .input = {.descriptor = -1,
                                       .path = job->path,
                                       .size = job->record->stamp.size,
                                       .chunk_bytes = chunk_bytes,
                                       .kept_bytes = pfw_record_indexed_bytes(job->record),
                                       .range_bytes = (uint64_t)chunk_bytes * RANGE_CHUNK_SIZES},
                             .context = PFW_EMPTY_LINE_CONTEXT};
}

void pfw_trace_state_free(pfw_trace_state *trace)
{
    if (trace->input.descriptor >= 0)
        close(trace->input.descriptor);
    pfw_page_hashes_close(trace->input.pages);
    free(trace->extents.items);
    pfw_line_context_free(&trace->context);
    pfw_buffer_free(&trace->bookmark);
}

/* A copy that lasts as long as the records. NULL if memory is short. */
static void *lasting_copy(pfw_trace_state *trace, const void *bytes, size_t length)
{
    pthread_mutex_lock(trace->target_lock);
    void *copy = pfw_arena_array(trace->target->storage, length + 1, 1);
    pthread_mutex_unlock(trace->target_lock);

    return copy && length ? memcpy(copy, bytes, length) : copy;
}

void pfw_trace_state_put_resume(const pfw_trace_state *trace, pfw_bytes bookmark,
                                bool ends_in_open_line, pfw_buffer *out)
{
    pfw_put_string(out, bookmark);
    pfw_put_unsigned(out, trace->context.lines - ends_in_open_line);
    pfw_put_unsigned(out, trace->context.has_records);
}

static pfw_status read_table(const pfw_extent *extent, pfw_extent_table table, pfw_codec *codec,
                             pfw_buffer *out, pfw_error *error)
{
    pfw_head head = {0};
    pfw_status status = pfw_head_read(&head, extent, error);

    if (status == PFW_OK)
        status = pfw_head_table(&head, table, codec, out, error);
    pfw_head_free(&head);
    return status;
}

static pfw_status read_units(pfw_trace_state *trace, pfw_bytes units, pfw_error *error)
{
    pfw_wire in = pfw_wire_over(units);

    return pfw_time_units_read(&trace->context.units, &in) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status resume(pfw_trace_state *trace, pfw_codec *codec, pfw_buffer *table,
                         pfw_error *error)
{
    const pfw_extent *last = &trace->extents.items[trace->extents.count - 1];

    for (const pfw_extent *extent = trace->extents.items; extent <= last; extent++) {
        PFW_TRY(read_table(extent, PFW_TABLE_UNITS, codec, table, error));
        PFW_TRY(read_units(trace, pfw_buffer_bytes(table), error));
    }
    PFW_TRY(read_table(last, PFW_TABLE_RESUME, codec, table, error));

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(table));
    pfw_buffer_add(&trace->bookmark, pfw_get_string(&in));
    trace->context.lines = pfw_get_unsigned(&in);
    trace->context.has_records = pfw_get_unsigned(&in);
    return in.failed ? pfw_fail_extent(error, last, "bookmark")
                     : pfw_buffer_status(&trace->bookmark, error);
}

pfw_status pfw_trace_state_start(pfw_trace_state *trace, pfw_codec *codec, pfw_error *error)
{
    const pfw_trace_record *record = trace->job->record;
    pfw_chunker_input *input = &trace->input;
    pfw_buffer table = {0};

    for (size_t at = 0; at < record->extent_count; at++) {
        trace->has_skipped |= record->extents[at].skipped_lines != 0;
        if (!PFW_PUSH(trace->extents, record->extents[at]))
            return pfw_fail_memory(error);
    }

    pfw_status status = record->extent_count ? resume(trace, codec, &table, error)
                                             : read_units(trace, record->units, error);
    pfw_buffer_free(&table);
    PFW_TRY(status);

    /* Not blocking, in case a FIFO has taken the trace's place. */
    input->descriptor = open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (input->descriptor < 0)
        return pfw_fail_errno(error, "%s", input->path);
    input->pages = pfw_page_hashes_open(input->size);
    return input->pages ? PFW_OK : pfw_fail_memory(error);
}

void pfw_trace_state_skip_line(pfw_trace_state *trace, uint64_t line, const char *cause)
{
    const pfw_build_target *target = trace->target;

    trace->has_skipped = true;
    if (!target->skipped)
        return;
    pthread_mutex_lock(trace->target_lock);
    target->skipped(target->context, trace->job_number, line, cause);
    pthread_mutex_unlock(trace->target_lock);
}

pfw_status pfw_trace_state_fail(pfw_trace_state *trace, pfw_error *error)
{
    const char *cause = error->message;
    size_t path_length = strlen(trace->input.path);

    if (strncmp(cause, trace->input.path, path_length) == 0 && cause[path_length] == ':')
        cause += path_length + strspn(cause + path_length, ": ");
    trace->failure = lasting_copy(trace, cause, strlen(cause));
    return trace->failure ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_trace_state_copy_outline(pfw_trace_state *trace, pfw_extent *extent,
                                        pfw_error *error)
{
    extent->names.data = lasting_copy(trace, extent->names.data, extent->names.length);
    extent->processes.data = lasting_copy(trace, extent->processes.data, extent->processes.length);
    return extent->names.data && extent->processes.data ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_trace_state_number_extent(pfw_trace_state *trace, size_t *number, pfw_error *error)
{
    pthread_mutex_lock(trace->target_lock);
    *number = trace->extents.count;
    bool is_done = PFW_EXTEND(trace->extents, *number + 1);
    pthread_mutex_unlock(trace->target_lock);

    return is_done ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_trace_state_keep_extent(pfw_trace_state *trace, size_t number, pfw_extent extent,
                                       pfw_bytes bytes, pfw_error *error)
{
    PFW_TRY(trace->target->keep(trace->target->context, bytes, &extent, error));
    extent.processes.data = lasting_copy(trace, extent.processes.data, extent.processes.length);
    if (!extent.processes.data)
        return pfw_fail_memory(error);

    pthread_mutex_lock(trace->target_lock);
    trace->extents.items[number] = extent;
    pthread_mutex_unlock(trace->target_lock);
    return PFW_OK;
}

/* For a trace that was read to its end. */
static pfw_status record_findings(pfw_trace_state *trace, pfw_error *error)
{
    const pfw_chunker_findings *found = &trace->findings;
    pfw_trace_record *record = trace->job->record;

    record->is_cut = found->cut_members || trace->ends_in_cut_line;
    record->is_empty = !trace->context.has_records;

    if (found->damaged_places) {
        pfw_error_format(error, "damaged near byte %" PRIu64 ": %s", found->first_damage_offset,
                         found->first_damage);
        record->failure = lasting_copy(trace, error->message, strlen(error->message));
        if (!record->failure)
            return pfw_fail_memory(error);
    } else if (trace->has_skipped && record->is_empty) {
        record->failure = pfw_file_is_utf16(trace->input.path)
                              ? "seems to be UTF-16; save it as UTF-8"
                              : "is not a DFTracer trace: no line holds a record";
    }
    return PFW_OK;
}

pfw_status pfw_trace_state_finish(pfw_trace_state *trace, pfw_error *error)
{
    pfw_trace_record *record = trace->job->record;
    pfw_extent *extents =
        lasting_copy(trace, trace->extents.items, trace->extents.count * sizeof *extents);

    if (!extents)
        return pfw_fail_memory(error);
    record->extents = extents;
    record->extent_count = trace->extents.count;
    record->is_cut = false;
    record->failure = trace->failure;
    record->is_failure_transient = trace->failure != NULL;
    return trace->failure ? PFW_OK : record_findings(trace, error);
}
