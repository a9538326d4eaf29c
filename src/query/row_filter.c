/* Runs a filter on the rows of a chunk, a test at a time, each on the rows that are still open. */
#include "query/chunk_reader.h"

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
        on.truth[row] = pfw_range_truth(test, (pfw_bounds){spread.least, spread.most});
    }
    return PFW_OK;
}

static bool has_aggregated(const pfw_judge *judge)
{
    for (size_t at = 0; at < judge->parts.count; at++) {
        if (judge->parts.items[at].series->flags & PFW_SERIES_AGGREGATED)
            return true;
    }
    return false;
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
    for (size_t at = 0; at < on.set.count; at++) {
        uint32_t row = on.set.rows[at];

        on.truth[row] = PFW_TRUE * (((uint64_t)cells[row] - least <= width) != wants_outside);
    }

    bool is_spread = test->field == PFW_FIELD_DUR || test->field == PFW_FIELD_SIZE;
    return is_spread && has_aggregated(&reader->judge) ? test_spreads(reader, test, on, error)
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
    return memo->failed ? pfw_fail_memory(error) : status;
}

static pfw_status test_argument(pfw_chunk_reader *reader, const pfw_test *test, trial on,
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
    return memo->failed ? pfw_fail_memory(error) : PFW_OK;
}

static pfw_status test_leaf(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                            pfw_error *error)
{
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

/* An and or an or. open is the caller's copy of the rows, which this narrows as they are settled.
 */
static pfw_status test_children(pfw_chunk_reader *reader, const pfw_test *test, uint32_t *open,
                                trial on, pfw_error *error)
{
    bool is_and = test->op == PFW_OP_AND;
    unsigned char settled = is_and ? PFW_FALSE : PFW_TRUE;
    trial child = {on.set, malloc(reader->chunk.rows)};
    pfw_status status = child.truth ? PFW_OK : pfw_fail_memory(error);

    for (size_t at = 0; at < on.set.count; at++)
        on.truth[open[at]] = PFW_TRUE - settled;

    for (size_t number = 0; status == PFW_OK && child.set.count && number < test->child_count;
         number++) {
        size_t kept = 0;

        status = run_test(reader, &test->children[number], child, error);
        for (size_t at = 0; status == PFW_OK && at < child.set.count; at++) {
            uint32_t row = open[at];
            unsigned char so_far = on.truth[row];

            so_far = is_and ? PFW_MIN(so_far, child.truth[row]) : PFW_MAX(so_far, child.truth[row]);
            on.truth[row] = so_far;
            open[kept] = row;
            kept += so_far != settled;
        }
        child.set.count = kept;
    }
    free(child.truth);
    return status;
}

/* Answers for the rows whose parts' summaries can, and lists the others in open. */
static pfw_status decide_by_parts(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                                  uint32_t *open, size_t *open_count, pfw_error *error)
{
    const uint32_t *part_of = reader->chunk.part_of;
    pfw_verdict *verdicts;
    size_t count = 0;

    if (!PFW_SCRATCH(reader, verdicts, reader->judge.parts.count))
        return pfw_fail_memory(error);
    for (size_t part = 0; part < reader->judge.parts.count; part++) {
        pfw_evidence evidence = pfw_judge_evidence(&reader->judge, part);

        verdicts[part] = pfw_verdict_of(test, &evidence);
    }

    for (size_t at = 0; at < on.set.count; at++) {
        uint32_t row = on.set.rows[at];
        pfw_verdict verdict = verdicts[part_of[row]];

        on.truth[row] = verdict.least;
        open[count] = row;
        count += verdict.least != verdict.most;
    }
    *open_count = count;
    return PFW_OK;
}

static pfw_status run_test(pfw_chunk_reader *reader, const pfw_test *test, trial on,
                           pfw_error *error)
{
    uint32_t *open = malloc((on.set.count + 1) * sizeof *open);
    trial rest = {{open, 0}, on.truth};
    pfw_status status = open ? decide_by_parts(reader, test, on, open, &rest.set.count, error)
                             : pfw_fail_memory(error);

    if (status == PFW_OK && rest.set.count) {
        if (test->op > PFW_OP_NOT)
            status = test_leaf(reader, test, rest, error);
        else if (test->op == PFW_OP_NOT)
            status = test_not(reader, test, rest, error);
        else
            status = test_children(reader, test, open, rest, error);
    }
    free(open);
    return status;
}

/* Narrows the rows to those that pass, and counts the calls that cannot tell. */
static pfw_status keep_passing(pfw_chunk_reader *reader, uint32_t *rows, pfw_error *error)
{
    pfw_row_set *selected = &reader->chunk.selected;
    trial on = {.set = *selected};
    size_t kept = 0;

    if (!PFW_SCRATCH(reader, on.truth, reader->chunk.rows))
        return pfw_fail_memory(error);
    PFW_TRY(run_test(reader, &reader->judge.question->filter.root, on, error));

    for (size_t at = 0; at < on.set.count; at++) {
        uint32_t row = rows[at];

        if (on.truth[row] == PFW_UNKNOWN) {
            PFW_TRY(pfw_chunk_cells(reader, PFW_FIELD_CALLS, error));
            reader->judge.stats.left_out += (uint64_t)reader->chunk.cells[PFW_FIELD_CALLS][row];
        }
        rows[kept] = row;
        kept += on.truth[row] == PFW_TRUE;
    }
    selected->count = kept;
    return PFW_OK;
}

pfw_status pfw_chunk_select(pfw_chunk_reader *reader, pfw_error *error)
{
    pfw_chunk_state *chunk = &reader->chunk;
    const unsigned char *fates = reader->judge.fates.items;
    uint32_t *rows = chunk->selection;
    size_t count = 0;

    chunk->selected = (pfw_row_set){NULL, chunk->rows};
    if (reader->judge.fate_bits == PFW_FATE_BIT(PFW_FATE_ALL_ROWS))
        return PFW_OK;

    PFW_TRY(pfw_chunk_part_of(reader, error));

    const uint32_t *part_of = chunk->part_of;
    for (size_t row = 0, end = chunk->rows; row < end; row++) {
        rows[count] = (uint32_t)row;
        count += fates[part_of[row]] >= PFW_FATE_ALL_ROWS;
    }
    chunk->selected = (pfw_row_set){rows, count};
    if (reader->judge.fate_bits & PFW_FATE_BIT(PFW_FATE_TEST_ROWS))
        return keep_passing(reader, rows, error);
    return PFW_OK;
}
