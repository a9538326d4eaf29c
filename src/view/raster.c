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

static void draw_density(pfw_rasterizer *self, const pfw_summary_slice *drawn)
{
    pfw_raster_strip *state = &self->strips.items[drawn->strip];
    pfw_density *density = &state->densities[drawn->level];
    pfw_column_range range =
        pfw_columns_under(&self->target->picture->grid, drawn->begin_ns, drawn->end_ns);

    if (range.first != range.last || range.begin < 0 || range.end > range.last + 1) {
        pfw_rasterizer_draw_summary(self, drawn);
        return;
    }
    if (range.first != state->columns[drawn->level])
        hand_over(self, drawn->strip, drawn->level);
    state->columns[drawn->level] = range.first;
    density->events += drawn->events;
    density->busy += drawn->busy;
    pfw_density_add_share(density, drawn->name, drawn->busy);
}

/* Each event counts for a nanosecond more than it took, so that instants show. */
static void draw_calls(pfw_rasterizer *self, size_t strip, unsigned level, const pfw_slice *slice,
                       int64_t calls, int64_t busy_ns)
{
    double busy = ((double)busy_ns + 1) * self->target->picture->grid.columns_per_ns;

    draw_density(self, &(pfw_summary_slice){(uint32_t)strip, level, slice->name, slice->start_ns,
                                            slice->end_ns, (float)calls, (float)busy});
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
        draw_calls(self, strip, self->target->picture->is_summary ? 0 : PFW_AGGREGATED_LEVEL,
                   &slice, row->calls, pfw_length_of(row->dur.sum));
        return;
    }
    if (__builtin_add_overflow(slice.start_ns, row->dur.sum, &slice.end_ns))
        slice.end_ns = slice.start_ns;
    draw_span(self, strip, (pfw_span){slice, .calls = row->calls});
}

void pfw_rasterizer_draw_event(pfw_rasterizer *self, size_t strip, const pfw_span *event)
{
    int64_t length_ns = event->slice.end_ns - event->slice.start_ns;

    if ((double)length_ns >= self->target->least_span_ns)
        draw_span(self, strip, *event);
    else if (self->target->picture->is_summary)
        draw_calls(self, strip, 0, &event->slice, 1, event->self_ns);
    else
        draw_calls(self, strip, event->level, &event->slice, 1, length_ns);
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
