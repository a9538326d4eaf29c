#include "trace/kernels.h"

#ifdef __x86_64__

#include <immintrin.h>

#include "base/digit_word.h"

#define AVX2 __attribute__((target("avx2,bmi,bmi2")))

enum {
    VECTOR_BYTES = 32,
    VECTOR_DIGITS = 16
};

/* Sixteen bytes from index n, as a shuffle, move n digits to the right and zero the rest. */
static const signed char right_alignment[2 * VECTOR_DIGITS] = {
    -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15};

static inline AVX2 __m256i load(const void *at)
{
    return _mm256_loadu_si256((const __m256i *)at);
}

static inline AVX2 uint32_t equal_bits(__m256i a, __m256i b)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b));
}

static inline AVX2 __m256i excess(const pfw_step *step, const char *at, size_t from)
{
    __m256i above = _mm256_sub_epi8(load(at + from), load(step->lowest + from));

    return _mm256_subs_epu8(above, load(step->above + from));
}

static inline AVX2 bool is_in_ranges(const pfw_step *step, const char *at)
{
    __m256i outside = _mm256_or_si256(excess(step, at, 0), excess(step, at, VECTOR_BYTES));

    return _mm256_testz_si256(outside, outside);
}

static inline AVX2 uint64_t digits_value(__m128i digits, unsigned count)
{
    __m128i ones = _mm_shuffle_epi8(digits, _mm_loadu_si128((const void *)&right_alignment[count]));
    __m128i twos = _mm_maddubs_epi16(ones, _mm_set1_epi16(1 << 8 | 10));
    __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
    __m128i eights =
        _mm_madd_epi16(_mm_packus_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    uint64_t halves = (uint64_t)_mm_cvtsi128_si64(eights);

    return (halves & UINT32_MAX) * 100000000 + (halves >> 32);
}

static inline AVX2 uint64_t fixed_integer(const char *at, unsigned width)
{
    unsigned head = width > VECTOR_DIGITS ? width - VECTOR_DIGITS : 0; /* of a nanosecond stamp */
    __m128i digits = _mm_sub_epi8(_mm_loadu_si128((const void *)(at + head)), _mm_set1_epi8('0'));

    return pfw_digits_value(at, head) * UINT64_C(10000000000000000) +
           digits_value(digits, width - head);
}

/* Eight digits or more, of no steady width: rare. */
static __attribute__((noinline)) AVX2 const char *long_integer(const char *at, uint64_t *value)
{
    __m128i digits = _mm_sub_epi8(_mm_loadu_si128((const void *)at), _mm_set1_epi8('0'));
    unsigned others = (unsigned)_mm_movemask_epi8(_mm_adds_epu8(digits, _mm_set1_epi8(127 - 9)));

    if (!others || at[0] == '0')
        return pfw_slot_integer(at, value);
    *value = digits_value(digits, _tzcnt_u32(others));
    return at + _tzcnt_u32(others);
}

/* Where a slot ends decides where all the later ones are, and that is known in half the time in an
 * ordinary register. */
static inline AVX2 const char *integer_slot(const char *at, uint64_t *value)
{
    uint64_t digits = pfw_digit_word_load(at);
    uint64_t others = pfw_digit_word_above(digits, 9);

    if (!others)
        return long_integer(at, value);

    /* One comparison refuses both no digits and a leading zero, without a branch on the digit. */
    uint64_t count = _tzcnt_u64(others) / 8;
    if (count - 1 > (uint64_t)((unsigned char)digits != 0) * 8)
        return NULL;

    *value = pfw_digit_word_value(digits, (unsigned)count);
    return at + count;
}

static inline AVX2 const char *text_slot(const char *at)
{
    for (;; at += VECTOR_BYTES) {
        __m256i bytes = load(at);
        __m256i odd = _mm256_cmpgt_epi8(_mm256_set1_epi8(' '), bytes); /* control, or not ASCII */
        __m256i marks = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')),
                                        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')));
        uint32_t stops = (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(odd, marks));

        if (stops) {
            at += _tzcnt_u32(stops);
            return __builtin_expect(*at == '"', 1) ? at : pfw_slot_text(at);
        }
    }
}

/* Digits and points are passed at once; a sign or an exponent is rare. */
static inline AVX2 const char *token_slot(const char *at)
{
    __m256i bytes = load(at);
    __m256i others =
        _mm256_adds_epu8(_mm256_sub_epi8(bytes, _mm256_set1_epi8('0')), _mm256_set1_epi8(127 - 9));
    uint32_t stops =
        (uint32_t)_mm256_movemask_epi8(others) & ~equal_bits(bytes, _mm256_set1_epi8('.'));
    const char *end = at + _tzcnt_u32(stops);

    return end > at && (*end == ',' || *end == '}') ? end : pfw_slot_token(at);
}

static AVX2 const char *match(const pfw_step *step, const char *line, uint64_t *values)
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
            at = step->slot == PFW_SLOT_TEXT ? text_slot(start) : token_slot(start);
            values[step->target] = pfw_span_pack(line, start, at ? at : start);
        }
    }
    return NULL;
}

/* Compares in full only where the needle's first, middle and last bytes all stand. */
static AVX2 const char *find(pfw_bytes text, pfw_bytes needle)
{
    size_t middle = needle.length / 2;
    size_t last = needle.length - 1;
    __m256i first_byte = _mm256_set1_epi8(needle.data[0]);
    __m256i middle_byte = _mm256_set1_epi8(needle.data[middle]);
    __m256i last_byte = _mm256_set1_epi8(needle.data[last]);

    for (size_t block = 0; block + last < text.length; block += VECTOR_BYTES) {
        const char *at = text.data + block;
        uint32_t hits = equal_bits(load(at), first_byte) &
                        equal_bits(load(at + middle), middle_byte) &
                        equal_bits(load(at + last), last_byte);

        for (; hits; hits &= hits - 1) {
            size_t start = block + _tzcnt_u32(hits);

            if (start + last < text.length &&
                memcmp(text.data + start, needle.data, needle.length) == 0)
                return text.data + start;
        }
    }
    return NULL;
}

static AVX2 size_t split(pfw_bytes text, size_t from, uint32_t *line_ends, size_t limit)
{
    __m256i newline = _mm256_set1_epi8('\n');
    size_t count = 0;

    for (size_t block = from; block < text.length && count < limit;
         block += 2 * (size_t)VECTOR_BYTES) {
        uint64_t high = equal_bits(load(text.data + block + VECTOR_BYTES), newline);
        uint64_t hits = high << VECTOR_BYTES | equal_bits(load(text.data + block), newline);

        /* Most blocks end no line or one, so the first is noted without a branch. */
        do {
            size_t end = block + _tzcnt_u64(hits) + 1;

            line_ends[count] = (uint32_t)end;
            count += (hits != 0) & (end <= text.length);
            hits &= hits - 1;
        } while (hits && count < limit);
    }
    return count;
}

const pfw_kernels *pfw_kernels_avx2(void)
{
    static const pfw_kernels kernels = {"avx2", match, find, split};

    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? &kernels : NULL;
}

#else

const pfw_kernels *pfw_kernels_avx2(void)
{
    return NULL;
}

#endif
