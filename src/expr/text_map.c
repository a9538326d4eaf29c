#include "expr/text_map.h"

#include "index/paths/declarations.h"

enum {
    /* A block is so many neighbours in a list, which often share their result. Fetching all of them
     * in order takes about as long as fetching a few dozen at random, so after WORTH_A_BLOCK all
     * are mapped. */
    BLOCK_TEXTS = 1024,
    WORTH_A_BLOCK = 16,
    MOST_OF_GROWING = 64 << 10, /* results are kept for so many texts of a list that can grow */
};

/* A result as it is kept. The rest count from FIRST_RESULT: a text's number, or a truth. */
enum {
    NOT_TRIED,
    IS_MISSING,
    FIRST_RESULT
};

struct pfw_map_cache {
    pfw_result_texts texts; /* its lock guards the setting of source too */
    /* Results by the numbers of the first lasting list that was met. */
    uint64_t source_identity;
    const pfw_texts *source_pool;
    size_t count;
    uint32_t *by_text;
    uint32_t *by_block; /* where all its texts share one */
    uint32_t *misses;   /* by block */
};

pfw_map_cache *pfw_map_cache_make(pfw_arena *storage)
{
    pfw_map_cache *cache = pfw_arena_array(storage, 1, sizeof *cache);

    if (cache)
        pfw_result_texts_start(&cache->texts);
    return cache;
}

void pfw_map_cache_free(pfw_map_cache *cache)
{
    pfw_result_texts_free(&cache->texts);
    free(cache->by_text);
    cache->by_text = NULL;
}

pfw_result_texts *pfw_map_cache_room(pfw_map_cache *cache)
{
    return !cache || pfw_result_texts_are_full(&cache->texts) ? NULL : &cache->texts;
}

bool pfw_map_text(const pfw_value *chain, pfw_bytes *text, pfw_memo *memo)
{
    const pfw_expression *call = chain->expression;

    if (pfw_maps_text(chain->operands))
        pfw_map_text(chain->operands, text, memo);
    if (!text->data)
        return false;

    bool holds = call->function->map(call, text, memo);
    pfw_bytes names = *text;
    pfw_bytes name;

    /* A file with several names is each of them. So it differs from a value only if they all do. */
    while (chain->type == PFW_TYPE_BOOLEAN && call->children->field.id == PFW_FIELD_FILE &&
           holds == pfw_is_inequality(call->orders) && names.length &&
           pfw_names_next(&names, &name))
        holds = call->function->map(call, &name, memo);
    return holds;
}

/* Replaces the texts by their results, and sets their cells. */
static pfw_status map_distinct(const pfw_evaluation *evaluation, const pfw_value *call,
                               pfw_result_texts *into, pfw_distinct_texts *distinct,
                               const pfw_text_list **list)
{
    bool is_test = call->type == PFW_TYPE_BOOLEAN;
    pfw_memo memo = {0};

    for (size_t at = 0; at < distinct->count; at++) {
        pfw_bytes *text = &distinct->texts[at];
        bool holds = pfw_maps_text(call) && pfw_map_text(call, text, &memo);

        distinct->cells[at] = text->data ? holds : PFW_MISSING;
        if (!is_test && text->data && memo.lowered.data)
            memo.failed |= !(text->data = pfw_arena_copy(evaluation->scratch, *text));
    }

    pfw_status status = pfw_memo_status(&memo, evaluation->error);

    pfw_memo_free(&memo);
    if (status != PFW_OK || is_test)
        return status;
    return pfw_result_texts_add(into, evaluation, distinct->texts, distinct->count, distinct->cells,
                                list);
}

static pfw_status map_vector(const pfw_evaluation *evaluation, const pfw_value *call,
                             pfw_result_texts *into, const pfw_vector *input, pfw_cell *cells,
                             const pfw_text_list **list)
{
    pfw_distinct_texts distinct;

    PFW_TRY(
        pfw_distinct_texts_find(evaluation, input, input->kinds & PFW_CELLS_NUMBERS, &distinct));
    PFW_TRY(map_distinct(evaluation, call, into, &distinct, list));
    pfw_distinct_texts_spread(&distinct, input->cells, pfw_evaluation_cells(evaluation, input),
                              cells);
    return PFW_OK;
}

/* Whether results are kept for this list. Pages of them take no memory until they are used. */
static bool keeps_results_of(pfw_map_cache *cache, const pfw_text_list *list)
{
    if (!list->is_lasting || !(list->identity || list->pool))
        return false;

    pthread_mutex_lock(&cache->texts.lock);
    if (!cache->by_text) {
        cache->source_identity = list->identity;
        cache->source_pool = list->pool;
        cache->count = list->count == SIZE_MAX ? MOST_OF_GROWING : list->count;

        size_t blocks = cache->count / BLOCK_TEXTS + 1;

        cache->by_text = calloc(cache->count + 2 * blocks, sizeof(uint32_t));
        cache->by_block = cache->by_text ? cache->by_text + cache->count : NULL;
        cache->misses = cache->by_text ? cache->by_block + blocks : NULL;
    }

    bool keeps = cache->by_text && cache->source_identity == list->identity &&
                 cache->source_pool == list->pool;

    pthread_mutex_unlock(&cache->texts.lock);
    return keeps;
}

static pfw_cell first_cell_of(const pfw_value *call)
{
    return call->type == PFW_TYPE_BOOLEAN ? 0 : PFW_FIRST_TEXT;
}

/* Threads that meet a new text at once come to the same result. */
static void keep(const pfw_value *call, uint32_t *place, pfw_cell result)
{
    uint32_t kept = result == PFW_MISSING ? IS_MISSING
                                          : FIRST_RESULT + (uint32_t)(result - first_cell_of(call));

    __atomic_store_n(place, kept, __ATOMIC_RELEASE);
}

/* Sets the cells whose results are kept, and lists the other rows. */
static size_t recall(const pfw_value *call, const pfw_cell *inputs, size_t count, pfw_cell *cells,
                     uint32_t *new_rows)
{
    const uint32_t *by_block = call->cache->by_block;
    const uint32_t *by_text = call->cache->by_text;
    size_t limit = call->cache->count;
    pfw_cell first = first_cell_of(call);
    size_t new_count = 0;

    for (size_t row = 0; row < count; row++) {
        uint64_t number = (uint64_t)inputs[row] - (uint64_t)PFW_FIRST_TEXT;
        uint32_t kept = inputs[row] == PFW_MISSING ? IS_MISSING : NOT_TRIED;

        if (number < limit) {
            kept = __atomic_load_n(&by_block[number / BLOCK_TEXTS], __ATOMIC_ACQUIRE);
            if (kept == NOT_TRIED)
                kept = __atomic_load_n(&by_text[number], __ATOMIC_ACQUIRE);
        }
        cells[row] = kept < FIRST_RESULT ? PFW_MISSING : first + (kept - FIRST_RESULT);
        if (kept == NOT_TRIED)
            new_rows[new_count++] = (uint32_t)row;
    }
    return new_count;
}

static const pfw_expression *first_call_of(const pfw_value *chain)
{
    while (pfw_maps_text(chain) && pfw_maps_text(chain->operands))
        chain = chain->operands;
    return chain->expression;
}

/* Fetches the texts of a block, or only its first and its last. */
static pfw_status fetch_block(const pfw_evaluation *evaluation, const pfw_text_list *list,
                              size_t block, bool only_ends, pfw_distinct_texts *found)
{
    size_t first = block * BLOCK_TEXTS;
    size_t length = PFW_MIN((size_t)BLOCK_TEXTS, list->count - first);

    found->count = only_ends ? 2 : length;
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, found->cells, found->count));
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, found->texts, found->count));
    for (size_t at = 0; at < found->count; at++)
        found->cells[at] =
            PFW_FIRST_TEXT + (pfw_cell)(first + (only_ends ? at * (length - 1) : at));
    PFW_TRY(list->fetch(list, found->cells, found->count, found->texts, evaluation->scratch,
                        evaluation->error));
    for (size_t at = 0; at < found->count; at++)
        found->texts[at].data = found->texts[at].length ? found->texts[at].data : "";
    return PFW_OK;
}

/* In a sorted list, what the first and the last text of a block start with, all do. */
static pfw_status map_block_by_prefix(const pfw_evaluation *evaluation, const pfw_value *call,
                                      const pfw_text_list *list, size_t block)
{
    const pfw_expression *first = first_call_of(call);
    pfw_distinct_texts ends;

    if (!list->is_sorted || !first->function->is_decided_by_prefix)
        return PFW_OK;
    PFW_TRY(fetch_block(evaluation, list, block, true, &ends));

    pfw_bytes shared = {ends.texts[0].data, 0};

    while (shared.length < PFW_MIN(ends.texts[0].length, ends.texts[1].length) &&
           shared.data[shared.length] == ends.texts[1].data[shared.length])
        shared.length++;
    if (!first->function->is_decided_by_prefix(first, shared))
        return PFW_OK;

    ends.count = 1;
    PFW_TRY(map_distinct(evaluation, call, &call->cache->texts, &ends, &list));
    keep(call, &call->cache->by_block[block], ends.cells[0]);
    return PFW_OK;
}

static pfw_status map_whole_block(const pfw_evaluation *evaluation, const pfw_value *call,
                                  const pfw_text_list *list, size_t block)
{
    pfw_distinct_texts all;
    size_t alike = 0;

    PFW_TRY(fetch_block(evaluation, list, block, false, &all));
    PFW_TRY(map_distinct(evaluation, call, &call->cache->texts, &all, &list));
    while (alike < all.count && all.cells[alike] == all.cells[0])
        alike++;
    if (alike == all.count)
        keep(call, &call->cache->by_block[block], all.cells[0]);
    for (size_t at = 0; alike < all.count && at < all.count; at++)
        keep(call, &call->cache->by_text[block * BLOCK_TEXTS + at], all.cells[at]);
    return PFW_OK;
}

/* Counts the rows against their blocks, and maps the blocks that have become worth it. */
static pfw_status map_blocks(const pfw_evaluation *evaluation, const pfw_value *call,
                             const pfw_vector *input, const uint32_t *rows, size_t count)
{
    pfw_map_cache *cache = call->cache;
    pfw_arena scratch = {0};
    const pfw_evaluation of_block = {0, &scratch, evaluation->error};
    pfw_status status = PFW_OK;

    for (size_t at = 0; at < count && status == PFW_OK && pfw_map_cache_room(cache); at++) {
        size_t block = pfw_text_number(input->cells[rows[at]]) / BLOCK_TEXTS;

        if (__atomic_load_n(&cache->by_block[block], __ATOMIC_RELAXED) != NOT_TRIED)
            continue;

        uint32_t misses = __atomic_add_fetch(&cache->misses[block], 1, __ATOMIC_RELAXED);

        if (misses == 1)
            status = map_block_by_prefix(&of_block, call, input->texts, block);
        else if (misses == WORTH_A_BLOCK)
            status = map_whole_block(&of_block, call, input->texts, block);
        pfw_arena_clear(&scratch);
    }
    pfw_arena_free(&scratch);
    return status;
}

static pfw_status map_new_rows(const pfw_evaluation *evaluation, const pfw_value *call,
                               pfw_vector input, const uint32_t *rows, size_t count,
                               pfw_cell *cells)
{
    const pfw_evaluation of_new = {count, evaluation->scratch, evaluation->error};
    const pfw_text_list *list;
    pfw_cell *inputs;
    pfw_cell *results;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, inputs, count));
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, results, count));
    for (size_t at = 0; at < count; at++)
        inputs[at] = input.cells[rows[at]];
    input.cells = inputs;
    PFW_TRY(map_vector(&of_new, call, &call->cache->texts, &input, results, &list));

    for (size_t at = 0; at < count; at++) {
        cells[rows[at]] = results[at];
        if (pfw_text_number(inputs[at]) < call->cache->count)
            keep(call, &call->cache->by_text[pfw_text_number(inputs[at])], results[at]);
    }
    return PFW_OK;
}

/* A chain whose results are full gives another list. */
static pfw_status map_lasting(const pfw_evaluation *evaluation, const pfw_value *call,
                              const pfw_vector *input, pfw_cell *cells, const pfw_text_list **list)
{
    size_t count = pfw_evaluation_cells(evaluation, input);
    uint32_t *rows;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, rows, count));

    size_t new_count = recall(call, input->cells, count, cells, rows);

    if (new_count && pfw_maps_text(call) && !pfw_map_cache_room(call->cache))
        return map_vector(evaluation, call, NULL, input, cells, list);
    if (new_count && input->texts->count != SIZE_MAX) {
        PFW_TRY(map_blocks(evaluation, call, input, rows, new_count));
        new_count = recall(call, input->cells, count, cells, rows);
    }
    *list = &call->cache->texts.list;
    return new_count ? map_new_rows(evaluation, call, *input, rows, new_count, cells) : PFW_OK;
}

pfw_status pfw_adopt_lasting_texts(const pfw_evaluation *evaluation, const pfw_value *call,
                                   pfw_vector *vector)
{
    const pfw_text_list *list;
    pfw_cell *cells;

    if (vector->is_constant || !keeps_results_of(call->cache, vector->texts))
        return PFW_OK;
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, cells, evaluation->count));
    PFW_TRY(map_lasting(evaluation, call, vector, cells, &list));
    vector->cells = cells;
    vector->texts = list;
    return PFW_OK;
}

pfw_status pfw_map_texts(const pfw_evaluation *evaluation, const pfw_value *call,
                         pfw_vector *operands, pfw_vector *result)
{
    bool has_only_texts = pfw_call_input(call, 0)->type == PFW_TYPE_TEXT;
    const pfw_text_list *list = NULL;
    pfw_cell *cells;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, cells, pfw_evaluation_cells(evaluation, operands)));
    if (has_only_texts && operands->kinds & PFW_CELLS_TEXTS &&
        keeps_results_of(call->cache, operands->texts))
        PFW_TRY(map_lasting(evaluation, call, operands, cells, &list));
    else
        PFW_TRY(
            map_vector(evaluation, call, pfw_map_cache_room(call->cache), operands, cells, &list));

    *result = (pfw_vector){cells, operands->is_constant, PFW_CELLS_MISSING | PFW_CELLS_TEXTS,
                           .numbers = PFW_NO_BOUNDS, .texts = list};
    if (call->type == PFW_TYPE_BOOLEAN)
        *result = (pfw_vector){cells, operands->is_constant, PFW_CELLS_MISSING | PFW_CELLS_NUMBERS,
                               .numbers = {0, 1}};
    return PFW_OK;
}
