/* The timeline of some tracks in one window. Events that are wide enough to see are spans. The rest
 * are density: for each level and column, how much of the time went to which names. */
#ifndef PFW_VIEW_PICTURE_H
#define PFW_VIEW_PICTURE_H

#include "context/nest.h"
#include "view/grid.h"

enum {
    PFW_MAX_TRACKS = 128,
    PFW_MOST_SINGLE_EVENTS = 12000, /* up to these, even the shortest event is a span */
    PFW_SPAN_LEVELS = 64,           /* deeper events share the last */
    /* These overlap the calls of their thread without nesting in them, and so go below. */
    PFW_LAUNCHED_LEVEL = 32,                /* GPU work */
    PFW_ASYNC_LEVEL = 48,                   /* async spans and messages */
    PFW_AGGREGATED_LEVEL = PFW_SPAN_LEVELS, /* for such rows, where they are too many to send */
    PFW_DENSITY_LEVELS,
    PFW_DENSITY_NAMES = 3
};

/* One level of one column. Only its busiest names are kept. Empty when zeroed. */
typedef struct {
    float events;
    float busy; /* in columns, of every name */
    uint32_t names[PFW_DENSITY_NAMES];
    float shares[PFW_DENSITY_NAMES];
} pfw_density;

typedef struct {
    pfw_slice slice; /* an aggregated row is as long as its calls */
    int64_t calls;   /* 0 unless it is an aggregated row */
    int64_t self_ns; /* in a summary */
    uint32_t thread; /* likewise */
    uint8_t level;   /* its depth, until it is laid out */
} pfw_span;

typedef struct {
    size_t track; /* among the viewer's; of several, the lowest */
    PFW_ARRAY(pfw_span) spans;
    /* Each NULL, or a segment tree: node i stands for 2i and 2i + 1, and the columns are its second
     * half. So a long event costs the logarithm of its columns. */
    pfw_density *levels[PFW_DENSITY_LEVELS];
} pfw_strip;

/* Empty when zeroed, but for its first three members. One thread at a time. */
typedef struct {
    pfw_grid grid;
    bool is_summary; /* each strip is one level of density, of self times */
    bool has_depths; /* else density has one level */
    pfw_strip strips[PFW_MAX_TRACKS];
    size_t strip_count;
    size_t span_count;
    bool is_blurred;
    bool failed; /* memory was short */
} pfw_picture;

/* Forgets what was drawn, and keeps the grid and the tracks. */
void pfw_picture_clear(pfw_picture *picture);

static inline void pfw_density_add_share(pfw_density *density, uint32_t name, float share)
{
    size_t least = 0;

    for (size_t slot = 0; slot < PFW_DENSITY_NAMES; slot++) {
        if (density->names[slot] == name) {
            density->shares[slot] += share;
            return;
        }
        least = density->shares[slot] < density->shares[least] ? slot : least;
    }
    if (share > density->shares[least]) {
        density->names[least] = name;
        density->shares[least] = share;
    }
}

void pfw_picture_add_span(pfw_picture *picture, size_t strip, pfw_span span);
void pfw_picture_add_density(pfw_picture *picture, size_t strip, unsigned level, int column,
                             const pfw_density *density);

/* Events of one name that are known only as a whole. */
typedef struct {
    uint32_t strip;
    unsigned level;
    uint32_t name;
    int64_t begin_ns;
    int64_t end_ns;
    float events;
    float busy;
} pfw_summary_slice;

void pfw_picture_add_summary(pfw_picture *picture, const pfw_summary_slice *summary);

/* Gives the columns all of the density, at levels of the strip's own, and leaves the spans to be
 * nested. Once, when all has been added and the spans are in order of their starts. */
void pfw_picture_finish_strip(pfw_picture *picture, size_t place);

/* Lays out the spans, and appends the picture to the call's reply. */
PFW_MUST_USE pfw_status pfw_picture_write(pfw_picture *picture, pfw_call *call, pfw_error *error);

#endif
