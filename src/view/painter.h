/* One worker's share of a picture: from a chunk's events to spans and density. */
#ifndef PFW_VIEW_PAINTER_H
#define PFW_VIEW_PAINTER_H

#include <pthread.h>

#include "base/sort.h"
#include "view/picture.h"

typedef struct {
    int64_t begin_ns;
    int64_t end_ns;
    uint32_t strip;
    uint32_t name;
    const pfw_aggregated *aggregated; /* or NULL */
} pfw_stroke;

/* What the painters of one picture share. */
typedef struct {
    pfw_picture *picture;
    pthread_mutex_t lock;
    double least_span_ns; /* a shorter event is density */
    bool folds_rows;      /* aggregated rows are density too */
    size_t most_spans;
} pfw_easel;

/* Zero but for the easel at first. */
typedef struct {
    pfw_easel *easel;
    PFW_ARRAY(pfw_stroke) strokes; /* the caller's: one chunk's events, in line order */
    PFW_ARRAY(pfw_smear) smears;   /* the caller's too */
    PFW_ARRAY(pfw_pair) order;
    PFW_ARRAY(struct pfw_brush) brushes;
    bool is_blurred;
    bool is_full;
    char apart[PFW_CACHE_LINE];
} pfw_painter;

/* Paints the strokes. PFW_END if the picture has more than most_spans. */
PFW_MUST_USE pfw_status pfw_painter_paint(pfw_painter *painter, pfw_error *error);

/* Hands over the density that it still holds. */
void pfw_painter_finish(pfw_painter *painter);
void pfw_painter_free(pfw_painter *painter);

#endif
