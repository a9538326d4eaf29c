#include "base/integers.h"

#ifdef __x86_64__

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi2")))

AVX2 static inline __m256i load(const int64_t *values)
{
    return _mm256_loadu_si256((const __m256i *)values);
}

/* Eight values take width bytes. Each half of a register is loaded from the byte in which its first
 * value starts; a shuffle then moves four bytes to each value's lane, and a shift aligns them. */
AVX2 static void unpack(const unsigned char *bits, unsigned width, size_t count, uint32_t factor,
                        int64_t base, int64_t *values)
{
    int second_half = (int)(4 * width / 8);
    __m256i starts =
        _mm256_sub_epi32(_mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
                                            _mm256_set1_epi32((int)width)),
                         _mm256_setr_m128i(_mm_setzero_si128(), _mm_set1_epi32(8 * second_half)));
    __m256i shuffle = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((int)((1U << width) - 1));
    __m256i factors = _mm256_set1_epi64x(factor);
    __m256i bases = _mm256_set1_epi64x(base);

    for (size_t at = 0; at < count; at += PFW_INTEGER_STEP, bits += width) {
        __m256i bytes =
            _mm256_loadu2_m128i((const __m128i *)(bits + second_half), (const __m128i *)bits);
        __m256i eight =
            _mm256_and_si256(_mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle), shifts), mask);
        __m256i low = _mm256_cvtepu32_epi64(_mm256_castsi256_si128(eight));
        __m256i high = _mm256_cvtepu32_epi64(_mm256_extracti128_si256(eight, 1));

        _mm256_storeu_si256((__m256i *)(values + at),
                            _mm256_add_epi64(_mm256_mul_epu32(low, factors), bases));
        _mm256_storeu_si256((__m256i *)(values + at + 4),
                            _mm256_add_epi64(_mm256_mul_epu32(high, factors), bases));
    }
}

AVX2 static pfw_bounds bounds(const int64_t *values, size_t count)
{
    size_t whole = count - count % 8;
    pfw_bounds found = PFW_PORTABLE_INTEGERS.bounds(values + whole, count - whole);
    __m256i least[2] = {_mm256_set1_epi64x(INT64_MAX), _mm256_set1_epi64x(INT64_MAX)};
    __m256i most[2] = {_mm256_set1_epi64x(INT64_MIN), _mm256_set1_epi64x(INT64_MIN)};
    int64_t lanes[2][8];

    for (size_t at = 0; at < whole; at += 8) {
        for (size_t half = 0; half < 2; half++) {
            __m256i four = load(values + at + 4 * half);

            least[half] =
                _mm256_blendv_epi8(least[half], four, _mm256_cmpgt_epi64(least[half], four));
            most[half] = _mm256_blendv_epi8(most[half], four, _mm256_cmpgt_epi64(four, most[half]));
        }
    }
    memcpy(lanes[0], least, sizeof least);
    memcpy(lanes[1], most, sizeof most);
    for (size_t lane = 0; lane < 8; lane++)
        pfw_bounds_add(&found, (pfw_bounds){lanes[0][lane], lanes[1][lane]});
    return found;
}

/* All ones where a value is outside. There is no unsigned comparison, so distances from the range's
 * start are moved down by 2^63. */
AVX2 static inline __m256i find_outside(const int64_t *values, pfw_bounds range)
{
    uint64_t start = (uint64_t)range.least + (uint64_t)INT64_MIN;
    __m256i distances = _mm256_sub_epi64(load(values), _mm256_set1_epi64x((int64_t)start));

    return _mm256_cmpgt_epi64(distances,
                              _mm256_set1_epi64x((int64_t)((uint64_t)range.most - start)));
}

AVX2 static bool are_within(const int64_t *values, size_t count, pfw_bounds range)
{
    size_t whole = count - count % 4;
    __m256i any = _mm256_setzero_si256();

#pragma GCC unroll 4
    for (size_t at = 0; at < whole; at += 4)
        any = _mm256_or_si256(any, find_outside(values + at, range));
    return _mm256_testz_si256(any, any) &&
           PFW_PORTABLE_INTEGERS.are_within(values + whole, count - whole, range);
}

AVX2 static void mark(const int64_t *values, size_t count, pfw_bounds range, unsigned char inside,
                      unsigned char outside, unsigned char *marks)
{
    size_t whole = count - count % 16;

    for (size_t at = 0; at < whole; at += 16) {
        /* Packing works in each half apart: the low one gets pairs 0, 2, 4, 6, the high the rest.
         */
        __m256i words =
            _mm256_packs_epi32(_mm256_packs_epi32(find_outside(values + at, range),
                                                  find_outside(values + at + 4, range)),
                               _mm256_packs_epi32(find_outside(values + at + 8, range),
                                                  find_outside(values + at + 12, range)));
        __m256i pairs = _mm256_packs_epi16(words, words);
        __m128i bytes =
            _mm_unpacklo_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1));

        _mm_storeu_si128(
            (__m128i *)(marks + at),
            _mm_blendv_epi8(_mm_set1_epi8((char)inside), _mm_set1_epi8((char)outside), bytes));
    }
    PFW_PORTABLE_INTEGERS.mark(values + whole, count - whole, range, inside, outside,
                               marks + whole);
}

const pfw_integer_kernels *pfw_integer_kernels_avx2(void)
{
    static const pfw_integer_kernels kernels = {unpack, bounds, are_within, mark};

    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? &kernels : NULL;
}

#else

const pfw_integer_kernels *pfw_integer_kernels_avx2(void)
{
    return NULL;
}

#endif
