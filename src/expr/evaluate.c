#include "expr/evaluate.h"

enum {
    WORD = 8,           /* truths are handled this many at once, and padded with PFW_FALSE */
    WORTH_NARROWING = 4 /* once fewer than one row in this many is left */
};

#define EACH_BYTE UINT64_C(0x0101010101010101)

typedef struct {
    const pfw_evaluator *evaluator;
    pfw_batch *batch;
    size_t stride; /* from the truths of a test to the room for those of its children */
} evaluation;

static pfw_status evaluate(const evaluation *self, const pfw_test *test, unsigned char *truths,
                           pfw_error *error);

static pfw_truth_bounds bounds_of(const evaluation *self, const pfw_test *test)
{
    const pfw_evaluator *evaluator = self->evaluator;

    return evaluator->bounds ? evaluator->bounds(evaluator->context, test)
                             : (pfw_truth_bounds){PFW_FALSE, PFW_TRUE};
}

/* Returns whether every row is then settled: false for an and, true for an or. */
PFW_VECTORISED static bool fold(bool is_and, unsigned char *restrict into,
                                const unsigned char *restrict from, size_t count)
{
    unsigned char open = 0;

    for (size_t row = 0; is_and && row < count; row++)
        open |= into[row] = PFW_MIN(into[row], from[row]);
    for (size_t row = 0; !is_and && row < count; row++)
        open |= PFW_TRUE ^ (into[row] = PFW_MAX(into[row], from[row]));
    return !open;
}

static pfw_status evaluate_children(const evaluation *self, const pfw_test *test,
                                    unsigned char *truths, pfw_error *error)
{
    bool is_and = test->op == PFW_OP_AND;
    size_t count = self->batch->count;

    memset(truths, is_and ? PFW_TRUE : PFW_FALSE, count);
    for (size_t at = 0; at < test->child_count; at++) {
        PFW_TRY(evaluate(self, &test->children[at], truths + self->stride, error));
        if (fold(is_and, truths, truths + self->stride, count))
            break;
    }
    return PFW_OK;
}

static pfw_status evaluate_undecided(const evaluation *self, const pfw_test *test,
                                     unsigned char *truths, pfw_error *error)
{
    if (test->op == PFW_OP_FIELDS)
        return pfw_evaluate_computed(self->evaluator, test, self->batch, truths, error);
    if (test->op > PFW_OP_NOT)
        return pfw_evaluate_field(self->evaluator, test, self->batch, truths, error);
    if (test->op != PFW_OP_NOT)
        return evaluate_children(self, test, truths, error);

    PFW_TRY(evaluate(self, test->children, truths, error));
    for (size_t row = 0, count = self->batch->count; row < count; row++)
        truths[row] = PFW_TRUE - truths[row];
    return PFW_OK;
}

static pfw_status evaluate(const evaluation *self, const pfw_test *test, unsigned char *truths,
                           pfw_error *error)
{
    pfw_truth_bounds known = bounds_of(self, test);

    if (known.least != known.most)
        return evaluate_undecided(self, test, truths, error);
    memset(truths, known.least, self->batch->count);
    return PFW_OK;
}

/* The lowest bit of each byte, for the truths that are not PFW_FALSE. */
static uint64_t open_rows(const unsigned char *truths)
{
    uint64_t word = pfw_load_u64(truths);

    return (word | word >> 1) & EACH_BYTE;
}

PFW_VECTORISED static size_t count_open(const unsigned char *truths, size_t count)
{
    size_t open = 0;

    /* Sums of bytes are the quickest, and 128 of them cannot overflow. */
    for (size_t first = 0; first < count; first += 128) {
        unsigned char some = 0;

        for (size_t row = first; row < PFW_MIN(first + 128, count); row++)
            some += truths[row] != PFW_FALSE;
        open += some;
    }
    return open;
}

/* Four positions are written at once, of which the table puts the wanted ones first. */
static size_t list_open(const unsigned char *truths, size_t count, uint32_t *restrict positions)
{
    static const uint32_t set_bits[16][4] = {
        {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
        {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    static const unsigned char bit_counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    uint32_t *next = positions;

    for (uint32_t row = 0; row < count; row += WORD) {
        size_t bits = open_rows(truths + row) * UINT64_C(0x0102040810204080) >> 56;

        for (uint32_t half = 0; half < 2; half++, bits >>= 4) {
            for (size_t at = 0; at < 4; at++)
                next[at] = set_bits[bits % 16][at] + row + 4 * half;
            next += bit_counts[bits % 16];
        }
    }
    return (size_t)(next - positions);
}

/* Drops the rows that are false, of which there are some, and their truths. */
static pfw_status narrow(pfw_batch *batch, unsigned char *truths, size_t open, pfw_error *error)
{
    uint32_t *positions;

    if (!PFW_BATCH_ROOM(batch, positions, open + WORD))
        return pfw_fail_memory(error);
    memset(truths + batch->count, PFW_FALSE, WORD);
    list_open(truths, open ? batch->count : 0, positions);

    if (!batch->has_aggregated)
        memset(truths, PFW_TRUE, open);
    for (size_t at = 0; batch->has_aggregated && at < open; at++)
        truths[at] = truths[positions[at]];
    pfw_batch_keep(batch, positions, open);
    return PFW_OK;
}

/* The tests that all must pass. Once few rows are left, later tests load only those. */
static pfw_status evaluate_all(const evaluation *self, const pfw_test *tests, size_t count,
                               unsigned char *truths, pfw_error *error)
{
    pfw_batch *batch = self->batch;
    bool is_first = true;

    for (size_t at = 0; at < count && batch->count; at++) {
        if (count > 1 && bounds_of(self, &tests[at]).least == PFW_TRUE)
            continue;

        size_t open = is_first ? batch->count : count_open(truths, batch->count);
        if (open < batch->count / WORTH_NARROWING || !open)
            PFW_TRY(narrow(batch, truths, open, error));
        if (open)
            PFW_TRY(evaluate(self, &tests[at], is_first ? truths : truths + self->stride, error));
        if (!is_first)
            fold(true, truths, truths + self->stride, batch->count);
        is_first = false;
    }
    if (is_first)
        memset(truths, PFW_TRUE, batch->count);
    return pfw_memo_status(self->evaluator->memo, error);
}

static pfw_status leave_out_unknown(pfw_batch *batch, unsigned char *truths, uint64_t *left_out,
                                    pfw_error *error)
{
    const pfw_aggregated *const *aggregated;

    PFW_TRY(pfw_batch_aggregated(batch, &aggregated, error));
    for (size_t row = 0; row < batch->count; row++) {
        if (truths[row] == PFW_UNKNOWN) {
            *left_out += aggregated[row] ? (uint64_t)aggregated[row]->calls : 1;
            truths[row] = PFW_FALSE;
        }
    }
    return PFW_OK;
}

pfw_status pfw_evaluate(const pfw_evaluator *evaluator, pfw_batch *batch, uint64_t *left_out,
                        pfw_error *error)
{
    const pfw_test *root = &evaluator->filter->root;
    bool is_and = root->op == PFW_OP_AND;
    evaluation self = {evaluator, batch, batch->count + WORD};
    unsigned char *truths;

    if (!PFW_BATCH_ROOM(batch, truths, (evaluator->filter->depth + 1) * self.stride))
        return pfw_fail_memory(error);
    PFW_TRY(evaluate_all(&self, is_and ? root->children : root, is_and ? root->child_count : 1,
                         truths, error));
    if (batch->has_aggregated && batch->count)
        PFW_TRY(leave_out_unknown(batch, truths, left_out, error));

    size_t open = count_open(truths, batch->count);
    if (evaluator->only_counts)
        batch->count = open;
    return open < batch->count ? narrow(batch, truths, open, error) : PFW_OK;
}
