#include "scan/field_comparison.h"

#include "model/declarations.h"
#include "model/run.h"

enum {
    MICROSECOND_POWER = 3,
    MICROSECOND_NS = 1000,
};

/* The values of a field, or of an argument's KEY_min or KEY_max. */
typedef struct {
    const pfw_cell *cells; /* by row; NULL if only the text has the values */
    pfw_bytes *texts;      /* by position in the set */
    pfw_cell *owned;
} column;

/* One side of the comparison. */
typedef struct {
    pfw_field field;
    bool is_time;
    column values;
    column ends[2]; /* of an argument, if there are aggregated rows */
} operand;

typedef struct {
    bool is_present;
    bool is_number;
    pfw_decimal number;
    pfw_bytes text;
} value;

/* What a row says of a field, over the calls that it stands for. */
typedef struct {
    value least;
    value most;
    bool is_unknown;     /* the calls had the field, but the row does not record it */
    bool may_be_missing; /* from some of the calls */
} spread;

static void free_operand(operand *side)
{
    free(side->values.owned);
    free(side->values.texts);
    free(side->ends[0].texts);
    free(side->ends[1].texts);
}

static pfw_status load_argument(pfw_chunk_reader *reader, pfw_bytes key, pfw_row_set set,
                                column *into, pfw_error *error)
{
    PFW_TRY(pfw_chunk_integer_argument(reader, key, &into->cells, error));
    if (into->cells)
        return PFW_OK;

    into->texts = malloc(set.count * sizeof *into->texts);
    if (!into->texts)
        return pfw_fail_memory(error);
    return pfw_chunk_argument(reader, set, key, (pfw_bytes){0}, into->texts, error);
}

/* For the fields that are not stored by row. The planner has loaded the files. */
static pfw_cell derive_cell(const pfw_chunk_reader *reader, pfw_field_id field, uint32_t row)
{
    const pfw_chunk_state *chunk = &reader->chunk;
    const pfw_extent_view *view = reader->judge.view;

    if (field == PFW_FIELD_START)
        return (pfw_cell)((uint64_t)chunk->cells[PFW_FIELD_TS][row] -
                          (uint64_t)view->run->index.facts.origin_ns);
    if (field != PFW_FIELD_FILE)
        return reader->judge.parts.items[chunk->part_of[row]].series->cells[field];

    uint64_t file = (uint64_t)chunk->cells[PFW_FIELD_FILE][row];

    return file < view->file_count ? view->files[file] : PFW_MISSING;
}

static pfw_status load_field(pfw_chunk_reader *reader, pfw_field_id field, pfw_row_set set,
                             column *into, pfw_error *error)
{
    if (field >= PFW_FIELD_TID)
        PFW_TRY(pfw_chunk_cells(reader, field == PFW_FIELD_START ? PFW_FIELD_TS : field, error));
    if (field >= PFW_FIELD_TID && field != PFW_FIELD_START && field != PFW_FIELD_FILE) {
        into->cells = reader->chunk.cells[field];
        return PFW_OK;
    }

    into->cells = into->owned = malloc(reader->chunk.rows * sizeof *into->owned);
    if (!into->owned)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < set.count; at++)
        into->owned[pfw_row_at(set, at)] = derive_cell(reader, field, pfw_row_at(set, at));
    return PFW_OK;
}

static pfw_status load_operand(pfw_chunk_reader *reader, const pfw_test *test, pfw_row_set set,
                               operand *side, pfw_error *error)
{
    side->is_time = pfw_type_is_time(side->field.type);
    if (!side->field.key)
        return load_field(reader, side->field.id, set, &side->values, error);

    if (pfw_judge_any_in_play(&reader->judge, PFW_SERIES_AGGREGATED)) {
        PFW_TRY(load_argument(reader, test->spread_keys[0], set, &side->ends[0], error));
        PFW_TRY(load_argument(reader, test->spread_keys[1], set, &side->ends[1], error));
    }
    return load_argument(reader, test->key, set, &side->values, error);
}

static value value_of_text(pfw_bytes text)
{
    value read = {.is_present = text.data != NULL, .text = text};

    read.is_number = pfw_decimal_parse(text, &read.number);
    return read;
}

static value value_of_integer(const operand *side, int64_t integer)
{
    value read = {.is_present = true, .is_number = true, .number = pfw_decimal_of(integer)};

    if (side->is_time && integer)
        read.number.exponent -= MICROSECOND_POWER;
    return read;
}

static value value_at(const pfw_chunk_reader *reader, const operand *side, const column *from,
                      size_t position, uint32_t row)
{
    if (from->texts)
        return value_of_text(from->texts[position]);
    if (!from->cells || from->cells[row] == PFW_MISSING)
        return (value){0};
    if (side->field.type == PFW_TYPE_TEXT)
        return value_of_text(pfw_texts_get(reader->judge.view->run->texts, from->cells[row]));
    return value_of_integer(side, from->cells[row]);
}

static spread spread_at(const pfw_chunk_reader *reader, const operand *side, size_t position,
                        uint32_t row)
{
    const pfw_aggregated *aggregated = reader->chunk.aggregated[row];
    pfw_field_id field = side->field.id;
    value own = value_at(reader, side, &side->values, position, row);
    spread known = {.least = own, .most = own};

    if (!aggregated)
        return known;

    known.is_unknown = !own.is_present && (field == PFW_FIELD_END || field == PFW_FIELD_FILE);
    if (own.is_present && (field == PFW_FIELD_DUR || field == PFW_FIELD_SIZE)) {
        pfw_spread ends = field == PFW_FIELD_DUR ? aggregated->dur : aggregated->size;
        unsigned flags = reader->judge.parts.items[reader->chunk.part_of[row]].series->flags;

        known.least = value_of_integer(side, ends.least);
        known.most = value_of_integer(side, ends.most);
        known.may_be_missing = pfw_may_hide_failures(field, ends.least, flags);
    } else if (side->field.key && aggregated->calls > 1) {
        value least = value_at(reader, side, &side->ends[0], position, row);
        value most = value_at(reader, side, &side->ends[1], position, row);

        if (least.is_present && most.is_present)
            known = (spread){.least = least, .most = most};
    }
    return known;
}

static unsigned order_of(const value *left, const value *right)
{
    if (left->is_number != right->is_number)
        return PFW_UNORDERED;
    return pfw_order_of(left->is_number ? pfw_decimal_compare(left->number, right->number)
                                        : pfw_bytes_compare(left->text, right->text));
}

/* The orders in which a call's two values could stand. */
static unsigned possible_orders(const spread *left, const spread *right)
{
    unsigned possible = order_of(&left->least, &right->most) | order_of(&left->most, &right->least);

    return possible == (PFW_LESS | PFW_GREATER) ? possible | PFW_EQUAL : possible;
}

static pfw_truth compare_spreads(unsigned orders, const spread *left, const spread *right)
{
    if (!(left->least.is_present || left->is_unknown) ||
        !(right->least.is_present || right->is_unknown))
        return PFW_FALSE;
    if (left->is_unknown || right->is_unknown)
        return PFW_UNKNOWN;

    pfw_truth truth = pfw_orders_truth(orders, possible_orders(left, right));

    return left->may_be_missing || right->may_be_missing ? PFW_MIN(truth, PFW_UNKNOWN) : truth;
}

/* A file with several names is each of them. So it differs from a value only if they all do. */
static pfw_truth compare_names(unsigned orders, spread *file, const spread *left,
                               const spread *right)
{
    pfw_truth undecided = pfw_is_inequality(orders) ? PFW_TRUE : PFW_FALSE;
    pfw_truth truth = compare_spreads(orders, left, right);
    pfw_bytes names = file->least.text;
    pfw_bytes name;

    while (truth == undecided && names.length && pfw_names_next(&names, &name)) {
        file->least = file->most = value_of_text(name);
        truth = compare_spreads(orders, left, right);
    }
    return truth;
}

static pfw_truth compare_row(const pfw_chunk_reader *reader, unsigned orders,
                             const operand sides[2], size_t position, uint32_t row)
{
    spread left = spread_at(reader, &sides[0], position, row);
    spread right = spread_at(reader, &sides[1], position, row);

    if (sides[0].field.id == PFW_FIELD_FILE)
        return compare_names(orders, &left, &left, &right);
    return compare_spreads(orders, &left, &right);
}

static bool holds_integers(const operand *side)
{
    return side->values.cells && side->field.type != PFW_TYPE_TEXT;
}

/* The usual case, without decimals. */
static pfw_truth compare_integers(unsigned orders, const operand sides[2], uint32_t row)
{
    pfw_cell left = sides[0].values.cells[row];
    pfw_cell right = sides[1].values.cells[row];
    pfw_wide left_ns = (pfw_wide)left * (sides[0].is_time ? 1 : MICROSECOND_NS);
    pfw_wide right_ns = (pfw_wide)right * (sides[1].is_time ? 1 : MICROSECOND_NS);
    bool passes = orders & pfw_order_of(PFW_COMPARE(left_ns, right_ns));

    return left != PFW_MISSING && right != PFW_MISSING && passes ? PFW_TRUE : PFW_FALSE;
}

static pfw_status compare_rows(pfw_chunk_reader *reader, const pfw_test *test, pfw_row_set set,
                               operand sides[2], unsigned char *truth, pfw_error *error)
{
    unsigned orders = test->expression->orders;

    PFW_TRY(pfw_chunk_part_of(reader, error));
    PFW_TRY(pfw_chunk_aggregated(reader, error));
    PFW_TRY(load_operand(reader, &test->children[0], set, &sides[0], error));
    PFW_TRY(load_operand(reader, &test->children[1], set, &sides[1], error));

    bool are_integers = holds_integers(&sides[0]) && holds_integers(&sides[1]);

    for (size_t at = 0; at < set.count; at++) {
        uint32_t row = pfw_row_at(set, at);

        truth[row] = are_integers && !reader->chunk.aggregated[row]
                         ? compare_integers(orders, sides, row)
                         : compare_row(reader, orders, sides, at, row);
    }
    return PFW_OK;
}

pfw_status pfw_compare_fields(pfw_chunk_reader *reader, const pfw_test *test, pfw_row_set set,
                              unsigned char *truth, pfw_error *error)
{
    operand sides[2] = {{.field = test->children[0].expression->field},
                        {.field = test->children[1].expression->field}};
    pfw_status status = set.count ? compare_rows(reader, test, set, sides, truth, error) : PFW_OK;

    free_operand(&sides[0]);
    free_operand(&sides[1]);
    return status;
}
