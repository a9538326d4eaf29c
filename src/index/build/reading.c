#include "index/build/reading.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#include "trace/foreign.h"

enum {
    DEFAULT_CHUNK_BYTES = 1 << 20,
};

struct pfw_reading {
    const pfw_build_target *target;
    pthread_mutex_t *target_lock;
    pfw_build_job *job;
    size_t job_number;
    atomic_bool wants_bookmark;

    pthread_mutex_t read_lock; /* guards the next four */
    int descriptor;
    pfw_chunker *chunker;
    uint64_t chunks_read;
    bool is_exhausted;

    pthread_mutex_t turn_lock; /* guards the next four */
    pthread_cond_t turn_changed;
    uint64_t chunks_added;
    bool is_abandoned;
    pfw_time_units units;
    uint64_t units_version;

    /* The rest belongs to the worker whose turn it is. */
    pfw_extent_writer writer;
    pfw_extent extent;
    bool asked_for_bookmark;
    PFW_ARRAY(pfw_extent) extents;
    pfw_line_history history;
    uint64_t lines;
    bool has_records;
    bool has_skipped;
};

/* One chunk on its way from the file to the extent. */
typedef struct {
    uint64_t number;
    uint64_t units_version;
    bool ends_extent;
    uint64_t stretch_end;
    uint64_t stretch_hash;
    const char *failure; /* set in place of a chunk: the trace cannot be read any further */
} ticket;

void pfw_workbench_free(pfw_workbench *bench)
{
    pfw_parser_close(bench->parser);
    pfw_chunk_free(&bench->chunk);
    pfw_parsed_free(&bench->parsed);
    pfw_hashed_chunk_free(&bench->hashed);
    pfw_encoder_free(&bench->encoder);
    pfw_buffer_free(&bench->bookmark);
    pfw_extent_writer_free(&bench->spare_writer);
}

pfw_reading *pfw_reading_open(const pfw_build_target *target, pthread_mutex_t *lock,
                              pfw_build_job *job, size_t job_number)
{
    pfw_reading *reading = malloc(sizeof *reading);

    if (reading)
        *reading = (pfw_reading){.target = target,
                                 .target_lock = lock,
                                 .job = job,
                                 .job_number = job_number,
                                 .read_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .descriptor = -1,
                                 .turn_lock = PTHREAD_MUTEX_INITIALIZER,
                                 .turn_changed = PTHREAD_COND_INITIALIZER};
    return reading;
}

static void swap_writers(pfw_reading *reading, pfw_workbench *bench)
{
    pfw_extent_writer own = reading->writer;

    reading->writer = bench->spare_writer;
    bench->spare_writer = own;
}

void pfw_reading_close(pfw_reading *reading, pfw_workbench *bench)
{
    if (!reading)
        return;
    pfw_chunker_close(reading->chunker);
    if (reading->descriptor >= 0)
        close(reading->descriptor);
    pfw_time_units_free(&reading->units);
    pfw_line_history_free(&reading->history);
    if (!reading->is_abandoned && !reading->extent.text_bytes)
        swap_writers(reading, bench);
    pfw_extent_writer_free(&reading->writer);
    free(reading->extents.items);
    free(reading);
}

/* A copy that lasts as long as the records. NULL if memory is short. */
static void *lasting_copy(pfw_reading *reading, const void *bytes, size_t length)
{
    pthread_mutex_lock(reading->target_lock);
    void *copy = pfw_arena_array(reading->target->storage, length + 1, 1);
    pthread_mutex_unlock(reading->target_lock);

    return copy && length ? memcpy(copy, bytes, length) : copy;
}

static void put_resume_table(pfw_reading *reading, const pfw_workbench *bench)
{
    pfw_buffer *out = &reading->writer.tables[PFW_TABLE_RESUME];

    pfw_put_string(out, pfw_buffer_bytes(&bench->bookmark));
    pfw_put_unsigned(out, reading->lines - (bench->chunk.is_last && bench->chunk.is_open));
    pfw_put_unsigned(out, reading->has_records);
}

/* Leaves the table in bench->bookmark. */
static pfw_status read_table(const pfw_extent *extent, pfw_extent_table table, pfw_workbench *bench,
                             pfw_wire *in, pfw_error *error)
{
    pfw_head head = {0};
    pfw_status status = pfw_head_read(&head, extent, error);

    if (status == PFW_OK)
        status = pfw_head_table(&head, table, &bench->encoder.codec, &bench->bookmark, error);
    pfw_head_free(&head);
    *in = pfw_wire_over(pfw_buffer_bytes(&bench->bookmark));
    return status;
}

/* Takes up where the last kept extent ended. The bookmark points into the bench. */
static pfw_status resume(pfw_reading *reading, pfw_workbench *bench, pfw_bytes *bookmark,
                         pfw_error *error)
{
    const pfw_extent *last = &reading->extents.items[reading->extents.count - 1];
    pfw_wire in;

    for (const pfw_extent *extent = reading->extents.items; extent <= last; extent++) {
        PFW_TRY(read_table(extent, PFW_TABLE_UNITS, bench, &in, error));
        if (!pfw_time_units_read(&reading->units, &in))
            return pfw_fail_memory(error);
    }

    PFW_TRY(read_table(last, PFW_TABLE_RESUME, bench, &in, error));
    *bookmark = pfw_get_string(&in);
    reading->lines = pfw_get_unsigned(&in);
    reading->has_records = pfw_get_unsigned(&in);
    return in.failed ? pfw_fail_extent(error, last, "bookmark") : PFW_OK;
}

static pfw_status start(pfw_reading *reading, pfw_workbench *bench, pfw_error *error)
{
    const pfw_trace_record *record = reading->job->record;
    size_t chunk_bytes = reading->target->options->chunk_bytes;
    pfw_bytes bookmark = {0};

    swap_writers(reading, bench);
    reading->writer.without_sketches = reading->target->without_sketches;

    for (size_t at = 0; at < record->extent_count; at++) {
        reading->has_skipped |= record->extents[at].skipped_lines != 0;
        if (!PFW_PUSH(reading->extents, record->extents[at]))
            return pfw_fail_memory(error);
    }
    if (record->extent_count)
        PFW_TRY(resume(reading, bench, &bookmark, error));

    pfw_wire given_units = pfw_wire_over(record->units);
    pfw_buffer_add(&reading->writer.tables[PFW_TABLE_UNITS], record->units);
    if (!pfw_time_units_read(&reading->units, &given_units))
        return pfw_fail_memory(error);

    /* Not blocking, in case a FIFO has taken the trace's place. */
    reading->descriptor = open(reading->job->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (reading->descriptor < 0)
        return pfw_fail_errno(error, "%s", reading->job->path);

    chunk_bytes =
        chunk_bytes ? PFW_MIN(chunk_bytes, (size_t)PFW_MOST_CHUNK_BYTES) : DEFAULT_CHUNK_BYTES;
    return pfw_chunker_open(reading->descriptor, reading->job->path, record->stamp.size,
                            chunk_bytes, bookmark, &reading->chunker, error);
}

static pfw_status refuse_foreign(const pfw_reading *reading, pfw_bytes text, pfw_error *error)
{
    pfw_foreign format = pfw_foreign_detect(text);

    if (format == PFW_FOREIGN_NONE)
        return PFW_OK;
    pfw_foreign_advise(format, reading->job->path, error);
    return PFW_BAD_INPUT;
}

static pfw_status inflate_chunk(pfw_reading *reading, pfw_workbench *bench, ticket *taken,
                                uint64_t *stored_bytes, pfw_error *error)
{
    if (!reading->chunker)
        PFW_TRY(start(reading, bench, error));

    uint64_t before = pfw_chunker_position(reading->chunker);
    PFW_TRY(pfw_chunker_next(reading->chunker, &bench->chunk, error));
    *stored_bytes = PFW_MAX(pfw_chunker_position(reading->chunker), before) - before;
    if (taken->number == 0 && !reading->extents.count)
        PFW_TRY(refuse_foreign(reading, bench->chunk.text, error));

    taken->ends_extent = atomic_exchange(&reading->wants_bookmark, false) || bench->chunk.is_last;
    bench->bookmark.length = 0;
    if (!taken->ends_extent)
        return PFW_OK;
    return pfw_chunker_bookmark(reading->chunker, &bench->bookmark, &taken->stretch_end,
                                &taken->stretch_hash, error);
}

/* Turns a failure that concerns only this trace into a ticket that says so. */
static pfw_status excuse(pfw_reading *reading, pfw_status status, ticket *taken, pfw_error *error)
{
    const char *cause = error->message;
    size_t path_length = strlen(reading->job->path);

    if (status != PFW_SYSTEM && status != PFW_CHANGED && status != PFW_BAD_INPUT)
        return status;
    if (strncmp(cause, reading->job->path, path_length) == 0 && cause[path_length] == ':')
        cause += path_length + strspn(cause + path_length, ": ");

    taken->failure = lasting_copy(reading, cause, strlen(cause));
    return taken->failure ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status take_chunk(pfw_reading *reading, pfw_workbench *bench, ticket *taken,
                             uint64_t *stored_bytes, pfw_error *error)
{
    pfw_status status = PFW_END;

    pthread_mutex_lock(&reading->read_lock);
    if (!reading->is_exhausted) {
        taken->number = reading->chunks_read++;
        status = inflate_chunk(reading, bench, taken, stored_bytes, error);
        reading->is_exhausted = status != PFW_OK || bench->chunk.is_last;
    }
    pthread_mutex_unlock(&reading->read_lock);
    return excuse(reading, status, taken, error);
}

/* Assumes the time units known so far, which a chunk that is still on its way may change. */
static pfw_status parse(pfw_reading *reading, pfw_workbench *bench, ticket *taken, pfw_error *error)
{
    pthread_mutex_lock(&reading->turn_lock);
    taken->units_version = reading->units_version;
    pthread_mutex_unlock(&reading->turn_lock);

    bench->parsed.units.earlier = &reading->units;
    bench->parsed.units.earlier_lock = &reading->turn_lock;
    PFW_TRY(pfw_parser_read(bench->parser, bench->chunk.text, &bench->parsed, error));
    PFW_TRY(pfw_hashed_chunk_fill(&bench->hashed, bench->chunk.text, &bench->parsed, error));
    if (!bench->parsed.rows)
        return PFW_OK;
    return pfw_encoder_encode(&bench->encoder, &bench->parsed, &bench->chunk, error);
}

static pfw_status adopt_units(pfw_reading *reading, const pfw_parsed *parsed, pfw_error *error)
{
    bool is_done = true;

    pthread_mutex_lock(&reading->turn_lock);
    for (size_t at = 0; is_done && at < parsed->units.by_id.count; at++)
        is_done = pfw_time_units_set(&reading->units, parsed->units.by_id.items[at]);
    reading->units_version++;
    pthread_mutex_unlock(&reading->turn_lock);

    return is_done ? PFW_OK : pfw_fail_memory(error);
}

/* A chunk with repeated lines is parsed again without them. */
static pfw_status drop_repeats(pfw_reading *reading, pfw_workbench *bench, ticket *taken,
                               pfw_error *error)
{
    PFW_TRY(pfw_line_history_add(&reading->history, &bench->hashed, error));
    if (!bench->hashed.repeat_count)
        return PFW_OK;

    reading->extent.repeated_lines += bench->hashed.repeat_count;
    pfw_hashed_chunk_erase(&bench->hashed, (char *)bench->chunk.text.data);
    return parse(reading, bench, taken, error);
}

static void count_lines(pfw_reading *reading, const pfw_parsed *parsed)
{
    const pfw_build_target *target = reading->target;

    for (size_t at = 0; at < parsed->skipped.count; at++) {
        uint64_t line = reading->lines + parsed->skipped.items[at].line + 1;

        reading->has_skipped = true;
        if (!reading->extent.skipped_lines++)
            reading->extent.first_skipped_line = line;
        if (!target->skipped)
            continue;
        pthread_mutex_lock(reading->target_lock);
        target->skipped(target->context, reading->job_number, line,
                        parsed->skipped.items[at].cause);
        pthread_mutex_unlock(reading->target_lock);
    }
    reading->lines += parsed->lines;
    reading->has_records |= parsed->has_records;
}

static pfw_status keep_extent(pfw_reading *reading, pfw_codec *codec, pfw_error *error)
{
    const pfw_build_target *target = reading->target;
    pfw_extent *extent = &reading->extent;

    PFW_TRY(pfw_extent_writer_finish(&reading->writer, codec, extent, error));
    PFW_TRY(target->keep(target->context, pfw_buffer_bytes(&reading->writer.bytes), extent, error));
    extent->names.data = lasting_copy(reading, extent->names.data, extent->names.length);
    extent->processes.data =
        lasting_copy(reading, extent->processes.data, extent->processes.length);
    if (!extent->names.data || !extent->processes.data || !PFW_PUSH(reading->extents, *extent))
        return pfw_fail_memory(error);

    pfw_extent_writer_clear(&reading->writer);
    *extent = (pfw_extent){0};
    reading->asked_for_bookmark = false;
    return PFW_OK;
}

static pfw_status publish_extents(pfw_reading *reading, pfw_error *error)
{
    pfw_trace_record *record = reading->job->record;
    pfw_extent *extents =
        lasting_copy(reading, reading->extents.items, reading->extents.count * sizeof *extents);

    if (!extents)
        return pfw_fail_memory(error);
    record->extents = extents;
    record->extent_count = reading->extents.count;
    return PFW_OK;
}

static pfw_status finish_trace(pfw_reading *reading, const pfw_parsed *last, pfw_error *error)
{
    const pfw_chunker_findings *found = pfw_chunker_found(reading->chunker);
    pfw_trace_record *record = reading->job->record;

    record->is_cut = found->cut_members || last->open_line_is_cut;
    record->is_empty = !reading->has_records;
    record->failure_passes = false;
    record->failure = NULL;

    if (found->damaged_places) {
        pfw_error_format(error, "damaged near byte %" PRIu64 ": %s", found->first_damage_offset,
                         found->first_damage);
        record->failure = lasting_copy(reading, error->message, strlen(error->message));
        if (!record->failure)
            return pfw_fail_memory(error);
    } else if (reading->has_skipped && !reading->has_records) {
        record->failure = "is not a DFTracer trace: no line holds a record";
    }
    return publish_extents(reading, error);
}

/* Keeps what was read before the failure. */
static pfw_status give_up(pfw_reading *reading, pfw_codec *codec, const char *failure,
                          pfw_error *error)
{
    pfw_trace_record *record = reading->job->record;

    if (reading->extent.text_bytes)
        PFW_TRY(keep_extent(reading, codec, error));
    record->is_cut = false;
    record->failure = failure;
    record->failure_passes = true;
    return publish_extents(reading, error);
}

static pfw_status add_chunk(pfw_reading *reading, pfw_workbench *bench, ticket *taken,
                            pfw_error *error)
{
    const pfw_parsed *parsed = &bench->parsed;

    if (taken->failure)
        return give_up(reading, &bench->encoder.codec, taken->failure, error);
    if (taken->units_version != reading->units_version)
        PFW_TRY(parse(reading, bench, taken, error));
    PFW_TRY(drop_repeats(reading, bench, taken, error));
    if (parsed->changed_units)
        PFW_TRY(adopt_units(reading, parsed, error));

    count_lines(reading, parsed);
    reading->extent.text_bytes += bench->chunk.text.length;
    PFW_TRY(pfw_extent_writer_add(&reading->writer, &bench->chunk, parsed, &bench->encoder, error));

    if (!taken->ends_extent) {
        if (!reading->asked_for_bookmark && pfw_extent_writer_is_full(&reading->writer))
            reading->wants_bookmark = reading->asked_for_bookmark = true;
        return PFW_OK;
    }
    reading->extent.stretch_end = taken->stretch_end;
    reading->extent.stretch_hash = taken->stretch_hash;
    /* The lines that later ones could repeat are not stored. */
    reading->extent.is_resumable =
        !(bench->chunk.is_last && parsed->open_line_counted) && !reading->history.chunks.count;
    put_resume_table(reading, bench);
    PFW_TRY(keep_extent(reading, &bench->encoder.codec, error));
    return bench->chunk.is_last ? finish_trace(reading, parsed, error) : PFW_OK;
}

/* PFW_END if another worker has failed. */
static pfw_status await_turn(pfw_reading *reading, const ticket *taken)
{
    pthread_mutex_lock(&reading->turn_lock);
    while (reading->chunks_added != taken->number && !reading->is_abandoned)
        pthread_cond_wait(&reading->turn_changed, &reading->turn_lock);
    pfw_status status = reading->is_abandoned ? PFW_END : PFW_OK;
    pthread_mutex_unlock(&reading->turn_lock);
    return status;
}

static void end_turn(pfw_reading *reading, bool succeeded)
{
    pthread_mutex_lock(&reading->turn_lock);
    reading->chunks_added += succeeded;
    reading->is_abandoned |= !succeeded;
    pthread_cond_broadcast(&reading->turn_changed);
    pthread_mutex_unlock(&reading->turn_lock);
}

pfw_status pfw_reading_step(pfw_reading *reading, pfw_workbench *bench, uint64_t *stored_bytes,
                            pfw_error *error)
{
    ticket taken = {0};
    pfw_status status = take_chunk(reading, bench, &taken, stored_bytes, error);

    if (status == PFW_END)
        return PFW_END;
    if (status == PFW_OK && !taken.failure)
        status = parse(reading, bench, &taken, error);
    if (status == PFW_OK)
        status = await_turn(reading, &taken);
    if (status == PFW_OK)
        status = add_chunk(reading, bench, &taken, error);

    end_turn(reading, status == PFW_OK);
    return status;
}
