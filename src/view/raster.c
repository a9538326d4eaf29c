#include "view/raster.h"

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

void pfw_rasterizer_draw_event(pfw_rasterizer *self, size_t strip, const pfw_slice *slice,
                               unsigned level)
{
    if ((double)(slice->end_ns - slice->start_ns) >= self->target->least_span_ns)
        draw_span(self, strip, (pfw_span){*slice, .level = (uint8_t)level});
    else
        draw_density(self, strip, level, slice, NULL);
}

void pfw_rasterizer_draw_summary(pfw_rasterizer *self, const pfw_summary_slice *summary)
{
    pthread_mutex_lock(&self->target->lock);
    pfw_picture_add_summary(self->target->picture, summary);
    pthread_mutex_unlock(&self->target->lock);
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
    free(self->strips.items);
}
