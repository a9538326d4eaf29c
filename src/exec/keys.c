#include "exec/keys.h"

#include "base/array.h"
#include "base/bulk.h"
#include "base/bytes.h"
#include "base/hash.h"

enum {
    LEAST_SLOT_BITS = 6,
    MOST_SLOT_BITS = 32,
    CACHED_SLOT_BITS = 14, /* a table this small needs no prefetching */
    BLOCK_KEYS = 256,      /* hashed and prefetched together */
};

/* A slot's place comes from the top of its hash, so growing reads no key. */
struct pfw_key_slot {
    uint32_t hash;
    uint32_t group_plus_one;
};

/* Where the cells of one key are: in columns, or else side by side. */
typedef struct {
    const pfw_cell *const *columns;
    size_t offset;
    const pfw_cell *cells;
    bool is_side_by_side;
} key_view;

void pfw_keys_seal(pfw_keys *keys)
{
    free(keys->slots);
    free(keys->by_text.items);
    *keys = (pfw_keys){.width = keys->width, .count = keys->count, .cells = keys->cells};
}

void pfw_keys_free(pfw_keys *keys)
{
    pfw_keys_seal(keys);
    free(keys->cells.items);
    *keys = (pfw_keys){.width = keys->width};
}

static inline pfw_cell cell_of(key_view key, size_t at)
{
    return key.is_side_by_side ? key.cells[at] : key.columns[at][key.offset];
}

static inline uint32_t hash_of(key_view key, size_t width)
{
    uint64_t hash = 0;

    for (size_t at = 0; at < width; at++) {
        hash = pfw_scatter(hash + (uint64_t)cell_of(key, at));
        hash ^= hash >> 32;
    }
    return (uint32_t)(pfw_scatter(hash) >> 32);
}

static inline size_t home_of(uint32_t hash, unsigned slot_bits)
{
    return hash >> (MOST_SLOT_BITS - slot_bits);
}

static bool grow_slots(pfw_keys *keys, unsigned bits)
{
    size_t mask = ((size_t)1 << bits) - 1;
    struct pfw_key_slot *slots = pfw_array_slots(mask + 1, sizeof *slots);

    if (!slots)
        return false;
    pfw_bulk_advise(slots, (mask + 1) * sizeof *slots);
    for (size_t old = 0; keys->slots && old < (size_t)1 << keys->slot_bits; old++) {
        size_t at = home_of(keys->slots[old].hash, bits);

        if (!keys->slots[old].group_plus_one)
            continue;
        while (slots[at].group_plus_one)
            at = (at + 1) & mask;
        slots[at] = keys->slots[old];
    }
    free(keys->slots);
    keys->slots = slots;
    keys->slot_bits = bits;
    return true;
}

static bool make_room(pfw_keys *keys, size_t extra)
{
    size_t wanted = keys->count + extra;
    unsigned bits = PFW_MAX(keys->slot_bits, LEAST_SLOT_BITS);

    while (2 * wanted > (size_t)1 << bits)
        bits++;
    if (bits > MOST_SLOT_BITS || !PFW_RESERVE(keys->cells, wanted * keys->width))
        return false;
    return bits == keys->slot_bits || grow_slots(keys, bits);
}

static inline bool holds(const pfw_keys *keys, size_t width, uint32_t group, key_view key)
{
    for (size_t at = 0; at < width; at++)
        if (keys->cells.items[group * width + at] != cell_of(key, at))
            return false;
    return true;
}

/* There must be room. */
static inline uint32_t find_or_add(pfw_keys *keys, size_t width, key_view key, uint32_t hash)
{
    size_t mask = ((size_t)1 << keys->slot_bits) - 1;
    size_t at = home_of(hash, keys->slot_bits);

    for (; keys->slots[at].group_plus_one; at = (at + 1) & mask) {
        uint32_t group = keys->slots[at].group_plus_one - 1;

        if (keys->slots[at].hash == hash && holds(keys, width, group, key))
            return group;
    }

    for (size_t cell = 0; cell < width; cell++)
        keys->cells.items[keys->cells.count++] = cell_of(key, cell);
    keys->slots[at] = (struct pfw_key_slot){hash, (uint32_t)++keys->count};
    return (uint32_t)keys->count - 1;
}

uint32_t pfw_keys_add(pfw_keys *keys, const pfw_cell *key)
{
    key_view view = {.cells = key, .is_side_by_side = true};

    if (!make_room(keys, 1))
        return PFW_NO_ID;
    return find_or_add(keys, keys->width, view, hash_of(view, keys->width));
}

static inline key_view key_at(const pfw_cell *const *columns, size_t offset)
{
    return (key_view){.columns = columns, .offset = offset};
}

/* Neighbours often share a key. Lists one row of each run, without a branch, and leaves each
 * row's run in runs. */
static inline size_t find_runs(size_t width, const pfw_cell *const *columns, size_t stride,
                               size_t first, size_t end, size_t *offsets, uint32_t *runs)
{
    uint32_t last = 0;

    offsets[0] = first * stride;
    runs[first] = 0;
    for (size_t row = first + 1; row < end; row++) {
        bool is_new = false;

        for (size_t at = 0; at < width; at++)
            is_new |= columns[at][row * stride] != columns[at][(row - 1) * stride];
        last += is_new;
        offsets[last] = row * stride;
        runs[row] = last;
    }
    return last + 1;
}

static inline void prefetch(const pfw_keys *keys, const uint32_t *hashes, size_t count)
{
    for (size_t at = 0; at < count; at++)
        __builtin_prefetch(&keys->slots[home_of(hashes[at], keys->slot_bits)]);
    for (size_t at = 0; at < count; at++) {
        struct pfw_key_slot slot = keys->slots[home_of(hashes[at], keys->slot_bits)];
        size_t likely =
            slot.hash == hashes[at] && slot.group_plus_one ? slot.group_plus_one - 1 : 0;

        __builtin_prefetch(&keys->cells.items[likely * keys->width]);
    }
}

/* Inlined for each common width, so that its loops over cells unroll. */
__attribute__((always_inline)) static inline void add_block(pfw_keys *keys, size_t width,
                                                            const pfw_cell *const *columns,
                                                            size_t stride, size_t first, size_t end,
                                                            uint32_t *groups)
{
    size_t offsets[BLOCK_KEYS];
    uint32_t found[BLOCK_KEYS]; /* each run's hash, and then its group */
    size_t count = find_runs(width, columns, stride, first, end, offsets, groups);

    for (size_t run = 0; run < count; run++)
        found[run] = hash_of(key_at(columns, offsets[run]), width);
    if (keys->slot_bits > CACHED_SLOT_BITS)
        prefetch(keys, found, count);
    for (size_t run = 0; run < count; run++)
        found[run] = find_or_add(keys, width, key_at(columns, offsets[run]), found[run]);
    for (size_t row = first; row < end; row++)
        groups[row] = found[groups[row]];
}

static bool add_hashed(pfw_keys *keys, const pfw_cell *const *columns, size_t stride, size_t first,
                       size_t count, uint32_t *groups)
{
    for (; first < count; first += BLOCK_KEYS) {
        size_t end = PFW_MIN(first + BLOCK_KEYS, count);

        if (!make_room(keys, end - first))
            return false;
        if (keys->width == 1)
            add_block(keys, 1, columns, stride, first, end, groups);
        else if (keys->width == 2)
            add_block(keys, 2, columns, stride, first, end, groups);
        else
            add_block(keys, keys->width, columns, stride, first, end, groups);
    }
    return true;
}

/* The groups of texts that have one, up to the first other cell. Returns the row of that. */
static size_t find_texts(const pfw_keys *keys, const pfw_cell *cells, size_t row, size_t count,
                         uint32_t *groups)
{
    const uint32_t *by_text = keys->by_text.items;
    size_t known = keys->by_text.count;

#pragma GCC unroll 4
    for (; row < count; row++) {
        uint64_t place = (uint64_t)cells[row] - (uint64_t)PFW_MISSING;

        if (place >= known || !by_text[place])
            break;
        groups[row] = by_text[place] - 1;
    }
    return row;
}

/* Texts are numbered densely, so an array stands in for hashing. Stops at the first integer, or
 * when memory is short, and returns the number of keys done. */
static size_t add_texts(pfw_keys *keys, const pfw_cell *cells, size_t count, uint32_t *groups)
{
    size_t row = 0;

    while ((row = find_texts(keys, cells, row, count, groups)) < count &&
           !pfw_cell_is_integer(cells[row])) {
        size_t place = (size_t)(cells[row] - PFW_MISSING);
        uint32_t group = pfw_keys_add(keys, &cells[row]);

        if (group == PFW_NO_ID || !PFW_EXTEND(keys->by_text, place + 1))
            break;
        keys->by_text.items[place] = group + 1;
    }
    return row;
}

bool pfw_keys_add_many(pfw_keys *keys, const pfw_cell *const *columns, size_t stride, size_t count,
                       uint32_t *groups)
{
    size_t done = keys->width == 1 && stride == 1 ? add_texts(keys, columns[0], count, groups) : 0;

    return add_hashed(keys, columns, stride, done, count, groups);
}
