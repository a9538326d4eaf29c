#include "view/picture.h"

/* Stands for the strip in the counts over all strips. */
#define ANY_STRIP UINT32_MAX

/* How many events of a name were seen at each level. */
struct pfw_level_counts {
    float events[PFW_AGGREGATED_LEVEL];
};

void pfw_picture_clear(pfw_picture *picture)
{
    for (size_t i = 0; i < picture->strip_count; i++) {
        pfw_strip *strip = &picture->strips[i];

        free(strip->spans.items);
        for (size_t level = 0; level < PFW_DENSITY_LEVELS; level++)
            free(strip->levels[level]);
        *strip = (pfw_strip){.track = strip->track};
    }
    pfw_dictionary_free(&picture->seen);
    free(picture->level_counts.items);
    memset(&picture->seen, 0, sizeof picture->seen);
    memset(&picture->level_counts, 0, sizeof picture->level_counts);
    picture->span_count = 0;
    picture->is_blurred = false;
}

static void count_in_level(pfw_picture *picture, uint32_t strip, uint32_t name, unsigned level,
                           float events)
{
    const uint32_t keys[2][2] = {{strip, name}, {ANY_STRIP, name}};

    if (picture->grid.resolution_ns < 0 || level >= PFW_AGGREGATED_LEVEL)
        return;
    for (size_t i = 0; i < PFW_COUNT_OF(keys); i++) {
        uint32_t id =
            pfw_dictionary_add(&picture->seen, (pfw_bytes){(const char *)keys[i], sizeof keys[i]});

        if (id != PFW_NO_ID && PFW_EXTEND(picture->level_counts, (size_t)id + 1))
            picture->level_counts.items[id].events[level] += events;
        else
            picture->failed = true;
    }
}

static unsigned usual_level(const pfw_picture *picture, uint32_t strip, uint32_t name)
{
    const uint32_t keys[2][2] = {{strip, name}, {ANY_STRIP, name}};
    uint32_t id = PFW_NO_ID;
    unsigned usual = 0;

    for (size_t i = 0; i < PFW_COUNT_OF(keys) && id == PFW_NO_ID; i++)
        id =
            pfw_dictionary_find(&picture->seen, (pfw_bytes){(const char *)keys[i], sizeof keys[i]});
    if (id >= picture->level_counts.count)
        return usual;

    const float *events = picture->level_counts.items[id].events;

    for (unsigned level = 1; level < PFW_AGGREGATED_LEVEL; level++)
        usual = events[level] > events[usual] ? level : usual;
    return usual;
}

void pfw_picture_add_span(pfw_picture *picture, size_t strip, pfw_span span)
{
    picture->failed |= !PFW_PUSH(picture->strips[strip].spans, span);
    picture->span_count++;
    if (!span.calls)
        count_in_level(picture, (uint32_t)strip, span.slice.name, span.level, 1);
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
        if (density->shares[slot] > 0) {
            pfw_density_add_share(&densities[column], density->names[slot], density->shares[slot]);
            count_in_level(picture, (uint32_t)strip, density->names[slot], level, density->events);
        }
    }
}

void pfw_picture_add_summary(pfw_picture *picture, const pfw_summary_slice *summary)
{
    pfw_column_range range = pfw_columns_under(&picture->grid, summary->begin_ns, summary->end_ns);
    pfw_density *densities =
        level_of(picture, summary->strip, usual_level(picture, summary->strip, summary->name));

    for (int column = range.first; densities && column <= range.last; column++) {
        float share = (float)pfw_column_share(&range, column);

        densities[column].events += summary->events * share;
        densities[column].busy += summary->busy * share;
        pfw_density_add_share(&densities[column], summary->name, summary->busy * share);
    }
}
