#include "gzip/references.h"

#include "base/wire.h"

enum {
    STORED_BLOCK,
    FIXED_BLOCK,
    DYNAMIC_BLOCK,

    END_OF_BLOCK = 256,
    LONGEST_MATCH_SYMBOL = 285,
    LITERAL_SYMBOLS = 288,
    DISTANCE_SYMBOLS = 32,
    VALID_DISTANCE_SYMBOLS = 30,
    NO_SYMBOL = 511,

    LONGEST_CODE_BITS = 15,
    TABLE_BITS = 10, /* longer codes are rare, and are decoded bit by bit */
};

/* A canonical Huffman code. */
typedef struct {
    uint16_t table[1 << TABLE_BITS]; /* by the next bits: 16 * symbol + length, or 0 */
    uint16_t counts[LONGEST_CODE_BITS + 1];
    uint16_t symbols[LITERAL_SYMBOLS]; /* in the order of their codes */
} huffman_code;

/* Each loop checks is_past_end for each symbol, so reads stay within the buffer's slack. */
typedef struct {
    const char *data;
    size_t position;
    size_t end;
} bit_reader;

typedef struct {
    bit_reader in;
    huffman_code literals;
    huffman_code distances;
    size_t text;
    size_t text_end;
    pfw_bytes window;
    char *used;
} reference_search;

static bool is_past_end(const bit_reader *in)
{
    return in->position > in->end;
}

static unsigned peek_bits(const bit_reader *in, unsigned count)
{
    return (unsigned)(pfw_load_u64(in->data + in->position / 8) >> in->position % 8) &
           ((1U << count) - 1);
}

static unsigned take_bits(bit_reader *in, unsigned count)
{
    unsigned bits = peek_bits(in, count);

    in->position += count;
    return bits;
}

/* Codes are packed from their highest bit on, so the table's index counts up in reverse. */
static unsigned next_reversed(unsigned code, unsigned length)
{
    unsigned zeros = ~code & ((1U << length) - 1);
    unsigned highest_zero = zeros ? 1U << (31 - __builtin_clz(zeros)) : 1;

    return (code & (highest_zero - 1)) | highest_zero;
}

static void build_code(huffman_code *code, const uint8_t *lengths, unsigned count)
{
    unsigned starts[LONGEST_CODE_BITS + 1] = {0};
    const uint16_t *next = code->symbols;
    unsigned reversed = 0;

    memset(code->counts, 0, sizeof code->counts);
    for (unsigned symbol = 0; symbol < count; symbol++)
        code->counts[lengths[symbol]]++;
    for (unsigned length = 1; length < LONGEST_CODE_BITS; length++)
        starts[length + 1] = starts[length] + code->counts[length];
    for (unsigned symbol = 0; symbol < count; symbol++) {
        if (lengths[symbol])
            code->symbols[starts[lengths[symbol]]++] = (uint16_t)symbol;
    }

    /* The table doubles for each length, which repeats the entries of the shorter codes. */
    code->table[0] = 0;
    for (unsigned length = 1; length <= TABLE_BITS; length++) {
        size_t half = (size_t)1 << (length - 1);

        memcpy(code->table + half, code->table, half * sizeof *code->table);
        for (unsigned left = code->counts[length]; left; left--) {
            code->table[reversed] = (uint16_t)(*next++ * 16 + length);
            reversed = next_reversed(reversed, length);
        }
    }
}

static unsigned take_long_symbol(bit_reader *in, const huffman_code *code)
{
    unsigned rank = 0; /* of the bits so far, among the codes of that length */
    unsigned shorter = 0;

    for (unsigned length = 1; length <= LONGEST_CODE_BITS; length++) {
        rank = rank * 2 + take_bits(in, 1);
        if (rank < code->counts[length])
            return code->symbols[shorter + rank];
        rank -= code->counts[length];
        shorter += code->counts[length];
    }
    return NO_SYMBOL;
}

static inline unsigned take_symbol(bit_reader *in, const huffman_code *code)
{
    unsigned entry = code->table[peek_bits(in, TABLE_BITS)];

    in->position += entry % 16;
    return entry ? entry / 16 : take_long_symbol(in, code);
}

static void use_fixed_codes(reference_search *search)
{
    uint8_t lengths[LITERAL_SYMBOLS];

    memset(lengths, 8, sizeof lengths);
    memset(lengths + 144, 9, 256 - 144);
    memset(lengths + 256, 7, 280 - 256);
    build_code(&search->literals, lengths, LITERAL_SYMBOLS);
    memset(lengths, 5, DISTANCE_SYMBOLS);
    build_code(&search->distances, lengths, DISTANCE_SYMBOLS);
}

/* Symbols to 15 are lengths, 16 repeats the last one, and 17 and 18 are runs of zeros. */
static bool read_lengths(bit_reader *in, const huffman_code *code, uint8_t *lengths, unsigned count)
{
    for (unsigned at = 0, run; at < count; at += run) {
        unsigned symbol = take_symbol(in, code);

        if (symbol == NO_SYMBOL || (symbol == 16 && at == 0))
            return false;
        run = symbol < 16   ? 1
              : symbol < 18 ? 3 + take_bits(in, symbol - 14)
                            : 11 + take_bits(in, 7);
        if (run > count - at || is_past_end(in))
            return false;
        memset(lengths + at, symbol < 16 ? (int)symbol : symbol == 16 ? lengths[at - 1] : 0, run);
    }
    return true;
}

static bool read_dynamic_codes(reference_search *search)
{
    static const uint8_t order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                    11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
    bit_reader *in = &search->in;
    unsigned literal_count = 257 + take_bits(in, 5);
    unsigned distance_count = 1 + take_bits(in, 5);
    unsigned length_count = 4 + take_bits(in, 4);
    huffman_code length_code;

    for (unsigned at = 0; at < length_count; at++)
        lengths[order[at]] = (uint8_t)take_bits(in, 3);
    build_code(&length_code, lengths, sizeof order);
    if (!read_lengths(in, &length_code, lengths, literal_count + distance_count))
        return false;

    build_code(&search->literals, lengths, literal_count);
    build_code(&search->distances, lengths + literal_count, distance_count);
    return true;
}

/* Lengths and distances are coded alike: after the first two groups of 2^group_bits symbols, each
 * group has one more extra bit. */
static inline unsigned take_ranged(bit_reader *in, unsigned symbol, unsigned group_bits)
{
    unsigned group = PFW_MAX(symbol >> group_bits, 1U);
    unsigned extra_bits = group - 1;

    return ((symbol - (extra_bits << group_bits)) << extra_bits) + take_bits(in, extra_bits);
}

static bool follow_match(reference_search *search, unsigned symbol)
{
    bit_reader *in = &search->in;
    size_t length = symbol == LONGEST_MATCH_SYMBOL ? 258 : 3 + take_ranged(in, symbol - 257, 2);
    unsigned distance_symbol = take_symbol(in, &search->distances);

    if (distance_symbol >= VALID_DISTANCE_SYMBOLS)
        return false;

    size_t distance = 1 + take_ranged(in, distance_symbol, 1);
    if (distance > search->text) {
        size_t back = distance - search->text;

        if (back > search->window.length)
            return false;

        size_t start = search->window.length - back;
        memcpy(search->used + start, search->window.data + start, PFW_MIN(length, back));
    }
    search->text += length;
    return true;
}

static bool follow_symbols(reference_search *search)
{
    while (search->text < search->text_end && !is_past_end(&search->in)) {
        unsigned symbol = take_symbol(&search->in, &search->literals);

        if (symbol < END_OF_BLOCK)
            search->text++;
        else if (symbol == END_OF_BLOCK)
            break;
        else if (symbol > LONGEST_MATCH_SYMBOL || !follow_match(search, symbol))
            return false;
    }
    return !is_past_end(&search->in);
}

static bool skip_stored_block(reference_search *search)
{
    bit_reader *in = &search->in;

    in->position = (in->position + 7) / 8 * 8;

    size_t length = take_bits(in, 16);
    if (is_past_end(in))
        return false;
    search->text += length;
    in->position += 16 + 8 * length;
    return search->text >= search->text_end || !is_past_end(in);
}

static bool follow_block(reference_search *search)
{
    switch (take_bits(&search->in, 2)) {
    case STORED_BLOCK:
        return skip_stored_block(search);
    case FIXED_BLOCK:
        use_fixed_codes(search);
        return follow_symbols(search);
    case DYNAMIC_BLOCK:
        return read_dynamic_codes(search) && follow_symbols(search);
    default:
        return false;
    }
}

bool pfw_copy_referenced(const pfw_buffer *stored, unsigned bit, uint64_t text_length,
                         pfw_bytes window, char *used)
{
    /* Later text cannot reach back into the window. */
    reference_search search = {.in = {stored->data, bit, 8 * stored->length},
                               .text_end = PFW_MIN(text_length, (size_t)PFW_WINDOW_BYTES),
                               .window = window};
    bool is_final = false;

    search.used = used;
    while (!is_final && search.text < search.text_end) {
        if (search.in.position >= search.in.end)
            return false;
        is_final = take_bits(&search.in, 1);
        if (!follow_block(&search))
            return false;
    }
    return true;
}
