#include "index/format/packing.h"

#include "base/hash.h"

enum {
    BLOCK_VALUES = 256,
    MOST_PATCHES = 32,
    PATCH_BITS = 28, /* what a patch costs, its time to decode included */
    SAMPLED_VALUES = 32,
    /* A block's scale is a shift, with this bit if 125 is a factor too. */
    TIMES_125 = 64,
    PACKED_BITS = 56,
    MOST_PACKED_AT_ONCE = 8,
    MOST_LISTED = 64,
    LIST_SLOT_BITS = 9,
};

enum {
    FORM_PLAIN,
    FORM_DIFFERENCES,
    FORM_LISTED, /* the distinct values, and then each one's place among those */
};

/* The distinct values of a column that has few. */
typedef struct {
    int64_t values[MOST_LISTED];
    size_t count;
    unsigned char slots[1 << LIST_SLOT_BITS]; /* 1 more than a place, or 0 */
} value_list;

/* Times are mostly whole microseconds. A product with the inverse of 125 divides its multiples
 * exactly, and makes any other number larger than they can become. */
#define INVERSE_OF_125 UINT64_C(0x1cac083126e978d5)

typedef struct {
    uint64_t
        codes[BLOCK_VALUES + MOST_PACKED_AT_ONCE]; /* each value less the base, over the factor */
    size_t count;
    int64_t base;
    unsigned scale;
    unsigned width;
    unsigned patch_count;
} block;

static unsigned bits_of(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static uint64_t difference(int64_t from, int64_t to)
{
    return (uint64_t)to - (uint64_t)from;
}

/* Returns the union of the codes' bits. */
static uint64_t find_codes(block *next, const int64_t *values, uint64_t range)
{
    uint64_t any = 0;
    uint64_t any_quotient = 0;

    for (size_t at = 0; at < next->count; at++)
        any |= next->codes[at] = difference(next->base, values[at]);
    next->scale = any ? (unsigned)__builtin_ctzll(any) : 0;
    for (size_t at = 0; next->scale && at < next->count; at++)
        next->codes[at] >>= next->scale;
    if (!any || range % 1000)
        return any >> next->scale;

    for (size_t at = 0; at < next->count; at++)
        any_quotient |= next->codes[at] *= INVERSE_OF_125;
    if (any_quotient <= UINT64_MAX / 125) {
        next->scale |= TIMES_125;
        return any_quotient;
    }
    for (size_t at = 0; at < next->count; at++)
        next->codes[at] *= 125;
    return any >> next->scale;
}

/* Narrows the width for as long as few codes need patches, and takes the cheapest. */
static void choose_width(block *next, unsigned widest)
{
    unsigned char lengths[BLOCK_VALUES];
    size_t least_bits = next->count * widest;

    next->width = widest;
    next->patch_count = 0;
    if (widest < 2 && next->count < BLOCK_VALUES / 2)
        return;

    /* The exponent of a float is the length of an integer, give or take its rounding, and the
     * compiler can convert many at once. That bounds the patches; put_patches counts them. */
    for (size_t at = 0; at < next->count; at++) {
        float real = (float)(int32_t)next->codes[at];
        uint32_t bits;

        memcpy(&bits, &real, sizeof bits);
        lengths[at] = (unsigned char)(bits >> 23);
    }
    for (size_t at = 0; widest > 31 && at < next->count; at++)
        lengths[at] = (unsigned char)(126 + bits_of(next->codes[at]));

    for (unsigned width = widest; width--;) {
        uint16_t wider = 0;

        for (size_t at = 0; at < next->count; at++)
            wider += lengths[at] > (unsigned char)(126 + width);
        if (wider > MOST_PATCHES)
            break;
        if (next->count * width + (size_t)wider * PATCH_BITS < least_bits) {
            least_bits = next->count * width + (size_t)wider * PATCH_BITS;
            next->width = width;
            next->patch_count = wider;
        }
    }
}

/* Packs codes this many at a time, which have at most PACKED_BITS. So a store always has room
 * for them, and there is no branch on where they end. Inlined for each step. */
static inline void pack(char *out, const block *next, size_t step)
{
    unsigned width = next->width;
    uint64_t mask = ((uint64_t)1 << width) - 1;
    uint64_t word = 0;

    for (size_t at = 0, used = 0, count = next->count; at < count; at += step) {
        uint64_t codes = 0;

#pragma GCC unroll 8
        for (size_t code = 0; code < step; code++)
            codes |= (next->codes[at + code] & mask) << code * width;
        word |= codes << used;
        used += step * width;
        pfw_store_u64(out, word);
        out += used / 8;
        word >>= used / 8 * 8;
        used %= 8;
    }
}

static void pack_wide(char *out, const block *next)
{
    uint64_t mask = UINT64_MAX >> (64 - next->width);
    pfw_unsigned_wide words = 0;

    for (size_t at = 0, used = 0; at < next->count; at++) {
        words |= (pfw_unsigned_wide)(next->codes[at] & mask) << used;
        used += next->width;
        pfw_store_u64(out, (uint64_t)words);
        out[sizeof(uint64_t)] = (char)(words >> 64);
        out += used / 8;
        words >>= used / 8 * 8;
        used %= 8;
    }
}

static void put_bits(pfw_buffer *out, block *next)
{
    size_t length = (next->count * next->width + 7) / 8;
    char *room = pfw_buffer_room(out, length);

    if (!room || !length)
        return;
    out->length += length;
    memset(next->codes + next->count, 0, MOST_PACKED_AT_ONCE * sizeof *next->codes);
    if (next->width <= PACKED_BITS / MOST_PACKED_AT_ONCE)
        pack(room, next, MOST_PACKED_AT_ONCE);
    else if (next->width <= PACKED_BITS / 4)
        pack(room, next, 4);
    else if (next->width <= PACKED_BITS / 2)
        pack(room, next, 2);
    else
        pack_wide(room, next);
}

static void put_patches(pfw_buffer *out, const block *next)
{
    unsigned char places[BLOCK_VALUES + 1];
    size_t count = 0;

    for (size_t at = 0; next->patch_count && at < next->count; at++) {
        places[count] = (unsigned char)at;
        count += next->codes[at] >> next->width != 0;
    }
    pfw_buffer_add_byte(out, (char)count);
    pfw_buffer_add(out, (pfw_bytes){(const char *)places, count});
    for (size_t at = 0; at < count; at++)
        pfw_put_unsigned(out, next->codes[places[at]] >> next->width);
}

PFW_VECTORISED static void put_block(const pfw_integer_kernels *kernels, pfw_buffer *out,
                                     const int64_t *values, size_t count)
{
    pfw_bounds bounds = kernels->bounds(values, count);
    block next;

    next.count = count;
    next.base = bounds.least;
    choose_width(&next, bits_of(find_codes(&next, values, difference(bounds.least, bounds.most))));

    pfw_put_signed(out, next.base);
    pfw_buffer_add(out, (pfw_bytes){(char[]){(char)next.scale, (char)next.width}, 2});
    put_bits(out, &next);
    put_patches(out, &next);
}

/* Differences take longer to decode, so they must clearly win on a sample. */
static bool are_differences_smaller(const int64_t *values, size_t count)
{
    size_t sampled = PFW_MIN(count, (size_t)SAMPLED_VALUES);
    const int64_t *sample = values + (count - sampled) / 2;
    pfw_bounds bounds = PFW_NO_BOUNDS;
    pfw_bounds steps = PFW_NO_BOUNDS;

    for (size_t at = 1; at < sampled; at++) {
        int64_t step = (int64_t)difference(sample[at - 1], sample[at]);

        pfw_bounds_add(&bounds, (pfw_bounds){sample[at], sample[at]});
        pfw_bounds_add(&steps, (pfw_bounds){step, step});
    }
    if (sampled < 4)
        return false;
    pfw_bounds_add(&bounds, (pfw_bounds){values[count - 1], values[count - 1]});
    return difference(steps.least, steps.most) < difference(bounds.least, bounds.most) / 4;
}

static void put_blocks(const pfw_integer_kernels *kernels, pfw_buffer *out, const int64_t *values,
                       size_t count, bool has_differences)
{
    int64_t steps[BLOCK_VALUES];

    for (size_t first = 0; first < count; first += BLOCK_VALUES) {
        size_t length = PFW_MIN(count - first, (size_t)BLOCK_VALUES);
        const int64_t *next = values + first;

        for (size_t at = 0; has_differences && at < length; at++)
            steps[at] = (int64_t)difference((next - 1)[at], next[at]);
        put_block(kernels, out, has_differences ? steps : next, length);
    }
}

/* False if the list would come to hold more than most. */
static bool find_places(value_list *list, const int64_t *values, size_t count, size_t most,
                        int64_t *places)
{
    for (size_t at = 0; at < count; at++) {
        size_t slot = pfw_scatter((uint64_t)values[at]) >> (64 - LIST_SLOT_BITS);

        while (list->slots[slot] && list->values[list->slots[slot] - 1] != values[at])
            slot = (slot + 1) % PFW_COUNT_OF(list->slots);
        if (!list->slots[slot]) {
            if (list->count == most)
                return false;
            list->values[list->count++] = values[at];
            list->slots[slot] = (unsigned char)list->count;
        }
        places[at] = list->slots[slot] - 1;
    }
    return true;
}

/* Sizes are few and far apart. Returns false, with part written, if there are more than most. */
static bool put_listed(const pfw_integer_kernels *kernels, pfw_buffer *out, const int64_t *values,
                       size_t count, size_t most)
{
    int64_t places[BLOCK_VALUES];
    value_list list;

    list.count = 0;
    memset(list.slots, 0, sizeof list.slots);
    pfw_buffer_add_byte(out, FORM_LISTED);
    for (size_t first = 0; first < count; first += BLOCK_VALUES) {
        size_t length = PFW_MIN(count - first, (size_t)BLOCK_VALUES);

        if (!find_places(&list, values + first, length, most, places))
            return false;
        put_block(kernels, out, places, length);
    }
    pfw_put_unsigned(out, list.count);
    for (size_t at = 0; at < list.count; at++)
        pfw_put_signed(out, list.values[at]);
    return true;
}

/* The first block shows what the plain form costs. A list must save two bits a value, since it
 * takes longer to decode. */
static void put_plain_or_listed(const pfw_integer_kernels *kernels, pfw_buffer *out,
                                const int64_t *values, size_t count)
{
    size_t sampled = PFW_MIN(count, (size_t)BLOCK_VALUES);
    size_t start = out->length;

    pfw_buffer_add_byte(out, FORM_PLAIN);
    put_block(kernels, out, values, sampled);

    size_t end = out->length;
    size_t bits = PFW_MIN(8 * (end - start) / sampled, (size_t)16);
    size_t most = PFW_MIN(PFW_MIN((size_t)1 << bits >> 2, count / 8), (size_t)MOST_LISTED);

    if (most > 1 && put_listed(kernels, out, values, count, most) && !out->failed) {
        memmove(out->data + start, out->data + end, out->length - end);
        out->length -= end - start;
        return;
    }
    out->length = PFW_MIN(out->length, end);
    put_blocks(kernels, out, values + sampled, count - sampled, false);
}

void pfw_put_packed(const pfw_integer_kernels *kernels, pfw_buffer *out, const int64_t *values,
                    size_t count)
{
    if (are_differences_smaller(values, count)) {
        pfw_buffer_add_byte(out, FORM_DIFFERENCES);
        pfw_put_signed(out, *values);
        put_blocks(kernels, out, values + 1, count - 1, true);
    } else if (count) {
        put_plain_or_listed(kernels, out, values, count);
    }
}

static void unpack_wide(const unsigned char *bits, unsigned width, size_t count, uint64_t factor,
                        int64_t base, int64_t *values)
{
    uint64_t mask = width < 64 ? ((uint64_t)1 << width) - 1 : UINT64_MAX;

    for (size_t at = 0, bit = 0; at < count; at++, bit += width) {
        pfw_unsigned_wide window =
            (pfw_unsigned_wide)bits[bit / 8 + 8] << 64 | pfw_load_u64(bits + bit / 8);

        values[at] = (int64_t)((uint64_t)base + ((uint64_t)(window >> bit % 8) & mask) * factor);
    }
}

static void get_block(const pfw_integer_kernels *kernels, pfw_wire *in, int64_t *values,
                      size_t count)
{
    int64_t base = pfw_get_signed(in);
    uint64_t scale = pfw_get_unsigned(in);
    uint64_t width = pfw_get_unsigned(in);
    size_t length = (count * width + 7) / 8;
    uint64_t factor = (uint64_t)(scale & TIMES_125 ? 125 : 1) << scale % TIMES_125;

    if (width > 64 || length >= in->left || in->at[length] >= in->left - length) {
        pfw_wire_fail(in);
        return;
    }
    if (width <= PFW_WIDEST_UNPACK && factor <= UINT32_MAX)
        kernels->unpack(in->at, (unsigned)width, count, (uint32_t)factor, base, values);
    else
        unpack_wide(in->at, (unsigned)width, count, factor, base, values);

    size_t patch_count = in->at[length];
    const unsigned char *places = in->at + length + 1;

    in->at = places + patch_count;
    in->left -= length + 1 + patch_count;
    for (size_t at = 0; at < patch_count; at++) {
        uint64_t high = pfw_get_unsigned(in) << width % 64;

        if (places[at] < count)
            values[places[at]] = (int64_t)((uint64_t)values[places[at]] + high * factor);
    }
}

static void look_up(pfw_wire *in, int64_t *values, size_t count)
{
    int64_t list[MOST_LISTED] = {0};

    for (size_t at = 0, listed = pfw_get_below(in, MOST_LISTED + 1); at < listed; at++)
        list[at] = pfw_get_signed(in);
#pragma GCC unroll 8
    for (size_t at = 0; at < count; at++)
        values[at] = list[(uint64_t)values[at] % MOST_LISTED];
}

static void add_up(uint64_t sum, int64_t *values, size_t count)
{
#pragma GCC unroll 8
    for (size_t at = 0; at < count; at++)
        values[at] = (int64_t)(sum += (uint64_t)values[at]);
}

void pfw_get_packed(const pfw_integer_kernels *kernels, pfw_wire *in, int64_t *values, size_t count)
{
    uint64_t stored = count ? pfw_get_below(in, FORM_LISTED + 1) : FORM_PLAIN;

    if (stored == FORM_DIFFERENCES) {
        *values++ = pfw_get_signed(in);
        count--;
    }
    for (size_t first = 0; first < count && !in->failed; first += BLOCK_VALUES)
        get_block(kernels, in, values + first, PFW_MIN(count - first, (size_t)BLOCK_VALUES));

    if (stored == FORM_DIFFERENCES && !in->failed)
        add_up((uint64_t)values[-1], values, count);
    if (stored == FORM_LISTED && !in->failed)
        look_up(in, values, count);
}
