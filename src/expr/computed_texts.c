#include "expr/computed_texts.h"

#include "base/dictionary.h"
#include "expr/text_array.h"

enum {
    MOST_SLOTS = 1024, /* a list numbers its texts densely, so neighbours never collide */
    MOST_RESULT_BYTES = 8 << 20,
    BYTES_A_TEXT = 48, /* in the pool, beside its own */
};

static size_t list_distinct(const pfw_cell *cells, size_t count, bool takes_numbers,
                            pfw_cell *distinct, uint32_t *places)
{
    size_t mask = count < MOST_SLOTS / 64 ? 0 : MOST_SLOTS - 1;
    uint32_t slots[MOST_SLOTS];
    uint32_t found = 0;

    memset(slots, 0xff, (mask + 1) * sizeof *slots);
    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = cells[row];
        uint32_t *slot = &slots[(uint64_t)cell & mask];

        places[row] = PFW_NO_ID;
        if (takes_numbers ? cell == PFW_MISSING : !pfw_cell_is_text(cell))
            continue;
        if (*slot == PFW_NO_ID || distinct[*slot] != cell) {
            *slot = found;
            distinct[found++] = cell;
        }
        places[row] = *slot;
    }
    return found;
}

static pfw_status spell_numbers(const pfw_evaluation *evaluation, int scale,
                                pfw_distinct_texts *distinct)
{
    pfw_buffer digits = {0};
    bool failed = false;

    for (size_t at = 0; at < distinct->count && !failed; at++) {
        if (!pfw_cell_is_integer(distinct->cells[at]))
            continue;
        digits.length = 0;
        pfw_decimal_write(&digits, pfw_decimal_scaled(distinct->cells[at], scale));
        distinct->texts[at] = (pfw_bytes){
            pfw_arena_copy(evaluation->scratch, pfw_buffer_bytes(&digits)), digits.length};
        failed = digits.failed || !distinct->texts[at].data;
    }
    pfw_buffer_free(&digits);
    return failed ? pfw_fail_memory(evaluation->error) : PFW_OK;
}

pfw_status pfw_distinct_texts_find(const pfw_evaluation *evaluation, const pfw_vector *vector,
                                   bool spells_numbers, pfw_distinct_texts *distinct)
{
    size_t count = pfw_evaluation_cells(evaluation, vector);
    uint32_t *places;

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, places, count));
    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, distinct->cells, count));
    distinct->places = places;
    distinct->count = list_distinct(vector->cells, count, spells_numbers, distinct->cells, places);

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, distinct->texts, distinct->count));
    if (vector->kinds & PFW_CELLS_TEXTS && distinct->count)
        PFW_TRY(vector->texts->fetch(vector->texts, distinct->cells, distinct->count,
                                     distinct->texts, evaluation->scratch, evaluation->error));
    if (spells_numbers)
        PFW_TRY(spell_numbers(evaluation, vector->scale, distinct));
    for (size_t at = 0; at < distinct->count; at++)
        distinct->texts[at].data = distinct->texts[at].length ? distinct->texts[at].data : "";
    return PFW_OK;
}

void pfw_distinct_texts_spread(const pfw_distinct_texts *distinct, const pfw_cell *others,
                               size_t count, pfw_cell *cells)
{
    const uint32_t *places = distinct->places;

    for (size_t row = 0; row < count; row++)
        cells[row] = places[row] == PFW_NO_ID ? others[row] : distinct->cells[places[row]];
}

static pfw_status fetch(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                        pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    const pfw_result_texts *results = (const pfw_result_texts *)list;

    (void)storage;
    (void)error;
    for (size_t at = 0; at < count; at++) {
        if (pfw_cell_is_text(cells[at]))
            texts[at] = pfw_texts_get(results->pool, cells[at]);
    }
    return PFW_OK;
}

void pfw_result_texts_start(pfw_result_texts *results)
{
    *results = (pfw_result_texts){
        .list = {fetch, .count = SIZE_MAX, .identity = pfw_text_list_new_identity()},
        .lock = PTHREAD_MUTEX_INITIALIZER};
}

void pfw_result_texts_free(pfw_result_texts *results)
{
    pfw_texts_close(results->pool);
    results->pool = NULL;
}

bool pfw_result_texts_are_full(const pfw_result_texts *results)
{
    return __atomic_load_n(&results->bytes, __ATOMIC_RELAXED) > MOST_RESULT_BYTES;
}

/* Equal results often come in a row. False if memory is short. */
static bool add_locked(pfw_result_texts *results, const pfw_bytes *texts, size_t count,
                       pfw_cell *cells)
{
    if (!results->pool && !(results->pool = pfw_texts_open()))
        return false;

    for (size_t at = 0; at < count; at++) {
        if (!texts[at].data) {
            cells[at] = PFW_MISSING;
        } else if (at && texts[at - 1].data && pfw_bytes_equal(texts[at], texts[at - 1])) {
            cells[at] = cells[at - 1];
        } else if ((cells[at] = pfw_texts_add(results->pool, texts[at])) == PFW_MISSING) {
            return false;
        } else if (pfw_text_number(cells[at]) == results->text_count) {
            results->text_count++;
            __atomic_add_fetch(&results->bytes, texts[at].length + BYTES_A_TEXT, __ATOMIC_RELAXED);
        }
    }
    return true;
}

pfw_status pfw_result_texts_add(pfw_result_texts *results, const pfw_evaluation *evaluation,
                                const pfw_bytes *texts, size_t count, pfw_cell *cells,
                                const pfw_text_list **list)
{
    pfw_text_array *array;

    if (results) {
        pthread_mutex_lock(&results->lock);
        bool is_added = add_locked(results, texts, count, cells);
        pthread_mutex_unlock(&results->lock);

        *list = &results->list;
        return is_added ? PFW_OK : pfw_fail_memory(evaluation->error);
    }

    PFW_TRY(PFW_EVALUATION_ROOM(evaluation, array, 1));
    *array = pfw_text_array_of(texts, count);
    *list = &array->list;
    for (size_t at = 0; at < count; at++)
        cells[at] = texts[at].data ? PFW_FIRST_TEXT + (pfw_cell)at : PFW_MISSING;
    return PFW_OK;
}
