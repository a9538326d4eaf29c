#include "base/integers.h"

#if defined(__aarch64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__

#include <arm_neon.h>

/* How four values are found in sixteen bytes: a table moves four bytes to each lane, and a shift
 * aligns them. */
typedef struct {
    uint8x16_t table;
    int32x4_t shifts;
} layout;

static layout layout_of(unsigned first_bit, unsigned width)
{
    static const uint32_t lanes[] = {0, 1, 2, 3};
    uint32x4_t starts = vmlaq_n_u32(vdupq_n_u32(first_bit), vld1q_u32(lanes), width);

    return (layout){vreinterpretq_u8_u32(
                        vmlaq_n_u32(vdupq_n_u32(0x03020100), vshrq_n_u32(starts, 3), 0x01010101)),
                    vnegq_s32(vreinterpretq_s32_u32(vandq_u32(starts, vdupq_n_u32(7))))};
}

/* Eight values take width bytes. */
static void unpack(const unsigned char *bits, unsigned width, size_t count, uint32_t factor,
                   int64_t base, int64_t *values)
{
    const layout halves[] = {layout_of(0, width), layout_of(4 * width % 8, width)};
    uint32x4_t mask = vdupq_n_u32((1U << width) - 1);
    uint64x2_t bases = vdupq_n_u64((uint64_t)base);

    for (size_t at = 0; at < count; at += PFW_INTEGER_STEP, bits += width) {
        for (size_t half = 0; half < 2; half++) {
            uint8x16_t bytes = vqtbl1q_u8(vld1q_u8(bits + half * (width / 2)), halves[half].table);
            uint32x4_t four =
                vandq_u32(vshlq_u32(vreinterpretq_u32_u8(bytes), halves[half].shifts), mask);
            uint64_t *into = (uint64_t *)values + at + 4 * half;

            vst1q_u64(into, vmlal_n_u32(bases, vget_low_u32(four), factor));
            vst1q_u64(into + 2, vmlal_high_n_u32(bases, four, factor));
        }
    }
}

static pfw_bounds bounds(const int64_t *values, size_t count)
{
    size_t whole = count - count % 2;
    pfw_bounds found = PFW_PORTABLE_INTEGERS.bounds(values + whole, count - whole);
    int64x2_t least = vdupq_n_s64(INT64_MAX);
    int64x2_t most = vdupq_n_s64(INT64_MIN);

    for (size_t at = 0; at < whole; at += 2) {
        int64x2_t two = vld1q_s64(values + at);

        least = vbslq_s64(vcgtq_s64(least, two), two, least);
        most = vbslq_s64(vcgtq_s64(two, most), two, most);
    }
    pfw_bounds_add(&found, (pfw_bounds){vgetq_lane_s64(least, 0), vgetq_lane_s64(most, 0)});
    pfw_bounds_add(&found, (pfw_bounds){vgetq_lane_s64(least, 1), vgetq_lane_s64(most, 1)});
    return found;
}

/* For four values, all ones where one is outside. */
static inline uint32x4_t find_outside(const int64_t *values, pfw_bounds range)
{
    uint64x2_t least = vdupq_n_u64((uint64_t)range.least);
    uint64x2_t width = vdupq_n_u64((uint64_t)range.most - (uint64_t)range.least);
    uint64x2_t low = vcgtq_u64(vsubq_u64(vld1q_u64((const uint64_t *)values), least), width);
    uint64x2_t high = vcgtq_u64(vsubq_u64(vld1q_u64((const uint64_t *)values + 2), least), width);

    return vcombine_u32(vmovn_u64(low), vmovn_u64(high));
}

static bool are_within(const int64_t *values, size_t count, pfw_bounds range)
{
    size_t whole = count - count % 4;
    uint32x4_t any = vdupq_n_u32(0);

    for (size_t at = 0; at < whole; at += 4)
        any = vorrq_u32(any, find_outside(values + at, range));
    return !vmaxvq_u32(any) &&
           PFW_PORTABLE_INTEGERS.are_within(values + whole, count - whole, range);
}

static void mark(const int64_t *values, size_t count, pfw_bounds range, unsigned char inside,
                 unsigned char outside, unsigned char *marks)
{
    size_t whole = count - count % 8;

    for (size_t at = 0; at < whole; at += 8) {
        uint16x8_t eight = vcombine_u16(vmovn_u32(find_outside(values + at, range)),
                                        vmovn_u32(find_outside(values + at + 4, range)));

        vst1_u8(marks + at, vbsl_u8(vmovn_u16(eight), vdup_n_u8(outside), vdup_n_u8(inside)));
    }
    PFW_PORTABLE_INTEGERS.mark(values + whole, count - whole, range, inside, outside,
                               marks + whole);
}

const pfw_integer_kernels *pfw_integer_kernels_neon(void)
{
    static const pfw_integer_kernels kernels = {unpack, bounds, are_within, mark};

    return &kernels;
}

#else

const pfw_integer_kernels *pfw_integer_kernels_neon(void)
{
    return NULL;
}

#endif
