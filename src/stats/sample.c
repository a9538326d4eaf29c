#include "stats/sample.h"

#include <math.h>
#include <string.h>

#include "base/bytes.h"
#include "base/hash.h"

static int compare_points(const void *left, const void *right)
{
    const pfw_sample_point *a = left;
    const pfw_sample_point *b = right;

    return PFW_COMPARE(a->value, b->value);
}

static void merge_ties(pfw_sample *sample)
{
    pfw_sample_point *points = sample->points.items;
    size_t kept = 0;

    if (sample->points.count == 0)
        return;
    qsort(points, sample->points.count, sizeof *points, compare_points);
    for (size_t at = 1; at < sample->points.count; at++) {
        if (points[at].value == points[kept].value)
            points[kept].count += points[at].count;
        else
            points[++kept] = points[at];
    }
    sample->points.count = kept + 1;
}

bool pfw_sample_add(pfw_sample *sample, double value, double count)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);

    uint32_t *recent = &sample->recent[pfw_scatter(bits) >> (64 - PFW_SAMPLE_RECENT_BITS)];

    if (*recent < sample->points.count && sample->points.items[*recent].value == value) {
        sample->points.items[*recent].count += count;
        return true;
    }
    *recent = (uint32_t)sample->points.count;
    return PFW_PUSH(sample->points, (pfw_sample_point){value, count, 0});
}

void pfw_sample_finish(pfw_sample *sample)
{
    double squares = 0;

    merge_ties(sample);
    sample->count = 0;
    sample->mean = 0;
    for (size_t at = 0; at < sample->points.count; at++) {
        pfw_sample_point *point = &sample->points.items[at];
        double step = point->value - sample->mean;

        point->below = sample->count;
        sample->count += point->count;
        sample->mean += step * (point->count / sample->count);
        squares += point->count * step * (point->value - sample->mean);
    }
    sample->variance = sample->count > 0 ? squares / sample->count : 0;
}

void pfw_sample_free(pfw_sample *sample)
{
    free(sample->points.items);
    *sample = (pfw_sample){0};
}

double pfw_sample_quantile(const pfw_sample *sample, double fraction)
{
    double rank = fraction * sample->count;
    size_t low = 0;
    size_t high = sample->points.count - 1;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (sample->points.items[middle + 1].below < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return sample->points.items[low].value;
}

double pfw_sample_tick(const pfw_sample *sample)
{
    const pfw_sample_point *points = sample->points.items;
    double tick = INFINITY;

    for (size_t at = 1; at < sample->points.count; at++)
        tick = fmin(tick, points[at].value - points[at - 1].value);
    return tick;
}

static double fraction_before(const pfw_sample *sample, size_t at)
{
    return at < sample->points.count ? sample->points.items[at].below / sample->count : 1;
}

double pfw_sample_distance(const pfw_sample *a, const pfw_sample *b)
{
    size_t in_a = 0;
    size_t in_b = 0;
    double distance = 0;

    while (in_a < a->points.count && in_b < b->points.count) {
        int order = compare_points(&a->points.items[in_a], &b->points.items[in_b]);

        in_a += order <= 0;
        in_b += order >= 0;
        distance = fmax(distance, fabs(fraction_before(a, in_a) - fraction_before(b, in_b)));
    }
    return distance;
}
