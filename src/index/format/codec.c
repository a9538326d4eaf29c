#include "index/format/codec.h"

#define ZSTD_STATIC_LINKING_ONLY /* names the switch that keeps Huffman coding at fast levels */
#include <zstd.h>

/* A value is a code byte and up to eight extra bytes. The two go to separate streams, so that
 * zstd's entropy coder sees one distribution at a time. */
enum {
    FIRST_PAIR_CODE = 128, /* below this, the code is the value */
    FIRST_LONG_CODE = 248, /* below this, the code is the high part and one byte follows */
    FIRST_LONG_VALUE = FIRST_PAIR_CODE + (FIRST_LONG_CODE - FIRST_PAIR_CODE) * 256,
};

enum {
    FORM_CONSTANT,
    FORM_UNSIGNED,
    FORM_ZIGZAG
};

enum {
    SMALLEST_PACKED = 32,
    NOISE_LEVEL = -1000, /* skips ahead so fast that only the entropy coder is left */
    MOST_UNPACKED = 1 << 30,
};

/* Times are mostly whole microseconds. Multiplying by the inverse of 125 divides its multiples. */
#define INVERSE_OF_125 UINT64_C(0x1cac083126e978d5)

typedef struct {
    unsigned shift;
    uint64_t odd_factor; /* 1 or 125 */
    bool is_signed;
} scale;

void pfw_codec_free(pfw_codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    pfw_buffer_free(&codec->codes);
    pfw_buffer_free(&codec->extras);
    pfw_buffer_free(&codec->packed);
    pfw_buffer_free(&codec->column);
}

/* The compressed bytes, or the same ones if compressing gains nothing or memory is short. */
static pfw_bytes compressed(pfw_codec *codec, pfw_bytes bytes, pfw_packing packing)
{
    if (bytes.length < SMALLEST_PACKED)
        return bytes;
    if (!codec->compressor)
        codec->compressor = ZSTD_createCCtx();

    size_t capacity = ZSTD_compressBound(bytes.length);
    char *room = pfw_buffer_room(&codec->packed, capacity);
    if (!codec->compressor || !room)
        return bytes;

    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel,
                           packing == PFW_PACK_NOISE ? NOISE_LEVEL : 1);
    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_literalCompressionMode, 1);
    size_t length = ZSTD_compress2(codec->compressor, room, capacity, bytes.data, bytes.length);
    return ZSTD_isError(length) || length >= bytes.length ? bytes : (pfw_bytes){room, length};
}

void pfw_codec_put_bytes(pfw_codec *codec, pfw_buffer *out, pfw_bytes bytes, pfw_packing packing)
{
    pfw_put_unsigned(out, bytes.length);
    pfw_put_string(out, compressed(codec, bytes, packing));
}

pfw_status pfw_codec_get_bytes(pfw_codec *codec, pfw_wire *in, pfw_buffer *into)
{
    size_t length = pfw_get_below(in, MOST_UNPACKED);
    pfw_bytes stored = pfw_get_string(in);

    into->length = 0;
    if (in->failed)
        return PFW_DAMAGED;
    if (!pfw_buffer_room(into, length))
        return PFW_NO_MEMORY;
    if (stored.length == length) {
        pfw_buffer_add(into, stored);
        return PFW_OK;
    }

    if (!codec->decompressor)
        codec->decompressor = ZSTD_createDCtx();
    if (!codec->decompressor)
        return PFW_NO_MEMORY;
    if (ZSTD_decompressDCtx(codec->decompressor, into->data, length, stored.data, stored.length) !=
        length)
        return PFW_DAMAGED;
    into->length = length;
    return PFW_OK;
}

static inline uint64_t scaled(int64_t value, scale by, int64_t *quotient)
{
    *quotient =
        (int64_t)((uint64_t)(value >> by.shift) * (by.odd_factor == 1 ? 1 : INVERSE_OF_125));
    return by.is_signed ? pfw_zigzag(*quotient) : (uint64_t)*quotient;
}

/* Gives a value that is too large for a code alone its code and extras. NULL if it is no multiple
 * of the scale, and otherwise the end of the extras. */
static inline char *split_large(int64_t original, scale by, unsigned char *code, char *extras)
{
    int64_t quotient;
    int64_t product;
    uint64_t value = scaled(original, by, &quotient);

    if (value < FIRST_LONG_VALUE) {
        *code = (unsigned char)(FIRST_PAIR_CODE + ((value - FIRST_PAIR_CODE) >> 8));
        *extras = (char)(value - FIRST_PAIR_CODE);
        return extras + 1;
    }
    if (__builtin_mul_overflow(quotient, (int64_t)by.odd_factor, &product))
        return NULL;

    unsigned last_byte = (63 - (unsigned)__builtin_clzll(value)) / 8;
    *code = (unsigned char)(FIRST_LONG_CODE + last_byte);
    pfw_store_u64(extras, value);
    return extras + last_byte + 1;
}

/* The codes of up to 64 values, as if all were small. Returns a bit for each that is not. */
static inline __attribute__((always_inline)) uint64_t
split_small(const int64_t *values, size_t count, scale by, unsigned char *codes)
{
    uint64_t large = 0;

#pragma GCC unroll 4
    for (size_t at = count; at--;) {
        int64_t quotient;
        uint64_t value = scaled(values[at], by, &quotient);

        codes[at] = (unsigned char)value;
        large = 2 * large + (value >= FIRST_PAIR_CODE);
    }
    return large;
}

/* Splits the values into codes and extras. False if one is no multiple of the scale. */
static bool split_values(pfw_codec *codec, const int64_t *values, size_t count, scale by)
{
    unsigned char *codes = (unsigned char *)codec->codes.data;
    char *extras = codec->extras.data;

    for (size_t first = 0; first < count; first += 64) {
        size_t length = PFW_MIN(count - first, (size_t)64);
        /* Each branch is compiled for its own sign. */
        uint64_t large = by.is_signed
                             ? split_small(values + first, length,
                                           (scale){by.shift, by.odd_factor, true}, codes + first)
                             : split_small(values + first, length,
                                           (scale){by.shift, by.odd_factor, false}, codes + first);

        for (; large; large &= large - 1) {
            size_t at = first + (unsigned)__builtin_ctzll(large);

            extras = split_large(values[at], by, &codes[at], extras);
            if (!extras)
                return false;
        }
    }
    codec->codes.length = count;
    codec->extras.length = (size_t)(extras - codec->extras.data);
    return true;
}

static void write_column(pfw_codec *codec, pfw_buffer *out, const int64_t *values, size_t count,
                         pfw_packing packing)
{
    uint64_t any = 0;
    uint64_t all = UINT64_MAX;

    for (size_t at = 0; at < count; at++) {
        any |= (uint64_t)values[at];
        all &= (uint64_t)values[at];
    }
    if (!any)
        return;
    if (any == all) {
        pfw_put_unsigned(out, FORM_CONSTANT);
        pfw_put_signed(out, values[0]);
        return;
    }

    codec->codes.length = 0;
    codec->extras.length = 0;
    if (!pfw_buffer_room(&codec->codes, count) ||
        !pfw_buffer_room(&codec->extras, count * sizeof *values)) {
        out->failed = true;
        return;
    }

    scale by = {(unsigned)__builtin_ctzll(any), 125, any >> 63};
    if (!split_values(codec, values, count, by)) {
        by.odd_factor = 1;
        split_values(codec, values, count, by);
    }
    pfw_put_unsigned(out, by.is_signed ? FORM_ZIGZAG : FORM_UNSIGNED);
    pfw_put_unsigned(out, by.odd_factor << by.shift);
    pfw_codec_put_bytes(codec, out, pfw_buffer_bytes(&codec->codes), packing);
    pfw_codec_put_bytes(codec, out, pfw_buffer_bytes(&codec->extras), packing);
}

void pfw_codec_put_integers(pfw_codec *codec, pfw_buffer *out, const int64_t *values, size_t count,
                            pfw_packing packing)
{
    codec->column.length = 0;
    write_column(codec, &codec->column, values, count, packing);
    pfw_put_string(out, pfw_buffer_bytes(&codec->column));
    out->failed |= codec->column.failed;
}

/* A bit for each of 64 codes that has extras. */
static inline uint64_t find_extras(const unsigned char *codes)
{
    uint64_t found = 0;

#pragma GCC unroll 8
    for (unsigned word = 0; word < 8; word++) {
        uint64_t tops = pfw_load_u64(codes + 8 * word) & UINT64_C(0x8080808080808080);

        found |= (tops * UINT64_C(0x0002040810204081) >> 56) << 8 * word;
    }
    return found;
}

/* Puts the extra bytes back. Most codes have none, and only the end of each block is mispredicted.
 */
static bool add_extras(const pfw_codec *codec, int64_t *values, uint64_t factor, bool is_signed)
{
    const unsigned char *codes = (const unsigned char *)codec->codes.data;
    const unsigned char *extras = (const unsigned char *)codec->extras.data;
    const unsigned char *end = extras + codec->extras.length;

    for (size_t block = 0, count = codec->codes.length; block < count; block += 64) {
        for (uint64_t found = find_extras(codes + block); found; found &= found - 1) {
            size_t at = block + (unsigned)__builtin_ctzll(found);
            uint64_t value = FIRST_PAIR_CODE + (codes[at] - FIRST_PAIR_CODE) * 256U + *extras;
            unsigned length = 1;

            if (codes[at] >= FIRST_LONG_CODE) {
                length += codes[at] - FIRST_LONG_CODE;
                value = pfw_load_u64(extras) & UINT64_MAX >> (64 - 8 * length);
            }
            values[at] = (int64_t)((is_signed ? (uint64_t)pfw_unzigzag(value) : value) * factor);
            extras += length;
            if (extras > end)
                return false;
        }
    }
    return true;
}

/* The values of the codes, as if none had extras. */
static void scale_codes(const unsigned char *restrict codes, size_t count, uint64_t factor,
                        bool is_signed, int64_t *restrict values)
{
    if (!is_signed && factor <= UINT32_MAX) { /* which vectorises */
        for (size_t at = 0; at < count; at++)
            values[at] = (int64_t)((uint64_t)codes[at] * (uint32_t)factor);
        return;
    }

    int64_t small[2 * FIRST_PAIR_CODE] = {0};
    for (uint64_t code = 0; code < FIRST_PAIR_CODE; code++)
        small[code] = (int64_t)((is_signed ? (uint64_t)pfw_unzigzag(code) : code) * factor);
#pragma GCC unroll 8
    for (size_t at = 0; at < count; at++)
        values[at] = small[codes[at]];
}

static bool join_values(pfw_codec *codec, int64_t *values, uint64_t factor, bool is_signed)
{
    size_t count = codec->codes.length;

    scale_codes((const unsigned char *)codec->codes.data, count, factor, is_signed, values);
    memset(codec->codes.data + count, 0, 64); /* in the buffer's slack */
    return !codec->extras.length || add_extras(codec, values, factor, is_signed);
}

/* A column whose codes and extras stand in the codec, unless it is constant. */
typedef struct {
    uint64_t form;
    uint64_t factor; /* or the constant */
} unpacked;

static pfw_status unpack(pfw_codec *codec, pfw_bytes column, size_t count, unpacked *result)
{
    pfw_wire in = pfw_wire_over(column);

    result->form = column.length ? pfw_get_below(&in, FORM_ZIGZAG + 1) : FORM_CONSTANT;
    if (result->form == FORM_CONSTANT) {
        result->factor = column.length ? (uint64_t)pfw_get_signed(&in) : 0;
        return in.failed ? PFW_DAMAGED : PFW_OK;
    }

    result->factor = pfw_get_unsigned(&in);
    PFW_TRY(pfw_codec_get_bytes(codec, &in, &codec->codes));
    PFW_TRY(pfw_codec_get_bytes(codec, &in, &codec->extras));
    return codec->codes.length == count ? PFW_OK : PFW_DAMAGED;
}

static pfw_status widen(pfw_codec *codec, unpacked column, int64_t *values, size_t count)
{
    if (column.form != FORM_CONSTANT)
        return join_values(codec, values, column.factor, column.form == FORM_ZIGZAG) ? PFW_OK
                                                                                     : PFW_DAMAGED;
    for (size_t at = 0; at < count; at++)
        values[at] = (int64_t)column.factor;
    return PFW_OK;
}

pfw_status pfw_codec_get_integers(pfw_codec *codec, pfw_bytes column, int64_t *values, size_t count)
{
    unpacked stored;

    PFW_TRY(unpack(codec, column, count, &stored));
    return widen(codec, stored, values, count);
}

pfw_status pfw_codec_get_ids(pfw_codec *codec, pfw_bytes column, uint32_t *restrict ids,
                             size_t count, uint64_t limit, int64_t *values)
{
    unpacked stored;
    unsigned char highest = 0;

    PFW_TRY(unpack(codec, column, count, &stored));
    if (stored.form == FORM_UNSIGNED && stored.factor == 1 && !codec->extras.length) {
        const unsigned char *codes = (const unsigned char *)codec->codes.data;

        for (size_t at = 0; at < count; at++) {
            ids[at] = codes[at];
            highest = PFW_MAX(highest, codes[at]);
        }
        return highest < limit ? PFW_OK : PFW_DAMAGED;
    }

    PFW_TRY(widen(codec, stored, values, count));
    for (size_t at = 0; at < count; at++) {
        if ((uint64_t)values[at] >= limit)
            return PFW_DAMAGED;
        ids[at] = (uint32_t)values[at];
    }
    return PFW_OK;
}
