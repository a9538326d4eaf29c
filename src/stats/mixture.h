/* Gaussian mixtures by expectation maximisation. */
#ifndef PFW_STATS_MIXTURE_H
#define PFW_STATS_MIXTURE_H

#include "stats/model.h"
#include "stats/sample.h"

/* Fits a model whose kind is set, from several fixed starts, and returns its log-likelihood.
 * The sample has at least as many distinct values as the model has components, which come out in
 * order of their means. */
double pfw_mixture_fit(const pfw_sample *sample, pfw_model *model);

#endif
