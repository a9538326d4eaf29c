#include "exec/aggregate/key_table.h"

#include "base/bulk.h"
#include "base/bytes.h"
#include "base/hash.h"

enum {
    LEAST_SLOT_BITS = 6,
    MOST_SLOT_BITS = 32,
    SPARSE_SLOT_BITS = 12, /* up to here, a table is sparse so that first probes seldom miss */
    CACHED_SLOT_BITS = 15, /* a table this small needs no prefetching */
    /* Up to these a table grows fourfold, as moving its keys costs more than the memory. */
    SMALL_SLOT_BITS = 16,
    SMALL_CAPACITY = 1 << 15,
    RESERVED_KEYS = 1 << 16, /* once there is a direct map */
    BLOCK_KEYS = 256,        /* hashed and prefetched together */
};

/* A slot's place comes from the top of its hash, so growing reads no key. */
typedef struct pfw_key_table_slot {
    uint32_t hash;
    uint32_t number_plus_one;
} slot;

/* Where the cells of one key are: in a row of columns, or else side by side. */
typedef struct {
    const pfw_cell *const *columns;
    size_t row;
    const pfw_cell *cells;
    bool is_side_by_side;
} key_place;

void pfw_key_table_free(pfw_key_table *table)
{
    for (size_t at = 0; table->columns && at < table->column_count; at++)
        free(table->columns[at]);
    free((void *)table->columns);
    free(table->slots);
    free(table->direct.numbers);
    *table = (pfw_key_table){.width = table->width, .column_count = table->column_count};
}

void pfw_key_table_clear(pfw_key_table *table)
{
    /* The next keys are likely as many, and clearing must not cost more than adding them. */
    while (table->used_slots && table->slot_bits > SPARSE_SLOT_BITS &&
           8 * table->used_slots < (size_t)1 << table->slot_bits)
        table->slot_bits--;
    if (table->used_slots)
        memset(table->slots, 0, sizeof(slot) << table->slot_bits);
    table->count = 0;
    table->used_slots = 0;
    free(table->direct.numbers);
    table->direct = (pfw_dense_map){0};
}

static inline pfw_cell cell_of(key_place key, size_t at)
{
    return key.is_side_by_side ? key.cells[at] : key.columns[at][key.row];
}

static inline uint32_t hash_of(key_place key, size_t width)
{
    uint64_t hash = 0;

    for (size_t at = 0; at < width; at++) {
        hash = pfw_scatter(hash + (uint64_t)cell_of(key, at));
        hash ^= hash >> 32;
    }
    return (uint32_t)(pfw_scatter(hash) >> 32);
}

static inline size_t first_probe(uint32_t hash, unsigned slot_bits)
{
    return hash >> (MOST_SLOT_BITS - slot_bits);
}

static bool grow_slots(pfw_key_table *table, unsigned bits)
{
    size_t mask = ((size_t)1 << bits) - 1;
    slot *slots = bits <= MOST_SLOT_BITS ? pfw_bulk_array(mask + 1, sizeof *slots) : NULL;

    if (!slots)
        return false;
    memset(slots, 0, (mask + 1) * sizeof *slots);
    for (size_t old = 0; table->used_slots && old < (size_t)1 << table->slot_bits; old++) {
        size_t at = first_probe(table->slots[old].hash, bits);

        if (!table->slots[old].number_plus_one)
            continue;
        while (slots[at].number_plus_one)
            at = (at + 1) & mask;
        slots[at] = table->slots[old];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_bits = bits;
    return true;
}

static inline bool reserve_slots(pfw_key_table *table, size_t extra)
{
    unsigned bits = PFW_MAX(table->slot_bits, LEAST_SLOT_BITS);

    while (2 * (table->used_slots + extra) > (size_t)1 << bits ||
           (bits < SPARSE_SLOT_BITS && 8 * table->used_slots > (size_t)1 << bits))
        bits += bits < SMALL_SLOT_BITS ? 2 - bits % 2 : 1;
    return bits == table->slot_bits || grow_slots(table, bits);
}

static bool grow_columns(pfw_key_table *table, size_t wanted)
{
    size_t capacity = PFW_MAX(wanted, (table->capacity < SMALL_CAPACITY ? 4 : 2) * table->capacity);

    if (!table->columns)
        table->columns = (int64_t **)calloc(table->column_count + 1, sizeof *table->columns);
    if (!table->columns || wanted >= PFW_NO_ID)
        return false;
    for (size_t at = 0; at < table->column_count; at++) {
        int64_t *grown = reallocarray(table->columns[at], capacity, sizeof *grown);

        if (!grown)
            return false;
        table->columns[at] = pfw_bulk_advise(grown, capacity * sizeof *grown);
    }
    table->capacity = capacity;
    return true;
}

static inline bool reserve_columns(pfw_key_table *table, size_t extra)
{
    return table->count + extra <= table->capacity || grow_columns(table, table->count + extra);
}

bool pfw_key_table_cover(pfw_key_table *table, pfw_bounds cells)
{
    pfw_dense_map *direct = &table->direct;
    size_t old_count = direct->count;

    if (table->width != 1 ||
        !pfw_dense_map_widen(direct, cells, pfw_dense_map_allowance(table->count)))
        return false;
    /* Room that no key uses costs nothing, and growing by steps would copy it. */
    if (direct->count > BLOCK_KEYS && table->capacity < RESERVED_KEYS)
        grow_columns(table, RESERVED_KEYS);
    if (direct->count == old_count || !table->used_slots)
        return true;

    /* Keys that were hashed may be in the range now. */
    for (const slot *next = table->slots; next < table->slots + ((size_t)1 << table->slot_bits);
         next++) {
        if (!next->number_plus_one)
            continue;

        uint64_t place = pfw_dense_map_place(*direct, table->columns[0][next->number_plus_one - 1]);
        if (place < direct->count)
            direct->numbers[place] = next->number_plus_one;
    }
    return true;
}

static inline bool holds(const pfw_key_table *table, size_t width, uint32_t number, key_place key)
{
    for (size_t at = 0; at < width; at++)
        if (table->columns[at][number] != cell_of(key, at))
            return false;
    return true;
}

/* There must be room. */
static inline uint32_t find_or_add(pfw_key_table *table, size_t width, key_place key, uint32_t hash)
{
    size_t mask = ((size_t)1 << table->slot_bits) - 1;
    size_t at = first_probe(hash, table->slot_bits);

    for (; table->slots[at].number_plus_one; at = (at + 1) & mask) {
        uint32_t number = table->slots[at].number_plus_one - 1;

        if (table->slots[at].hash == hash && holds(table, width, number, key))
            return number;
    }

    uint32_t number = (uint32_t)table->count++;
    for (size_t cell = 0; cell < width; cell++)
        table->columns[cell][number] = cell_of(key, cell);
    table->slots[at] = (slot){hash, number + 1};
    table->used_slots++;
    return number;
}

/* Takes keys until one is outside the direct map, and returns its row. There must be room. Whether
 * a key is new cannot be predicted, so there is no branch on that. */
static inline size_t add_direct(pfw_key_table *table, const pfw_cell *keys, size_t row, size_t end,
                                uint32_t *numbers)
{
    const pfw_dense_map direct = table->direct;
    pfw_cell *column = direct.count ? table->columns[0] : NULL;
    uint32_t count = (uint32_t)table->count;

    for (uint64_t place;
         row < end && (place = pfw_dense_map_place(direct, keys[row])) < direct.count; row++) {
        uint32_t known = direct.numbers[place];

        column[count] = keys[row];
        count += !known;
        known |= count & (0 - (uint32_t)!known);
        direct.numbers[place] = known;
        numbers[row] = known - 1;
    }
    table->count = count;
    return row;
}

uint32_t pfw_key_table_add(pfw_key_table *table, const pfw_cell *key)
{
    key_place place = {.cells = key, .is_side_by_side = true};
    uint32_t number = PFW_NO_ID;

    if (!reserve_columns(table, 1) ||
        (table->direct.count && add_direct(table, key, 0, 1, &number)) || !reserve_slots(table, 1))
        return number;
    return find_or_add(table, table->width, place, hash_of(place, table->width));
}

/* Inlined for each common width, so that its loops over cells unroll. */
__attribute__((always_inline)) static inline void add_block(pfw_key_table *shared, size_t width,
                                                            const pfw_cell *const *keys,
                                                            size_t first, size_t end,
                                                            uint32_t *numbers)
{
    pfw_key_table table = *shared; /* no store can alias a copy, so it stays in registers */

    for (size_t row = first; row < end; row++) {
        numbers[row] = hash_of((key_place){.columns = keys, .row = row}, width);
        if (table.slot_bits > CACHED_SLOT_BITS)
            __builtin_prefetch(&table.slots[first_probe(numbers[row], table.slot_bits)]);
    }
    for (size_t row = first; table.slot_bits > CACHED_SLOT_BITS && row < end; row++) {
        slot likely = table.slots[first_probe(numbers[row], table.slot_bits)];
        size_t number = likely.hash == numbers[row] ? likely.number_plus_one : 0;

        for (size_t at = 0; at < width; at++)
            __builtin_prefetch(&table.columns[at][number - (number > 0)]);
    }
    for (size_t row = first; row < end; row++)
        numbers[row] =
            find_or_add(&table, width, (key_place){.columns = keys, .row = row}, numbers[row]);
    *shared = table;
}

static bool add_many_direct(pfw_key_table *table, const pfw_cell *keys, size_t count,
                            uint32_t *numbers)
{
    for (size_t row = 0; (row = add_direct(table, keys, row, count, numbers)) < count; row++) {
        numbers[row] = pfw_key_table_add(table, &keys[row]);
        if (numbers[row] == PFW_NO_ID)
            return false;
    }
    return true;
}

bool pfw_key_table_add_many(pfw_key_table *table, const pfw_cell *const *keys, size_t count,
                            uint32_t *numbers)
{
    if (!reserve_columns(table, count))
        return false;
    if (table->direct.count)
        return add_many_direct(table, *keys, count, numbers);

    for (size_t first = 0; first < count; first += BLOCK_KEYS) {
        size_t end = PFW_MIN(first + BLOCK_KEYS, count);

        if (!reserve_slots(table, end - first))
            return false;
        if (table->width == 1)
            add_block(table, 1, keys, first, end, numbers);
        else if (table->width == 2)
            add_block(table, 2, keys, first, end, numbers);
        else
            add_block(table, table->width, keys, first, end, numbers);
    }
    return true;
}

bool pfw_key_table_append(pfw_key_table *table, const pfw_cell *const *keys, size_t count,
                          uint32_t *numbers)
{
    uint32_t first = (uint32_t)table->count;

    if (!reserve_columns(table, count))
        return false;
    for (size_t at = 0; at < table->width; at++)
        memcpy(table->columns[at] + first, keys[at], count * sizeof(pfw_cell));
    for (uint32_t row = 0; row < count; row++)
        numbers[row] = first + row;
    table->count += count;
    return true;
}
