/* The distributions that durations are fitted to: CDFs and seeded draws. */
#ifndef PFW_STATS_MODEL_H
#define PFW_STATS_MODEL_H

#include <gsl/gsl_rng.h>

#include "pfw/common.h"

typedef enum {
    PFW_MODEL_NORMAL,
    PFW_MODEL_LOGNORMAL,
    PFW_MODEL_GAMMA,
    PFW_MODEL_EXPONENTIAL,
    PFW_MODEL_WEIBULL,
    PFW_MODEL_MIXTURE2,
    PFW_MODEL_MIXTURE3,
    PFW_MODEL_COUNT
} pfw_model_kind;

enum {
    PFW_MAX_COMPONENTS = 3
};

typedef struct {
    double weight;
    double mean;
    double stdev;
} pfw_component;

/* A normal is a mixture of one. A lognormal keeps its logarithm's normal in the first component.
 * The rest have a shape, which for an exponential is 1, and a scale. */
typedef struct {
    pfw_model_kind kind;
    pfw_component components[PFW_MAX_COMPONENTS];
    double shape;
    double scale;
} pfw_model;

const char *pfw_model_name(pfw_model_kind kind);
unsigned pfw_model_parameter_count(pfw_model_kind kind);

/* 0 unless the model is a normal or a mixture. */
size_t pfw_model_component_count(pfw_model_kind kind);

double pfw_model_cdf(const pfw_model *model, double value);
double pfw_model_mean(const pfw_model *model);

/* The model of factor times the values; factor is positive. */
pfw_model pfw_model_scaled(const pfw_model *model, double factor);

/* Equal seeds give equal draws. NULL if memory is short; free with pfw_random_close. */
gsl_rng *pfw_random_open(uint64_t seed);
void pfw_random_close(gsl_rng *random);

double pfw_model_draw(const pfw_model *model, gsl_rng *random);

#endif
