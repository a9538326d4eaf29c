#include "exec/aggregate/lookup.h"

enum {
    BYTES_A_PREFIX = 128,
    ROWS_A_STEP = 16, /* which are tested together */
    SHORT_LIST_TEXTS = 1 << 10,
    ROWS_A_RUN = 24, /* shorter runs lose more to wrong branches than they save */
};

/* What a dense map is indexed by. */
typedef enum {
    BY_NUMBERS,
    BY_TABLE_TEXTS,
    BY_LIST_TEXTS, /* as a short list numbers them, which saves renumbering each row */
} map_index;

typedef struct pfw_prefix_map {
    pfw_dense_map groups;
    uint64_t list_identity; /* for BY_LIST_TEXTS */
} prefix_map;

/* The work on one batch. */
typedef struct {
    pfw_group_lookup *lookup;
    pfw_key_table *groups;
    pfw_arena *scratch;
    pfw_grouped_rows *rows;
    pfw_cell *key; /* the cells of the constant keys, with room for one more */
} search;

void pfw_group_lookup_free(pfw_group_lookup *lookup)
{
    for (size_t at = 0; at < lookup->maps.count; at++)
        free(lookup->maps.items[at].groups.numbers);
    free(lookup->maps.items);
    pfw_key_table_free(&lookup->prefixes);
    *lookup = (pfw_group_lookup){.table = lookup->table, .skips_search = lookup->skips_search};
}

size_t pfw_group_lookup_bytes(const pfw_group_lookup *lookup)
{
    return lookup->map_entries * sizeof(uint32_t) + lookup->maps.count * BYTES_A_PREFIX;
}

static inline uint64_t span_of(pfw_bounds bounds)
{
    return (uint64_t)bounds.most - (uint64_t)bounds.least;
}

/* Here and below, false means that memory is short. */
static bool start_runs(const search *self, size_t most_runs, uint32_t **groups, uint32_t **ends)
{
    *groups = pfw_arena_room(self->scratch, 2 * most_runs, sizeof **groups);
    if (!*groups)
        return false;
    *ends = *groups + most_runs;
    self->rows->run_groups = *groups;
    self->rows->run_ends = *ends;
    return true;
}

static bool find_one(const search *self)
{
    uint32_t *group;
    uint32_t *end;

    if (!start_runs(self, 1, &group, &end))
        return false;
    *group = pfw_key_table_add(self->groups, self->key);
    *end = (uint32_t)self->rows->count;
    self->rows->run_count = 1;
    return *group != PFW_NO_ID;
}

/* Whether cells can be put in buckets by their distance from the start of the first one. */
static bool is_compact(const pfw_vector *vector, int64_t width)
{
    const int64_t limit = INT64_MAX / 2;

    return vector->kinds == PFW_CELLS_NUMBERS && width < limit / 2 &&
           vector->numbers.least > -limit / 2 && vector->numbers.most < limit;
}

static pfw_bounds buckets_of(const pfw_vector *vector, int64_t width)
{
    return (pfw_bounds){pfw_bucket_number(vector->numbers.least, width),
                        pfw_bucket_number(vector->numbers.most, width)};
}

/* Buckets by one multiplication, which is exact while distance * width is below 2^64. */
typedef struct {
    uint64_t reciprocal; /* 0 where that does not hold */
    int64_t origin;      /* the start of the first bucket */
    pfw_bounds buckets;
    int64_t width;
} divider;

static divider divider_of(const pfw_vector *vector, int64_t width)
{
    divider by = {.buckets = buckets_of(vector, width), .width = width};
    uint64_t unused;

    if (is_compact(vector, width)) {
        by.origin = by.buckets.least * width;
        if (!__builtin_mul_overflow(vector->numbers.most - by.origin, width, &unused))
            by.reciprocal = UINT64_MAX / (uint64_t)width + 1;
    }
    return by;
}

static inline pfw_cell divide_quickly(divider by, pfw_cell cell)
{
    return by.buckets.least +
           (int64_t)((pfw_unsigned_wide)(uint64_t)(cell - by.origin) * by.reciprocal >> 64);
}

/* The bucket of each row, or NULL. */
static const pfw_cell *divide(const search *self, const pfw_cell *cells, divider by)
{
    pfw_cell *buckets = pfw_arena_room(self->scratch, self->rows->count, sizeof *buckets);

    for (size_t row = 0, count = self->rows->count; buckets && row < count; row++)
        buckets[row] = by.reciprocal ? divide_quickly(by, cells[row])
                                     : pfw_bucket_number(cells[row], by.width);
    return buckets;
}

/* The vector is compact, so neither difference overflows, and one is negative outside the bucket.
 */
static inline int64_t bucket_margin(pfw_cell cell, int64_t start, int64_t width)
{
    return (cell - start) | (start + width - 1 - cell);
}

PFW_VECTORISED static size_t end_of_bucket(const pfw_cell *cells, size_t row, size_t count,
                                           int64_t start, int64_t width)
{
    for (; row + ROWS_A_STEP <= count; row += ROWS_A_STEP) {
        int64_t margins = 0;

#pragma GCC unroll 1
        for (size_t at = 0; at < ROWS_A_STEP; at++)
            margins |= bucket_margin(cells[row + at], start, width);
        if (margins < 0)
            break;
    }
    while (row < count && bucket_margin(cells[row], start, width) >= 0)
        row++;
    return row;
}

/* Starts are nearly sorted, so one search serves each stay in a bucket. Leaves no runs if they
 * prove short. */
static bool find_bucket_runs(const search *self, size_t key, const pfw_vector *vector,
                             int64_t width)
{
    size_t count = self->rows->count;
    size_t most_runs = 2 * count / ROWS_A_RUN;
    uint32_t *groups;
    uint32_t *ends;
    size_t row = 0;
    size_t run = 0;

    if (!start_runs(self, most_runs, &groups, &ends))
        return false;
    for (; row < count && run < most_runs; run++) {
        self->key[key] = pfw_bucket_number(vector->cells[row], width);
        groups[run] = pfw_key_table_add(self->groups, self->key);
        if (groups[run] == PFW_NO_ID)
            return false;
        row = end_of_bucket(vector->cells, row, count, self->key[key] * width, width);
        ends[run] = (uint32_t)row;
    }
    self->rows->run_count = row == count ? run : 0;
    return true;
}

/* For a list that can grow: a count above the number of each of these texts. */
static size_t count_texts(const pfw_cell *cells, size_t count)
{
    uint32_t bits = 0;

    for (size_t row = 0; row < count; row++)
        bits |= (uint32_t)cells[row];
    return bits;
}

static pfw_bounds bounds_of(const search *self, const pfw_vector *vector, map_index index)
{
    size_t text_count = vector->kinds & PFW_CELLS_TEXTS ? vector->texts->count : 0;

    if (index == BY_NUMBERS)
        return vector->numbers;
    if (text_count == SIZE_MAX)
        text_count = count_texts(vector->cells, self->rows->count);
    return (pfw_bounds){PFW_MISSING, PFW_MISSING + (int64_t)text_count};
}

/* NULL if the key's cells are too far apart, or memory is short. */
static prefix_map *map_for(const search *self, size_t key, const pfw_vector *vector,
                           map_index index)
{
    pfw_group_lookup *lookup = self->lookup;
    size_t allowed = pfw_dense_map_allowance(self->groups->count);
    size_t width = self->groups->width;
    pfw_bounds bounds = bounds_of(self, vector, index);

    if (span_of(bounds) >= allowed)
        return NULL;

    self->key[key] = index;
    self->key[width] = (pfw_cell)key;
    lookup->prefixes.width = width + 1;
    lookup->prefixes.column_count = width + 1;

    uint32_t prefix = pfw_key_table_add(&lookup->prefixes, self->key);
    if (prefix == PFW_NO_ID || !PFW_EXTEND(lookup->maps, (size_t)prefix + 1))
        return NULL;

    prefix_map *map = &lookup->maps.items[prefix];
    size_t others = lookup->map_entries - map->groups.count;
    if (!pfw_dense_map_widen(&map->groups, bounds, allowed - PFW_MIN(others, allowed)))
        return NULL;
    lookup->map_entries = others + map->groups.count;
    return map;
}

/* The table's own map serves a lone key. NULL if there is none for the key's cells. */
static const pfw_dense_map *dense_map_for(const search *self, size_t key, const pfw_vector *vector)
{
    map_index index = vector->kinds & PFW_CELLS_NUMBERS ? BY_NUMBERS : BY_TABLE_TEXTS;

    if (self->lookup->skips_search)
        return NULL;
    if (self->groups->width == 1)
        return pfw_key_table_cover(self->groups, bounds_of(self, vector, index))
                   ? &self->groups->direct
                   : NULL;

    const prefix_map *map = map_for(self, key, vector, index);
    return map ? &map->groups : NULL;
}

/* Returns the first row from this one whose group the map lacks. Inlined with and without by. */
static inline size_t find_mapped(pfw_dense_map map, const divider *by, const pfw_cell *cells,
                                 size_t row, size_t count, uint32_t *groups)
{
#pragma GCC unroll 4
    for (; row < count; row++) {
        uint64_t place =
            pfw_dense_map_place(map, by ? divide_quickly(*by, cells[row]) : cells[row]);

        if (place >= map.count || !map.numbers[place])
            break;
        groups[row] = map.numbers[place] - 1;
    }
    return row;
}

/* The cells are still to be divided if by has a reciprocal. */
static bool find_dense(const search *self, size_t key, const pfw_cell *cells, divider by,
                       pfw_dense_map map)
{
    uint32_t *groups = self->rows->groups;
    size_t count = self->rows->count;

    for (size_t row = 0;; row++) {
        row = by.reciprocal ? find_mapped(map, &by, cells, row, count, groups)
                            : find_mapped(map, NULL, cells, row, count, groups);
        if (row == count)
            return true;
        self->key[key] = by.reciprocal ? divide_quickly(by, cells[row]) : cells[row];
        groups[row] = pfw_key_table_add(self->groups, self->key);
        if (groups[row] == PFW_NO_ID)
            return false;

        uint64_t place = pfw_dense_map_place(map, self->key[key]);
        if (place < map.count)
            map.numbers[place] = groups[row] + 1;
    }
}

/* The key's cell in each row, or NULL. */
static const pfw_cell *column_of(const search *self, size_t key, const pfw_vector *vector)
{
    int64_t width = self->lookup->table->layout->grouping->keys[key].bucket_ns;
    size_t count = self->rows->count;

    if (!vector->is_constant)
        return width > 0 ? divide(self, vector->cells, divider_of(vector, width)) : vector->cells;

    pfw_cell *flat = pfw_arena_room(self->scratch, count, sizeof *flat);
    for (size_t row = 0; flat && row < count; row++)
        flat[row] = self->key[key];
    return flat;
}

static bool find_hashed(const search *self, const pfw_vector *keys)
{
    size_t count = self->rows->count;
    const pfw_cell **columns =
        (const pfw_cell **)pfw_arena_room(self->scratch, self->groups->width, sizeof *columns);

    for (size_t key = 0; columns && key < self->groups->width; key++) {
        columns[key] = column_of(self, key, &keys[key]);
        if (!columns[key])
            return false;
    }
    self->rows->has_groups = true;
    return columns && (self->lookup->skips_search ? pfw_key_table_append : pfw_key_table_add_many)(
                          self->groups, columns, count, self->rows->groups);
}

/* Gives the key the table's cells, and finds out if it is constant. Buckets are left to divide. */
static pfw_status prepare_key(const search *self, size_t key, pfw_vector *vector, pfw_error *error)
{
    pfw_group_table *table = self->lookup->table;
    const pfw_group_key *grouped = &table->layout->grouping->keys[key];
    size_t count = vector->is_constant ? 1 : self->rows->count;
    int64_t width = grouped->bucket_ns;

    if (vector->scale || vector->kinds & PFW_CELLS_TEXTS) {
        pfw_cell *room = pfw_arena_room(self->scratch, count, sizeof *room);

        if (!room)
            return pfw_fail_memory(error);
        PFW_TRY(
            pfw_group_texts_adopt_key(&table->texts, grouped->column, vector, count, room, error));
    }
    if (count > 1 && vector->kinds & PFW_CELLS_NUMBERS && vector->numbers.most == INT64_MAX &&
        !pfw_type_is_real(table->layout->input.items[grouped->column].type))
        *vector = pfw_vector_measured(vector->cells, count, vector->texts);

    self->key[key] = width > 0 ? pfw_bucket_number(vector->cells[0], width) : vector->cells[0];
    vector->is_constant =
        count == 1 || (vector->kinds == PFW_CELLS_NUMBERS &&
                       span_of(width > 0 ? buckets_of(vector, width) : vector->numbers) == 0);
    return PFW_OK;
}

static bool find_by_one_key(const search *self, const pfw_vector *keys, size_t key)
{
    int64_t width = self->lookup->table->layout->grouping->keys[key].bucket_ns;
    pfw_vector vector = keys[key];
    divider by = {0};

    if (width > 0) {
        by = divider_of(&vector, width);
        if (is_compact(&vector, width) && span_of(by.buckets) < self->rows->count / ROWS_A_RUN &&
            !find_bucket_runs(self, key, &vector, width))
            return false;
        if (self->rows->run_count)
            return true;
        vector.numbers = by.buckets;
    }

    /* The rows of a weighted batch differ, so many are new. */
    const pfw_dense_map *map = dense_map_for(self, key, &vector);
    if (!map || (self->rows->weights && map == &self->groups->direct))
        return find_hashed(self, keys);
    if (width > 0 && !by.reciprocal)
        vector.cells = divide(self, vector.cells, by);
    self->rows->has_groups = true;
    return vector.cells && find_dense(self, key, vector.cells, by, *map);
}

static bool has_short_list(const search *self, const pfw_vector *vector)
{
    const pfw_text_list *list = vector->texts;

    return !vector->is_constant && !self->lookup->skips_search && vector->kinds & PFW_CELLS_TEXTS &&
           !(vector->kinds & PFW_CELLS_NUMBERS) && list->identity && !list->is_lasting &&
           list->count <= SHORT_LIST_TEXTS;
}

/* The group of the constant keys and one cell of a vector that has not been prepared. */
static pfw_status find_cell(const search *self, size_t key, pfw_vector vector, size_t row,
                            pfw_error *error)
{
    vector.cells += row;
    vector.is_constant = true;
    PFW_TRY(prepare_key(self, key, &vector, error));
    self->rows->groups[row] = pfw_key_table_add(self->groups, self->key);
    return self->rows->groups[row] == PFW_NO_ID ? pfw_fail_memory(error) : PFW_OK;
}

static pfw_status find_by_list(const search *self, size_t key, const pfw_vector *vector,
                               prefix_map *map, pfw_error *error)
{
    uint32_t *groups = self->rows->groups;
    size_t count = self->rows->count;

    if (map->list_identity != vector->texts->identity)
        memset(map->groups.numbers, 0, map->groups.count * sizeof *map->groups.numbers);
    map->list_identity = vector->texts->identity;
    self->rows->has_groups = true;

    for (size_t row = 0;
         (row = find_mapped(map->groups, NULL, vector->cells, row, count, groups)) < count; row++) {
        uint64_t place = pfw_dense_map_place(map->groups, vector->cells[row]);

        PFW_TRY(find_cell(self, key, *vector, row, error));
        if (place < map->groups.count)
            map->groups.numbers[place] = groups[row] + 1;
    }
    return PFW_OK;
}

/* Also gives the last of them. */
static size_t count_varying(const pfw_vector *keys, size_t key_count, size_t *last)
{
    size_t count = 0;

    for (size_t key = 0; key < key_count; key++) {
        count += !keys[key].is_constant;
        *last = keys[key].is_constant ? *last : key;
    }
    return count;
}

static pfw_status find_groups(const search *self, pfw_vector *keys, pfw_error *error)
{
    size_t key_count = self->groups->width;
    size_t listed = key_count; /* a key with a short list, which is prepared only if need be */
    size_t varying = 0;

    for (size_t key = 0; key < key_count; key++) {
        if (listed == key_count && has_short_list(self, &keys[key]))
            listed = key;
        else
            PFW_TRY(prepare_key(self, key, &keys[key], error));
    }
    if (listed < key_count) {
        bool is_alone = count_varying(keys, key_count, &varying) == 1;
        prefix_map *map = is_alone ? map_for(self, listed, &keys[listed], BY_LIST_TEXTS) : NULL;

        if (map)
            return find_by_list(self, listed, &keys[listed], map, error);
        PFW_TRY(prepare_key(self, listed, &keys[listed], error));
    }

    size_t varying_count = count_varying(keys, key_count, &varying);
    bool is_found = varying_count > 1 ? find_hashed(self, keys)
                    : varying_count   ? find_by_one_key(self, keys, varying)
                                      : find_one(self);
    return is_found ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_group_lookup_find(pfw_group_lookup *lookup, pfw_vector *keys, pfw_arena *scratch,
                                 pfw_grouped_rows *rows, pfw_error *error)
{
    search self = {lookup, &lookup->table->groups, scratch, rows,
                   pfw_arena_room(scratch, lookup->table->layout->key_count + 1, sizeof(pfw_cell))};

    rows->groups = pfw_arena_room(scratch, rows->count, sizeof *rows->groups);
    if (!self.key || !rows->groups)
        return pfw_fail_memory(error);
    PFW_TRY(find_groups(&self, keys, error));
    pfw_group_table_start_states(lookup->table);
    return PFW_OK;
}
