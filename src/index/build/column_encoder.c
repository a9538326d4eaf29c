#include "index/build/column_encoder.h"

#include "trace/kernels.h"

enum {
    MOST_CACHE_BITS = 9,
    DUPLICATE_CANDIDATES = 8,
    /* With more values, a bloom filter takes as long to read as the column. */
    MOST_HASHES = 128,
    SAMPLED_VALUES = 64,
    FEWEST_REPEATS = 8, /* in the sample, for a cache of values to be of use */
};

void pfw_column_encoder_free(pfw_column_encoder *encoder)
{
    free(encoder->list.items);
    pfw_buffer_free(&encoder->bytes);
    free(encoder->counts.items);
    free(encoder->texts.items);
    free(encoder->hashes.items);
    free(encoder->scratch.items);
    free(encoder->own_numbers.items);
}

void pfw_column_encoder_start(pfw_column_encoder *encoder, const pfw_parsed *parsed)
{
    if (!encoder->kernels)
        encoder->kernels = pfw_integer_kernels_choose();
    encoder->list.count = encoder->counts.count = encoder->texts.count = encoder->hashes.count = 0;
    encoder->bytes.length = 0;

    /* An argument's numbers, their places, its texts and theirs. */
    encoder->failed |= !PFW_RESERVE(encoder->scratch, 4 * parsed->rows);
}

static inline void count_row(pfw_value_count *into, const int64_t *dur_ns, const int64_t *sizes,
                             size_t row)
{
    pfw_value_count_add(into, &(pfw_value_count){.rows = 1,
                                                 .totals = {[PFW_TOTALLED_DUR_SUM] = dur_ns[row],
                                                            [PFW_TOTALLED_DUR_MOST] = dur_ns[row],
                                                            [PFW_TOTALLED_SIZE_SUM] = sizes[row]}});
}

PFW_VECTORISED static pfw_value_count count_all(const int64_t *dur_ns, const int64_t *sizes,
                                                size_t rows)
{
    pfw_value_count whole = pfw_no_count(0);

    for (size_t row = 0; row < rows; row++)
        count_row(&whole, dur_ns, sizes, row);
    return whole;
}

void pfw_column_encoder_start_series(pfw_column_encoder *encoder, size_t rows,
                                     const int64_t *dur_ns, const int64_t *sizes)
{
    encoder->rows = rows;
    encoder->first_column = encoder->list.count;
    encoder->dur_ns = dur_ns;
    encoder->sizes = sizes;
    encoder->whole = count_all(dur_ns, sizes, rows);
}

/* With room for so many counts and hashes. NULL if memory is short. */
static pfw_encoded_column *add_column(pfw_column_encoder *encoder, uint32_t id, size_t values)
{
    pfw_encoded_column added = {.summary = {id, .numbers = PFW_NO_BOUNDS, .texts = PFW_NO_BOUNDS},
                                .first_count = encoder->counts.count,
                                .first_text = encoder->texts.count};

    encoder->failed |= !PFW_RESERVE(encoder->counts, encoder->counts.count + values + 1) ||
                       !PFW_RESERVE(encoder->hashes, encoder->hashes.count + values) ||
                       !PFW_PUSH(encoder->list, added);
    return encoder->failed ? NULL : &encoder->list.items[encoder->list.count - 1];
}

static void add_count(pfw_column_encoder *encoder, pfw_encoded_column *column, pfw_cell cell,
                      pfw_value_count count)
{
    count.cell = cell;
    encoder->counts.items[encoder->counts.count++] = count;
    column->count_count++;
}

/* A small cache has the places of the latest values. One that is pushed out may be listed again.
 * Returns how many are listed. Inlined with and without totals. */
static inline size_t count_cached(const pfw_column_encoder *encoder, const int64_t *values,
                                  size_t count, bool with_totals, pfw_value_count *restrict list)
{
    uint32_t cache[1 << MOST_CACHE_BITS];
    unsigned bits = PFW_MIN(64 - (unsigned)__builtin_clzll(count | 1), (unsigned)MOST_CACHE_BITS);
    uint32_t listed = 1;

    memset(cache, 0, sizeof *cache << bits);
    *list = pfw_no_count(*values);
    for (size_t row = 0; row < count; row++) {
        uint32_t *place = &cache[pfw_scatter((uint64_t)values[row]) >> (64 - bits)];

        if (list[*place].cell != values[row]) {
            list[listed] = pfw_no_count(values[row]);
            *place = listed++;
        }
        if (with_totals)
            count_row(&list[*place], encoder->dur_ns, encoder->sizes, row);
        else
            list[*place].rows++;
    }
    return listed;
}

/* There is some number. Only a column that has one in every row needs totals. */
static void count_numbers(pfw_column_encoder *encoder, pfw_encoded_column *column,
                          const int64_t *values, size_t count)
{
    pfw_value_count *list = encoder->counts.items + encoder->counts.count;
    size_t listed = column->summary.id != PFW_COLUMN_DUR && count == encoder->rows
                        ? count_cached(encoder, values, count, true, list)
                        : count_cached(encoder, values, count, false, list);

    encoder->counts.count += listed;
    column->count_count += listed;
}

static bool repeat_often(const int64_t *values, size_t count)
{
    uint64_t seen[64] = {0};
    size_t repeats = 0;

    if (count <= MOST_HASHES)
        return true;
    for (size_t at = 0; at < SAMPLED_VALUES; at++) {
        uint64_t bit = pfw_scatter((uint64_t)values[at]) >> 52;

        repeats += seen[bit / 64] >> bit % 64 & 1;
        seen[bit / 64] |= (uint64_t)1 << bit % 64;
    }
    return repeats >= FEWEST_REPEATS;
}

/* Lists each run of equal values, as the cell that is base more. */
static void count_runs(pfw_column_encoder *encoder, pfw_encoded_column *column,
                       const int64_t *values, pfw_cell base)
{
    pfw_value_count *restrict runs = encoder->counts.items + encoder->counts.count;
    size_t count = 0;

    for (size_t row = 0, rows = encoder->rows; row < rows; count++) {
        pfw_value_count run = pfw_no_count(base + values[row]);

        do
            count_row(&run, encoder->dur_ns, encoder->sizes, row);
        while (++row < rows && values[row] == values[row - 1]);
        runs[count] = run;
    }
    encoder->counts.count += column->count_count = count;
}

static void store(pfw_column_encoder *encoder, pfw_column_summary *column, int scale,
                  pfw_column_side numbers, pfw_column_side texts)
{
    size_t start = encoder->bytes.length;

    pfw_column_put(encoder->kernels, &encoder->bytes, column->flags, scale, numbers, texts);
    column->flags |= PFW_COLUMN_IS_STORED;
    column->values.piece = pfw_piece_since(&encoder->bytes, start);
}

/* A read's ret, count and size are mostly the same values, and are then stored once. */
static const pfw_encoded_column *find_duplicate(const pfw_column_encoder *encoder,
                                                const pfw_encoded_column *column)
{
    const pfw_encoded_column *first = &encoder->list.items[encoder->first_column];

    for (const pfw_encoded_column *other = first;
         other < column && other < first + DUPLICATE_CANDIDATES; other++) {
        if (other->integers && other->summary.numbers.least == column->summary.numbers.least &&
            other->summary.numbers.most == column->summary.numbers.most &&
            memcmp(other->integers, column->integers, encoder->rows * sizeof(int64_t)) == 0)
            return other;
    }
    return NULL;
}

/* Every row has an integer. */
static void encode_integers(pfw_column_encoder *encoder, pfw_encoded_column *column,
                            const int64_t *values, bool is_counted)
{
    pfw_bounds bounds = encoder->kernels->bounds(values, encoder->rows);

    column->summary.flags = PFW_COLUMN_HAS_NUMBERS;
    column->summary.numbers = bounds;
    if (bounds.least == bounds.most) {
        if (is_counted)
            add_count(encoder, column, bounds.least, encoder->whole);
        return;
    }

    column->integers = is_counted ? values : NULL;
    const pfw_encoded_column *duplicate = is_counted ? find_duplicate(encoder, column) : NULL;
    /* The counts of dur have no totals, so its duplicate shares only the stored values. */
    if (duplicate && duplicate->summary.id != PFW_COLUMN_DUR) {
        uint32_t id = column->summary.id;

        *column = *duplicate;
        column->summary.id = id;
        column->summary.flags &= ~(unsigned)PFW_COLUMN_IS_UNHASHED;
        return;
    }

    if (duplicate) {
        column->summary.flags |= PFW_COLUMN_IS_STORED;
        column->summary.values = duplicate->summary.values;
    } else {
        store(encoder, &column->summary, 0, (pfw_column_side){values, NULL, encoder->rows},
              (pfw_column_side){0});
    }
    if (is_counted && repeat_often(values, encoder->rows))
        count_numbers(encoder, column, values, encoder->rows);
    else if (is_counted && (column->summary.id < PFW_COLUMN_FIRST_KEY ||
                            (bounds.least >= 0 && bounds.most < PFW_MOST_DENSE)))
        count_runs(encoder, column, values, 0);
}

void pfw_column_encode_field(pfw_column_encoder *encoder, pfw_column_id id, const int64_t *values,
                             bool is_counted)
{
    pfw_encoded_column *column = add_column(encoder, id, encoder->rows);

    if (column)
        encode_integers(encoder, column, values, is_counted);
}

/* Calls on one file come in a row, so runs are counted. */
void pfw_column_encode_files(pfw_column_encoder *encoder, const int64_t *files)
{
    pfw_encoded_column *column = add_column(encoder, PFW_COLUMN_FILE, encoder->rows);
    size_t rows = encoder->rows;

    if (!column)
        return;

    count_runs(encoder, column, files, PFW_FIRST_TEXT);
    column->summary.flags = PFW_COLUMN_HAS_TEXTS;
    if (column->count_count > 1)
        store(encoder, &column->summary, 0, (pfw_column_side){0},
              (pfw_column_side){files, NULL, rows});
}

/* Gives every number the largest scale. One that is too large for it becomes a text. */
static int rescale(pfw_arguments *arguments, pfw_argument_column *argument)
{
    int scale = 0;

    for (size_t at = 0; at < argument->count; at++)
        scale = PFW_MAX(scale, (int)(argument->rows[at] >> PFW_ROW_BITS));
    for (size_t at = 0; scale && at < argument->count; at++) {
        int own = (int)(argument->rows[at] >> PFW_ROW_BITS);
        pfw_cell *cell = &argument->cells[at];

        if (pfw_cell_is_text(*cell) || own == scale)
            continue;

        pfw_wide scaled = (pfw_wide)*cell * pfw_power_of_ten(scale - own);
        *cell = scaled > -PFW_INTEGER_LIMIT && scaled < PFW_INTEGER_LIMIT
                    ? (pfw_cell)scaled
                    : pfw_arguments_number_as_text(arguments, pfw_decimal_scaled(*cell, own));
    }
    return scale;
}

static void widen(pfw_column_summary *column, pfw_decimal number)
{
    pfw_bounds around;

    pfw_argument_enclose(number, &around.least, &around.most);
    pfw_bounds_add(&column->numbers, around);
}

/* The column's own number for a text, new or old. */
static int64_t number_text(pfw_column_encoder *encoder, pfw_encoded_column *column,
                           const pfw_arguments *arguments, pfw_cell cell, size_t row)
{
    uint32_t *own = &encoder->own_numbers.items[pfw_text_number(cell)];

    if (!*own) {
        add_count(encoder, column, PFW_FIRST_TEXT + (pfw_cell)column->text_count, pfw_no_count(0));
        encoder->texts.items[encoder->texts.count++] =
            arguments->texts.keys.items[pfw_text_number(cell)];
        *own = (uint32_t)++column->text_count;
    }
    count_row(&encoder->counts.items[column->first_count + *own - 1], encoder->dur_ns,
              encoder->sizes, row);
    return *own - 1;
}

/* Parts the values into sides, which lie in the scratch. */
static void split(pfw_column_encoder *encoder, pfw_encoded_column *column,
                  const pfw_arguments *arguments, const pfw_argument_column *argument,
                  pfw_column_side sides[2])
{
    int64_t *scratch = encoder->scratch.items;
    size_t count = argument->count;

    for (size_t side = 0; side < 2; side++)
        sides[side] =
            (pfw_column_side){scratch + 2 * side * count, scratch + (2 * side + 1) * count, 0};
    for (size_t at = 0; at < count; at++) {
        pfw_cell cell = argument->cells[at];
        size_t is_text = pfw_cell_is_text(cell);
        int64_t *value = scratch + 2 * is_text * count + sides[is_text].count++;

        value[count] = argument->rows[at] & PFW_ROW_MASK;
        value[0] =
            is_text ? number_text(encoder, column, arguments, cell, (size_t)value[count]) : cell;
    }
    for (size_t at = 0; sides[1].count && at < count; at++) {
        if (pfw_cell_is_text(argument->cells[at]))
            encoder->own_numbers.items[pfw_text_number(argument->cells[at])] = 0;
    }
}

static void add_hash(pfw_column_encoder *encoder, uint64_t hash)
{
    encoder->hashes.items[encoder->hashes.count++] = hash;
}

static void describe_texts(pfw_column_encoder *encoder, pfw_encoded_column *column, uint64_t seed)
{
    for (size_t at = 0; at < column->text_count; at++) {
        pfw_bytes text = encoder->texts.items[column->first_text + at];
        pfw_decimal number;
        int64_t integer;

        column->summary.flags |= PFW_COLUMN_HAS_TEXTS;
        if (!pfw_may_be_number(text) || !pfw_decimal_parse(text, &number)) {
            column->summary.flags |= PFW_COLUMN_HAS_WORDS;
            add_hash(encoder, at > MOST_HASHES ? 0 : pfw_hash(text, seed));
            continue;
        }
        column->summary.flags |= PFW_COLUMN_HAS_FRACTIONS;
        widen(&column->summary, number);
        if (pfw_decimal_integer(number, &integer))
            add_hash(encoder, pfw_hash_integer(integer, seed));
    }
}

/* Of fractions, the bloom filter holds only those that are whole. */
static void describe_numbers(pfw_column_encoder *encoder, pfw_encoded_column *column,
                             pfw_column_side numbers, int scale, uint64_t seed)
{
    pfw_bounds bounds = encoder->kernels->bounds(numbers.values, numbers.count);
    int64_t unit = pfw_power_of_ten(scale);

    if (!numbers.count)
        return;
    column->summary.flags |= PFW_COLUMN_HAS_NUMBERS | (scale ? PFW_COLUMN_HAS_FRACTIONS : 0);
    widen(&column->summary, pfw_decimal_scaled(bounds.least, scale));
    widen(&column->summary, pfw_decimal_scaled(bounds.most, scale));
    if (!scale) {
        pfw_bounds_add(&column->summary.numbers, bounds);
        count_numbers(encoder, column, numbers.values, numbers.count);
    }
    for (size_t at = 0; scale && at < numbers.count; at++) {
        if (numbers.values[at] % unit == 0)
            add_hash(encoder, pfw_hash_integer(numbers.values[at] / unit, seed));
    }
}

/* Returns the scale. */
static int encode_any(pfw_column_encoder *encoder, pfw_encoded_column *column,
                      pfw_arguments *arguments, pfw_argument_column *argument)
{
    uint64_t seed = pfw_argument_seed(arguments->keys.keys.items[argument->key]);
    pfw_column_side sides[2];

    pfw_argument_column_list_rows(argument);

    int scale = argument->flags & PFW_ARGUMENT_HAS_FRACTIONS ? rescale(arguments, argument) : 0;

    encoder->failed |= arguments->failed ||
                       !PFW_EXTEND(encoder->own_numbers, arguments->texts.keys.count) ||
                       !PFW_RESERVE(encoder->texts, encoder->texts.count + argument->count);
    if (encoder->failed)
        return scale;

    split(encoder, column, arguments, argument, sides);
    describe_texts(encoder, column, seed);
    describe_numbers(encoder, column, sides[0], scale, seed);
    if (argument->count < encoder->rows)
        column->summary.flags |= PFW_COLUMN_HAS_MISSING;
    if (column->summary.flags != (PFW_COLUMN_HAS_TEXTS | PFW_COLUMN_HAS_WORDS) ||
        column->text_count > 1)
        store(encoder, &column->summary, scale, sides[0], sides[1]);
    return scale;
}

/* A host is noted once, and is the same in every row. */
static void encode_constant(pfw_column_encoder *encoder, pfw_encoded_column *column,
                            pfw_arguments *arguments, pfw_argument_column *argument)
{
    size_t rows = encoder->rows;

    encoder->rows = 1;
    encode_any(encoder, column, arguments, argument);
    encoder->rows = rows;
    if (column->count_count) {
        encoder->whole.cell = encoder->counts.items[column->first_count].cell;
        encoder->counts.items[column->first_count] = encoder->whole;
    }
    if (column->summary.flags == (PFW_COLUMN_HAS_NUMBERS | PFW_COLUMN_IS_STORED))
        column->summary.flags = PFW_COLUMN_HAS_NUMBERS;
    else if (column->summary.flags & PFW_COLUMN_IS_STORED)
        *column = (pfw_encoded_column){.summary = pfw_column_in_trace(column->summary.id)};
}

static void hash_counted(pfw_column_encoder *encoder, const pfw_encoded_column *column,
                         uint64_t seed)
{
    for (size_t at = 0; at < column->count_count; at++) {
        pfw_cell cell = encoder->counts.items[column->first_count + at].cell;

        if (pfw_cell_is_integer(cell))
            add_hash(encoder, pfw_hash_integer(cell, seed));
    }
}

void pfw_column_encode_argument(pfw_column_encoder *encoder, pfw_arguments *arguments,
                                pfw_argument_column *argument)
{
    if (!argument->count && !(argument->flags & PFW_ARGUMENT_IN_TRACE))
        return;

    pfw_encoded_column *column =
        add_column(encoder, PFW_COLUMN_FIRST_KEY + argument->key, argument->count);
    if (!column)
        return;

    size_t first_hash = encoder->hashes.count;
    int scale = 0;

    if (argument->flags & PFW_ARGUMENT_IN_TRACE)
        column->summary = pfw_column_in_trace(column->summary.id);
    else if (argument->flags & PFW_ARGUMENT_IS_CONSTANT)
        encode_constant(encoder, column, arguments, argument);
    else if (!argument->flags && argument->count == encoder->rows)
        encode_integers(encoder, column, argument->cells, true);
    else
        scale = encode_any(encoder, column, arguments, argument);

    if (scale)
        column->count_count = 0;
    if (column->count_count > MOST_HASHES || column->text_count > MOST_HASHES ||
        (!scale && !column->count_count) || encoder->hashes.count - first_hash > MOST_HASHES) {
        column->summary.flags |= PFW_COLUMN_IS_UNHASHED;
        encoder->hashes.count = first_hash;
    } else {
        hash_counted(encoder, column, pfw_argument_seed(arguments->keys.keys.items[argument->key]));
    }
}
