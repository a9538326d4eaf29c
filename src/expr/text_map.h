/* Runs functions of one text on vectors, once for each text and not for each row. Such functions
 * within one another, as in lower(base(file)) == x, run as one chain. */
#ifndef PFW_EXPR_TEXT_MAP_H
#define PFW_EXPR_TEXT_MAP_H

#include "expr/computed_texts.h"
#include "expr/function.h"

/* What one call has computed so far. */
typedef struct pfw_map_cache pfw_map_cache;

/* NULL if memory is short. It needs freeing only once it has been used. */
pfw_map_cache *pfw_map_cache_make(pfw_arena *storage);
void pfw_map_cache_free(pfw_map_cache *cache);

/* For pfw_result_texts_add: NULL if the cache is full, or is NULL. */
pfw_result_texts *pfw_map_cache_room(pfw_map_cache *cache);

static inline bool pfw_maps_text(const pfw_value *value)
{
    return value->expression->op == PFW_OP_CALL && value->expression->function->map;
}

/* The value whose vector a call takes as an operand: for a chain, that at its start. */
static inline const pfw_value *pfw_call_input(const pfw_value *call, size_t operand)
{
    const pfw_value *input = &call->operands[operand];

    while (pfw_maps_text(call) && pfw_maps_text(input))
        input = input->operands;
    return input;
}

/* The whole chain on one text of its input, as pfw_function's map. */
bool pfw_map_text(const pfw_value *chain, pfw_bytes *text, pfw_memo *memo);

pfw_function_loop pfw_map_texts;

/* For a call that gives its operands' texts as they are. If the vector, which has no numbers, is of
 * a lasting list, this may give it the list of the call's results, fetching each text only once. */
PFW_MUST_USE pfw_status pfw_adopt_lasting_texts(const pfw_evaluation *evaluation,
                                                const pfw_value *call, pfw_vector *vector);

#endif
