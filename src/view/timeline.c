/* /api/timeline: scans the window of some tracks into a picture. */
#include <inttypes.h>

#include "base/texts.h"
#include "base/units.h"
#include "view/painter.h"

enum {
    TID,
    TS,
    DUR,
    NAME,
    HOST,
    PID,
    FIELD_COUNT
};

enum {
    MOST_SINGLE_EVENTS = 12000, /* up to these, even the shortest event is a span */
    MOST_SPANS = 100000,
    SPAN_GROWTH = 4 /* of the shortest span, from one try to the next */
};

/* What names a track, in the order of its columns. */
typedef struct {
    pfw_cell cells[PFW_TRACK_TID + 1];
} track_key;

#define PROCESS_KEY_BYTES (PFW_TRACK_TID * sizeof(pfw_cell))

typedef struct {
    pfw_picture picture;
    pfw_easel easel;
    pfw_dictionary strips; /* by track_key */
    pfw_dictionary processes;
    pfw_painter *painters;
    unsigned painter_count;
} timeline;

static track_key key_of(const pfw_part *part, pfw_cell tid)
{
    return (track_key){
        {part->series->cells[PFW_FIELD_HOST], part->series->cells[PFW_FIELD_PID], tid}};
}

static uint32_t find_strip(const timeline *self, track_key key)
{
    return pfw_dictionary_find(&self->strips, (pfw_bytes){(const char *)&key, sizeof key});
}

/* Of a part that has one thread. */
static uint32_t strip_of(const timeline *self, const pfw_part *part)
{
    bool has_tid = part->series->flags & PFW_SERIES_HAS_TID;

    return find_strip(self, key_of(part, has_tid ? part->entry->tid.least : PFW_MISSING));
}

static uint32_t name_of(const pfw_part *part)
{
    return (uint32_t)pfw_text_number(part->series->cells[PFW_FIELD_NAME]);
}

static pfw_need judge(void *context, const pfw_part *part)
{
    const timeline *self = context;
    const pfw_grid *grid = &self->picture.grid;
    const pfw_entry *entry = part->entry;
    bool is_aggregated = part->series->flags & PFW_SERIES_AGGREGATED;
    bool has_one_thread = entry->tid.least == entry->tid.most;
    int64_t end_ns = PFW_MAX(entry->last_end, entry->ts.most);
    track_key key = key_of(part, PFW_MISSING);
    uint32_t found = has_one_thread
                         ? strip_of(self, part)
                         : pfw_dictionary_find(&self->processes,
                                               (pfw_bytes){(const char *)&key, PROCESS_KEY_BYTES});

    if (found == PFW_NO_ID || (!is_aggregated && end_ns < grid->begin_ns))
        return PFW_NEEDS_NOTHING;

    /* The chunks in the middle of the window show in which lane each name belongs. */
    int64_t middle_ns = grid->begin_ns + (grid->end_ns - grid->begin_ns) / 2;
    bool is_sample = entry->ts.least <= middle_ns && middle_ns <= end_ns;

    return has_one_thread && !is_aggregated && !is_sample && pfw_grid_takes_whole(grid, entry)
               ? PFW_NEEDS_SUMMARY
               : PFW_NEEDS_ROWS;
}

static pfw_status take_whole(void *context, unsigned worker, const pfw_part *part, pfw_error *error)
{
    timeline *self = context;
    pfw_painter *painter = &self->painters[worker];
    const pfw_grid *grid = &self->picture.grid;
    const pfw_entry *entry = part->entry;
    double busy_ns = PFW_MAX((double)entry->dur_sum, 0) + (double)entry->calls;
    pfw_smear smear = {.strip = strip_of(self, part),
                       .name = name_of(part),
                       .begin_ns = entry->ts.least,
                       .end_ns = PFW_MAX(entry->last_end, entry->ts.most),
                       .events = (float)entry->calls,
                       .busy = (float)(busy_ns * grid->columns_per_ns)};

    painter->is_blurred |= pfw_grid_blurs(grid, entry);
    return PFW_PUSH(painter->smears, smear) ? PFW_OK : pfw_fail_memory(error);
}

typedef struct {
    const pfw_cell *cells[DUR + 1];
    const uint32_t *parts;
    const pfw_aggregated *const *aggregated;
} columns;

static void gather_strokes(const timeline *self, pfw_painter *painter, const pfw_batch *rows,
                           const columns *in)
{
    const pfw_grid *grid = &self->picture.grid;
    track_key previous = {0};
    uint32_t strip = PFW_NO_ID;

    painter->strokes.count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const pfw_part *part = &rows->parts[in->parts[i]];
        const pfw_aggregated *row = in->aggregated ? in->aggregated[i] : NULL;
        track_key key = key_of(part, in->cells[TID][i]);
        int64_t begin_ns = in->cells[TS][i];
        int64_t end_ns = begin_ns + (row ? grid->interval_ns : pfw_length_of(in->cells[DUR][i]));

        if (i == 0 || memcmp(&key, &previous, sizeof key) != 0)
            strip = find_strip(self, previous = key);
        if (strip != PFW_NO_ID && end_ns >= grid->begin_ns)
            painter->strokes.items[painter->strokes.count++] =
                (pfw_stroke){begin_ns, end_ns, strip, name_of(part), row};
    }
}

static pfw_status take_rows(void *context, const pfw_task *task, pfw_batch *rows, pfw_error *error)
{
    timeline *self = context;
    pfw_painter *painter = &self->painters[task->worker];
    columns in = {0};

    for (size_t field = TID; field <= DUR; field++)
        PFW_TRY(pfw_batch_cells(rows, field, rows->pool, &in.cells[field], error));
    PFW_TRY(pfw_batch_parts(rows, &in.parts, error));
    if (rows->has_aggregated)
        PFW_TRY(pfw_batch_aggregated(rows, &in.aggregated, error));
    if (!PFW_RESERVE(painter->strokes, rows->count))
        return pfw_fail_memory(error);

    gather_strokes(self, painter, rows, &in);
    return pfw_painter_paint(painter, error);
}

static void finish_painting(timeline *self)
{
    for (unsigned worker = 0; worker < self->painter_count; worker++)
        pfw_painter_finish(&self->painters[worker]);

    for (unsigned worker = 0; worker < self->painter_count; worker++) {
        pfw_painter *painter = &self->painters[worker];

        for (size_t i = 0; i < painter->smears.count; i++)
            pfw_picture_add_smear(&self->picture, &painter->smears.items[i]);
        pfw_painter_free(painter);
    }
}

static pfw_status try_painting(timeline *self, const pfw_call *call, pfw_error *error)
{
    const pfw_field fields[FIELD_COUNT] = {
        pfw_field_of(PFW_FIELD_TID),  pfw_field_of(PFW_FIELD_TS),   pfw_field_of(PFW_FIELD_DUR),
        pfw_field_of(PFW_FIELD_NAME), pfw_field_of(PFW_FIELD_HOST), pfw_field_of(PFW_FIELD_PID)};
    const pfw_consumer consumer = {fields,
                                   FIELD_COUNT,
                                   .wants_whole_chunks = true,
                                   .need = judge,
                                   .take_summary = take_whole,
                                   .take_batch = take_rows,
                                   .context = self};
    pfw_query_stats stats = {0};

    pfw_picture_clear(&self->picture);
    for (unsigned worker = 0; worker < self->painter_count; worker++)
        self->painters[worker] = (pfw_painter){.easel = &self->easel};

    pfw_status status = pfw_scan(call->viewer->run, call->selection, &consumer, &stats, error);

    finish_painting(self);
    return status;
}

/* A try that has too many spans stops at once, so only the last one costs much. */
static pfw_status paint(timeline *self, const pfw_call *call, pfw_error *error)
{
    pfw_easel *easel = &self->easel;
    pfw_grid *grid = &self->picture.grid;

    easel->most_spans = MOST_SINGLE_EVENTS;
    PFW_TRY(try_painting(self, call, error));

    pfw_grid_choose_grain(grid, call, self->processes.keys.count);
    while (self->picture.span_count > easel->most_spans) {
        easel->folds_rows = easel->least_span_ns > 0;
        easel->least_span_ns = PFW_MAX(easel->least_span_ns * SPAN_GROWTH, grid->column_ns);
        easel->most_spans = MOST_SPANS;
        PFW_TRY(try_painting(self, call, error));
    }
    return PFW_OK;
}

static pfw_status add_track(timeline *self, const pfw_table *tracks, pfw_bytes word,
                            pfw_error *error)
{
    pfw_picture *picture = &self->picture;
    track_key key;
    int64_t track;

    PFW_TRY(pfw_whole_parse(word, PFW_QUANTITY_COUNT, 0, &track, error));
    if ((uint64_t)track >= tracks->row_count || picture->strip_count == PFW_MAX_TRACKS)
        return pfw_fail(error, PFW_USAGE, "tracks must list at most %d numbers below %zu",
                        PFW_MAX_TRACKS, tracks->row_count);

    for (size_t column = 0; column < PFW_COUNT_OF(key.cells); column++)
        key.cells[column] = tracks->columns[column].cells[track];

    uint32_t strip = pfw_dictionary_add(&self->strips, (pfw_bytes){(const char *)&key, sizeof key});

    if (strip == PFW_NO_ID ||
        pfw_dictionary_add(&self->processes, (pfw_bytes){(const char *)&key, PROCESS_KEY_BYTES}) ==
            PFW_NO_ID)
        return pfw_fail_memory(error);
    picture->strips[strip].track = (size_t)track;
    picture->strip_count = self->strips.keys.count;
    return PFW_OK;
}

static pfw_status read_tracks(timeline *self, pfw_call *call, pfw_error *error)
{
    const char *list = pfw_call_text(call, "tracks");
    int64_t version;

    PFW_TRY(pfw_call_integer(call, "version", 0, UINT32_MAX, &version, error));
    call->is_outdated = version != call->viewer->tracks_hash;
    if (call->is_outdated)
        return pfw_fail(error, PFW_USAGE, "the run has changed; reload the page");
    if (!list)
        return pfw_fail(error, PFW_USAGE, "tracks must be given, as in tracks=0,1,2");

    do {
        size_t length = strcspn(list, ",");

        PFW_TRY(add_track(self, call->viewer->tracks, (pfw_bytes){list, length}, error));
        list += length;
    } while (*list++);
    return PFW_OK;
}

/* The judge alone would do, but the planner can skip a whole trace by its pids. */
static pfw_status select_processes(const timeline *self, pfw_call *call, pfw_error *error)
{
    const pfw_cell *pids = call->viewer->tracks->columns[PFW_TRACK_PID].cells;
    char list[PFW_MAX_TRACKS * sizeof "-9223372036854775808,"];
    size_t length = 0;

    for (size_t strip = 0; strip < self->picture.strip_count; strip++) {
        pfw_cell pid = pids[self->picture.strips[strip].track];

        if (pid < 0 || pid > INT32_MAX)
            return PFW_OK;
        length += (size_t)snprintf(list + length, sizeof list - length, ",%" PRId64, pid);
    }
    return pfw_call_narrow(call, "pid", list + 1, error);
}

/* An aggregated row that starts up to an interval early still reaches the window. */
static pfw_status select_window(const pfw_grid *grid, pfw_call *call, pfw_error *error)
{
    char range[64];

    snprintf(range, sizeof range, "%" PRId64 "ns..%" PRId64 "ns",
             grid->begin_ns - grid->origin_ns - grid->interval_ns, grid->end_ns - grid->origin_ns);
    return pfw_call_narrow(call, "during", range, error);
}

static pfw_status answer(timeline *self, pfw_call *call, pfw_error *error)
{
    PFW_TRY(pfw_grid_read(&self->picture.grid, call, error));
    PFW_TRY(read_tracks(self, call, error));
    PFW_TRY(pfw_call_select(call, error));
    PFW_TRY(select_processes(self, call, error));
    PFW_TRY(select_window(&self->picture.grid, call, error));

    self->painter_count = pfw_run_describe(call->viewer->run)->threads;
    self->painters = calloc(self->painter_count, sizeof *self->painters);
    if (!self->painters)
        return pfw_fail_memory(error);

    PFW_TRY(paint(self, call, error));
    return pfw_picture_write(&self->picture, call, error);
}

pfw_status pfw_answer_timeline(pfw_call *call, pfw_error *error)
{
    timeline self = {.easel = {.picture = &self.picture, .lock = PTHREAD_MUTEX_INITIALIZER}};
    pfw_status status = answer(&self, call, error);

    pfw_picture_clear(&self.picture);
    pfw_dictionary_free(&self.strips);
    pfw_dictionary_free(&self.processes);
    free(self.painters);
    return status;
}
