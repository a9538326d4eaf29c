#include "view/picture.h"

void pfw_picture_clear(pfw_picture *picture)
{
    for (size_t i = 0; i < picture->strip_count; i++) {
        pfw_strip *strip = &picture->strips[i];

        free(strip->spans.items);
        for (size_t level = 0; level < PFW_DENSITY_LEVELS; level++)
            free(strip->levels[level]);
        *strip = (pfw_strip){.track = strip->track};
    }
    picture->span_count = 0;
    picture->is_blurred = false;
}

void pfw_picture_add_span(pfw_picture *picture, size_t strip, pfw_span span)
{
    picture->failed |= !PFW_PUSH(picture->strips[strip].spans, span);
    picture->span_count++;
}

/* NULL if memory is short. */
static pfw_density *level_of(pfw_picture *picture, size_t strip, unsigned level)
{
    pfw_density **densities = &picture->strips[strip].levels[level];

    if (!*densities)
        *densities = calloc((size_t)picture->grid.columns, sizeof **densities);
    picture->failed |= !*densities;
    return *densities;
}

void pfw_picture_add_density(pfw_picture *picture, size_t strip, unsigned level, int column,
                             const pfw_density *density)
{
    pfw_density *densities = level_of(picture, strip, level);

    if (!densities)
        return;
    densities[column].events += density->events;
    densities[column].busy += density->busy;
    for (size_t slot = 0; slot < PFW_DENSITY_NAMES; slot++) {
        if (density->shares[slot] > 0)
            pfw_density_add_share(&densities[column], density->names[slot], density->shares[slot]);
    }
}

void pfw_picture_add_summary(pfw_picture *picture, const pfw_summary_slice *summary)
{
    pfw_column_range range = pfw_columns_under(&picture->grid, summary->begin_ns, summary->end_ns);
    pfw_density *densities = level_of(picture, summary->strip, summary->level);

    for (int column = range.first; densities && column <= range.last; column++) {
        float share = (float)pfw_column_share(&range, column);

        densities[column].events += summary->events * share;
        densities[column].busy += summary->busy * share;
        pfw_density_add_share(&densities[column], summary->name, summary->busy * share);
    }
}
