#include "scan/pruner.h"

void pfw_judge_free(pfw_judge *judge)
{
    pfw_memo_free(&judge->memo);
    pfw_codec_free(&judge->codec);
    pfw_summary_free(&judge->summary);
    free(judge->parts.items);
    free(judge->fates.items);
    pfw_buffer_free(&judge->sketches);
    free(judge->bins.items);
}

pfw_status pfw_judge_read(pfw_judge *judge, pfw_piece piece, pfw_buffer *into, pfw_error *error)
{
    judge->stats.index_bytes_read += piece.length;
    return pfw_piece_read(judge->view->head.extent, piece, into, error);
}

pfw_status pfw_judge_load(pfw_judge *judge, pfw_extent_view *view, const pfw_node *node,
                          pfw_error *error)
{
    pfw_wire in = pfw_wire_over(node->summary);

    judge->view = view;
    judge->node = node;
    if (!pfw_summary_get(&judge->summary, &in, view->head.series.count, view->head.keys.count))
        return pfw_fail_memory(error);

    size_t count = judge->summary.entries.count;
    if (in.failed || !count)
        return pfw_fail_extent(error, view->head.extent, "summary");
    if (!PFW_RESERVE(judge->parts, count) || !PFW_RESERVE(judge->fates, count))
        return pfw_fail_memory(error);

    judge->parts.count = count;
    for (size_t at = 0; at < count; at++) {
        const pfw_entry *entry = &judge->summary.entries.items[at];

        judge->parts.items[at] = (pfw_part){.series = &view->series[entry->series],
                                            .entry = entry,
                                            .has_sketch = node->sketches.length != 0};
    }
    return PFW_OK;
}

pfw_evidence pfw_judge_evidence(pfw_judge *judge, size_t part)
{
    return (pfw_evidence){.filter = &judge->question->filter,
                          .memo = &judge->memo,
                          .series = judge->parts.items[part].series,
                          .known_fields = ~0U,
                          .entry = judge->parts.items[part].entry,
                          .view = judge->view,
                          .summary = &judge->summary};
}

static pfw_fate fate_of(pfw_judge *judge, size_t at, pfw_bytes bloom)
{
    const pfw_filter *filter = &judge->question->filter;
    const pfw_consumer *consumer = judge->question->consumer;
    const pfw_part *part = &judge->parts.items[at];
    pfw_evidence evidence = pfw_judge_evidence(judge, at);

    if (((part->series->flags & PFW_SERIES_COUNTER) != 0) != filter->counters)
        return PFW_FATE_SKIP;

    evidence.bloom = bloom;
    pfw_verdict verdict = pfw_verdict_of(&filter->root, &evidence);
    if (verdict.most == PFW_FALSE)
        return PFW_FATE_SKIP;
    if (verdict.most == PFW_UNKNOWN)
        return verdict.least == PFW_UNKNOWN ? PFW_FATE_LEFT_OUT : PFW_FATE_TEST_ROWS;

    pfw_need need = consumer->need ? consumer->need(consumer->context, part) : PFW_NEEDS_ROWS;
    if (need == PFW_NEEDS_NOTHING)
        return PFW_FATE_SKIP;
    if (verdict.least != PFW_TRUE)
        return PFW_FATE_TEST_ROWS;
    return need == PFW_NEEDS_SUMMARY && !consumer->is_ordered ? PFW_FATE_WHOLE : PFW_FATE_ALL_ROWS;
}

bool pfw_judge_decide(pfw_judge *judge, pfw_bytes bloom)
{
    const pfw_consumer *consumer = judge->question->consumer;

    judge->fate_bits = 0;
    judge->promise = INT64_MIN;
    for (size_t at = 0; at < judge->parts.count; at++) {
        pfw_fate fate = fate_of(judge, at, bloom);

        judge->fates.items[at] = (unsigned char)fate;
        judge->fate_bits |= PFW_FATE_BIT(fate);
        if (fate >= PFW_FATE_ALL_ROWS && consumer->priority) {
            int64_t promise = consumer->priority(consumer->context, &judge->parts.items[at]);

            judge->promise = PFW_MAX(judge->promise, promise);
        }
    }
    return judge->fate_bits >= PFW_FATE_BIT(PFW_FATE_ALL_ROWS);
}

bool pfw_judge_any_in_play(const pfw_judge *judge, unsigned flag)
{
    for (size_t at = 0; at < judge->parts.count; at++) {
        if (judge->fates.items[at] >= PFW_FATE_ALL_ROWS &&
            judge->parts.items[at].series->flags & flag)
            return true;
    }
    return false;
}

typedef struct {
    pfw_wire in;
    uint64_t key; /* the last one read */
} sketch_reader;

/* Reads on to the end of the part's bins; sketches and summaries order their series alike. */
static pfw_status read_bins(pfw_judge *judge, sketch_reader *reader, pfw_part *part,
                            pfw_error *error)
{
    judge->bins.count = 0;
    while (reader->in.left) {
        sketch_reader next = *reader;

        next.key += pfw_get_unsigned(&next.in);
        if (next.key >> PFW_BIN_KEY_BITS > part->entry->series)
            break;

        pfw_sketch_bin bin = {(int32_t)(next.key % (1U << PFW_BIN_KEY_BITS)) - PFW_BIN_KEY_ZERO,
                              pfw_get_unsigned(&next.in)};
        if (next.in.failed || !bin.count || abs(bin.bin) > pfw_sketch_bin_of(INT64_MAX / 2))
            return pfw_fail_extent(error, judge->view->head.extent, "sketch");
        if (next.key >> PFW_BIN_KEY_BITS == part->entry->series && !PFW_PUSH(judge->bins, bin))
            return pfw_fail_memory(error);
        *reader = next;
    }
    part->bins = judge->bins.items;
    part->bin_count = judge->bins.count;
    return PFW_OK;
}

pfw_status pfw_judge_settle(pfw_judge *judge, pfw_error *error)
{
    const pfw_consumer *consumer = judge->question->consumer;
    sketch_reader sketches = {0};

    PFW_TRY(pfw_memo_status(&judge->memo, error));
    if (consumer->wants_sketches && judge->fate_bits & PFW_FATE_BIT(PFW_FATE_WHOLE)) {
        PFW_TRY(pfw_judge_read(judge, judge->node->sketches, &judge->sketches, error));
        sketches.in = pfw_wire_over(pfw_buffer_bytes(&judge->sketches));
    }

    for (size_t at = 0; at < judge->parts.count; at++) {
        pfw_part part = judge->parts.items[at];

        if (judge->fates.items[at] == PFW_FATE_LEFT_OUT)
            judge->stats.left_out += part.entry->calls;
        if (judge->fates.items[at] != PFW_FATE_WHOLE)
            continue;
        PFW_TRY(read_bins(judge, &sketches, &part, error));
        PFW_TRY(consumer->take_summary(consumer->context, judge->worker, &part, error));
    }
    return PFW_OK;
}
