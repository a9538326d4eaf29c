#include "exec/aggregate/texts.h"

#include "base/hash.h"
#include "expr/text_array.h"

enum {
    CELLS_AT_ONCE = 256,
    CACHED_TEXTS = 8 << 10, /* among fewer, numbering a text costs less than comparing it */
    KNOWN_DECIMAL_BITS = 8,
    BYTES_A_TEXT = 48, /* in the dictionary, beside its own */
};

/* From the numbers of the list that a column used last to the dictionary's. */
struct pfw_list_map {
    uint64_t identity;
    const pfw_text_list *lasting; /* for a lasting list with no identity */
    PFW_ARRAY(uint32_t) ids;      /* plus 1; 0 if not known yet */
};

/* Keys that are decimals mostly repeat, and writing one's text is slow. */
struct pfw_known_decimal {
    pfw_cell scaled;
    int scale;
    pfw_cell key;
};

static pfw_status fetch_own(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                            pfw_bytes *found, pfw_arena *storage, pfw_error *error)
{
    const pfw_group_texts *texts = (const pfw_group_texts *)list;

    (void)storage;
    (void)error;
    pfw_fetch_from_array(texts->dictionary.keys.items, cells, count, found);
    return PFW_OK;
}

void pfw_group_texts_start(pfw_group_texts *texts, const pfw_group_layout *layout)
{
    *texts = (pfw_group_texts){.own = {.fetch = fetch_own}, .layout = layout};
}

void pfw_group_texts_free(pfw_group_texts *texts)
{
    for (size_t column = 0; texts->maps && column < texts->layout->input.count; column++)
        free(texts->maps[column].ids.items);
    free(texts->maps);
    free(texts->decimals);
    pfw_dictionary_free(&texts->dictionary);
    pfw_arena_free(&texts->fetched);
    pfw_buffer_free(&texts->digits);
    pfw_group_texts_start(texts, texts->layout);
}

void pfw_group_texts_clear(pfw_group_texts *texts)
{
    pfw_dictionary kept = texts->dictionary;

    texts->dictionary = (pfw_dictionary){0};
    pfw_group_texts_free(texts);
    pfw_arena_free(&kept.storage);
    pfw_dictionary_clear(&kept);
    texts->dictionary = kept;
}

size_t pfw_group_texts_bytes(const pfw_group_texts *texts)
{
    return texts->dictionary.storage.total_bytes + texts->own.count * BYTES_A_TEXT;
}

static void note_new_texts(pfw_group_texts *texts)
{
    for (; texts->own.count < texts->dictionary.keys.count; texts->own.count++) {
        pfw_decimal number;
        int64_t integer;

        if (pfw_decimal_parse(texts->dictionary.keys.items[texts->own.count], &number)) {
            texts->has_numbers = true;
            texts->has_integers |= pfw_decimal_integer(number, &integer);
        }
    }
}

pfw_cell pfw_group_texts_add(pfw_group_texts *texts, pfw_bytes text)
{
    uint32_t id = pfw_dictionary_add(&texts->dictionary, text);

    note_new_texts(texts);
    return id == PFW_NO_ID ? PFW_MISSING : PFW_FIRST_TEXT + id;
}

bool pfw_group_texts_add_many(pfw_group_texts *texts, const pfw_bytes *items, size_t count,
                              uint32_t *numbers)
{
    bool has_room = pfw_dictionary_add_many(&texts->dictionary, items, count, numbers);

    note_new_texts(texts);
    return has_room;
}

pfw_cell pfw_group_texts_add_number(pfw_group_texts *texts, pfw_decimal number)
{
    pfw_cell cell;

    if (pfw_decimal_integer(number, &cell))
        return cell;
    texts->digits.length = 0;
    pfw_decimal_write(&texts->digits, number);
    return texts->digits.failed ? PFW_MISSING
                                : pfw_group_texts_add(texts, pfw_buffer_bytes(&texts->digits));
}

/* The column's map, emptied if it was of another list. NULL if memory is short. */
static struct pfw_list_map *map_for(pfw_group_texts *texts, size_t column,
                                    const pfw_text_list *list)
{
    const pfw_text_list *lasting = list->is_lasting && !list->identity ? list : NULL;

    if (!texts->maps)
        texts->maps = calloc(texts->layout->input.count, sizeof *texts->maps);
    if (!texts->maps)
        return NULL;

    struct pfw_list_map *map = &texts->maps[column];
    if (map->identity != list->identity || map->lasting != lasting)
        map->ids.count = 0;
    map->identity = list->identity;
    map->lasting = lasting;
    return map;
}

/* Maps the cells that it can, and returns how many others there are, with their rows. */
static size_t map_known(const struct pfw_list_map *map, const pfw_cell *cells, size_t count,
                        pfw_cell *mapped, uint32_t *unknown_rows)
{
    const uint32_t *ids = map->ids.items;
    size_t known = map->ids.count;
    size_t unknown = 0;
    uint32_t row = 0;

#pragma GCC unroll 4
    for (; row < count; row++) {
        uint64_t number = (uint64_t)cells[row] - (uint64_t)PFW_FIRST_TEXT;

        if (number >= known || !ids[number])
            break;
        mapped[row] = PFW_MISSING + ids[number];
    }
    /* After one that is not a known text, more are likely, so the rest take no branch. */
    for (; row < count; row++) {
        pfw_cell cell = cells[row];
        uint64_t number = (uint64_t)cell - (uint64_t)PFW_FIRST_TEXT;
        uint32_t id = number < known ? ids[number] : 0;

        mapped[row] = id ? PFW_MISSING + id : cell;
        unknown_rows[unknown] = row;
        unknown += !id & (number < (uint64_t)PFW_LEAST_INTEGER - (uint64_t)PFW_FIRST_TEXT);
    }
    return unknown;
}

static pfw_status map_block(pfw_group_texts *texts, struct pfw_list_map *map,
                            const pfw_text_list *list, const pfw_cell *cells, size_t count,
                            pfw_cell *mapped, pfw_error *error)
{
    uint32_t rows[CELLS_AT_ONCE];
    uint32_t ids[CELLS_AT_ONCE];
    pfw_cell wanted[CELLS_AT_ONCE];
    pfw_bytes found[CELLS_AT_ONCE];
    size_t unknown = map_known(map, cells, count, mapped, rows);

    if (!unknown)
        return PFW_OK;
    for (size_t at = 0; at < unknown; at++)
        wanted[at] = mapped[rows[at]];
    pfw_arena_clear(&texts->fetched);
    PFW_TRY(list->fetch(list, wanted, unknown, found, &texts->fetched, error));
    if (!(texts->skips_search ? pfw_dictionary_append
                              : pfw_dictionary_add_many)(&texts->dictionary, found, unknown, ids))
        return pfw_fail_memory(error);
    note_new_texts(texts);

    for (size_t at = 0; at < unknown; at++) {
        size_t number = pfw_text_number(wanted[at]);

        mapped[rows[at]] = PFW_FIRST_TEXT + ids[at];
        if (!map->identity && !map->lasting)
            continue;
        if (number >= map->ids.count && !PFW_EXTEND(map->ids, number + CELLS_AT_ONCE))
            return pfw_fail_memory(error);
        map->ids.items[number] = ids[at] + 1;
    }
    return PFW_OK;
}

static bool keeps_numbers_of(const pfw_group_layout *layout, size_t column,
                             const pfw_text_list *list)
{
    if (!layout->keeps_lasting || !list->is_lasting ||
        layout->input.items[column].type != PFW_TYPE_TEXT)
        return false;
    /* A scan's own list of the run's pool ends with the scan. */
    if (!layout->lasting[column])
        layout->lasting[column] = list->pool == layout->run_texts.pool ? &layout->run_texts : list;
    return true;
}

pfw_status pfw_group_texts_adopt(pfw_group_texts *texts, size_t column, pfw_vector *vector,
                                 size_t count, pfw_cell *room, pfw_error *error)
{
    const pfw_text_list *list = vector->texts;

    if (!(vector->kinds & PFW_CELLS_TEXTS) || keeps_numbers_of(texts->layout, column, list))
        return PFW_OK;

    struct pfw_list_map *map = map_for(texts, column, list);
    if (!map)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at += CELLS_AT_ONCE)
        PFW_TRY(map_block(texts, map, list, vector->cells + at, PFW_MIN(count - at, CELLS_AT_ONCE),
                          room + at, error));
    vector->cells = room;
    vector->texts = &texts->own;
    return PFW_OK;
}

/* False where either may be a number, which has another order. */
static inline bool is_beaten(const pfw_group_texts *texts, pfw_bytes text, pfw_cell held,
                             bool is_max)
{
    pfw_decimal number;

    if (!pfw_cell_is_text(held))
        return false;

    pfw_bytes extreme = texts->dictionary.keys.items[pfw_text_number(held)];
    int order = pfw_bytes_compare(text, extreme);

    return (is_max ? order <= 0 : order >= 0) && !pfw_decimal_parse(text, &number) &&
           !pfw_decimal_parse(extreme, &number);
}

pfw_status pfw_group_texts_adopt_extremes(pfw_group_texts *texts, size_t column,
                                          pfw_held_extremes held, pfw_vector *vector, size_t count,
                                          pfw_cell *room, pfw_error *error)
{
    const pfw_text_list *list = vector->texts;
    pfw_bytes found[CELLS_AT_ONCE];
    size_t dropped = 0;

    if (texts->own.count < CACHED_TEXTS || keeps_numbers_of(texts->layout, column, list))
        return pfw_group_texts_adopt(texts, column, vector, count, room, error);

    vector->cells = memcpy(room, vector->cells, count * sizeof *room);
    for (size_t first = 0; first < count; first += CELLS_AT_ONCE) {
        size_t end = PFW_MIN(first + CELLS_AT_ONCE, count);

        pfw_arena_clear(&texts->fetched);
        PFW_TRY(list->fetch(list, room + first, end - first, found, &texts->fetched, error));
        for (size_t row = first; row < end; row++) {
            if (pfw_cell_is_text(room[row]) &&
                is_beaten(texts, found[row - first], held.cells[held.groups[row]], held.is_max)) {
                room[row] = PFW_MISSING;
                dropped++;
            }
        }
    }
    vector->kinds = PFW_CELLS_MISSING | (dropped < count ? vector->kinds : 0);
    return pfw_group_texts_adopt(texts, column, vector, count, room, error);
}

static pfw_cell key_of_scaled(pfw_group_texts *texts, pfw_cell scaled, int scale)
{
    struct pfw_known_decimal *known =
        &texts->decimals[pfw_scatter((uint64_t)scaled) >> (64 - KNOWN_DECIMAL_BITS)];

    if (known->scaled != scaled || known->scale != scale)
        *known = (struct pfw_known_decimal){
            scaled, scale, pfw_group_texts_add_number(texts, pfw_decimal_scaled(scaled, scale))};
    return known->key;
}

/* A whole number comes as a text where the batch's scale leaves no room for it. */
static pfw_cell key_of_text(const pfw_group_texts *texts, pfw_cell cell)
{
    pfw_decimal number;
    pfw_cell integer;

    return texts->has_integers &&
                   pfw_decimal_parse(texts->dictionary.keys.items[pfw_text_number(cell)],
                                     &number) &&
                   pfw_decimal_integer(number, &integer)
               ? integer
               : cell;
}

pfw_status pfw_group_texts_adopt_key(pfw_group_texts *texts, size_t column, pfw_vector *vector,
                                     size_t count, pfw_cell *room, pfw_error *error)
{
    PFW_TRY(pfw_group_texts_adopt(texts, column, vector, count, room, error));
    if (!vector->scale && !(texts->has_integers && vector->kinds & PFW_CELLS_TEXTS &&
                            texts->layout->input.items[column].type != PFW_TYPE_TEXT))
        return PFW_OK;

    if (!texts->decimals)
        texts->decimals = calloc(1U << KNOWN_DECIMAL_BITS, sizeof *texts->decimals);
    if (!texts->decimals)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = vector->cells[row];

        if (pfw_cell_is_text(cell))
            cell = key_of_text(texts, cell);
        else if (cell != PFW_MISSING && vector->scale &&
                 (cell = key_of_scaled(texts, cell, vector->scale)) == PFW_MISSING)
            return pfw_fail_memory(error);
        room[row] = cell;
    }

    bool is_constant = vector->is_constant;
    *vector = pfw_vector_of(room, &texts->own);
    vector->is_constant = is_constant;
    return PFW_OK;
}

pfw_status pfw_any_value_of(pfw_cell cell, int scale, const pfw_text_list *list, pfw_type type,
                            pfw_arena *storage, pfw_any_value *value, pfw_error *error)
{
    if (pfw_cell_is_integer(cell)) {
        *value = (pfw_any_value){.is_number = true, .number = pfw_decimal_scaled(cell, scale)};
        return PFW_OK;
    }
    PFW_TRY(list->fetch(list, &cell, 1, &value->text, storage, error));
    value->is_number = type != PFW_TYPE_TEXT && pfw_decimal_parse(value->text, &value->number);
    return PFW_OK;
}

int pfw_any_value_compare(const pfw_any_value *a, const pfw_any_value *b)
{
    if (a->is_number != b->is_number)
        return a->is_number ? -1 : 1;
    return a->is_number ? pfw_decimal_compare(a->number, b->number)
                        : pfw_bytes_compare(a->text, b->text);
}
