#include "exec/sort/value.h"

#include "base/sort.h"

enum {
    PREFIX_BYTES = 7,  /* of a text in one key; the eighth byte says how many it has */
    PLACE_BIAS = 4096, /* makes the place of a number's first digit positive */
    LEAST_TO_CONDENSE = 2048,
    DIGIT_BITS = 11,
    DIGIT_MASK = (1 << DIGIT_BITS) - 1,
};

/* Fifteen digits of a number fit in one key beside their place. */
static const int64_t LEADING_LIMIT = INT64_C(1000000000000000);

/* Distinct values on their way to ranks. */
typedef struct {
    pfw_cell *cells; /* each becomes its rank */
    const pfw_bytes *texts;
    int scale;
    pfw_cell next_rank;
    pfw_pair *spare; /* one for each value */
} ranking;

pfw_status pfw_sort_key_values(const pfw_sort_buffer *buffer, size_t row, pfw_arena *storage,
                               pfw_sort_value *values, pfw_error *error)
{
    for (size_t key = 0; key < buffer->layout->key_count; key++) {
        const pfw_vector *vector = &buffer->vectors[buffer->layout->keys[key].column];

        PFW_TRY(
            pfw_sort_value_of(vector, pfw_vector_cell(vector, row), storage, &values[key], error));
    }
    return PFW_OK;
}

bool pfw_sort_value_number(pfw_type type, const pfw_sort_value *value, pfw_decimal *number)
{
    if (!pfw_cell_is_integer(value->cell))
        return type != PFW_TYPE_TEXT && pfw_decimal_parse(value->text, number);

    *number = pfw_decimal_scaled(value->cell, value->scale);
    return true;
}

static int compare_present(pfw_type type, const pfw_sort_value *a, const pfw_sort_value *b)
{
    if (pfw_type_is_real(type))
        return PFW_COMPARE(pfw_rank_of_real(a->cell), pfw_rank_of_real(b->cell));
    if (pfw_cell_is_integer(a->cell) && pfw_cell_is_integer(b->cell) && a->scale == b->scale)
        return PFW_COMPARE(a->cell, b->cell);

    pfw_decimal first;
    pfw_decimal second;
    bool is_first_number = pfw_sort_value_number(type, a, &first);
    bool is_second_number = pfw_sort_value_number(type, b, &second);

    if (is_first_number != is_second_number)
        return is_first_number ? -1 : 1;
    return is_first_number ? pfw_decimal_compare(first, second)
                           : pfw_bytes_compare(a->text, b->text);
}

int pfw_sort_compare(pfw_type type, bool is_descending, const pfw_sort_value *a,
                     const pfw_sort_value *b)
{
    if (a->cell == PFW_MISSING || b->cell == PFW_MISSING)
        return (a->cell == PFW_MISSING) - (b->cell == PFW_MISSING);
    return is_descending ? compare_present(type, b, a) : compare_present(type, a, b);
}

/* Never descends with the number: its sign, the place of its first digit, and its first digits. */
static int64_t leading_digits_key(pfw_decimal number)
{
    pfw_wide magnitude = number.mantissa < 0 ? -number.mantissa : number.mantissa;
    int64_t place = number.exponent + PLACE_BIAS;

    if (!magnitude)
        return 0;
    for (; magnitude > INT64_MAX; place++)
        magnitude /= 10;

    int64_t digits = (int64_t)magnitude;
    for (; digits >= LEADING_LIMIT; place++)
        digits /= 10;
    for (; digits < LEADING_LIMIT / 10; place--)
        digits *= 10;

    /* Numbers of thousands of digits tie at either end. */
    int64_t key = place < 1                ? 1
                  : place > 2 * PLACE_BIAS ? INT64_MAX
                                           : place * LEADING_LIMIT + digits;
    return number.mantissa < 0 ? -key : key;
}

static int compare_places(const void *a, const void *b, void *context)
{
    const ranking *self = context;
    size_t first = (size_t)((const pfw_pair *)a)->value;
    size_t second = (size_t)((const pfw_pair *)b)->value;

    return compare_present(
        PFW_TYPE_ANY, &(pfw_sort_value){self->cells[first], self->scale, self->texts[first]},
        &(pfw_sort_value){self->cells[second], self->scale, self->texts[second]});
}

/* Each pair has a number's leading digits and its place. Only ties are compared in full. */
static bool rank_numbers(ranking *self, pfw_pair *pairs, size_t count)
{
    if (!pfw_sort_pairs(pairs, count))
        return false;

    for (size_t at = 0, end; at < count; at = end) {
        end = pfw_pairs_run_end(pairs, count, at);
        if (end - at > 1)
            qsort_r(pairs + at, end - at, sizeof *pairs, compare_places, self);
        for (size_t tied = at; tied < end; tied++) {
            bool is_last = tied + 1 == end || compare_places(&pairs[tied], &pairs[tied + 1], self);

            self->cells[pairs[tied].value] = self->next_rank;
            self->next_rank += is_last;
        }
    }
    return true;
}

/* How many bytes all the texts start with, given that they share the first known. */
static size_t shared_length(const ranking *self, const pfw_pair *pairs, size_t count, size_t known)
{
    pfw_bytes first = self->texts[pairs[0].value];
    size_t shared = first.length;

    for (size_t at = 1; at < count && shared > known; at++) {
        pfw_bytes text = self->texts[pairs[at].value];

        shared = PFW_MIN(shared, text.length);
        if (shared - known >= sizeof(uint64_t) &&
            memcmp(first.data + known, text.data + known, shared - known) == 0)
            continue;

        size_t same = known;
        while (same < shared && first.data[same] == text.data[same])
            same++;
        shared = same;
    }
    return shared;
}

/* Its bits ascend with the text, as an unsigned number. */
static int64_t prefix_key(pfw_bytes text, size_t offset)
{
    size_t length = PFW_MIN(text.length - offset, (size_t)PREFIX_BYTES);
    uint64_t key = length;

    /* A whole word that ends where the prefix does lies within the text. */
    if (length && offset + length >= sizeof key) {
        uint64_t word = __builtin_bswap64(pfw_load_u64(text.data + offset + length - sizeof key));

        return (int64_t)(key | word << 8 * (sizeof key - length));
    }
    for (size_t at = 0; at < length; at++)
        key |= (uint64_t)(unsigned char)text.data[offset + at] << 8 * (PREFIX_BYTES - at);
    return (int64_t)key;
}

/* Texts use few of a byte's values, such as the digits, and a radix sort gains little from the bits
 * between them. So each byte of the keys becomes its rank among those in its place. Returns a
 * number above every key. */
static int64_t condense_keys(pfw_pair *pairs, size_t count)
{
    bool is_used[sizeof pairs->key][UINT8_MAX + 1] = {0};
    int64_t values[sizeof pairs->key][UINT8_MAX + 1];
    int64_t weight = 1;

    for (size_t at = 0; at < count; at++) {
        uint64_t key = (uint64_t)pairs[at].key;

        for (size_t place = 0; place < sizeof key; place++)
            is_used[place][key >> 8 * place & UINT8_MAX] = true;
    }
    for (size_t place = 0; place < sizeof pairs->key; place++) {
        int64_t value = 0;

        for (size_t byte = 0; byte <= UINT8_MAX; byte++) {
            values[place][byte] = value;
            value += is_used[place][byte] * weight;
        }
        weight = value;
    }
    for (size_t at = 0; at < count; at++) {
        uint64_t key = (uint64_t)pairs[at].key;
        int64_t sum = 0;

        for (size_t place = 0; place < sizeof key; place++)
            sum += values[place][key >> 8 * place & UINT8_MAX];
        pairs[at].key = sum;
    }
    return weight;
}

static void scatter(const pfw_pair *from, pfw_pair *to, size_t count, unsigned shift)
{
    uint32_t starts[DIGIT_MASK + 2] = {0};

    for (size_t at = 0; at < count; at++)
        starts[(from[at].key >> shift & DIGIT_MASK) + 1]++;
    for (size_t digit = 0; digit < DIGIT_MASK; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t at = 0; at < count; at++)
        to[starts[from[at].key >> shift & DIGIT_MASK]++] = from[at];
}

/* Two leading digits of condensed keys leave few ties, and sorting by them takes no branch. Not
 * inlined, so that the recursion does not hold the tables. */
__attribute__((noinline)) static bool sort_prefixes(pfw_pair *pairs, pfw_pair *spare, size_t count)
{
    if (count < LEAST_TO_CONDENSE) {
        for (size_t at = 0; at < count; at++)
            pairs[at].key ^= INT64_MIN;
        return pfw_sort_pairs(pairs, count);
    }

    unsigned bits = pfw_bit_width((uint64_t)condense_keys(pairs, count) - 1);
    unsigned shift = bits - PFW_MIN(bits, 2U * DIGIT_BITS);

    scatter(pairs, spare, count, shift);
    scatter(spare, pairs, count, shift + DIGIT_BITS);
    for (size_t at = 0, end; shift && at < count; at = end) {
        for (end = at + 1; end < count && !((pairs[end].key ^ pairs[at].key) >> shift);)
            end++;
        if (end - at > 1 && !pfw_sort_pairs(pairs + at, end - at))
            return false;
    }
    return true;
}

/* Each pair's value is the place of a text. Sorts by the first bytes that differ, and then each run
 * of ties by the bytes after those. */
static bool rank_texts(ranking *self, pfw_pair *pairs, size_t count, size_t offset)
{
    offset = shared_length(self, pairs, count, offset);
    for (size_t at = 0; at < count; at++)
        pairs[at].key = prefix_key(self->texts[pairs[at].value], offset);
    if (!sort_prefixes(pairs, self->spare, count))
        return false;

    for (size_t at = 0, end; at < count; at = end) {
        end = pfw_pairs_run_end(pairs, count, at);
        if (end - at > 1 && self->texts[pairs[at].value].length >= offset + PREFIX_BYTES) {
            if (!rank_texts(self, pairs + at, end - at, offset + PREFIX_BYTES))
                return false;
            continue;
        }
        for (size_t tied = at; tied < end; tied++)
            self->cells[pairs[tied].value] = self->next_rank;
        self->next_rank++;
    }
    return true;
}

/* Replaces each cell of the buffer's set with its rank. */
static pfw_status rank_set(pfw_sort_buffer *buffer, size_t column, pfw_error *error)
{
    const pfw_vector *vector = &buffer->vectors[column];
    pfw_cell *cells = buffer->set.cells.items;
    size_t count = buffer->set.cells.count;
    pfw_bytes *texts = pfw_arena_array(&buffer->scratch, count, sizeof *texts);
    pfw_pair *pairs = pfw_arena_room(&buffer->scratch, 2 * count, sizeof *pairs);

    if (!texts || !pairs)
        return pfw_fail_memory(error);
    PFW_TRY(vector->texts->fetch(vector->texts, cells, count, texts, &buffer->scratch, error));

    /* Numbers take the pairs from the front, and texts from the back. */
    size_t number_count = 0;
    for (size_t at = 0, first_text = count; at < count; at++) {
        pfw_sort_value value = {cells[at], vector->scale, texts[at]};
        pfw_decimal number;

        if (pfw_sort_value_number(buffer->layout->columns[column].type, &value, &number))
            pairs[number_count++] = (pfw_pair){{leading_digits_key(number)}, {(int64_t)at}};
        else
            pairs[--first_text].value = (int64_t)at;
    }

    ranking self = {cells, texts, vector->scale, 0, pairs + count};
    if (!rank_numbers(&self, pairs, number_count) ||
        (number_count < count && !rank_texts(&self, pairs + number_count, count - number_count, 0)))
        return pfw_fail_memory(error);
    return PFW_OK;
}

/* A column's own texts are numbered densely already. */
static bool number_cells(pfw_sort_buffer *buffer, size_t column, pfw_cell *cells)
{
    const pfw_vector *vector = &buffer->vectors[column];
    pfw_cell_set *set = &buffer->set;
    bool has_numbers = (vector->kinds & PFW_CELLS_NUMBERS) &&
                       buffer->layout->columns[column].type != PFW_TYPE_TEXT;

    if (has_numbers || vector->texts->is_lasting)
        return pfw_cell_set_number(set, cells, buffer->count, true);
    if (!PFW_RESERVE(set->cells, vector->texts->count))
        return false;
    for (set->cells.count = 0; set->cells.count < vector->texts->count; set->cells.count++)
        set->cells.items[set->cells.count] = PFW_FIRST_TEXT + (pfw_cell)set->cells.count;
    return true;
}

pfw_status pfw_sort_rank(pfw_sort_buffer *buffer, size_t column, const pfw_cell **ranks,
                         pfw_error *error)
{
    const pfw_vector *vector = &buffer->vectors[column];
    pfw_type type = buffer->layout->columns[column].type;
    size_t count = buffer->count;

    *ranks = vector->cells;
    if (pfw_cells_are_ordered(type, vector))
        return PFW_OK;

    pfw_cell *cells = pfw_arena_room(&buffer->scratch, count, sizeof *cells);
    if (!cells)
        return pfw_fail_memory(error);
    *ranks = memcpy(cells, vector->cells, count * sizeof *cells);
    if (pfw_type_is_real(type)) {
        for (size_t row = 0; row < count; row++)
            cells[row] = pfw_rank_of_real(cells[row]);
        return PFW_OK;
    }

    if (!number_cells(buffer, column, cells))
        return pfw_fail_memory(error);
    PFW_TRY(rank_set(buffer, column, error));
    for (size_t row = 0; row < count; row++) {
        if (cells[row] != PFW_MISSING)
            cells[row] = buffer->set.cells.items[pfw_text_number(cells[row])];
    }
    return PFW_OK;
}
