#include "view/self_time.h"

/* A span, as its children are passed. */
typedef struct {
    const pfw_span *span;
    int64_t open_from_ns;
    int64_t uncovered_ns;
} holder;

/* A part of a span that no child covers. */
typedef struct {
    const holder *of;
    int64_t begin_ns;
    int64_t end_ns;
} gap;

typedef PFW_ARRAY(gap) gaps;

static int by_thread(const void *left, const void *right)
{
    const pfw_span *a = left;
    const pfw_span *b = right;

    return a->thread != b->thread ? PFW_COMPARE(a->thread, b->thread)
                                  : pfw_slice_compare(&a->slice, &b->slice);
}

/* False if memory is short. */
static bool cover(gaps *found, holder *outer, int64_t begin_ns, int64_t end_ns)
{
    gap before = {outer, outer->open_from_ns, begin_ns};

    outer->open_from_ns = PFW_MAX(outer->open_from_ns, end_ns);
    if (before.end_ns <= before.begin_ns)
        return true;
    outer->uncovered_ns += before.end_ns - before.begin_ns;
    return PFW_PUSH(*found, before);
}

/* Of sorted spans. False if memory is short. */
static bool find_gaps(const pfw_strip *strip, holder *holders, gaps *found)
{
    const pfw_span *spans = strip->spans.items;
    pfw_frames frames = {0};
    bool has_room = true;

    for (size_t i = 0; has_room && i < strip->spans.count; i++) {
        pfw_slice slice = spans[i].slice;

        holders[i] = (holder){&spans[i], .open_from_ns = slice.start_ns};
        slice.owner = &holders[i];
        if (i && spans[i].thread != spans[i - 1].thread)
            frames.count = 0;
        if (spans[i].level)
            continue;

        pfw_nesting nesting = pfw_frames_locate(&frames, &slice);
        holder *parent = nesting.depth ? frames.items[nesting.depth - 1].slice.owner : NULL;

        has_room = (!parent || cover(found, parent, slice.start_ns, slice.end_ns)) &&
                   pfw_frames_enter(&frames, &slice, nesting);
    }
    for (size_t i = 0; has_room && i < strip->spans.count; i++) {
        /* An instant counts for a nanosecond, so that it shows. */
        int64_t end_ns = PFW_MAX(spans[i].slice.end_ns, spans[i].slice.start_ns + 1);

        has_room = cover(found, &holders[i], end_ns, end_ns);
    }
    free(frames.items);
    return has_room;
}

/* Children that are short, or outside the window, are not known, and only lessen its share. */
static void draw_gap(pfw_picture *picture, uint32_t strip, gap uncovered)
{
    const pfw_span *span = uncovered.of->span;
    double share = PFW_MIN(((double)span->self_ns + 1) / (double)uncovered.of->uncovered_ns, 1);
    double columns = (double)(uncovered.end_ns - uncovered.begin_ns) * picture->grid.columns_per_ns;
    pfw_summary_slice slice = {.strip = strip,
                               .name = span->slice.name,
                               .begin_ns = uncovered.begin_ns,
                               .end_ns = uncovered.end_ns,
                               .busy = (float)(share * columns)};

    pfw_picture_add_summary(picture, &slice);
}

void pfw_picture_spread_spans(pfw_picture *picture)
{
    gaps found = {0};

    for (uint32_t place = 0; place < picture->strip_count; place++) {
        pfw_strip *strip = &picture->strips[place];

        if (!strip->spans.count)
            continue;

        holder *holders = calloc(strip->spans.count, sizeof *holders);

        qsort(strip->spans.items, strip->spans.count, sizeof *strip->spans.items, by_thread);
        found.count = 0;
        picture->failed |= !holders || !find_gaps(strip, holders, &found);
        for (size_t at = 0; at < found.count; at++)
            draw_gap(picture, place, found.items[at]);
        strip->spans.count = 0;
        free(holders);
    }
    free(found.items);
}
