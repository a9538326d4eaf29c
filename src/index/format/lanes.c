#include "index/format/lanes.h"

#include "trace/meaning.h"

enum {
    TWIN_CANDIDATES = 8, /* the lanes of a series are mostly next to each other */
    SHORTEST_TWIN = 8,
    SAMPLED_VALUES = 48,
};

/* A lane that was written in full, and where its form stands in the piece. */
typedef struct {
    const pfw_lane *lane;
    size_t offset;
} written_lane;

static int bits_of(uint64_t value)
{
    return 64 - __builtin_clzll(value | 1);
}

/* Steps between unrelated values take about as many bits as those, so they must clearly win. */
static bool steps_are_smaller(const pfw_lane *lane)
{
    const uint64_t *values = (const uint64_t *)lane->values;
    int saved_bits = 0;
    bool is_constant = true;

    for (size_t at = 1; at < PFW_MIN(lane->count, (size_t)SAMPLED_VALUES); at++) {
        saved_bits += bits_of(pfw_zigzag(lane->values[at])) - 2 -
                      bits_of(pfw_zigzag((int64_t)(values[at] - values[at - 1])));
        is_constant &= values[at] == values[0];
    }
    return saved_bits > 0 && !is_constant;
}

static bool holds_sizes(const pfw_parsed *parsed, const pfw_lane *lane)
{
    if (!pfw_bytes_is(parsed->arguments.keys.keys.items[lane->key], "ret"))
        return false;

    pfw_series series = pfw_parsed_series(parsed, lane->series);
    pfw_call_type call = pfw_call_type_of(series.cat, series.name);
    return (series.flags & (PFW_SERIES_HAS_SIZE | PFW_SERIES_AGGREGATED)) == PFW_SERIES_HAS_SIZE &&
           call.transfer == PFW_TRANSFER_BYTES && call.count == PFW_MEMBER_RET;
}

static void put_values(pfw_codec *codec, pfw_buffer *out, const pfw_lane *lane, int64_t *scratch)
{
    const uint64_t *values = (const uint64_t *)lane->values;

    if (!steps_are_smaller(lane)) {
        pfw_put_unsigned(out, PFW_LANE_VALUES);
        pfw_codec_put_integers(codec, out, lane->values, lane->count, PFW_PACK_NOISE);
        return;
    }
    for (size_t at = 0; at < lane->count; at++)
        scratch[at] = (int64_t)(values[at] - (at ? values[at - 1] : 0));
    pfw_put_unsigned(out, PFW_LANE_STEPS);
    pfw_codec_put_integers(codec, out, scratch, lane->count, PFW_PACK_REPEATS);
}

static void put_rows(pfw_codec *codec, pfw_buffer *out, const pfw_lane *lane,
                     const pfw_entry *entry, int64_t *scratch)
{
    pfw_put_unsigned(out, lane->count == entry->rows ? 0 : lane->count);
    if (lane->count == entry->rows)
        return;
    for (size_t at = 0; at < lane->count; at++)
        scratch[at] = lane->rows[at] - (at ? lane->rows[at - 1] : 0);
    pfw_codec_put_integers(codec, out, scratch, lane->count, PFW_PACK_NOISE);
}

static const written_lane *find_twin(const written_lane *recent, const pfw_lane *lane)
{
    for (size_t at = 0; lane->count >= SHORTEST_TWIN && at < TWIN_CANDIDATES; at++) {
        const pfw_lane *other = recent[at].lane;

        if (other && other->series == lane->series && other->count == lane->count &&
            memcmp(other->values, lane->values, lane->count * sizeof *lane->values) == 0)
            return &recent[at];
    }
    return NULL;
}

void pfw_lanes_put(pfw_codec *codec, pfw_buffer *out, const pfw_parsed *parsed,
                   const pfw_summary *summary, int64_t *scratch)
{
    const pfw_arguments *arguments = &parsed->arguments;
    written_lane recent[TWIN_CANDIDATES] = {0};
    size_t written = 0;

    for (size_t id = 0; id < arguments->lane_ids.keys.count; id++) {
        const pfw_lane *lane = &arguments->lanes.items[id];
        const pfw_entry *entry = &summary->entries.items[lane->series];

        if (arguments->by_key.items[lane->key].flags & PFW_ARGUMENT_IN_TEXT)
            continue;
        pfw_put_unsigned(out, lane->key);
        pfw_put_unsigned(out, lane->series);
        put_rows(codec, out, lane, entry, scratch);

        const written_lane *twin = find_twin(recent, lane);
        if (twin) {
            pfw_put_unsigned(out, PFW_LANE_TWIN);
            pfw_put_unsigned(out, twin->offset);
            continue;
        }
        recent[written++ % TWIN_CANDIDATES] = (written_lane){lane, out->length};
        if (lane->count == entry->rows && holds_sizes(parsed, lane))
            pfw_put_unsigned(out, PFW_LANE_SIZES);
        else
            put_values(codec, out, lane, scratch);
    }
}

static void get_values(pfw_wire *in, pfw_stored_lane *lane, pfw_lane_form last_form)
{
    lane->form = (pfw_lane_form)pfw_get_below(in, last_form + 1);
    lane->values = lane->form <= PFW_LANE_STEPS ? pfw_get_string(in) : (pfw_bytes){0};
}

void pfw_lane_get(pfw_wire *in, pfw_bytes piece, pfw_stored_lane *lane)
{
    lane->argument = pfw_get_unsigned(in);
    lane->part = pfw_get_unsigned(in);
    lane->count = pfw_get_unsigned(in);
    lane->rows = lane->count ? pfw_get_string(in) : (pfw_bytes){0};

    get_values(in, lane, PFW_LANE_TWIN);
    if (lane->form != PFW_LANE_TWIN)
        return;

    pfw_wire twin = pfw_wire_over(pfw_bytes_after(piece, pfw_get_below(in, piece.length)));
    get_values(&twin, lane, PFW_LANE_SIZES);
    if (twin.failed)
        pfw_wire_fail(in);
}
