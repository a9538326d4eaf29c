#include "stats/fit.h"

#include <gsl/gsl_roots.h>
#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_sf_psi.h>
#include <math.h>

#include "stats/mixture.h"

enum {
    MOST_ITERATIONS = 200,
    SOLVER_STATE_DOUBLES = 16
};

/* Shapes are sought between these. Above the second, a double cannot tell the values apart. */
static const double least_shape = 1e-4;
static const double most_shape = 1e15;

/* Above this shape the gamma functions are taken from their series, where the exact forms would
 * subtract nearly equal numbers. */
static const double series_shape = 1e4;

/* The logarithms of a positive sample, relative to its mean so that close values stay distinct. */
typedef struct {
    const pfw_sample *sample;
    double mean;
    double largest;
} logarithms;

static double relative_log(const pfw_sample *sample, size_t at)
{
    double value = sample->points.items[at].value;
    double excess = (value - sample->mean) / sample->mean;

    return excess > -0.5 ? log1p(excess) : log(value / sample->mean);
}

static logarithms take_logarithms(const pfw_sample *sample)
{
    logarithms logs = {sample, 0, relative_log(sample, sample->points.count - 1)};

    for (size_t at = 0; at < sample->points.count; at++)
        logs.mean += relative_log(sample, at) * sample->points.items[at].count / sample->count;
    return logs;
}

/* The shape at which a rising function of its logarithm is zero, or NAN. GSL aborts the process on
 * a bad bracket or a failed allocation, so it is given neither. */
static double solve_shape(double (*equation)(double, void *), logarithms *logs, double guess)
{
    gsl_function function = {equation, logs};
    double state[SOLVER_STATE_DOUBLES];
    gsl_root_fsolver solver = {.type = gsl_root_fsolver_brent, .state = state};
    double low = log(fmin(fmax(guess, least_shape), most_shape));
    double high = low;

    do
        low -= 1;
    while (low > log(least_shape) && equation(low, logs) > 0);
    do
        high += 1;
    while (high < log(most_shape) && equation(high, logs) < 0);
    if (low <= log(least_shape) || high >= log(most_shape) || solver.type->size > sizeof state)
        return NAN;

    gsl_root_fsolver_set(&solver, &function, low, high);
    for (int round = 0; round < MOST_ITERATIONS && solver.x_upper - solver.x_lower > 1e-10; round++)
        gsl_root_fsolver_iterate(&solver);
    return exp(solver.root);
}

static double normal_likelihood(double count, double variance)
{
    return -count * (log(2 * M_PI * variance) + 1) / 2;
}

static double fit_normal(const pfw_sample *sample, pfw_model *model)
{
    model->components[0] = (pfw_component){1, sample->mean, sqrt(sample->variance)};
    return normal_likelihood(sample->count, sample->variance);
}

static double log_variance(const logarithms *logs)
{
    const pfw_sample *sample = logs->sample;
    double squares = 0;

    for (size_t at = 0; at < sample->points.count; at++) {
        double distance = relative_log(sample, at) - logs->mean;

        squares += sample->points.items[at].count * distance * distance;
    }
    return squares / sample->count;
}

static double fit_lognormal(const pfw_sample *sample, pfw_model *model)
{
    logarithms logs = take_logarithms(sample);
    double variance = log_variance(&logs);
    double mean = logs.mean + log(sample->mean);

    model->components[0] = (pfw_component){1, mean, sqrt(variance)};
    return normal_likelihood(sample->count, variance) - sample->count * mean;
}

static double gamma_equation(double log_shape, void *context)
{
    const logarithms *logs = context;
    double shape = exp(log_shape);

    if (shape > series_shape)
        return -logs->mean - (1 + 1 / (6 * shape)) / (2 * shape);
    return -logs->mean - (log_shape - gsl_sf_psi(shape));
}

static double fit_gamma(const pfw_sample *sample, pfw_model *model)
{
    logarithms logs = take_logarithms(sample);
    double shape = solve_shape(gamma_equation, &logs, -0.5 / logs.mean);
    double constant = (log(shape / (2 * M_PI)) - 1 / (6 * shape)) / 2;

    if (shape <= series_shape)
        constant = shape * (log(shape) - 1) - gsl_sf_lngamma(shape);
    model->shape = shape;
    model->scale = sample->mean / shape;
    return sample->count * (constant + (shape - 1) * logs.mean - log(sample->mean));
}

static double fit_exponential(const pfw_sample *sample, pfw_model *model)
{
    model->shape = 1;
    model->scale = sample->mean;
    return -sample->count * (log(sample->mean) + 1);
}

/* The mean of (value / largest value)^shape, which cannot overflow, and the mean logarithm under
 * those weights. */
static double mean_power(const logarithms *logs, double shape, double *weighted_log)
{
    const pfw_sample *sample = logs->sample;
    double powers = 0;
    double weighted = 0;

    for (size_t at = 0; at < sample->points.count; at++) {
        double logarithm = relative_log(sample, at);
        double power = sample->points.items[at].count * exp(shape * (logarithm - logs->largest));

        powers += power;
        weighted += power * logarithm;
    }
    *weighted_log = weighted / powers;
    return powers / sample->count;
}

static double weibull_equation(double log_shape, void *context)
{
    const logarithms *logs = context;
    double weighted_log;

    mean_power(logs, exp(log_shape), &weighted_log);
    return weighted_log - logs->mean - exp(-log_shape);
}

static double fit_weibull(const pfw_sample *sample, pfw_model *model)
{
    logarithms logs = take_logarithms(sample);
    double shape = solve_shape(weibull_equation, &logs, M_PI / sqrt(6 * log_variance(&logs)));
    double unused;
    double log_scale = logs.largest + log(mean_power(&logs, shape, &unused)) / shape;

    model->shape = shape;
    model->scale = sample->mean * exp(log_scale);
    return sample->count * (log(shape / model->scale) + (shape - 1) * (logs.mean - log_scale) - 1);
}

static double (*const fitters[PFW_MODEL_COUNT])(const pfw_sample *, pfw_model *) = {
    fit_normal,  fit_lognormal,   fit_gamma,       fit_exponential,
    fit_weibull, pfw_mixture_fit, pfw_mixture_fit,
};

/* The Kolmogorov-Smirnov distance. Both CDFs rise, so a stretch of points whose corners are no
 * further apart than the distance so far needs no more of the model's costly CDF. */
static double distance_to(const pfw_sample *sample, const pfw_model *model)
{
    const pfw_sample_point *points = sample->points.items;
    double distance = 0;
    double previous = 0; /* the model's CDF at a point before the next one */
    size_t stride = 1;

    for (size_t next = 0; next < sample->points.count;) {
        size_t left = sample->points.count - next;
        size_t last = next + (stride < left ? stride : left) - 1;
        double cdf = pfw_model_cdf(model, points[last].value);
        double above = (points[last].below + points[last].count) / sample->count;
        double reach =
            fmax(cdf - points[next].below / sample->count, above - (last == next ? cdf : previous));

        if (last > next && reach > distance) {
            stride = (last - next + 1) / 2;
            continue;
        }
        distance = fmax(distance, reach);
        previous = cdf;
        next = last + 1;
        stride += stride / 2 + 1;
    }
    return distance;
}

static pfw_fit_outcome obstacle(const pfw_sample *sample, pfw_model_kind kind)
{
    size_t components = pfw_model_component_count(kind);

    if (sample->count < PFW_FEWEST_TO_FIT)
        return PFW_UNFIT_TOO_FEW;
    if (sample->points.count < 2 || sample->points.count < components)
        return PFW_UNFIT_CONSTANT;
    if (components > 1 &&
        sample->count < PFW_FEWEST_PER_MIXTURE_PARAMETER * pfw_model_parameter_count(kind))
        return PFW_UNFIT_TOO_FEW;

    double least = sample->points.items[0].value;

    if (components == 0 && (least < 0 || (least == 0 && kind != PFW_MODEL_EXPONENTIAL)))
        return PFW_UNFIT_NOT_POSITIVE;
    return PFW_FITTED;
}

pfw_fit pfw_fit_model(const pfw_sample *sample, pfw_model_kind kind)
{
    pfw_fit fit = {.model.kind = kind, .outcome = obstacle(sample, kind), .bic = INFINITY};

    if (fit.outcome != PFW_FITTED)
        return fit;
    fit.log_likelihood = fitters[kind](sample, &fit.model);
    if (!isfinite(fit.log_likelihood)) {
        fit.outcome = PFW_UNFIT_CONSTANT;
        return fit;
    }
    fit.bic = pfw_model_parameter_count(kind) * log(sample->count) - 2 * fit.log_likelihood;
    fit.ks = distance_to(sample, &fit.model);
    return fit;
}

static int compare_fits(const void *left, const void *right)
{
    const pfw_fit *a = left;
    const pfw_fit *b = right;

    if (a->bic != b->bic)
        return a->bic < b->bic ? -1 : 1;
    return (int)a->model.kind - (int)b->model.kind;
}

size_t pfw_fit_ranked(const pfw_sample *sample, unsigned kinds, pfw_fit fits[PFW_MODEL_COUNT])
{
    size_t count = 0;
    size_t fitted = 0;

    for (pfw_model_kind kind = 0; kind < PFW_MODEL_COUNT; kind++) {
        if (!(kinds & 1U << kind))
            continue;
        fits[count] = pfw_fit_model(sample, kind);
        fitted += fits[count++].outcome == PFW_FITTED;
    }
    qsort(fits, count, sizeof *fits, compare_fits);
    return fitted;
}
