#include "index/build/range.h"

#include <stdatomic.h>

#include "index/build/speculation.h"
#include "trace/foreign.h"

#define NO_CHUNK UINT64_MAX
#define NO_EXTENT SIZE_MAX

enum {
    SMALL_TRACE_BYTES = 256 << 10
};

struct pfw_range {
    pfw_trace_state *trace;
    pfw_speculation *speculation; /* NULL unless it awaits confirmation */
    pfw_line_context *context;    /* the speculation's, or else the trace's */
    _Atomic uint64_t extent_last_chunk;

    pthread_mutex_t read_lock; /* guards the next three */
    pfw_chunker *chunker;
    uint64_t chunks_read;
    bool is_exhausted;

    pthread_mutex_t turn_lock; /* guards the next two */
    pthread_cond_t turn_changed;
    uint64_t chunks_added;
    bool is_abandoned;

    /* The rest belongs to the worker whose turn it is. */
    pfw_extent_writer writer;
    bool is_writer_empty;
    pfw_extent extent;
    size_t extent_number;
    uint64_t extent_offset; /* where its first chunk is stored */

    /* An extent that fills up before this stored offset is an inner one: indexing cannot resume
     * after it, so it needs nothing from earlier ranges, and a speculative range can go on past it.
     */
    uint64_t inner_limit;
    bool is_extent_inner;
};

/* One chunk on its way from the file to the extent. */
typedef struct {
    uint64_t number;
    uint64_t units_version;
    bool is_unreadable; /* there is no chunk, and the error says why */
    bool has_bookmark;  /* in the scratch: the extent ends here, but not the range */
    uint64_t stretch_end;
    uint64_t stretch_hash;
} chunk_task;

void pfw_build_scratch_free(pfw_build_scratch *scratch)
{
    pfw_parser_close(scratch->parser);
    pfw_chunk_free(&scratch->chunk);
    pfw_parsed_free(&scratch->parsed);
    pfw_hashed_chunk_free(&scratch->hashed);
    pfw_encoder_free(&scratch->encoder);
    pfw_buffer_free(&scratch->bookmark);
    pfw_extent_writer_free(&scratch->spare_writer);
}

pfw_range *pfw_range_open(pfw_trace_state *trace, pfw_bytes guess)
{
    pfw_speculation *speculation = guess.length ? pfw_speculation_open(trace, guess) : NULL;
    pfw_range *range = speculation || !guess.length ? malloc(sizeof *range) : NULL;

    if (!range) {
        pfw_speculation_close(speculation);
        return NULL;
    }
    *range = (pfw_range){.trace = trace,
                         .speculation = speculation,
                         .context = speculation ? &speculation->context : &trace->context,
                         .extent_last_chunk = NO_CHUNK,
                         .read_lock = PTHREAD_MUTEX_INITIALIZER,
                         .turn_lock = PTHREAD_MUTEX_INITIALIZER,
                         .turn_changed = PTHREAD_COND_INITIALIZER,
                         .extent_number = NO_EXTENT};
    return range;
}

/* Only small traces pass their writers on. When a writer is full depends on the memory that it has
 * kept, so a used one would make the extents of a large trace depend on its worker. */
static void swap_writers(pfw_range *range, pfw_build_scratch *scratch)
{
    pfw_extent_writer own = range->writer;

    if (range->trace->input.size >= SMALL_TRACE_BYTES)
        return;
    range->writer = scratch->spare_writer;
    scratch->spare_writer = own;
}

void pfw_range_close(pfw_range *range, pfw_build_scratch *scratch)
{
    if (!range)
        return;
    pfw_chunker_close(range->chunker);
    pfw_speculation_close(range->speculation);
    if (range->is_writer_empty)
        swap_writers(range, scratch);
    pfw_extent_writer_free(&range->writer);
    free(range);
}

static pfw_status refuse_foreign(const pfw_trace_state *trace, pfw_bytes text, pfw_error *error)
{
    pfw_foreign format = pfw_foreign_detect(text);

    if (format == PFW_FOREIGN_NONE)
        return PFW_OK;
    pfw_foreign_advise(format, trace->input.path, error);
    return PFW_BAD_INPUT;
}

static pfw_status start(pfw_range *range, pfw_build_scratch *scratch, pfw_error *error)
{
    pfw_trace_state *trace = range->trace;
    pfw_buffer *bookmark = range->speculation ? &range->speculation->bookmark : &trace->bookmark;

    swap_writers(range, scratch);
    range->writer.without_value_counts = trace->target->without_value_counts;

    bool is_first = trace->input.descriptor < 0;
    if (is_first)
        PFW_TRY(pfw_trace_state_start(trace, &scratch->encoder.codec, error));
    if (is_first && !trace->job->record->extent_count)
        pfw_buffer_add(&range->writer.tables[PFW_TABLE_UNITS], trace->job->record->units);
    PFW_TRY(
        pfw_chunker_open_range(&trace->input, pfw_buffer_bytes(bookmark), &range->chunker, error));
    if (!is_first)
        range->inner_limit =
            pfw_chunker_range_limit(&trace->input, pfw_chunker_bookmark_offset(range->chunker));
    return PFW_OK;
}

static bool ends_range(const pfw_chunk *chunk)
{
    return chunk->is_last || chunk->ends_range;
}

static pfw_status take_bookmark(pfw_range *range, pfw_buffer *out, chunk_task *task,
                                pfw_error *error)
{
    out->length = 0;
    return pfw_chunker_bookmark(range->chunker, out, &task->stretch_end, &task->stretch_hash,
                                error);
}

static pfw_status inflate_chunk(pfw_range *range, pfw_build_scratch *scratch, chunk_task *task,
                                uint64_t *stored_bytes, pfw_error *error)
{
    if (!range->chunker)
        PFW_TRY(start(range, scratch, error));

    uint64_t before = pfw_chunker_position(range->chunker);
    PFW_TRY(pfw_chunker_next(range->chunker, &scratch->chunk, error));
    *stored_bytes = PFW_MAX(pfw_chunker_position(range->chunker), before) - before;
    if (task->number == 0 && !range->speculation && !range->trace->bookmark.length)
        PFW_TRY(refuse_foreign(range->trace, scratch->chunk.text, error));

    task->has_bookmark = task->number == range->extent_last_chunk && !ends_range(&scratch->chunk);
    return task->has_bookmark ? take_bookmark(range, &scratch->bookmark, task, error) : PFW_OK;
}

/* Whether the failure concerns only this trace, so that the build goes on. */
static bool is_trace_failure(pfw_status status)
{
    return status == PFW_SYSTEM || status == PFW_CHANGED || status == PFW_BAD_INPUT;
}

static pfw_status take_chunk(pfw_range *range, pfw_build_scratch *scratch, chunk_task *task,
                             uint64_t *stored_bytes, pfw_error *error)
{
    pfw_status status = PFW_END;

    pthread_mutex_lock(&range->read_lock);
    if (!range->is_exhausted) {
        task->number = range->chunks_read++;
        status = inflate_chunk(range, scratch, task, stored_bytes, error);
        range->is_exhausted = status != PFW_OK || ends_range(&scratch->chunk);
    }
    pthread_mutex_unlock(&range->read_lock);

    if (range->speculation && status != PFW_OK && status != PFW_NO_MEMORY)
        return PFW_END;
    task->is_unreadable = is_trace_failure(status);
    return task->is_unreadable ? PFW_OK : status;
}

/* Assumes the time units known so far, which a chunk that is still on its way may change. */
static pfw_status parse(pfw_range *range, pfw_build_scratch *scratch, chunk_task *task,
                        pfw_error *error)
{
    pfw_line_context *context = range->context;
    pfw_parsed *parsed = &scratch->parsed;

    pthread_mutex_lock(&context->units_lock);
    task->units_version = context->units_version;
    pthread_mutex_unlock(&context->units_lock);

    parsed->units.earlier = &context->units;
    parsed->units.earlier_lock = &context->units_lock;
    PFW_TRY(pfw_parser_read(scratch->parser, scratch->chunk.text, parsed, error));
    PFW_TRY(pfw_hashed_chunk_fill(&scratch->hashed, scratch->chunk.text, parsed, error));
    if (!parsed->rows)
        return PFW_OK;
    return pfw_encoder_encode(&scratch->encoder, parsed, &scratch->chunk, error);
}

/* Parses the chunk again if the units that it was parsed with are no longer the best known. */
static pfw_status settle_units(pfw_range *range, pfw_build_scratch *scratch, chunk_task *task,
                               pfw_error *error)
{
    bool is_stale = task->units_version != range->context->units_version;

    if (range->speculation && task->number == 0)
        PFW_TRY(
            pfw_speculation_guess_units(range->speculation, &scratch->parsed, &is_stale, error));
    return is_stale ? parse(range, scratch, task, error) : PFW_OK;
}

/* A chunk with repeated lines is parsed again without them. */
static pfw_status drop_repeats(pfw_range *range, pfw_build_scratch *scratch, chunk_task *task,
                               pfw_error *error)
{
    PFW_TRY(pfw_line_history_add(&range->context->history, &scratch->hashed, error));
    if (!scratch->hashed.repeat_count)
        return PFW_OK;

    range->extent.repeated_lines += scratch->hashed.repeat_count;
    pfw_hashed_chunk_erase(&scratch->hashed, (char *)scratch->chunk.text.data);
    return parse(range, scratch, task, error);
}

static void count_lines(pfw_range *range, const pfw_parsed *parsed)
{
    pfw_line_context *context = range->context;

    for (size_t at = 0; at < parsed->skipped.count; at++) {
        uint64_t line = context->lines + parsed->skipped.items[at].line + 1;

        if (!range->extent.skipped_lines++)
            range->extent.first_skipped_line = line;
        if (!range->speculation)
            pfw_trace_state_skip_line(range->trace, line, parsed->skipped.items[at].cause);
    }
    context->lines += parsed->lines;
    context->has_records |= parsed->has_records;
}

/* The part of completing an extent that must be done in order. */
static pfw_status end_extent(pfw_range *range, const pfw_build_scratch *scratch, pfw_bytes bookmark,
                             const chunk_task *task, pfw_error *error)
{
    const pfw_chunk *chunk = &scratch->chunk;

    range->extent.stretch_end = task->stretch_end;
    range->extent.stretch_hash = task->stretch_hash;
    /* The lines that later ones could repeat are not stored. */
    range->extent.is_resumable = !(chunk->is_last && scratch->parsed.open_line_counted) &&
                                 !range->context->history.chunks.count;
    pfw_trace_state_put_resume(range->trace, bookmark, chunk->is_last && chunk->is_open,
                               &range->writer.tables[PFW_TABLE_RESUME]);
    return pfw_trace_state_number_extent(range->trace, &range->extent_number, error);
}

static pfw_status keep_or_defer(pfw_range *range, pfw_error *error)
{
    pfw_bytes bytes = pfw_buffer_bytes(&range->writer.bytes);

    if (!range->speculation)
        return pfw_trace_state_keep_extent(range->trace, range->extent_number, range->extent, bytes,
                                           error);
    PFW_TRY(pfw_trace_state_copy_outline(range->trace, &range->extent, error));
    return pfw_speculation_defer_extent(range->speculation, &range->extent, bytes, error);
}

static pfw_status finish_extent(pfw_range *range, pfw_build_scratch *scratch, pfw_error *error)
{
    PFW_TRY(
        pfw_extent_writer_finish(&range->writer, &scratch->encoder.codec, &range->extent, error));
    PFW_TRY(keep_or_defer(range, error));

    pfw_extent_writer_clear(&range->writer);
    range->is_writer_empty = true;
    range->extent = (pfw_extent){0};
    range->extent_number = NO_EXTENT;
    range->extent_last_chunk = NO_CHUNK;
    return PFW_OK;
}

pfw_status pfw_range_keep_extent(pfw_range *range, pfw_build_scratch *scratch, pfw_error *error)
{
    return range->extent_number == NO_EXTENT ? PFW_OK : finish_extent(range, scratch, error);
}

static pfw_status end_full_extent(pfw_range *range, pfw_build_scratch *scratch,
                                  const chunk_task *task, pfw_error *error)
{
    range->extent.stretch_end = task->stretch_end;
    range->extent.stretch_hash = task->stretch_hash;
    if (!range->is_extent_inner)
        PFW_TRY(end_extent(range, scratch, pfw_buffer_bytes(&scratch->bookmark), task, error));
    else if (!range->speculation)
        PFW_TRY(pfw_trace_state_number_extent(range->trace, &range->extent_number, error));
    return finish_extent(range, scratch, error);
}

/* A small extent repeats the dictionaries, and has too few rows for counts of values. */
static bool has_little_left(const pfw_range *range, uint64_t offset)
{
    const pfw_chunker_input *input = &range->trace->input;
    uint64_t end = PFW_MIN(pfw_chunker_range_limit(input, offset), input->size);

    return end - offset < (offset - range->extent_offset) / 3;
}

static pfw_status add_chunk(pfw_range *range, pfw_build_scratch *scratch, chunk_task *task,
                            pfw_error *error)
{
    const pfw_parsed *parsed = &scratch->parsed;
    uint64_t offset = scratch->chunk.place.stored_offset;

    PFW_TRY(settle_units(range, scratch, task, error));
    PFW_TRY(drop_repeats(range, scratch, task, error));
    if (parsed->changed_units)
        PFW_TRY(pfw_line_context_set_units(range->context, &parsed->units, error));
    if (range->speculation)
        PFW_TRY(pfw_speculation_add(range->speculation, parsed, error));

    count_lines(range, parsed);
    range->extent_offset = range->extent.text_bytes ? range->extent_offset : offset;
    range->extent.text_bytes += scratch->chunk.text.length;
    range->is_writer_empty = false;
    range->writer.has_little_left = has_little_left(range, offset);
    PFW_TRY(
        pfw_extent_writer_add(&range->writer, &scratch->chunk, parsed, &scratch->encoder, error));

    /* The first chunk that no worker can have read yet, so that timing does not shape the index. */
    if (range->extent_last_chunk == NO_CHUNK && pfw_extent_writer_is_full(&range->writer)) {
        range->extent_last_chunk = task->number + PFW_MOST_RANGE_WORKERS;
        range->is_extent_inner = offset < range->inner_limit;
    }
    return task->has_bookmark ? end_full_extent(range, scratch, task, error) : PFW_OK;
}

static bool needs_confirmation(const pfw_range *range, bool is_last)
{
    return range->speculation &&
           (is_last || pfw_speculation_is_full(range->speculation) ||
            (range->extent_last_chunk != NO_CHUNK && !range->is_extent_inner));
}

/* PFW_END if another worker has failed. */
static pfw_status await_turn(pfw_range *range, const chunk_task *task)
{
    pthread_mutex_lock(&range->turn_lock);
    while (range->chunks_added != task->number && !range->is_abandoned)
        pthread_cond_wait(&range->turn_changed, &range->turn_lock);
    pfw_status status = range->is_abandoned ? PFW_END : PFW_OK;
    pthread_mutex_unlock(&range->turn_lock);
    return status;
}

static void end_turn(pfw_range *range, bool succeeded)
{
    pthread_mutex_lock(&range->turn_lock);
    range->chunks_added += succeeded;
    range->is_abandoned |= !succeeded;
    pthread_cond_broadcast(&range->turn_changed);
    pthread_mutex_unlock(&range->turn_lock);
}

pfw_status pfw_range_step(pfw_range *range, pfw_build_scratch *scratch,
                          pfw_range_step_result *result, pfw_error *error)
{
    chunk_task task = {0};

    *result = (pfw_range_step_result){0};
    pfw_status status = take_chunk(range, scratch, &task, &result->stored_bytes, error);
    if (status == PFW_END)
        return PFW_END;
    if (status == PFW_OK && !task.is_unreadable)
        status = parse(range, scratch, &task, error);
    if (status == PFW_OK)
        status = await_turn(range, &task);
    if (status == PFW_OK)
        status = task.is_unreadable ? pfw_trace_state_fail(range->trace, error)
                                    : add_chunk(range, scratch, &task, error);
    end_turn(range, status == PFW_OK);

    result->is_last = task.is_unreadable || ends_range(&scratch->chunk);
    result->needs_confirmation = needs_confirmation(range, result->is_last);
    return status;
}

pfw_status pfw_range_confirm(pfw_range *range, pfw_error *error)
{
    pfw_trace_state *trace = range->trace;
    uint64_t earlier_lines = trace->context.lines;

    PFW_TRY(pfw_chunker_confirm(range->chunker, pfw_buffer_bytes(&range->speculation->bookmark),
                                pfw_buffer_bytes(&trace->bookmark), error));
    PFW_TRY(pfw_speculation_commit(range->speculation, trace, error));

    if (range->extent.skipped_lines)
        range->extent.first_skipped_line += earlier_lines;
    pfw_speculation_close(range->speculation);
    range->speculation = NULL;
    range->context = &trace->context;
    return PFW_OK;
}

static pfw_status end_at_bookmark(pfw_range *range, pfw_build_scratch *scratch, pfw_error *error)
{
    pfw_trace_state *trace = range->trace;
    chunk_task task = {0};
    pfw_status status = take_bookmark(range, &trace->bookmark, &task, error);

    if (status != PFW_OK)
        return is_trace_failure(status) ? pfw_trace_state_fail(trace, error) : status;
    trace->findings = *pfw_chunker_found(range->chunker);
    trace->ends_in_cut_line = scratch->parsed.open_line_is_cut;
    return end_extent(range, scratch, pfw_buffer_bytes(&trace->bookmark), &task, error);
}

pfw_status pfw_range_end(pfw_range *range, pfw_build_scratch *scratch, uint64_t *next_offset,
                         pfw_error *error)
{
    pfw_trace_state *trace = range->trace;

    *next_offset = UINT64_MAX;
    if (!trace->failure)
        PFW_TRY(end_at_bookmark(range, scratch, error));

    /* What was read before a failure is kept. */
    if (trace->failure && range->extent.text_bytes)
        return pfw_trace_state_number_extent(trace, &range->extent_number, error);
    if (!trace->failure && !scratch->chunk.is_last)
        *next_offset = pfw_chunker_bookmark_offset(range->chunker);
    return PFW_OK;
}
