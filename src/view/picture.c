#include "view/picture.h"

/* Stands for the strip in a sighting on any. */
#define ANY_STRIP UINT32_MAX

/* How many events of a name were seen in each lane. */
struct pfw_sighting {
    float events[PFW_AGGREGATED_LANE];
};

void pfw_picture_clear(pfw_picture *picture)
{
    for (size_t i = 0; i < picture->strip_count; i++) {
        pfw_strip *strip = &picture->strips[i];

        free(strip->spans.items);
        for (size_t lane = 0; lane < PFW_DENSITY_LANES; lane++)
            free(strip->lanes[lane]);
        *strip = (pfw_strip){.track = strip->track};
    }
    pfw_dictionary_free(&picture->seen);
    free(picture->sightings.items);
    memset(&picture->seen, 0, sizeof picture->seen);
    memset(&picture->sightings, 0, sizeof picture->sightings);
    picture->span_count = 0;
    picture->is_blurred = false;
}

static void note_sighting(pfw_picture *picture, uint32_t strip, uint32_t name, unsigned lane,
                          float events)
{
    const uint32_t keys[2][2] = {{strip, name}, {ANY_STRIP, name}};

    if (picture->grid.grain_ns < 0 || lane >= PFW_AGGREGATED_LANE)
        return;
    for (size_t i = 0; i < PFW_COUNT_OF(keys); i++) {
        uint32_t id =
            pfw_dictionary_add(&picture->seen, (pfw_bytes){(const char *)keys[i], sizeof keys[i]});

        if (id != PFW_NO_ID && PFW_EXTEND(picture->sightings, (size_t)id + 1))
            picture->sightings.items[id].events[lane] += events;
        else
            picture->failed = true;
    }
}

static unsigned usual_lane(const pfw_picture *picture, uint32_t strip, uint32_t name)
{
    const uint32_t keys[2][2] = {{strip, name}, {ANY_STRIP, name}};
    uint32_t id = PFW_NO_ID;
    unsigned usual = 0;

    for (size_t i = 0; i < PFW_COUNT_OF(keys) && id == PFW_NO_ID; i++)
        id =
            pfw_dictionary_find(&picture->seen, (pfw_bytes){(const char *)keys[i], sizeof keys[i]});
    if (id >= picture->sightings.count)
        return usual;

    const float *events = picture->sightings.items[id].events;

    for (unsigned lane = 1; lane < PFW_AGGREGATED_LANE; lane++)
        usual = events[lane] > events[usual] ? lane : usual;
    return usual;
}

void pfw_picture_add_span(pfw_picture *picture, size_t strip, pfw_span span)
{
    picture->failed |= !PFW_PUSH(picture->strips[strip].spans, span);
    picture->span_count++;
    if (!span.calls)
        note_sighting(picture, (uint32_t)strip, span.name, span.lane, 1);
}

/* NULL if memory is short. */
static pfw_patch *lane_of(pfw_picture *picture, size_t strip, unsigned lane)
{
    pfw_patch **patches = &picture->strips[strip].lanes[lane];

    if (!*patches)
        *patches = calloc((size_t)picture->grid.columns, sizeof **patches);
    picture->failed |= !*patches;
    return *patches;
}

void pfw_picture_add_patch(pfw_picture *picture, size_t strip, unsigned lane, int column,
                           const pfw_patch *patch)
{
    pfw_patch *patches = lane_of(picture, strip, lane);

    if (!patches)
        return;
    patches[column].events += patch->events;
    patches[column].busy += patch->busy;
    for (size_t slot = 0; slot < PFW_PATCH_NAMES; slot++) {
        if (patch->shares[slot] > 0) {
            pfw_patch_add_share(&patches[column], patch->names[slot], patch->shares[slot]);
            note_sighting(picture, (uint32_t)strip, patch->names[slot], lane, patch->events);
        }
    }
}

void pfw_picture_add_smear(pfw_picture *picture, const pfw_smear *smear)
{
    pfw_sweep sweep = pfw_sweep_over(&picture->grid, smear->begin_ns, smear->end_ns);
    pfw_patch *patches =
        lane_of(picture, smear->strip, usual_lane(picture, smear->strip, smear->name));

    for (int column = sweep.first; patches && column <= sweep.last; column++) {
        float share = (float)pfw_sweep_share(&sweep, column);

        patches[column].events += smear->events * share;
        patches[column].busy += smear->busy * share;
        pfw_patch_add_share(&patches[column], smear->name, smear->busy * share);
    }
}
