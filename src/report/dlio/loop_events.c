#include "report/dlio/loop_events.h"

#include "context/nest.h"
#include "exec/threads.h"

#define LOOP_ROLES                                                                                 \
    (PFW_ROLE(EPOCH) | PFW_ROLE(CAPTURE) | PFW_ROLE(STEP) | PFW_ROLE(COMPUTE) | PFW_ROLE(WAIT) |   \
     PFW_ROLE(ITEM) | PFW_ROLE(PREPROCESS) | PFW_ROLE(COMMUNICATION))

enum {
    EVENT_CAT = PFW_THREAD_COLUMNS,
    EVENT_NAME,
    EVENT_UNIT,
    EVENT_TS,
    EVENT_DUR
};

typedef struct {
    pfw_loop_ranks *ranks;
    pfw_dictionary rank_ids;
    pfw_dictionary thread_ids;
    pfw_class_cache known;
} reading;

static pfw_loop_rank *rank_of(reading *state, const pfw_thread *thread)
{
    pfw_cell key = pfw_rank_key(thread->cells[PFW_THREAD_RANK], thread->cells[PFW_THREAD_PROCESS]);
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
    pfw_thread previous = {0};
    pfw_loop_rank *rank = NULL;
    uint32_t id = 0;

    for (size_t row = 0; row < batch->row_count; row++) {
        pfw_thread thread = pfw_thread_of_row(batch, row);
        pfw_event_class event_class =
            pfw_classify_cached(&state->known, batch->texts, pfw_cell_at(batch, EVENT_CAT, row),
                                pfw_cell_at(batch, EVENT_NAME, row));
        pfw_cell dur_ns = pfw_cell_at(batch, EVENT_DUR, row);

        if (!(LOOP_ROLES & 1U << event_class.role) || dur_ns < 0)
            continue;
        if (!rank || memcmp(&thread, &previous, sizeof thread) != 0) {
            previous = thread;
            rank = rank_of(state, &thread);
            id = pfw_dictionary_add(&state->thread_ids, pfw_thread_key(&thread));
        }
        if (!rank || id == PFW_NO_ID ||
            !add_span(rank, event_class,
                      (pfw_loop_span){pfw_cell_at(batch, EVENT_TS, row), dur_ns, id,
                                      (uint32_t)pfw_cell_at(batch, EVENT_UNIT, row)}))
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
    static const char *const columns[] = {"cat", "name", "unit", "ts", "dur"};
    const pfw_expression *test = pfw_reporter_roles(reporter, LOOP_ROLES);
    reading state = {.ranks = ranks};

    PFW_TRY(pfw_reporter_keep_single(reporter, reporter->options->selection, &test, error));

    pfw_plan *plan = pfw_reporter_plan(reporter, test);

    pfw_plan_project_thread(plan);
    for (size_t at = 0; at < PFW_COUNT_OF(columns); at++)
        pfw_plan_project(plan, columns[at]);

    pfw_status status = pfw_reporter_stream(reporter, plan, take, &state, error);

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

static pfw_slice slice_of(const pfw_loop_span *span)
{
    return (pfw_slice){span->start_ns, span->start_ns + span->dur_ns, .tick_ns = span->tick_ns};
}

void pfw_spans_subtract(pfw_spans *outer, const pfw_spans *inner)
{
    size_t next = 0;

    for (size_t at = 0; at < outer->count; at++) {
        pfw_loop_span *span = &outer->items[at];
        pfw_slice parent = slice_of(span);
        pfw_frame frame = {parent, .end_ns = parent.end_ns, .covered_ns = parent.start_ns};

        for (; next < inner->count && inner->items[next].thread <= span->thread; next++) {
            pfw_slice child = slice_of(&inner->items[next]);

            if (inner->items[next].thread < span->thread)
                continue;
            if (child.start_ns >= parent.end_ns)
                break;
            span->dur_ns -= pfw_frames_locate(&(pfw_frames){&frame, 1, 1}, &child).covers_ns;
        }
    }
}
