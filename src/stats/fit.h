/* Maximum likelihood fits of every model to a sample, ranked by BIC. */
#ifndef PFW_STATS_FIT_H
#define PFW_STATS_FIT_H

#include "stats/model.h"
#include "stats/sample.h"

enum {
    PFW_FEWEST_TO_FIT = 5,
    PFW_FEWEST_PER_MIXTURE_PARAMETER = 5
};

/* Why a model was not fitted. */
typedef enum {
    PFW_FITTED,
    PFW_UNFIT_TOO_FEW,
    PFW_UNFIT_CONSTANT,     /* too few distinct values, or they differ too little */
    PFW_UNFIT_NOT_POSITIVE, /* a value is outside the model's range */
} pfw_fit_outcome;

typedef struct {
    pfw_model model;
    pfw_fit_outcome outcome;
    double log_likelihood;
    double bic;
    double ks;
} pfw_fit;

pfw_fit pfw_fit_model(const pfw_sample *sample, pfw_model_kind kind);

/* Fits the models whose bit is in kinds. Those fitted come first, best first, and their number is
 * returned; the rest of those asked for follow. */
size_t pfw_fit_ranked(const pfw_sample *sample, unsigned kinds, pfw_fit fits[PFW_MODEL_COUNT]);

#endif
