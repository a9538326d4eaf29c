/* The results of sweeps that many questions need. Each is found in the index, or else computed and
 * put there, and then stays with the open run. */
#ifndef PFW_CONTEXT_RESULTS_H
#define PFW_CONTEXT_RESULTS_H

#include "context/sweep.h"

typedef enum {
    PFW_RESULT_NESTING,
    PFW_RESULT_STACKS,
    PFW_RESULT_OFFSETS,
    PFW_RESULT_COUNT
} pfw_result_id;

typedef struct {
    pfw_result_id id; /* PFW_RESULT_COUNT if there is none */
    unsigned output;
} pfw_result_place;

/* The result that holds a derived field. */
pfw_result_place pfw_result_place_of(pfw_field_id field);

typedef struct pfw_result {
    pfw_derived_set *set;
    pfw_stacks stacks;       /* the texts that its cells stand for */
    struct pfw_result *next; /* in a list of its owner's */
} pfw_result;

/* NULL if memory is short. */
pfw_result *pfw_result_open(void);

/* Closes those after it too. Accepts NULL. */
void pfw_result_close(pfw_result *result);

typedef struct {
    pthread_mutex_t lock; /* held while a scan's columns are derived */
    pfw_text_list pool;
    pfw_result *kept;
    const pfw_result *whole[PFW_RESULT_COUNT];
} pfw_results;

/* They last until the run recovers. NULL if memory is short. */
pfw_results *pfw_results_of(pfw_run *run);

/* Where the index cannot keep a result, it is computed only for the demand. It then joins the
 * caller's list, to be closed after the scan. */
PFW_MUST_USE pfw_status pfw_results_get(pfw_results *results, pfw_result_id id, pfw_sweep sweep,
                                        pfw_result **temporary, const pfw_result **result,
                                        pfw_error *error);

#endif
