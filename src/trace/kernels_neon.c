#include "trace/kernels.h"

#if defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__

#include <arm_neon.h>

/* NEON gathers a comparison into four bits a byte. */
enum {
    VECTOR_BYTES = 16,
    LANE_BITS = 4
};

#define ONE_BIT_A_LANE UINT64_C(0x1111111111111111)

static const uint8_t lane_numbers[VECTOR_BYTES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                   8, 9, 10, 11, 12, 13, 14, 15};

static inline uint8x16_t load(const char *at)
{
    return vld1q_u8((const uint8_t *)at);
}

static inline uint64_t lanes_of(uint8x16_t flags)
{
    uint8x8_t narrowed = vshrn_n_u16(vreinterpretq_u16_u8(flags), LANE_BITS);

    return vget_lane_u64(vreinterpret_u64_u8(narrowed), 0) & ONE_BIT_A_LANE;
}

static inline unsigned first_lane(uint64_t lanes)
{
    return lanes ? (unsigned)__builtin_ctzll(lanes) / LANE_BITS : VECTOR_BYTES;
}

static inline bool is_in_ranges(const pfw_step *step, const char *at)
{
    uint8x16_t outside = vdupq_n_u8(0);

    for (unsigned from = 0; from < PFW_STEP_BYTES; from += VECTOR_BYTES) {
        uint8x16_t above = vsubq_u8(load(at + from), vld1q_u8(step->lowest + from));

        outside = vorrq_u8(outside, vqsubq_u8(above, vld1q_u8(step->above + from)));
    }
    return vmaxvq_u32(vreinterpretq_u32_u8(outside)) == 0;
}

static inline uint64_t digits_value(uint8x16_t digits, unsigned count)
{
    /* Lanes that wrap below zero are out of the table's range, and so read as zero. */
    uint8x16_t from = vsubq_u8(vld1q_u8(lane_numbers), vdupq_n_u8(VECTOR_BYTES - count));
    uint8x16_t ones = vqtbl1q_u8(digits, from);
    uint16x8_t twos = vpaddlq_u8(vmulq_u8(ones, vreinterpretq_u8_u16(vdupq_n_u16(1 << 8 | 10))));
    uint32x4_t fours =
        vpaddlq_u16(vmulq_u16(twos, vreinterpretq_u16_u32(vdupq_n_u32(1 << 16 | 100))));
    uint64x2_t eights =
        vpaddlq_u32(vmulq_u32(fours, vreinterpretq_u32_u64(vdupq_n_u64(1ULL << 32 | 10000))));

    return vgetq_lane_u64(eights, 0) * 100000000 + vgetq_lane_u64(eights, 1);
}

static inline const char *integer_slot(const char *at, uint64_t *value)
{
    uint8x16_t digits = vsubq_u8(load(at), vdupq_n_u8('0'));
    unsigned count = first_lane(lanes_of(vcgtq_u8(digits, vdupq_n_u8(9))));

    if (count == 0 || (at[0] == '0' && count > 1))
        return NULL;
    if (count == VECTOR_BYTES && (unsigned)(at[VECTOR_BYTES] - '0') <= 9)
        return pfw_slot_integer(at, value);
    *value = digits_value(digits, count);
    return at + count;
}

static inline const char *text_slot(const char *at)
{
    for (;; at += VECTOR_BYTES) {
        uint8x16_t bytes = load(at);
        uint8x16_t odd = vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(' '));
        uint8x16_t marks =
            vorrq_u8(vceqq_u8(bytes, vdupq_n_u8('"')), vceqq_u8(bytes, vdupq_n_u8('\\')));
        uint64_t stops = lanes_of(vorrq_u8(odd, marks));

        if (stops)
            return pfw_slot_text(at + first_lane(stops));
    }
}

static inline uint64_t fixed_integer(const char *at, unsigned width)
{
    unsigned head = width > VECTOR_BYTES ? width - VECTOR_BYTES : 0; /* of a nanosecond stamp */
    uint8x16_t digits = vsubq_u8(load(at + head), vdupq_n_u8('0'));

    return pfw_digits_value(at, head) * UINT64_C(10000000000000000) +
           digits_value(digits, width - head);
}

static const char *match(const pfw_step *step, const char *line, uint64_t *values)
{
    for (const char *at = line; at && is_in_ranges(step, at); step++) {
        const char *fixed = at + step->fixed.offset;
        const char *start = at + step->length;

        if (step->fixed.slot == PFW_SLOT_INTEGER)
            values[step->fixed.target] = fixed_integer(fixed, step->fixed.width);
        else if (step->fixed.slot == PFW_SLOT_TEXT)
            values[step->fixed.target] = pfw_span_pack(line, fixed, fixed + step->fixed.width);

        if (step->slot == PFW_SLOT_INTEGER) {
            at = integer_slot(start, &values[step->target]);
        } else if (step->slot == PFW_SLOT_END) {
            return start;
        } else if (step->slot == PFW_SLOT_NONE) {
            at = start;
        } else {
            at = step->slot == PFW_SLOT_TEXT ? text_slot(start) : pfw_slot_token(start);
            values[step->target] = pfw_span_pack(line, start, at ? at : start);
        }
    }
    return NULL;
}

/* Compares in full only where the needle's first and last bytes both stand. */
static const char *find(pfw_bytes text, pfw_bytes needle)
{
    size_t last = needle.length - 1;
    uint8x16_t first_byte = vdupq_n_u8((uint8_t)needle.data[0]);
    uint8x16_t last_byte = vdupq_n_u8((uint8_t)needle.data[last]);

    for (size_t block = 0; block + last < text.length; block += VECTOR_BYTES) {
        const char *at = text.data + block;
        uint64_t hits = lanes_of(
            vandq_u8(vceqq_u8(load(at), first_byte), vceqq_u8(load(at + last), last_byte)));

        for (; hits; hits &= hits - 1) {
            size_t start = block + first_lane(hits);

            if (start + last < text.length &&
                memcmp(text.data + start, needle.data, needle.length) == 0)
                return text.data + start;
        }
    }
    return NULL;
}

static size_t split(pfw_bytes text, size_t from, uint32_t *line_ends, size_t limit)
{
    size_t count = 0;

    for (size_t block = from; block < text.length && count < limit; block += VECTOR_BYTES) {
        uint64_t hits = lanes_of(vceqq_u8(load(text.data + block), vdupq_n_u8('\n')));

        for (; hits && count < limit && block + first_lane(hits) < text.length; hits &= hits - 1)
            line_ends[count++] = (uint32_t)(block + first_lane(hits) + 1);
    }
    return count;
}

const pfw_kernels *pfw_kernels_neon(void)
{
    static const pfw_kernels kernels = {"neon", match, find, split};

    return &kernels;
}

#else

const pfw_kernels *pfw_kernels_neon(void)
{
    return NULL;
}

#endif
