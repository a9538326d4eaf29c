#include "report/loop_events.h"

#include "report/windows.h"

#define LOOP_ROLES                                                                                 \
    (PFW_ROLE(EPOCH) | PFW_ROLE(CAPTURE) | PFW_ROLE(STEP) | PFW_ROLE(COMPUTE) | PFW_ROLE(WAIT) |   \
     PFW_ROLE(ITEM) | PFW_ROLE(PREPROCESS) | PFW_ROLE(COMMUNICATION))

enum {
    EVENT_RANK,
    EVENT_PROCESS,
    EVENT_TID,
    EVENT_CAT,
    EVENT_NAME,
    EVENT_TS,
    EVENT_DUR
};

typedef struct {
    pfw_loop_ranks *ranks;
    pfw_dictionary rank_ids;
    pfw_dictionary thread_ids;
    pfw_class_cache known;
} reading;

static pfw_loop_rank *rank_of(reading *state, const pfw_cell *thread)
{
    pfw_cell key = thread[EVENT_RANK] != PFW_MISSING ? thread[EVENT_RANK] : thread[EVENT_PROCESS];
    uint32_t id = pfw_number_cells(&state->rank_ids, &key, 1);

    if (id == PFW_NO_ID || !PFW_EXTEND(*state->ranks, (size_t)id + 1))
        return NULL;
    state->ranks->items[id].key = key;
    return &state->ranks->items[id];
}

static bool add_span(pfw_loop_rank *rank, pfw_event_class event_class, pfw_loop_span span)
{
    pfw_spans *spans = &rank->spans[event_class.role];
    unsigned *generation = &rank->generations[event_class.role];

    if (spans->count == 0 || event_class.generation < *generation) {
        spans->count = 0;
        *generation = event_class.generation;
    }
    return event_class.generation > *generation || PFW_PUSH(*spans, span);
}

static bool take(void *context, const pfw_table *batch)
{
    reading *state = context;
    pfw_cell previous[EVENT_CAT] = {0};
    pfw_loop_rank *rank = NULL;
    uint32_t id = 0;

    for (size_t row = 0; row < batch->row_count; row++) {
        const pfw_cell thread[] = {pfw_cell_at(batch, EVENT_RANK, row),
                                   pfw_cell_at(batch, EVENT_PROCESS, row),
                                   pfw_cell_at(batch, EVENT_TID, row)};
        pfw_event_class event_class =
            pfw_classify_cached(&state->known, batch->texts, pfw_cell_at(batch, EVENT_CAT, row),
                                pfw_cell_at(batch, EVENT_NAME, row));
        pfw_cell dur_ns = pfw_cell_at(batch, EVENT_DUR, row);

        if (!(LOOP_ROLES & 1U << event_class.role) || dur_ns < 0)
            continue;
        if (!rank || memcmp(thread, previous, sizeof thread) != 0) {
            memcpy(previous, thread, sizeof thread);
            rank = rank_of(state, thread);
            id = pfw_number_cells(&state->thread_ids, thread, PFW_COUNT_OF(thread));
        }
        if (!rank || id == PFW_NO_ID ||
            !add_span(rank, event_class,
                      (pfw_loop_span){pfw_cell_at(batch, EVENT_TS, row), dur_ns, id}))
            return false;
    }
    return true;
}

static int compare_starts(const void *left, const void *right)
{
    const pfw_loop_span *a = left;
    const pfw_loop_span *b = right;

    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    if (a->dur_ns != b->dur_ns)
        return a->dur_ns > b->dur_ns ? -1 : 1;
    return PFW_COMPARE(a->thread, b->thread);
}

static int compare_threads(const void *left, const void *right)
{
    const pfw_loop_span *a = left;
    const pfw_loop_span *b = right;

    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return compare_starts(a, b);
}

/* One thread's events of one name are nearly always in order already. */
static void sort(pfw_spans *spans, int (*compare)(const void *, const void *))
{
    for (size_t at = 1; at < spans->count; at++) {
        if (compare(&spans->items[at - 1], &spans->items[at]) > 0) {
            qsort(spans->items, spans->count, sizeof(pfw_loop_span), compare);
            return;
        }
    }
}

void pfw_spans_sort_by_start(pfw_spans *spans)
{
    sort(spans, compare_starts);
}

/* Old tracers' forked workers write their parent's events again. */
static void drop_repeats(pfw_spans *spans)
{
    size_t kept = 0;

    for (size_t at = 0; at < spans->count; at++)
        if (kept == 0 || spans->items[at].dur_ns == 0 ||
            compare_threads(&spans->items[kept - 1], &spans->items[at]) != 0)
            spans->items[kept++] = spans->items[at];
    spans->count = kept;
}

pfw_status pfw_loop_ranks_read(pfw_reporter *reporter, pfw_loop_ranks *ranks, pfw_error *error)
{
    pfw_query query = {.fields = "rank,process,tid,cat,name,ts,dur"};
    reading state = {.ranks = ranks};

    PFW_TRY(pfw_reporter_select(reporter, LOOP_ROLES, &query.selection, error));
    PFW_TRY(pfw_reporter_keep_single(reporter, &query.selection, error));

    pfw_status status = pfw_stream_events(reporter, query, take, &state, error);

    for (size_t at = 0; status == PFW_OK && at < ranks->count; at++) {
        for (size_t role = 0; role <= PFW_ROLE_COMMUNICATION; role++) {
            sort(&ranks->items[at].spans[role], compare_threads);
            drop_repeats(&ranks->items[at].spans[role]);
        }
    }
    pfw_dictionary_free(&state.rank_ids);
    pfw_dictionary_free(&state.thread_ids);
    return status;
}

void pfw_loop_ranks_free(pfw_loop_ranks *ranks)
{
    for (size_t at = 0; at < ranks->count; at++)
        for (size_t role = 0; role <= PFW_ROLE_COMMUNICATION; role++)
            free(ranks->items[at].spans[role].items);
    free(ranks->items);
}

void pfw_spans_subtract(pfw_spans *outer, const pfw_spans *inner)
{
    size_t next = 0;

    for (size_t at = 0; at < outer->count; at++) {
        pfw_loop_span *span = &outer->items[at];
        int64_t end_ns = span->start_ns + span->dur_ns;
        int64_t covered_ns = span->start_ns;

        for (; next < inner->count && inner->items[next].thread <= span->thread; next++) {
            const pfw_loop_span *part = &inner->items[next];

            if (part->thread == span->thread && part->start_ns >= end_ns)
                break;
            if (part->thread < span->thread || part->start_ns < covered_ns)
                continue;
            covered_ns = PFW_MIN(part->start_ns + part->dur_ns, end_ns);
            span->dur_ns -= covered_ns - part->start_ns;
        }
    }
}
