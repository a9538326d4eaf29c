/* A picture as JSON. Lists are flat, with a fixed number of integers for each item:
 *
 *     spans    start, length, lane, name
 *     rows     start, sum of durations, calls, name             (aggregated rows)
 *     density  lane, column, events, busy, then name and share three times
 *
 * Times are nanoseconds, busy and shares are thousandths of a column, and a name is a place in the
 * list of names. The density of aggregated rows has lane -1. */
#include <math.h>

#include "base/number.h"
#include "view/picture.h"

enum {
    WHOLE_COLUMN = 1000
};

typedef struct {
    const pfw_grid *grid;
    pfw_buffer *out;
    pfw_dictionary names;           /* of text numbers */
    uint8_t cover[PFW_MAX_COLUMNS]; /* the lanes that outer spans take in each column */
} writer;

static int compare_spans(const void *left, const void *right)
{
    const pfw_span *a = left;
    const pfw_span *b = right;

    if (a->begin_ns != b->begin_ns)
        return a->begin_ns < b->begin_ns ? -1 : 1;
    if (a->length_ns != b->length_ns)
        return a->length_ns > b->length_ns ? -1 : 1;
    /* Of two with the same times, the one that was written later holds the other. */
    return PFW_COMPARE(a->lane, b->lane);
}

/* The first free lane below every span that holds this one. */
static uint8_t choose_lane(const int64_t *lane_ends, size_t used, const pfw_span *span)
{
    int64_t end_ns = span->begin_ns + span->length_ns;
    size_t lane = used;

    while (lane > 0 && (lane_ends[lane - 1] < end_ns || lane_ends[lane - 1] <= span->begin_ns))
        lane--;
    while (lane < used && lane_ends[lane] > span->begin_ns)
        lane++;
    return (uint8_t)PFW_MIN(lane, (size_t)PFW_SPAN_LANES - 1);
}

static void cover_with(writer *self, const pfw_span *span)
{
    pfw_sweep sweep = pfw_sweep_over(self->grid, span->begin_ns, span->begin_ns + span->length_ns);

    for (int column = sweep.first; column <= sweep.last; column++) {
        if (sweep.begin <= column && sweep.end >= column + 1)
            self->cover[column] = PFW_MAX(self->cover[column], span->lane + 1);
    }
}

static void lay_out(writer *self, pfw_strip *strip)
{
    int64_t lane_ends[PFW_SPAN_LANES];
    size_t used = 0;

    memset(self->cover, 0, sizeof self->cover);
    if (strip->spans.count)
        qsort(strip->spans.items, strip->spans.count, sizeof *strip->spans.items, compare_spans);

    for (size_t i = 0; i < strip->spans.count; i++) {
        pfw_span *span = &strip->spans.items[i];

        if (span->calls)
            continue;
        span->lane = choose_lane(lane_ends, used, span);
        lane_ends[span->lane] = span->begin_ns + span->length_ns;
        used = PFW_MAX(used, (size_t)span->lane + 1);
        if (span->is_outer)
            cover_with(self, span);
    }
}

static void write_number(writer *self, int64_t number)
{
    pfw_integer_write(self->out, number);
    pfw_buffer_add_byte(self->out, ',');
}

static void write_name(writer *self, uint32_t name)
{
    uint32_t id = pfw_dictionary_add(&self->names, (pfw_bytes){(const char *)&name, sizeof name});

    self->out->failed |= id == PFW_NO_ID;
    write_number(self, id);
}

/* Drops the comma after a list's last item. */
static void end_list(writer *self, const char *next)
{
    pfw_buffer *out = self->out;

    out->length -= !out->failed && out->data[out->length - 1] == ',';
    pfw_buffer_format(out, "]%s", next);
}

static void write_spans(writer *self, const pfw_strip *strip, bool are_aggregated)
{
    for (size_t i = 0; i < strip->spans.count; i++) {
        const pfw_span *span = &strip->spans.items[i];

        if ((span->calls > 0) != are_aggregated)
            continue;
        write_number(self, span->begin_ns - self->grid->origin_ns);
        write_number(self, span->length_ns);
        write_number(self, are_aggregated ? span->calls : span->lane);
        write_name(self, span->name);
    }
}

/* Anything at all is at least 1. */
static int64_t thousandths(float share)
{
    return (int64_t)ceilf(fminf(share, WHOLE_COLUMN) * WHOLE_COLUMN);
}

static void write_density(writer *self, const pfw_patch *patches, int lane)
{
    for (int column = 0; patches && column < self->grid->columns; column++) {
        const pfw_patch *patch = &patches[column];

        if (patch->busy <= 0)
            continue;
        write_number(self, lane == PFW_AGGREGATED_LANE ? -1 : lane + self->cover[column]);
        write_number(self, column);
        write_number(self, PFW_MAX(llroundf(patch->events), 1));
        write_number(self, thousandths(patch->busy));
        for (size_t slot = 0; slot < PFW_PATCH_NAMES; slot++) {
            if (patch->shares[slot] > 0)
                write_name(self, patch->names[slot]);
            else
                write_number(self, 0);
            write_number(self, thousandths(patch->shares[slot]));
        }
    }
}

static void write_strip(writer *self, pfw_strip *strip)
{
    lay_out(self, strip);
    pfw_buffer_format(self->out, "{\"track\":%zu,\"spans\":[", strip->track);
    write_spans(self, strip, false);
    end_list(self, ",\"rows\":[");
    write_spans(self, strip, true);
    end_list(self, ",\"density\":[");
    for (int lane = 0; lane < PFW_DENSITY_LANES; lane++)
        write_density(self, strip->lanes[lane], lane);
    end_list(self, "},");
}

pfw_status pfw_picture_write(pfw_picture *picture, pfw_call *call, pfw_error *error)
{
    writer self = {.grid = &picture->grid, .out = &call->reply};

    pfw_buffer_format(self.out, "{\"blurred\":%s,\"strips\":[",
                      picture->is_blurred ? "true" : "false");
    for (size_t i = 0; i < picture->strip_count; i++)
        write_strip(&self, &picture->strips[i]);
    end_list(&self, ",\"names\":[");

    for (size_t id = 0; id < self.names.keys.count; id++) {
        uint32_t name;

        memcpy(&name, self.names.keys.items[id].data, sizeof name);
        pfw_call_add_label(call, PFW_FIRST_TEXT + name);
        pfw_buffer_add_byte(self.out, ',');
    }
    end_list(&self, "}");
    pfw_dictionary_free(&self.names);
    return picture->failed ? pfw_fail_memory(error) : PFW_OK;
}
