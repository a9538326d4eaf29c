/* Runs a filter on the rows of a chunk, a test at a time, each on the rows that are still open. */
#include "scan/chunk_reader.h"
#include "scan/field_comparison.h"

/* The rows under test, and a truth for each row of the chunk. */
typedef struct {
    pfw_row_set set;
    unsigned char *truth;
} trial;

static pfw_status run_test(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                           pfw_error *error);

static pfw_status test_spreads(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                               pfw_error *error)
{
    PFW_TRY(pfw_chunk_aggregated(reader, error));
    for (size_t at = 0; at < on.set.count; at++) {
        uint32_t row = on.set.rows[at];
        const pfw_aggregated *aggregated = reader->chunk.aggregated[row];

        if (!aggregated)
            continue;

        pfw_spread spread = test->field == PFW_FIELD_DUR ? aggregated->dur : aggregated->size;
        unsigned flags = reader->judge.parts.items[reader->chunk.part_of[row]].series->flags;

        on.truth[row] = pfw_calls_truth(test, (pfw_bounds){spread.least, spread.most}, flags);
    }
    return PFW_OK;
}

/* The range is not empty, or the summary would have decided. */
static pfw_status test_range(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                             pfw_error *error)
{
    uint64_t least = (uint64_t)test->range.least;
    uint64_t width = (uint64_t)test->range.most - least;
    bool wants_outside = test->op == PFW_OP_OUTSIDE;

    PFW_TRY(pfw_chunk_cells(reader, test->field, error));

    const pfw_cell *cells = reader->chunk.cells[test->field];
#pragma GCC unroll 4
    for (size_t at = 0; at < on.set.count; at++) {
        uint32_t row = on.set.rows[at];

        on.truth[row] = PFW_TRUE * (((uint64_t)cells[row] - least <= width) != wants_outside);
    }

    bool is_spread = test->field == PFW_FIELD_DUR || test->field == PFW_FIELD_SIZE;
    return is_spread && pfw_judge_any_in_play(&reader->judge, PFW_SERIES_AGGREGATED)
               ? test_spreads(reader, test, on, error)
               : PFW_OK;
}

static pfw_status test_running(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                               pfw_error *error)
{
    PFW_TRY(pfw_chunk_cells(reader, PFW_FIELD_END, error));

    const pfw_cell *starts = reader->chunk.cells[PFW_FIELD_TS];
    const pfw_cell *ends = reader->chunk.cells[PFW_FIELD_END];
    for (size_t at = 0; at < on.set.count; at++) {
        uint32_t row = on.set.rows[at];

        on.truth[row] =
            PFW_TRUE * (starts[row] < test->range.least && ends[row] > test->range.least);
    }
    return PFW_OK;
}

/* The planner has loaded the files. */
static pfw_status test_file(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                            pfw_error *error)
{
    const pfw_extent_view *view = reader->judge.view;
    const unsigned char *truth_of_file = view->tests[test->number].truth_of_file;

    PFW_TRY(pfw_chunk_cells(reader, PFW_FIELD_FILE, error));

    const pfw_cell *files = reader->chunk.cells[PFW_FIELD_FILE];
    for (size_t at = 0; at < on.set.count; at++) {
        uint32_t row = on.set.rows[at];

        if ((uint64_t)files[row] >= view->file_count)
            return pfw_fail_extent(error, view->head.extent, "file id");
        on.truth[row] = truth_of_file[files[row]];
    }
    return PFW_OK;
}

static pfw_status test_argument_text(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                                     pfw_error *error)
{
    pfw_memo *memo = &reader->judge.memo;
    pfw_bytes *texts = malloc(on.set.count * sizeof *texts);
    pfw_status status =
        texts ? pfw_chunk_argument(reader, on.set, test->key, test->spelling, texts, error)
              : pfw_fail_memory(error);

    for (size_t at = 0; status == PFW_OK && at < on.set.count; at++)
        on.truth[on.set.rows[at]] =
            PFW_TRUE * (texts[at].data && pfw_test_text(test, texts[at], memo));
    free(texts);
    return status == PFW_OK ? pfw_memo_status(memo, error) : status;
}

static pfw_status test_plain_argument(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                                      pfw_error *error)
{
    pfw_memo *memo = &reader->judge.memo;
    const pfw_cell *cells;

    PFW_TRY(pfw_chunk_integer_argument(reader, test->key, &cells, error));
    if (!cells)
        return test_argument_text(reader, test, on, error);

    for (size_t at = 0; at < on.set.count; at++) {
        uint32_t row = on.set.rows[at];

        on.truth[row] = PFW_TRUE * pfw_test_integer(test, cells[row], memo);
    }
    return pfw_memo_status(memo, error);
}

static pfw_status test_argument(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                                pfw_error *error)
{
    PFW_TRY(test_plain_argument(reader, test, on, error));
    if (!pfw_spreads_may_pass(test, reader->judge.view, &reader->judge.summary))
        return PFW_OK;
    return pfw_chunk_test_spreads(reader, test, on.set, on.truth, error);
}

static pfw_status test_leaf(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                            pfw_error *error)
{
    if (test->op == PFW_OP_FIELDS)
        return pfw_compare_fields(reader, test, on.set, on.truth, error);
    if (test->field == PFW_FIELD_ARGUMENT)
        return test_argument(reader, test, on, error);
    if (test->field == PFW_FIELD_FILE)
        return test_file(reader, test, on, error);
    if (test->op == PFW_OP_RUNNING)
        return test_running(reader, test, on, error);
    return test_range(reader, test, on, error);
}

static pfw_status test_not(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                           pfw_error *error)
{
    PFW_TRY(run_test(reader, test->children, on, error));
    for (size_t at = 0; at < on.set.count; at++)
        on.truth[on.set.rows[at]] = PFW_TRUE - on.truth[on.set.rows[at]];
    return PFW_OK;
}

/* What the summaries say of a test, over the parts whose rows are in play. */
typedef struct {
    pfw_verdict *by_part;
    pfw_verdict overall;
    bool is_any_decided;
} outlook;

static pfw_status look_ahead(pfw_chunk_reader *reader, const pfw_test *test, outlook *ahead,
                             pfw_error *error)
{
    pfw_judge *judge = &reader->judge;

    *ahead = (outlook){.overall = {PFW_TRUE, PFW_FALSE}};
    if (!PFW_SCRATCH(reader, ahead->by_part, judge->parts.count))
        return pfw_fail_memory(error);

    for (size_t part = 0; part < judge->parts.count; part++) {
        pfw_evidence evidence = pfw_judge_evidence(judge, part);

        if (judge->fates.items[part] < PFW_FATE_ALL_ROWS)
            continue;
        pfw_verdict verdict = ahead->by_part[part] = pfw_verdict_of(test, &evidence);
        ahead->overall.least = PFW_MIN(ahead->overall.least, verdict.least);
        ahead->overall.most = PFW_MAX(ahead->overall.most, verdict.most);
        ahead->is_any_decided |= verdict.least == verdict.most;
    }
    return PFW_OK;
}

/* Folds a child's truths into those so far, and narrows open to the rows left unsettled. */
static size_t fold(bool is_and, trial child, unsigned char *truth, uint32_t *open)
{
    unsigned char settled = is_and ? PFW_FALSE : PFW_TRUE;
    size_t kept = 0;

    for (size_t at = 0; at < child.set.count; at++) {
        uint32_t row = child.set.rows[at];
        unsigned char so_far =
            is_and ? PFW_MIN(truth[row], child.truth[row]) : PFW_MAX(truth[row], child.truth[row]);

        truth[row] = so_far;
        open[kept] = row;
        kept += so_far != settled;
    }
    return kept;
}

/* Moves on to the next child of an and or an or that can make a difference, or else to NULL. */
static pfw_status next_child(pfw_chunk_reader *reader, const pfw_test *test, const pfw_test **child,
                             pfw_error *error)
{
    const pfw_test *end = test->children + test->child_count;

    for (*child = *child ? *child + 1 : test->children; *child < end; ++*child) {
        outlook ahead;

        PFW_TRY(look_ahead(reader, *child, &ahead, error));
        if (test->op == PFW_OP_AND ? ahead.overall.least != PFW_TRUE
                                   : ahead.overall.most != PFW_FALSE)
            return PFW_OK;
    }
    *child = NULL;
    return PFW_OK;
}

/* The test is undecided, so some child makes a difference. open and spare are scratch. */
static pfw_status run_children(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                               uint32_t *open, unsigned char *spare, pfw_error *error)
{
    const pfw_test *child = NULL;
    trial rest = on;

    PFW_TRY(next_child(reader, test, &child, error));
    while (child && rest.set.count) {
        PFW_TRY(run_test(reader, child, rest, error));
        PFW_TRY(next_child(reader, test, &child, error));
        if (child || rest.truth != on.truth)
            rest = (trial){{open, fold(test->op == PFW_OP_AND, rest, on.truth, open)}, spare};
    }
    return PFW_OK;
}

/* Whether a column can answer a range test for every part in play, also those already decided. */
static bool all_have_plain_values(const pfw_judge *judge, const pfw_test *test)
{
    unsigned needed = pfw_field_flag(test->field);

    if (test->field < PFW_FIELD_TID || (test->op != PFW_OP_RANGE && test->op != PFW_OP_OUTSIDE) ||
        test->range.least > test->range.most)
        return false;
    for (size_t part = 0; part < judge->parts.count; part++) {
        unsigned flags = judge->parts.items[part].series->flags;

        if (judge->fates.items[part] >= PFW_FATE_ALL_ROWS &&
            (flags & (needed | PFW_SERIES_AGGREGATED)) != needed)
            return false;
    }
    return true;
}

/* Answers for the rows whose parts' summaries can, and tests the others. open is scratch. */
static pfw_status run_leaf(pfw_chunk_reader *reader, const pfw_test *test, const outlook *ahead,
                           trial on, uint32_t *open, pfw_error *error)
{
    size_t count = 0;

    if (!ahead->is_any_decided || all_have_plain_values(&reader->judge, test))
        return test_leaf(reader, test, on, error);
    PFW_TRY(pfw_chunk_part_of(reader, error));

    const uint32_t *part_of = reader->chunk.part_of;
    const pfw_verdict *verdicts = ahead->by_part;
    for (size_t at = 0; at < on.set.count; at++) {
        uint32_t row = on.set.rows[at];
        pfw_verdict verdict = verdicts[part_of[row]];

        on.truth[row] = verdict.least;
        open[count] = row;
        count += verdict.least != verdict.most;
    }
    return count ? test_leaf(reader, test, (trial){{open, count}, on.truth}, error) : PFW_OK;
}

static pfw_status run_test(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                           pfw_error *error)
{
    outlook ahead;

    PFW_TRY(look_ahead(reader, test, &ahead, error));
    if (ahead.overall.least == ahead.overall.most) {
        for (size_t at = 0; at < on.set.count; at++)
            on.truth[on.set.rows[at]] = ahead.overall.least;
        return PFW_OK;
    }
    if (test->op == PFW_OP_NOT)
        return test_not(reader, test, on, error);

    /* Not from the chunk's scratch, which an or of thousands would fill. */
    uint32_t *open = malloc(on.set.count * sizeof *open + reader->chunk.rows);
    if (!open)
        return pfw_fail_memory(error);

    pfw_status status =
        test->op > PFW_OP_NOT
            ? run_leaf(reader, test, &ahead, on, open, error)
            : run_children(reader, test, on, open, (unsigned char *)(open + on.set.count), error);
    free(open);
    return status;
}

static pfw_status count_left_out(pfw_chunk_reader *reader, trial on, pfw_error *error)
{
    PFW_TRY(pfw_chunk_cells(reader, PFW_FIELD_CALLS, error));
    for (size_t at = 0; at < on.set.count; at++) {
        if (on.truth[on.set.rows[at]] == PFW_UNKNOWN)
            reader->judge.stats.left_out +=
                (uint64_t)reader->chunk.cells[PFW_FIELD_CALLS][on.set.rows[at]];
    }
    return PFW_OK;
}

/* Narrows the rows to those that pass, and counts the calls that cannot tell. */
static pfw_status keep_passing(pfw_chunk_reader *reader, uint32_t *rows, pfw_error *error)
{
    pfw_row_set *selected = &reader->chunk.selected;
    trial on = {.set = pfw_chunk_selected(reader)};
    size_t kept = 0;

    if (!PFW_SCRATCH(reader, on.truth, reader->chunk.rows))
        return pfw_fail_memory(error);
    PFW_TRY(run_test(reader, &reader->judge.question->filter.root, on, error));
    PFW_TRY(pfw_memo_status(&reader->judge.memo, error));

    if (pfw_judge_any_in_play(&reader->judge, PFW_SERIES_AGGREGATED))
        PFW_TRY(count_left_out(reader, on, error));

#pragma GCC unroll 4
    for (size_t at = 0; at < on.set.count; at++) {
        uint32_t row = rows[at];

        rows[kept] = row;
        kept += on.truth[row] == PFW_TRUE;
    }
    selected->count = kept;
    return PFW_OK;
}

pfw_row_set pfw_chunk_selected(pfw_chunk_reader *reader)
{
    pfw_chunk_state *chunk = &reader->chunk;
    const unsigned char *fates = reader->judge.fates.items;
    const uint32_t *part_of = chunk->part_of;
    uint32_t *rows = chunk->selection;
    size_t count = 0;

    if (!chunk->is_unlisted)
        return chunk->selected;
    chunk->is_unlisted = false;

#pragma GCC unroll 4
    for (size_t row = 0, end = chunk->selected.count < chunk->rows ? chunk->rows : 0; row < end;
         row++) {
        rows[count] = (uint32_t)row;
        count += fates[part_of[row]] >= PFW_FATE_ALL_ROWS;
    }
    for (size_t end = chunk->selected.count; count < end; count++)
        rows[count] = (uint32_t)count;
    return chunk->selected;
}

/* Selects the rows of the parts that are in play. */
static pfw_status select_parts(pfw_chunk_reader *reader, pfw_error *error)
{
    const pfw_judge *judge = &reader->judge;
    pfw_chunk_state *chunk = &reader->chunk;

    chunk->selected = (pfw_row_set){chunk->selection, 0};
    chunk->is_unlisted = true;
    for (size_t part = 0; part < judge->parts.count; part++) {
        if (judge->fates.items[part] >= PFW_FATE_ALL_ROWS)
            chunk->selected.count += judge->parts.items[part].entry->rows;
    }
    return chunk->selected.count < chunk->rows ? pfw_chunk_part_of(reader, error) : PFW_OK;
}

pfw_status pfw_chunk_select(pfw_chunk_reader *reader, pfw_error *error)
{
    reader->chunk.selected = (pfw_row_set){NULL, reader->chunk.rows};
    if (reader->judge.fate_bits == PFW_FATE_BIT(PFW_FATE_ALL_ROWS))
        return PFW_OK;

    PFW_TRY(select_parts(reader, error));
    if (reader->judge.fate_bits & PFW_FATE_BIT(PFW_FATE_TEST_ROWS))
        return keep_passing(reader, reader->chunk.selection, error);
    return PFW_OK;
}
