#include "view/raster.h"

/* A span this many columns wide may hold events that came as summaries. */
enum {
    LEAST_OUTER_COLUMNS = 16
};

static void hand_over(pfw_rasterizer *self, size_t strip, unsigned level)
{
    pfw_raster_strip *state = &self->strips.items[strip];
    pfw_raster_target *target = self->target;

    if (state->densities[level].busy <= 0)
        return;
    pthread_mutex_lock(&target->lock);
    pfw_picture_add_density(target->picture, strip, level, state->columns[level],
                            &state->densities[level]);
    pthread_mutex_unlock(&target->lock);
    state->densities[level] = (pfw_density){0};
}

/* Each event counts for a nanosecond more than it took, so that instants show. */
static void draw_density(pfw_rasterizer *self, size_t strip, unsigned level, const pfw_slice *slice,
                         const pfw_aggregated *row)
{
    const pfw_grid *grid = &self->target->picture->grid;
    pfw_raster_strip *state = &self->strips.items[strip];
    pfw_density *density = &state->densities[level];
    pfw_column_range range = pfw_columns_under(grid, slice->start_ns, slice->end_ns);
    int64_t length_ns = row ? pfw_length_of(row->dur.sum) : slice->end_ns - slice->start_ns;
    float busy = (float)(((double)length_ns + 1) * grid->columns_per_ns);

    for (int column = range.first; column <= range.last; column++) {
        float share = (float)pfw_column_share(&range, column);

        if (column != state->columns[level])
            hand_over(self, strip, level);
        state->columns[level] = column;
        density->events += row ? (float)row->calls * share : share;
        density->busy += busy * share;
        pfw_density_add_share(density, slice->name, busy * share);
    }
}

static void draw_span(pfw_rasterizer *self, size_t strip, pfw_span span)
{
    pfw_raster_target *target = self->target;

    pthread_mutex_lock(&target->lock);
    pfw_picture_add_span(target->picture, strip, span);
    self->is_full = target->picture->span_count > target->most_spans;
    pthread_mutex_unlock(&target->lock);
}

void pfw_rasterizer_draw_row(pfw_rasterizer *self, size_t strip, pfw_slice slice,
                             const pfw_aggregated *row)
{
    if (self->target->folds_rows) {
        draw_density(self, strip, PFW_AGGREGATED_LEVEL, &slice, row);
        return;
    }
    if (__builtin_add_overflow(slice.start_ns, row->dur.sum, &slice.end_ns))
        slice.end_ns = slice.start_ns;
    draw_span(self, strip, (pfw_span){slice, .calls = row->calls});
}

/* A span that reaches past the first end or the last start may hold events of other chunks. */
static bool draw_strip(pfw_rasterizer *self, size_t strip, const pfw_slices *sorted)
{
    const pfw_grid *grid = &self->target->picture->grid;
    double outer_ns = PFW_MAX(grid->resolution_ns, LEAST_OUTER_COLUMNS * grid->column_ns);
    int64_t last_start_ns = sorted->items[sorted->count - 1].start_ns;
    int64_t first_end_ns = INT64_MAX;

    for (size_t i = 0; i < sorted->count; i++)
        first_end_ns = PFW_MIN(first_end_ns, sorted->items[i].end_ns);

    self->frames.count = 0;
    for (size_t i = 0; i < sorted->count && !self->is_full; i++) {
        const pfw_slice *slice = &sorted->items[i];
        pfw_nesting nesting = pfw_frames_locate(&self->frames, slice);
        double length_ns = (double)(slice->end_ns - slice->start_ns);
        bool is_span = length_ns >= self->target->least_span_ns;
        bool is_outer = is_span && (slice->start_ns < first_end_ns ||
                                    slice->end_ns > last_start_ns || length_ns > outer_ns);

        if (is_span)
            draw_span(self, strip, (pfw_span){*slice, 0, (uint8_t)nesting.depth, is_outer});
        else
            draw_density(self, strip, (unsigned)nesting.depth, slice, NULL);
        if (!is_outer && nesting.depth + 1 < PFW_AGGREGATED_LEVEL &&
            !pfw_frames_enter(&self->frames, slice, nesting, 0))
            return false;
    }
    return true;
}

bool pfw_rasterizer_draw_pending(pfw_rasterizer *self)
{
    for (size_t strip = 0; strip < self->strips.count && !self->is_full; strip++) {
        pfw_slices *pending = &self->strips.items[strip].pending;

        if (pending->count > 0 && !(pfw_slices_sort(pending) && draw_strip(self, strip, pending)))
            return false;
        pending->count = 0;
    }
    return true;
}

void pfw_rasterizer_finish(pfw_rasterizer *self)
{
    for (size_t strip = 0; strip < self->strips.count; strip++) {
        for (unsigned level = 0; level < PFW_DENSITY_LEVELS; level++)
            hand_over(self, strip, level);
    }
    self->target->picture->is_blurred |= self->is_blurred;
}

void pfw_rasterizer_free(pfw_rasterizer *self)
{
    for (size_t strip = 0; strip < self->strips.count; strip++)
        free(self->strips.items[strip].pending.items);
    free(self->strips.items);
    free(self->summaries.items);
    free(self->frames.items);
}
