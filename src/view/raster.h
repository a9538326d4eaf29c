/* One worker's share of a picture: from slices to spans and density. */
#ifndef PFW_VIEW_RASTER_H
#define PFW_VIEW_RASTER_H

#include <pthread.h>

#include "view/picture.h"

/* What the workers on one picture share. */
typedef struct {
    pfw_picture *picture;
    pthread_mutex_t lock;
    double least_span_ns; /* a shorter event is density */
    bool folds_rows;      /* aggregated rows are density too */
    size_t most_spans;
} pfw_raster_target;

/* A worker's state for one strip. */
typedef struct {
    /* Neighbouring events mostly share a column, so the lock is taken once for them all. */
    int columns[PFW_DENSITY_LEVELS];
    pfw_density densities[PFW_DENSITY_LEVELS];
} pfw_raster_strip;

/* Zero but for the target at first. */
typedef struct {
    pfw_raster_target *target;
    PFW_ARRAY(pfw_raster_strip) strips;
    bool is_blurred;
    bool is_full; /* the picture has more than most_spans */
    char apart[PFW_CACHE_LINE];
} pfw_rasterizer;

/* Draws an aggregated row, whose slice is its interval. */
void pfw_rasterizer_draw_row(pfw_rasterizer *self, size_t strip, pfw_slice slice,
                             const pfw_aggregated *row);

/* As a span, or as density if it is short. */
void pfw_rasterizer_draw_event(pfw_rasterizer *self, size_t strip, const pfw_span *event);
void pfw_rasterizer_draw_summary(pfw_rasterizer *self, const pfw_summary_slice *summary);

/* Hands over the density that it still holds. */
void pfw_rasterizer_finish(pfw_rasterizer *self);
void pfw_rasterizer_free(pfw_rasterizer *self);

#endif
