/* Tests an argument of aggregated rows, which record only its least and most value. */
#include "scan/chunk_reader.h"

/* One end of the spreads of some rows. */
typedef struct {
    const pfw_cell *cells; /* by row; NULL if only the text has the values */
    pfw_bytes *texts;      /* by position in the set */
    pfw_buffer digits;
} spread_end;

static pfw_status load_end(pfw_chunk_reader *reader, pfw_bytes key, pfw_row_set set,
                           spread_end *end, pfw_error *error)
{
    PFW_TRY(pfw_chunk_integer_argument(reader, key, &end->cells, error));
    if (end->cells)
        return PFW_OK;

    end->texts = malloc(set.count * sizeof *end->texts);
    if (!end->texts)
        return pfw_fail_memory(error);
    return pfw_chunk_argument(reader, set, key, (pfw_bytes){0}, end->texts, error);
}

/* With NULL data if it is missing. Valid until the next call on this end. */
static pfw_bytes value_at(spread_end *end, size_t position, uint32_t row)
{
    if (!end->cells)
        return end->texts[position];
    if (end->cells[row] == PFW_MISSING)
        return (pfw_bytes){0};

    end->digits.length = 0;
    pfw_integer_write(&end->digits, end->cells[row]);
    return pfw_buffer_bytes(&end->digits);
}

static pfw_status test_rows(pfw_chunk_reader *reader, const pfw_test *test, pfw_row_set set,
                            spread_end ends[2], unsigned char *truth, pfw_error *error)
{
    pfw_memo *memo = &reader->judge.memo;

    PFW_TRY(pfw_chunk_aggregated(reader, error));
    PFW_TRY(load_end(reader, test->spread_keys[0], set, &ends[0], error));
    PFW_TRY(load_end(reader, test->spread_keys[1], set, &ends[1], error));

    for (size_t at = 0; at < set.count; at++) {
        uint32_t row = pfw_row_at(set, at);

        if (!reader->chunk.aggregated[row] || reader->chunk.aggregated[row]->calls == 1)
            continue;

        pfw_bytes least = value_at(&ends[0], at, row);
        pfw_bytes most = value_at(&ends[1], at, row);
        if (least.data && most.data)
            truth[row] = pfw_test_spread(test, least, most, memo);
    }
    PFW_TRY(pfw_buffer_status(&ends[0].digits, error));
    PFW_TRY(pfw_buffer_status(&ends[1].digits, error));
    return pfw_memo_status(memo, error);
}

pfw_status pfw_chunk_test_spreads(pfw_chunk_reader *reader, const pfw_test *test, pfw_row_set set,
                                  unsigned char *truth, pfw_error *error)
{
    spread_end ends[2] = {0};
    pfw_status status = set.count ? test_rows(reader, test, set, ends, truth, error) : PFW_OK;

    for (size_t at = 0; at < PFW_COUNT_OF(ends); at++) {
        free(ends[at].texts);
        pfw_buffer_free(&ends[at].digits);
    }
    return status;
}
