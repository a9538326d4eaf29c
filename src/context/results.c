#include "context/results.h"

#include "context/ancestry.h"
#include "context/offsets.h"
#include "context/stored_column.h"
#include "model/run.h"

static const pfw_kept_sweep *const SWEEPS[PFW_RESULT_COUNT] = {
    [PFW_RESULT_NESTING] = &PFW_NESTING_SWEEP,
    [PFW_RESULT_STACKS] = &PFW_STACKS_SWEEP,
    [PFW_RESULT_OFFSETS] = &PFW_OFFSETS_SWEEP};

pfw_result_place pfw_result_place_of(pfw_field_id field)
{
    for (pfw_result_id id = 0; id < PFW_RESULT_COUNT; id++) {
        for (unsigned output = 0; output < PFW_MOST_SWEEP_OUTPUTS; output++) {
            if (SWEEPS[id]->fields[output] == field)
                return (pfw_result_place){id, output};
        }
    }
    return (pfw_result_place){PFW_RESULT_COUNT, 0};
}

pfw_result *pfw_result_open(void)
{
    pfw_result *result = calloc(1, sizeof *result);

    if (result)
        pfw_stacks_open(&result->stacks);
    return result;
}

void pfw_result_close(pfw_result *result)
{
    for (pfw_result *next; result; result = next) {
        next = result->next;
        pfw_derived_close(result->set);
        pfw_stacks_close(&result->stacks);
        free(result);
    }
}

static void close_results(void *results)
{
    pfw_result_close(((pfw_results *)results)->kept);
    free(results);
}

pfw_results *pfw_results_of(pfw_run *run)
{
    pfw_results *results = malloc(sizeof *results);

    if (!results)
        return NULL;
    *results =
        (pfw_results){PTHREAD_MUTEX_INITIALIZER, .pool = pfw_text_list_of_pool(run->texts, true)};
    return (pfw_results *)pfw_run_cache(run, PFW_CACHED_SWEEPS,
                                        (pfw_cached){results, close_results});
}

static pfw_status read_texts(pfw_result *result, pfw_buffer *stored, pfw_error *error)
{
    PFW_TRY(pfw_derived_get(result->set, PFW_NAMES_KEY, stored, error));

    pfw_status status = pfw_stacks_get(&result->stacks, pfw_buffer_bytes(stored));

    if (status == PFW_DAMAGED)
        return pfw_fail(error, status, "the index has bad names for its derived columns");
    return status == PFW_OK ? status : pfw_fail_memory(error);
}

/* Operators may show the texts of stacks after the scan, so those always stay with the run. They
 * cover the whole run, so that one copy serves, unless other processes scan the rest of it. */
static pfw_status compute(pfw_result *result, pfw_result_id id, pfw_sweep *sweep,
                          pfw_buffer *stored, pfw_error *error)
{
    pfw_index *index = &sweep->run->index;
    bool is_shared = sweep->demand && sweep->demand->is_shared;

    if (!is_shared && (id == PFW_RESULT_STACKS || pfw_derived_can_keep(index)))
        sweep->demand = NULL;
    PFW_TRY(pfw_derived_begin(index, sweep->demand ? NULL : SWEEPS[id]->name, &result->set, error));
    sweep->set = result->set;
    PFW_TRY(SWEEPS[id]->run(sweep, &result->stacks, error));

    pfw_stacks_put(&result->stacks, stored);
    PFW_TRY(pfw_buffer_status(stored, error));
    PFW_TRY(pfw_derived_put(result->set, PFW_NAMES_KEY, pfw_buffer_bytes(stored), error));
    return pfw_derived_finish(result->set, error);
}

static pfw_status fill(pfw_result *result, pfw_result_id id, pfw_sweep *sweep, pfw_error *error)
{
    pfw_buffer stored = {0};

    sweep->is_whole = true;
    PFW_TRY(pfw_derived_find(&sweep->run->index, SWEEPS[id]->name, &result->set, error));

    pfw_status status = result->set ? read_texts(result, &stored, error)
                                    : compute(result, id, sweep, &stored, error);
    pfw_buffer_free(&stored);
    return status;
}

pfw_status pfw_results_get(pfw_results *results, pfw_result_id id, pfw_sweep sweep,
                           pfw_result **temporary, const pfw_result **result, pfw_error *error)
{
    *result = results->whole[id];
    if (*result)
        return PFW_OK;

    pfw_result *made = pfw_result_open();
    pfw_status status = made ? fill(made, id, &sweep, error) : pfw_fail_memory(error);

    if (status != PFW_OK) {
        pfw_result_close(made);
        return status;
    }

    pfw_result **list = sweep.is_whole || id == PFW_RESULT_STACKS ? &results->kept : temporary;
    made->next = *list;
    *result = *list = made;
    results->whole[id] = sweep.is_whole ? made : NULL;
    return PFW_OK;
}
