#include "view/painter.h"

/* A span this many columns wide may hold events that came as summaries. */
enum {
    LEAST_OUTER_COLUMNS = 16
};

/* A painter's state for one strip. */
struct pfw_brush {
    /* Of the chunk at hand: what all of its events reach, and those that are open. */
    int64_t first_end_ns;
    int64_t last_begin_ns;
    const pfw_stroke *open[PFW_AGGREGATED_LANE - 1];
    unsigned depth;

    /* Neighbouring events mostly share a column, so the lock is taken once for them all. */
    int columns[PFW_DENSITY_LANES];
    pfw_patch patches[PFW_DENSITY_LANES];
};

static bool holds(const pfw_stroke *outer, const pfw_stroke *inner)
{
    return outer->begin_ns <= inner->begin_ns && inner->end_ns <= outer->end_ns &&
           inner->begin_ns < outer->end_ns;
}

static void hand_over(pfw_painter *painter, size_t strip, unsigned lane)
{
    struct pfw_brush *brush = &painter->brushes.items[strip];
    pfw_easel *easel = painter->easel;

    if (brush->patches[lane].busy <= 0)
        return;
    pthread_mutex_lock(&easel->lock);
    pfw_picture_add_patch(easel->picture, strip, lane, brush->columns[lane], &brush->patches[lane]);
    pthread_mutex_unlock(&easel->lock);
    brush->patches[lane] = (pfw_patch){0};
}

/* Each event counts for a nanosecond more than it took, so that instants show. */
static void paint_density(pfw_painter *painter, const pfw_stroke *stroke, unsigned lane)
{
    const pfw_grid *grid = &painter->easel->picture->grid;
    const pfw_aggregated *row = stroke->aggregated;
    struct pfw_brush *brush = &painter->brushes.items[stroke->strip];
    pfw_patch *patch = &brush->patches[lane];
    pfw_sweep sweep = pfw_sweep_over(grid, stroke->begin_ns, stroke->end_ns);
    int64_t length_ns = row ? pfw_length_of(row->dur.sum) : stroke->end_ns - stroke->begin_ns;
    float busy = (float)(((double)length_ns + 1) * grid->columns_per_ns);

    for (int column = sweep.first; column <= sweep.last; column++) {
        float share = (float)pfw_sweep_share(&sweep, column);

        if (column != brush->columns[lane])
            hand_over(painter, stroke->strip, lane);
        brush->columns[lane] = column;
        patch->events += row ? (float)row->calls * share : share;
        patch->busy += busy * share;
        pfw_patch_add_share(patch, stroke->name, busy * share);
    }
}

static void paint_span(pfw_painter *painter, const pfw_stroke *stroke, unsigned depth,
                       bool is_outer)
{
    const pfw_aggregated *row = stroke->aggregated;
    pfw_easel *easel = painter->easel;
    pfw_span span = {.begin_ns = stroke->begin_ns,
                     .length_ns = row ? row->dur.sum : stroke->end_ns - stroke->begin_ns,
                     .calls = row ? row->calls : 0,
                     .name = stroke->name,
                     .lane = (uint8_t)depth,
                     .is_outer = is_outer};

    pthread_mutex_lock(&easel->lock);
    pfw_picture_add_span(easel->picture, stroke->strip, span);
    painter->is_full = easel->picture->span_count > easel->most_spans;
    pthread_mutex_unlock(&easel->lock);
}

/* Parents come before their children here, so a stack gives each event's depth. */
static void paint_event(pfw_painter *painter, const pfw_stroke *stroke)
{
    const pfw_grid *grid = &painter->easel->picture->grid;
    struct pfw_brush *brush = &painter->brushes.items[stroke->strip];
    double length_ns = (double)(stroke->end_ns - stroke->begin_ns);
    bool is_outer = false;

    while (brush->depth && !holds(brush->open[brush->depth - 1], stroke))
        brush->depth--;

    if (length_ns < painter->easel->least_span_ns) {
        paint_density(painter, stroke, brush->depth);
    } else {
        is_outer = stroke->begin_ns < brush->first_end_ns ||
                   stroke->end_ns > brush->last_begin_ns ||
                   length_ns > PFW_MAX(grid->grain_ns, LEAST_OUTER_COLUMNS * grid->column_ns);
        paint_span(painter, stroke, brush->depth, is_outer);
    }
    if (!is_outer && brush->depth < PFW_COUNT_OF(brush->open))
        brush->open[brush->depth++] = stroke;
}

static void start_brushes(pfw_painter *painter)
{
    for (size_t strip = 0; strip < painter->brushes.count; strip++) {
        struct pfw_brush *brush = &painter->brushes.items[strip];

        brush->first_end_ns = INT64_MAX;
        brush->last_begin_ns = INT64_MIN;
        brush->depth = 0;
    }
    for (size_t i = 0; i < painter->strokes.count; i++) {
        const pfw_stroke *stroke = &painter->strokes.items[i];
        struct pfw_brush *brush = &painter->brushes.items[stroke->strip];

        brush->first_end_ns = PFW_MIN(brush->first_end_ns, stroke->end_ns);
        brush->last_begin_ns = PFW_MAX(brush->last_begin_ns, stroke->begin_ns);
    }
}

/* By start. Of two that start together, the one that was written later holds the other. */
static bool order_strokes(pfw_painter *painter)
{
    size_t count = painter->strokes.count;

    if (!PFW_RESERVE(painter->order, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        const pfw_stroke *stroke = &painter->strokes.items[count - 1 - i];

        painter->order.items[i] = (pfw_pair){.key = stroke->begin_ns, .item = stroke};
    }
    return pfw_sort_pairs(painter->order.items, count);
}

pfw_status pfw_painter_paint(pfw_painter *painter, pfw_error *error)
{
    if (!PFW_EXTEND(painter->brushes, painter->easel->picture->strip_count) ||
        !order_strokes(painter))
        return pfw_fail_memory(error);

    start_brushes(painter);
    for (size_t i = 0; i < painter->strokes.count && !painter->is_full; i++) {
        const pfw_stroke *stroke = painter->order.items[i].item;

        if (!stroke->aggregated)
            paint_event(painter, stroke);
        else if (painter->easel->folds_rows)
            paint_density(painter, stroke, PFW_AGGREGATED_LANE);
        else
            paint_span(painter, stroke, 0, false);
    }
    return painter->is_full ? PFW_END : PFW_OK;
}

void pfw_painter_finish(pfw_painter *painter)
{
    for (size_t strip = 0; strip < painter->brushes.count; strip++) {
        for (unsigned lane = 0; lane < PFW_DENSITY_LANES; lane++)
            hand_over(painter, strip, lane);
    }
    painter->easel->picture->is_blurred |= painter->is_blurred;
}

void pfw_painter_free(pfw_painter *painter)
{
    free(painter->strokes.items);
    free(painter->smears.items);
    free(painter->order.items);
    free(painter->brushes.items);
}
