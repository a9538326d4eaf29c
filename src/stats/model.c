#include "stats/model.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

/* Past this shape GSL's incomplete gamma function may not converge, and its answer to that is to
 * abort. The Wilson-Hilferty form is then within 1e-6. */
static const double largest_exact_shape = 1e4;

static const struct {
    const char *name;
    unsigned parameters;
    size_t components;
} kinds[PFW_MODEL_COUNT] = {
    {"normal", 2, 1},  {"lognormal", 2, 0}, {"gamma", 2, 0},    {"exponential", 1, 0},
    {"weibull", 2, 0}, {"mixture2", 5, 2},  {"mixture3", 8, 3},
};

const char *pfw_model_name(pfw_model_kind kind)
{
    return kinds[kind].name;
}

unsigned pfw_model_parameter_count(pfw_model_kind kind)
{
    return kinds[kind].parameters;
}

size_t pfw_model_component_count(pfw_model_kind kind)
{
    return kinds[kind].components;
}

static double normal_cdf(const pfw_component *normal, double value)
{
    return gsl_cdf_ugaussian_P((value - normal->mean) / normal->stdev);
}

static double gamma_cdf(double shape, double scale, double value)
{
    double spread = 1 / (9 * shape);

    if (shape <= largest_exact_shape)
        return gsl_cdf_gamma_P(value, shape, scale);
    return gsl_cdf_ugaussian_P((cbrt(value / (shape * scale)) - 1 + spread) / sqrt(spread));
}

double pfw_model_cdf(const pfw_model *model, double value)
{
    size_t count = pfw_model_component_count(model->kind);
    double sum = 0;

    for (size_t at = 0; at < count; at++)
        sum += model->components[at].weight * normal_cdf(&model->components[at], value);
    if (count > 0 || value <= 0)
        return sum;

    if (model->kind == PFW_MODEL_LOGNORMAL)
        return normal_cdf(&model->components[0], log(value));
    if (model->kind == PFW_MODEL_GAMMA)
        return gamma_cdf(model->shape, model->scale, value);
    return gsl_cdf_weibull_P(value, model->scale, model->shape);
}

double pfw_model_mean(const pfw_model *model)
{
    const pfw_component *parts = model->components;
    double sum = 0;

    switch (model->kind) {
    case PFW_MODEL_LOGNORMAL:
        return exp(parts->mean + parts->stdev * parts->stdev / 2);
    case PFW_MODEL_GAMMA:
    case PFW_MODEL_EXPONENTIAL:
        return model->shape * model->scale;
    case PFW_MODEL_WEIBULL:
        return model->scale * tgamma(1 + 1 / model->shape);
    default:
        for (size_t at = 0; at < pfw_model_component_count(model->kind); at++)
            sum += parts[at].weight * parts[at].mean;
        return sum;
    }
}

pfw_model pfw_model_scaled(const pfw_model *model, double factor)
{
    pfw_model scaled = *model;

    scaled.scale *= factor;
    if (model->kind == PFW_MODEL_LOGNORMAL)
        scaled.components[0].mean += log(factor);
    for (size_t at = 0; at < pfw_model_component_count(model->kind); at++) {
        scaled.components[at].mean *= factor;
        scaled.components[at].stdev *= factor;
    }
    return scaled;
}

gsl_rng *pfw_random_open(uint64_t seed)
{
    /* gsl_rng_alloc would abort the process if memory were short. */
    gsl_rng *random = malloc(sizeof *random + gsl_rng_mt19937->size);

    if (!random)
        return NULL;
    *random = (gsl_rng){.type = gsl_rng_mt19937, .state = random + 1};
    gsl_rng_set(random, seed);
    return random;
}

void pfw_random_close(gsl_rng *random)
{
    free(random);
}

static double draw_mixture(const pfw_model *model, gsl_rng *random)
{
    const pfw_component *part = model->components;
    const pfw_component *last = part + pfw_model_component_count(model->kind) - 1;
    double left = part == last ? 0 : gsl_rng_uniform(random);

    for (; part < last && left >= part->weight; part++)
        left -= part->weight;
    return part->mean + gsl_ran_gaussian_ziggurat(random, part->stdev);
}

double pfw_model_draw(const pfw_model *model, gsl_rng *random)
{
    switch (model->kind) {
    case PFW_MODEL_LOGNORMAL:
        return gsl_ran_lognormal(random, model->components[0].mean, model->components[0].stdev);
    case PFW_MODEL_GAMMA:
        return gsl_ran_gamma(random, model->shape, model->scale);
    case PFW_MODEL_EXPONENTIAL:
        return gsl_ran_exponential(random, model->scale);
    case PFW_MODEL_WEIBULL:
        return gsl_ran_weibull(random, model->scale, model->shape);
    default:
        return draw_mixture(model, random);
    }
}
