/* A chunk's integer arguments as stored: one lane after another, each for one key in one series. */
#ifndef PFW_INDEX_FORMAT_LANES_H
#define PFW_INDEX_FORMAT_LANES_H

#include "index/format/codec.h"
#include "index/format/summary.h"

typedef enum {
    PFW_LANE_VALUES,
    PFW_LANE_STEPS, /* each value less the one before */
    PFW_LANE_SIZES, /* the part's sizes, which the columns hold */
    PFW_LANE_TWIN,  /* the same as an earlier lane, as ret often is to count or offset */
} pfw_lane_form;

typedef struct {
    uint64_t argument; /* positions in the chunk's summary */
    uint64_t part;
    uint64_t count;     /* 0 if every row of the part has a value */
    pfw_bytes rows;     /* otherwise a column: each row less the one before */
    pfw_lane_form form; /* never a twin, which is followed when read */
    pfw_bytes values;   /* a column */
} pfw_stored_lane;

/* scratch has room for a value for each of the parsed chunk's rows. */
void pfw_lanes_put(pfw_codec *codec, pfw_buffer *out, const pfw_parsed *parsed,
                   const pfw_summary *summary, int64_t *scratch);

/* Reads the next lane of the piece. */
void pfw_lane_get(pfw_wire *in, pfw_bytes piece, pfw_stored_lane *lane);

#endif
