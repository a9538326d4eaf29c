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
        *densities = calloc(2 * (size_t)picture->grid.columns, sizeof **densities);
    picture->failed |= !*densities;
    return *densities;
}

static void merge(pfw_density *into, const pfw_density *density)
{
    into->events += density->events;
    into->busy += density->busy;
    for (size_t slot = 0; slot < PFW_DENSITY_NAMES; slot++) {
        if (density->shares[slot] > 0)
            pfw_density_add_share(into, density->names[slot], density->shares[slot]);
    }
}

void pfw_picture_add_density(pfw_picture *picture, size_t strip, unsigned level, int column,
                             const pfw_density *density)
{
    pfw_density *nodes = level_of(picture, strip, level);

    if (nodes)
        merge(&nodes[picture->grid.columns + column], density);
}

static void add_share(pfw_density *node, const pfw_summary_slice *summary, float share)
{
    node->events += summary->events * share;
    node->busy += summary->busy * share;
    pfw_density_add_share(node, summary->name, summary->busy * share);
}

void pfw_picture_add_summary(pfw_picture *picture, const pfw_summary_slice *summary)
{
    pfw_column_range range = pfw_columns_under(&picture->grid, summary->begin_ns, summary->end_ns);
    pfw_density *nodes =
        range.last < range.first ? NULL : level_of(picture, summary->strip, summary->level);
    int64_t low = picture->grid.columns + range.first;
    int64_t high = picture->grid.columns + range.last;

    if (!nodes)
        return;
    add_share(&nodes[low], summary, (float)pfw_column_share(&range, range.first));
    if (low++ == high)
        return;
    add_share(&nodes[high], summary, (float)pfw_column_share(&range, range.last));

    /* The columns between the ends have equal shares. */
    for (float share = (float)(1 / (range.end - range.begin)); low < high; low /= 2, high /= 2) {
        if (low % 2)
            add_share(&nodes[low++], summary, share);
        if (high % 2)
            add_share(&nodes[--high], summary, share);
    }
}

const pfw_density *pfw_picture_finish_level(pfw_picture *picture, size_t strip, unsigned level)
{
    pfw_density *nodes = picture->strips[strip].levels[level];

    for (int64_t node = 2; nodes && node < 2 * picture->grid.columns; node++) {
        if (nodes[node / 2].busy > 0)
            merge(&nodes[node], &nodes[node / 2]);
    }
    return nodes ? nodes + picture->grid.columns : NULL;
}
