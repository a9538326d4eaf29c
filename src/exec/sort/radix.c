/* The codes of a row's keys, end to end, are one string of bits that ascends in the order wanted.
 * Each item of the order holds the next bits of it in its high half and the row in its low half.
 * Items are radix sorted, and each run of ties takes the bits after those. So a key that no tie
 * reaches is never ranked. */
#include "exec/sort/radix.h"

#include "exec/sort/value.h"

enum {
    ROW_BITS = 32,
    KEY_BITS = 64 - ROW_BITS,
    MOST_DIGIT_BITS = 11, /* the counts leave half of the first-level cache free */
    MOST_PASSES = 3,
    INSERTION_LIMIT = 32,
};

typedef struct {
    bool is_ready;
    const pfw_cell *ranks;
    pfw_coding coding;
    unsigned bits;
} coded_key;

typedef struct {
    pfw_sort_buffer *buffer;
    coded_key *keys;
    uint64_t wanted;
    bool has_rows; /* in the low halves of the order */
} sorter;

/* Of one digit, in each half of the items. */
typedef struct {
    uint32_t front;
    uint32_t back;
} digit_counts;

/* A place in the string of bits. */
typedef struct {
    size_t key;
    unsigned used_bits;
} key_place;

static pfw_status prepare_key(sorter *self, size_t at, pfw_error *error)
{
    pfw_sort_buffer *buffer = self->buffer;
    size_t column = buffer->layout->keys[at].column;
    const pfw_vector *vector = &buffer->vectors[column];
    pfw_type type = buffer->layout->columns[column].type;
    coded_key *key = &self->keys[at];

    if (key->is_ready || vector->is_constant)
        return PFW_OK;
    PFW_TRY(pfw_sort_rank(buffer, column, &key->ranks, error));

    /* A partition's bounds are its pages', which are tight for the first key alone. */
    bool is_own_rank = key->ranks == vector->cells;
    key->coding = is_own_rank && at == 0 ? pfw_coding_of_vector(vector, buffer->count, type)
                                         : pfw_coding_choose(key->ranks, buffer->count, type);
    if (is_own_rank) {
        buffer->columns[column].coding = key->coding;
        buffer->columns[column].has_coding = true;
    }
    key->bits = pfw_coding_bits(key->coding);
    key->is_ready = true;
    return PFW_OK;
}

/* Puts some bits of a key's codes, those above the lowest dropped, below the items' kept bits. */
static void add_bits(const coded_key *key, bool is_descending, unsigned dropped, unsigned bits,
                     bool keeps_bits, uint64_t *restrict items, size_t count)
{
    const pfw_cell *ranks = key->ranks;
    const pfw_coding coding = key->coding;
    uint64_t mask = (UINT64_C(1) << bits) - 1;

    for (size_t at = 0; at < count; at++) {
        uint32_t row = (uint32_t)items[at];
        uint64_t kept = keeps_bits ? items[at] >> ROW_BITS << bits : 0;
        uint64_t code = pfw_code_of(coding, ranks[row]);

        code = is_descending ? coding.last_code - code : code;
        if (coding.has_missing)
            code = ranks[row] == PFW_MISSING ? coding.last_code + 1 : code;
        items[at] = (kept | (code >> dropped & mask)) << ROW_BITS | row;
    }
}

/* The same for the first bits of all rows, if they are a whole key: the usual case. */
static void start_items(const coded_key *key, bool is_descending, uint64_t *restrict items,
                        size_t count)
{
    const pfw_cell *ranks = key->ranks;
    const pfw_coding coding = key->coding;

#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        uint64_t code = pfw_code_of(coding, ranks[row]);

        items[row] = (is_descending ? coding.last_code - code : code) << ROW_BITS | row;
    }
}

static void number_rows(sorter *self)
{
    uint64_t *order = self->buffer->order;

    for (size_t row = 0, count = self->buffer->count; !self->has_rows && row < count; row++)
        order[row] = row;
    self->has_rows = true;
}

/* Gives the items up to most_bits from the place on, and moves the place past them. */
static pfw_status load_bits(sorter *self, key_place *place, unsigned most_bits, uint64_t *items,
                            size_t count, unsigned *loaded, pfw_error *error)
{
    const pfw_sort_layout *layout = self->buffer->layout;

    for (*loaded = 0; place->key < layout->key_count && *loaded < most_bits;) {
        const coded_key *key = &self->keys[place->key];
        bool is_descending = layout->keys[place->key].is_descending;
        const pfw_vector *vector = &self->buffer->vectors[layout->keys[place->key].column];

        if (*loaded && place->key >= layout->asked_key_count && !vector->is_constant)
            break;
        PFW_TRY(prepare_key(self, place->key, error));

        unsigned bits = PFW_MIN(key->bits - place->used_bits, most_bits - *loaded);
        place->used_bits += bits;
        if (bits && !self->has_rows && bits == key->bits && !key->coding.has_missing) {
            start_items(key, is_descending, items, count);
            self->has_rows = true;
        } else if (bits) {
            number_rows(self);
            add_bits(key, is_descending, key->bits - place->used_bits, bits, *loaded, items, count);
        }
        *loaded += bits;
        if (place->used_bits == key->bits)
            *place = (key_place){place->key + 1, 0};
    }
    return PFW_OK;
}

/* An insertion sort that gives up, with false, once it has moved items more often than the budget
 * plus once for each item so far. Input that is nearly sorted needs no more. */
static bool insert_each(uint64_t *items, size_t count, size_t budget)
{
    for (size_t next = 1, moves = 0; next < count; next++) {
        uint64_t moved = items[next];
        size_t at = next;

        if (items[at - 1] < moved)
            continue;
        for (; at > 0 && items[at - 1] > moved; at--)
            items[at] = items[at - 1];
        items[at] = moved;
        moves += next - at;
        if (moves > budget + next)
            return false;
    }
    return true;
}

/* Turns the counts of both halves into starts. False if one digit has all the items. */
static bool sum_counts(digit_counts *counts, size_t digit_count, size_t count)
{
    uint32_t start = 0;
    bool is_spread = true;

    for (size_t digit = 0; digit < digit_count; digit++) {
        digit_counts sizes = counts[digit];

        counts[digit] = (digit_counts){start, start + sizes.front};
        start += sizes.front + sizes.back;
        is_spread &= sizes.front + sizes.back != count;
    }
    return is_spread;
}

/* Moves the items in order of one digit, or returns false if it is the same in all. An item waits
 * for the count of the one before if they have the same digit, as most durations do. So the two
 * halves are taken side by side, each with its own counts. Not inlined, so that the recursion does
 * not hold those. */
__attribute__((noinline)) static bool scatter(const uint64_t *from, uint64_t *to, size_t count,
                                              unsigned shift, unsigned bits)
{
    digit_counts counts[1 << MOST_DIGIT_BITS];
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    size_t half = count / 2;

    memset(counts, 0, sizeof *counts << bits);
#pragma GCC unroll 2
    for (size_t at = 0; at < half; at++) {
        counts[from[at] >> shift & mask].front++;
        counts[from[half + at] >> shift & mask].back++;
    }
    counts[from[count - 1] >> shift & mask].back += count % 2;
    if (!sum_counts(counts, mask + 1, count))
        return false;

#pragma GCC unroll 2
    for (size_t at = 0; at < half; at++) {
        uint64_t front = from[at];
        uint64_t back = from[half + at];

        to[counts[front >> shift & mask].front++] = front;
        to[counts[back >> shift & mask].back++] = back;
    }
    if (count % 2)
        to[counts[from[count - 1] >> shift & mask].back] = from[count - 1];
    return true;
}

/* Least significant digit first. */
static void radix_sort(uint64_t *items, uint64_t *spare, size_t count, unsigned bits,
                       unsigned most_digit_bits)
{
    unsigned passes = (bits + most_digit_bits - 1) / most_digit_bits;
    unsigned digit_bits = (bits + passes - 1) / passes;
    uint64_t *from = items;

    for (unsigned done = 0; done < bits; done += digit_bits) {
        uint64_t *to = from == items ? spare : items;

        if (scatter(from, to, count, ROW_BITS + done, digit_bits))
            from = to;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

/* Sorts rows that tie on all bits before the place. */
static pfw_status sort_from(sorter *self, key_place place, size_t first, size_t count,
                            pfw_error *error)
{
    uint64_t *items = self->buffer->order + first;
    unsigned digit_bits = PFW_MIN(pfw_bit_width(count), (unsigned)MOST_DIGIT_BITS);
    bool is_few = count <= INSERTION_LIMIT;
    unsigned most_bits = is_few ? KEY_BITS : PFW_MIN(MOST_PASSES * digit_bits, (unsigned)KEY_BITS);
    unsigned bits;

    PFW_TRY(load_bits(self, &place, most_bits, items, count, &bits, error));
    if (bits && !insert_each(items, count, is_few ? count * count : count / INSERTION_LIMIT))
        radix_sort(items, self->buffer->order + self->buffer->capacity, count, bits, digit_bits);
    if (place.key == self->buffer->layout->key_count)
        return PFW_OK;

    for (size_t at = 0, end; at < count && first + at < self->wanted; at = end) {
        for (end = at + 1; end < count && !((items[end] ^ items[at]) >> ROW_BITS);)
            end++;
        if (end - at > 1)
            PFW_TRY(sort_from(self, place, first + at, end - at, error));
    }
    return PFW_OK;
}

pfw_status pfw_sort_buffer_order(pfw_sort_buffer *buffer, uint64_t wanted, pfw_error *error)
{
    pfw_arena_clear(&buffer->scratch);
    sorter self = {buffer,
                   pfw_arena_array(&buffer->scratch, buffer->layout->key_count, sizeof(coded_key)),
                   wanted, false};
    if (!self.keys)
        return pfw_fail_memory(error);

    if (buffer->count > 1)
        PFW_TRY(sort_from(&self, (key_place){0}, 0, buffer->count, error));
    number_rows(&self);
    return PFW_OK;
}
