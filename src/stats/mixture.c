#include "stats/mixture.h"

#include <math.h>

#include "base/bytes.h"
#include "base/error.h"

enum {
    /* The search runs on a sample thinned to about this many slices by count, and as many by
     * width. Only the winner is refined on every point. */
    SLICES = 256,
    COARSE_LIMIT = 2 * SLICES + 2,
    MOST_ROUNDS = 500,
    REFINING_POINTS = 1 << 20, /* visited in all rounds of the refinement */
    FEWEST_MEMBERS = 3         /* a smaller component is a spike on chance values */
};

static const double converged_gain = 1e-9; /* in log-likelihood, for each observation */

/* The quantiles at which each start cuts the sample. Slow modes are rare, hence the high ones. */
static const double starts[][PFW_MAX_COMPONENTS - 1] = {
    {0.5, 0.8}, {0.33, 0.67}, {0.1, 0.5}, {0.85, 0.97}, {0.97, 0.995},
};

typedef struct {
    const pfw_sample_point *points;
    size_t point_count;
    double count;
    double least_stdev;
} observations;

/* Sums about a component's present mean, which keeps them small. */
typedef struct {
    double count;
    double sum;
    double squares;
} moments;

static void moments_add(moments *into, double distance, double count)
{
    into->count += count;
    into->sum += count * distance;
    into->squares += count * distance * distance;
}

static void maximise(const observations *data, const moments *sums, pfw_model *model)
{
    for (size_t at = 0; at < pfw_model_component_count(model->kind); at++) {
        pfw_component *part = &model->components[at];
        double count = fmax(sums[at].count, 1e-300);
        double shift = sums[at].sum / count;
        double variance = fmax(sums[at].squares / count - shift * shift, 0);

        part->weight = count / data->count;
        part->mean += shift;
        part->stdev = fmax(sqrt(variance), data->least_stdev);
    }
}

/* Shares one point among the components, by log-sum-exp, and returns its log-density. */
static double share_point(const pfw_model *model, size_t count, const double *log_peaks,
                          const pfw_sample_point *point, moments *sums)
{
    double terms[PFW_MAX_COMPONENTS];
    double largest = -INFINITY;
    double sum = 0;

    for (size_t at = 0; at < count; at++) {
        double score = (point->value - model->components[at].mean) / model->components[at].stdev;

        terms[at] = log_peaks[at] - score * score / 2;
        largest = PFW_MAX(largest, terms[at]);
    }
    for (size_t at = 0; at < count; at++) {
        terms[at] = exp(terms[at] - largest);
        sum += terms[at];
    }
    for (size_t at = 0; at < count; at++)
        moments_add(&sums[at], point->value - model->components[at].mean,
                    point->count * terms[at] / sum);
    return largest + log(sum);
}

static double expect(const observations *data, const pfw_model *model, moments *sums)
{
    size_t count = pfw_model_component_count(model->kind);
    double log_peaks[PFW_MAX_COMPONENTS];
    double likelihood = 0;

    for (size_t at = 0; at < count; at++)
        log_peaks[at] = log(model->components[at].weight / model->components[at].stdev);
    for (size_t at = 0; at < data->point_count; at++)
        likelihood +=
            data->points[at].count * share_point(model, count, log_peaks, &data->points[at], sums);
    return likelihood - data->count * log(2 * M_PI) / 2;
}

static double climb(const observations *data, size_t rounds, pfw_model *model)
{
    double previous = -INFINITY;

    for (size_t round = 0;; round++) {
        moments sums[PFW_MAX_COMPONENTS] = {0};
        double likelihood = expect(data, model, sums);

        if (round == rounds || likelihood - previous < converged_gain * data->count)
            return likelihood;
        maximise(data, sums, model);
        previous = likelihood;
    }
}

/* Gives each component the points between two cuts, and at least one. */
static void start_at(const observations *data, const double *cuts, pfw_model *model)
{
    size_t count = pfw_model_component_count(model->kind);
    moments sums[PFW_MAX_COMPONENTS] = {0};
    size_t next = 0;

    for (size_t part = 0; part < count; part++) {
        size_t end = data->point_count - (count - 1 - part);
        double below = part + 1 < count ? cuts[part] * data->count : INFINITY;
        double first = data->points[next].value;

        model->components[part].mean = first;
        do {
            moments_add(&sums[part], data->points[next].value - first, data->points[next].count);
            next++;
        } while (next < end && data->points[next].below < below);
    }
    maximise(data, sums, model);
}

static size_t thin(const pfw_sample *sample, pfw_sample_point *coarse)
{
    const pfw_sample_point *points = sample->points.items;
    double width = (points[sample->points.count - 1].value - points[0].value) / SLICES;
    double slice_start = points[0].value;
    pfw_sample_point *slice = coarse;

    *slice = points[0];
    for (size_t at = 1; at < sample->points.count; at++) {
        bool is_full = slice->count >= sample->count / SLICES;

        if (is_full || points[at].value - slice_start > width) {
            *++slice = points[at];
            slice_start = points[at].value;
        } else {
            slice->count += points[at].count;
            slice->value += (points[at].value - slice->value) * points[at].count / slice->count;
        }
    }
    return (size_t)(slice - coarse) + 1;
}

/* The likelihood has no maximum if a component may shrink onto a tie. A value is only known to
 * within the clock's tick, whose uniform error has a deviation of tick / sqrt(12). */
static double least_stdev(const pfw_sample *sample)
{
    double middle_half = pfw_sample_quantile(sample, 0.75) - pfw_sample_quantile(sample, 0.25);

    return fmax(pfw_sample_tick(sample) / sqrt(12), middle_half / 1000);
}

static bool has_spike(const pfw_model *model, double count)
{
    for (size_t at = 0; at < pfw_model_component_count(model->kind); at++)
        if (model->components[at].weight * count < FEWEST_MEMBERS)
            return true;
    return false;
}

static void search(const observations *data, pfw_model *best)
{
    double best_likelihood = -INFINITY;
    bool best_has_spike = true;

    for (size_t at = 0; at < PFW_COUNT_OF(starts); at++) {
        pfw_model model = {.kind = best->kind};

        start_at(data, starts[at], &model);
        double likelihood = climb(data, MOST_ROUNDS, &model);
        bool spike = has_spike(&model, data->count);

        if (spike == best_has_spike ? likelihood > best_likelihood : best_has_spike) {
            *best = model;
            best_likelihood = likelihood;
            best_has_spike = spike;
        }
    }
}

static int compare_means(const void *left, const void *right)
{
    const pfw_component *a = left;
    const pfw_component *b = right;

    return PFW_COMPARE(a->mean, b->mean);
}

double pfw_mixture_fit(const pfw_sample *sample, pfw_model *model)
{
    observations all = {sample->points.items, sample->points.count, sample->count,
                        least_stdev(sample)};
    observations few = all;
    pfw_sample_point coarse[COARSE_LIMIT];
    size_t rounds = PFW_MIN(REFINING_POINTS / all.point_count + 1, MOST_ROUNDS);

    if (all.point_count > COARSE_LIMIT) {
        size_t count = thin(sample, coarse);

        /* One overwhelming tie can leave too few slices. */
        if (count >= PFW_MAX_COMPONENTS)
            few = (observations){coarse, count, all.count, all.least_stdev};
    }
    search(&few, model);

    double likelihood = climb(&all, rounds, model);

    qsort(model->components, pfw_model_component_count(model->kind), sizeof(pfw_component),
          compare_means);
    return likelihood;
}
