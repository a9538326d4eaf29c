/* Compares one field of each row with another. A time counts in microseconds against a number. */
#include "expr/evaluate.h"
#include "index/paths/declarations.h"

enum {
    MICROSECOND_POWER = 3,
    MICROSECOND_NS = 1000,
};

/* One side of the comparison. */
typedef struct {
    pfw_field field;
    bool is_time;
    pfw_vector values;
    pfw_vector ends[2]; /* an argument's KEY_min and KEY_max, if there are aggregated rows */
} operand;

typedef struct {
    pfw_batch *batch;
    unsigned orders;
    operand sides[2];
    const pfw_aggregated *const *aggregated; /* NULL if there are none; likewise parts */
    const uint32_t *parts;
} comparison;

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

static pfw_status load_operand(const pfw_evaluator *evaluator, const pfw_test *test,
                               pfw_batch *batch, operand *side, pfw_error *error)
{
    side->field = test->expression->field;
    side->is_time = pfw_type_is_time(side->field.type);
    for (size_t end = 0; end < 2 && side->field.key && batch->has_aggregated; end++)
        PFW_TRY(pfw_batch_vector(batch, evaluator->columns[test->spread_columns[end]],
                                 &side->ends[end], error));
    return pfw_batch_vector(batch, evaluator->columns[test->column], &side->values, error);
}

static value value_of_text(pfw_bytes text)
{
    value read = {.is_present = text.data != NULL, .text = text};

    read.is_number = pfw_decimal_parse(text, &read.number);
    return read;
}

static value value_of_number(const operand *side, int64_t cell, int scale)
{
    return (value){.is_present = true,
                   .is_number = true,
                   .number =
                       pfw_decimal_scaled(cell, scale + (side->is_time ? MICROSECOND_POWER : 0))};
}

static pfw_status value_at(const comparison *self, const operand *side, const pfw_vector *from,
                           size_t row, value *found, pfw_error *error)
{
    pfw_cell cell = pfw_vector_cell(from, row);
    pfw_bytes text;

    *found = pfw_cell_is_integer(cell) ? value_of_number(side, cell, from->scale) : (value){0};
    if (!pfw_cell_is_text(cell))
        return PFW_OK;
    PFW_TRY(from->texts->fetch(from->texts, &cell, 1, &text, self->batch->scratch, error));
    *found = value_of_text(text);
    return PFW_OK;
}

static pfw_status spread_at(const comparison *self, const operand *side, size_t row, spread *known,
                            pfw_error *error)
{
    const pfw_aggregated *aggregated = self->aggregated ? self->aggregated[row] : NULL;
    pfw_field_id field = side->field.id;
    spread ends = {0};
    value own;

    PFW_TRY(value_at(self, side, &side->values, row, &own, error));
    *known = (spread){.least = own, .most = own};
    if (!aggregated)
        return PFW_OK;

    known->is_unknown =
        !own.is_present && (pfw_field_needs_single_calls(field) || field == PFW_FIELD_FILE);
    if (own.is_present && (field == PFW_FIELD_DUR || field == PFW_FIELD_SIZE)) {
        pfw_spread calls = field == PFW_FIELD_DUR ? aggregated->dur : aggregated->size;
        unsigned flags = self->batch->parts[self->parts[row]].series->flags;

        known->least = value_of_number(side, calls.least, 0);
        known->most = value_of_number(side, calls.most, 0);
        known->may_be_missing = pfw_may_hide_failures(field, calls.least, flags);
    } else if (side->field.key && aggregated->calls > 1) {
        PFW_TRY(value_at(self, side, &side->ends[0], row, &ends.least, error));
        PFW_TRY(value_at(self, side, &side->ends[1], row, &ends.most, error));
        if (ends.least.is_present && ends.most.is_present)
            *known = ends;
    }
    return PFW_OK;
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

static pfw_status compare_row(const comparison *self, size_t row, unsigned char *truth,
                              pfw_error *error)
{
    spread left;
    spread right;

    PFW_TRY(spread_at(self, &self->sides[0], row, &left, error));
    PFW_TRY(spread_at(self, &self->sides[1], row, &right, error));
    *truth = self->sides[0].field.id == PFW_FIELD_FILE
                 ? compare_names(self->orders, &left, &left, &right)
                 : compare_spreads(self->orders, &left, &right);
    return PFW_OK;
}

static bool holds_integers(const operand *side)
{
    return !(side->values.kinds & PFW_CELLS_TEXTS) && !side->values.scale;
}

/* The usual case, without decimals. */
static pfw_truth compare_integers(const comparison *self, size_t row)
{
    const operand *sides = self->sides;
    pfw_cell left = pfw_vector_cell(&sides[0].values, row);
    pfw_cell right = pfw_vector_cell(&sides[1].values, row);
    pfw_wide left_ns = (pfw_wide)left * (sides[0].is_time ? 1 : MICROSECOND_NS);
    pfw_wide right_ns = (pfw_wide)right * (sides[1].is_time ? 1 : MICROSECOND_NS);
    bool passes = self->orders & pfw_order_of(PFW_COMPARE(left_ns, right_ns));

    return left != PFW_MISSING && right != PFW_MISSING && passes ? PFW_TRUE : PFW_FALSE;
}

pfw_status pfw_evaluate_comparison(const pfw_evaluator *evaluator, const pfw_test *test,
                                   pfw_batch *batch, unsigned char *truths, pfw_error *error)
{
    comparison self = {.batch = batch, .orders = test->expression->orders};

    if (batch->has_aggregated) {
        PFW_TRY(pfw_batch_aggregated(batch, &self.aggregated, error));
        PFW_TRY(pfw_batch_parts(batch, &self.parts, error));
    }
    for (size_t side = 0; side < 2; side++)
        PFW_TRY(load_operand(evaluator, &test->children[side], batch, &self.sides[side], error));

    bool are_integers =
        !self.aggregated && holds_integers(&self.sides[0]) && holds_integers(&self.sides[1]);
    for (size_t row = 0; row < batch->count; row++) {
        if (are_integers)
            truths[row] = compare_integers(&self, row);
        else
            PFW_TRY(compare_row(&self, row, &truths[row], error));
    }
    return PFW_OK;
}
