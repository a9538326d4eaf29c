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

static void push_to_columns(pfw_density *nodes, int64_t columns)
{
    for (int64_t node = 2; nodes && node < 2 * columns; node++) {
        if (nodes[node / 2].busy > 0)
            merge(&nodes[node], &nodes[node / 2]);
    }
}

/* Sets a bit in each column for each depth that a span has there, and takes the spans' depths. */
static void mark_spans(const pfw_grid *grid, pfw_strip *strip, uint32_t *depths)
{
    int unmarked[PFW_LAUNCHED_LEVEL] = {0};

    for (size_t i = 0; i < strip->spans.count; i++) {
        pfw_span *span = &strip->spans.items[i];

        if (span->calls || span->level >= PFW_LAUNCHED_LEVEL)
            continue;

        int64_t last_ns = PFW_MAX(span->slice.end_ns - 1, span->slice.start_ns);
        pfw_column_range range = pfw_columns_under(grid, span->slice.start_ns, last_ns);
        int *column = &unmarked[span->level];

        for (*column = PFW_MAX(*column, range.first); *column <= range.last; ++*column)
            depths[*column] |= 1U << span->level;
        span->level = 0;
    }
}

/* A depth also counts the ancestors that the strip lacks: those that a filter left out, and those
 * of an autograd thread on the thread that waits for it. */
static void raise_density(pfw_picture *picture, size_t place, uint32_t *depths)
{
    pfw_strip *strip = &picture->strips[place];

    for (unsigned depth = 0; depth < PFW_LAUNCHED_LEVEL; depth++) {
        pfw_density *nodes = strip->levels[depth];

        strip->levels[depth] = NULL;
        for (int column = 0; nodes && column < picture->grid.columns; column++) {
            const pfw_density *density = &nodes[picture->grid.columns + column];
            unsigned level = (unsigned)__builtin_popcount(depths[column] & ((1U << depth) - 1));

            if (density->busy <= 0)
                continue;
            depths[column] |= 1U << depth;
            pfw_picture_add_density(picture, place, level, column, density);
        }
        free(nodes);
    }
}

void pfw_picture_finish_strip(pfw_picture *picture, size_t place)
{
    pfw_strip *strip = &picture->strips[place];

    for (size_t level = 0; level < PFW_DENSITY_LEVELS; level++)
        push_to_columns(strip->levels[level], picture->grid.columns);
    if (!picture->has_depths)
        return;

    uint32_t *depths = calloc((size_t)picture->grid.columns, sizeof *depths);

    picture->failed |= !depths;
    if (!depths)
        return;
    mark_spans(&picture->grid, strip, depths);
    raise_density(picture, place, depths);
    free(depths);
}
