/* A picture as JSON. Lists are flat, with a fixed number of integers for each item:
 *
 *     spans    start, length, level, name
 *     rows     start, sum of durations, calls, name             (aggregated rows)
 *     density  level, column, events, busy, then name and share three times
 *
 * Times are nanoseconds, busy and shares are thousandths of a column, and a name is a place in the
 * list of names. The density of aggregated rows has level -1. */
#include <math.h>

#include "base/dictionary.h"
#include "view/picture.h"

enum {
    WHOLE_COLUMN = 1000
};

typedef struct {
    pfw_picture *picture;
    pfw_buffer *out;
    pfw_dictionary names;           /* of text numbers */
    uint8_t shown[PFW_SPAN_LEVELS]; /* each level's place among those that the strip uses */
} writer;

static int outer_first(const void *left, const void *right)
{
    const pfw_span *a = left;
    const pfw_span *b = right;

    if (a->slice.start_ns != b->slice.start_ns)
        return PFW_COMPARE(a->slice.start_ns, b->slice.start_ns);
    if (a->level != b->level)
        return PFW_COMPARE(a->level, b->level);

    int order = pfw_slice_compare(&a->slice, &b->slice);

    return order ? order : PFW_COMPARE(a->slice.name, b->slice.name);
}

/* Gives sorted spans their depths on their own thread. Whatever holds a span is as long, and so is
 * a span too. False if memory is short. */
static bool nest(pfw_strip *strip)
{
    pfw_frames frames = {0};
    bool has_room = true;

    for (size_t i = 0; has_room && i < strip->spans.count; i++) {
        pfw_span *span = &strip->spans.items[i];

        if (span->calls || span->level)
            continue;

        pfw_nesting nesting = pfw_frames_locate(&frames, &span->slice);

        span->level = (uint8_t)PFW_MIN(nesting.depth, (size_t)PFW_SPAN_LEVELS - 1);
        has_room = pfw_frames_enter(&frames, &span->slice, nesting);
    }
    free(frames.items);
    return has_room;
}

/* Spans of one depth can overlap, so each takes the first free level from its depth on. last has
 * the last span of each level, clipped to its parent. */
static void take_level(pfw_slice *last, pfw_span *span)
{
    pfw_slice slice = span->slice;

    while (span->level + 1 < PFW_SPAN_LEVELS && last[span->level].end_ns > slice.start_ns)
        span->level++;
    if (span->level && pfw_slice_overruns_by_a_tick(&last[span->level - 1], &slice))
        slice.end_ns = last[span->level - 1].end_ns;
    last[span->level] = slice;
}

/* Levels that the selection leaves empty are closed up. */
static void lay_out(writer *self, size_t place)
{
    pfw_strip *strip = &self->picture->strips[place];
    pfw_slice last[PFW_SPAN_LEVELS];

    for (size_t level = 0; level < PFW_SPAN_LEVELS; level++)
        last[level] = (pfw_slice){.end_ns = INT64_MIN};
    if (strip->spans.count)
        qsort(strip->spans.items, strip->spans.count, sizeof *strip->spans.items, outer_first);
    pfw_picture_finish_strip(self->picture, place);
    self->picture->failed |= !nest(strip);
    for (size_t i = 0; i < strip->spans.count; i++) {
        if (!strip->spans.items[i].calls)
            take_level(last, &strip->spans.items[i]);
    }

    for (size_t level = 0, used = 0; level < PFW_SPAN_LEVELS; level++) {
        self->shown[level] = (uint8_t)used;
        used += last[level].end_ns != INT64_MIN || strip->levels[level];
    }
}

static void write_number(writer *self, int64_t number)
{
    pfw_json_add_integer(self->out, NULL, number);
}

static void write_name(writer *self, uint32_t name)
{
    uint32_t id = pfw_dictionary_add(&self->names, (pfw_bytes){(const char *)&name, sizeof name});

    self->out->failed |= id == PFW_NO_ID;
    write_number(self, id);
}

static void write_spans(writer *self, const pfw_strip *strip, bool are_aggregated)
{
    pfw_json_begin_array(self->out, are_aggregated ? "rows" : "spans");
    for (size_t i = 0; i < strip->spans.count; i++) {
        const pfw_span *span = &strip->spans.items[i];

        if ((span->calls > 0) != are_aggregated)
            continue;
        write_number(self, span->slice.start_ns - self->picture->grid.origin_ns);
        write_number(self, span->slice.end_ns - span->slice.start_ns);
        write_number(self, are_aggregated ? span->calls : self->shown[span->level]);
        write_name(self, span->slice.name);
    }
    pfw_json_end_array(self->out);
}

/* Anything at all is at least 1. */
static int64_t thousandths(float share)
{
    return (int64_t)ceilf(fminf(share, WHOLE_COLUMN) * WHOLE_COLUMN);
}

static void write_density(writer *self, const pfw_density *nodes, int level)
{
    for (int column = 0; nodes && column < self->picture->grid.columns; column++) {
        const pfw_density *density = &nodes[self->picture->grid.columns + column];

        if (density->busy <= 0)
            continue;
        write_number(self, level == PFW_AGGREGATED_LEVEL ? -1 : self->shown[level]);
        write_number(self, column);
        write_number(self, PFW_MAX(llroundf(density->events), 1));
        write_number(self, thousandths(density->busy));
        for (size_t slot = 0; slot < PFW_DENSITY_NAMES; slot++) {
            if (density->shares[slot] > 0)
                write_name(self, density->names[slot]);
            else
                write_number(self, 0);
            write_number(self, thousandths(density->shares[slot]));
        }
    }
}

static void write_strip(writer *self, size_t place)
{
    pfw_strip *strip = &self->picture->strips[place];

    lay_out(self, place);
    pfw_json_begin_object(self->out, NULL);
    pfw_json_add_integer(self->out, "track", strip->track);
    write_spans(self, strip, false);
    write_spans(self, strip, true);
    pfw_json_begin_array(self->out, "density");
    for (int level = 0; level < PFW_DENSITY_LEVELS; level++)
        write_density(self, strip->levels[level], level);
    pfw_json_end_array(self->out);
    pfw_json_end_object(self->out);
}

pfw_status pfw_picture_write(pfw_picture *picture, pfw_call *call, pfw_error *error)
{
    writer self = {picture, .out = &call->reply};

    pfw_json_begin_object(self.out, NULL);
    pfw_json_add_boolean(self.out, "blurred", picture->is_blurred);
    pfw_json_begin_array(self.out, "strips");
    for (size_t i = 0; i < picture->strip_count; i++)
        write_strip(&self, i);
    pfw_json_end_array(self.out);

    pfw_json_begin_array(self.out, "names");
    for (size_t id = 0; id < self.names.keys.count; id++) {
        uint32_t name;

        memcpy(&name, self.names.keys.items[id].data, sizeof name);
        pfw_call_add_label(call, NULL, PFW_FIRST_TEXT + name);
    }
    pfw_json_end_array(self.out);
    pfw_json_end_object(self.out);
    pfw_dictionary_free(&self.names);
    return picture->failed ? pfw_fail_memory(error) : PFW_OK;
}
