#include "report/dlio/rank_steps.h"

#include <math.h>

#include "base/clock.h"
#include "report/dlio/loop_tests.h"

enum {
    EVENT_CAT = PFW_THREAD_COLUMNS,
    EVENT_NAME,
    EVENT_TS,
    EVENT_DUR,
    EVENT_EPOCH,
    EVENT_STEP
};

typedef struct {
    pfw_cell name;
    pfw_cell epoch;
    pfw_cell step;
    int64_t begin_ns;
    int64_t end_ns;
    double seconds;
} event;

typedef struct {
    pfw_cell number;
    int64_t begin_ns;
    int64_t end_ns;      /* of its last step so far */
    int64_t span_end_ns; /* 0 without a span */
    size_t steps;
    double compute_seconds;
} open_epoch;

typedef struct {
    event first; /* of its compute */
    bool is_open;
    double seconds;
    double unpaused_seconds;
} open_step;

typedef struct {
    bool has_begun;
    open_epoch epoch;
    open_step step;
    double usual_seconds;    /* of the latest compute that met no pause */
    int64_t communicated_ns; /* the end of the communication that is taken off already */
    bool has_saved;          /* since the latest step began */
    uint32_t last_worker;    /* a list of its threads, by their ids plus 1 */
} rank_state;

typedef struct {
    size_t rank;
    bool is_guest; /* it only loads or saves, and nothing says for which rank */
    uint32_t next_worker;
    size_t items;
    size_t last_read;
    int64_t item_end_ns;
} thread_state;

typedef struct {
    pfw_reporter *reporter;
    const pfw_trainers *trainers;
    pfw_rank_steps *found;
    pfw_roles compute_roles;
    bool may_lack_last_step;
    pfw_class_cache known;
    pfw_dictionary rank_ids; /* the ranks, and then the guests */
    pfw_dictionary thread_ids;
    rank_state *ranks;
    PFW_ARRAY(thread_state) threads;
} reading;

static uint32_t rank_id(reading *state, const pfw_thread *thread)
{
    pfw_cell key = pfw_rank_key(thread->cells[PFW_THREAD_RANK], thread->cells[PFW_THREAD_PROCESS]);

    return pfw_number_cells(&state->rank_ids, &key, 1);
}

/* Guests are dealt out to the ranks in turn. NULL if memory is short. */
static thread_state *thread_of(reading *state, const pfw_thread *thread)
{
    uint32_t id = pfw_dictionary_add(&state->thread_ids, pfw_thread_key(thread));
    size_t ranks = state->found->ranks.count;

    if (id < state->threads.count)
        return &state->threads.items[id];

    uint32_t rank = rank_id(state, thread);
    rank_state *owner = &state->ranks[rank % ranks];
    thread_state added = {rank % ranks, rank >= ranks, .next_worker = owner->last_worker};

    if (id == PFW_NO_ID || rank == PFW_NO_ID || !PFW_PUSH(state->threads, added))
        return NULL;
    owner->last_worker = id + 1;
    return &state->threads.items[id];
}

/* During a pause a rank may compute or wait, and its span does not tell which. So it is taken to
 * have computed for as long as it usually does, as far as that can be. */
static bool close_step(reading *state, size_t at)
{
    rank_state *rank = &state->ranks[at];
    open_step *step = &rank->step;

    if (!step->is_open)
        return true;
    if (step->unpaused_seconds == step->seconds)
        rank->usual_seconds = step->seconds;

    double seconds = fmax(step->unpaused_seconds, fmin(step->seconds, rank->usual_seconds));

    /* Rounded, so that equal times stay equal after the subtractions. */
    seconds = fmax(round(seconds * PFW_SECOND_NS), 0) / PFW_SECOND_NS;
    step->is_open = false;
    rank->epoch.compute_seconds += seconds;
    return pfw_sample_add(&state->found->compute, seconds, 1);
}

/* DLIO leaves its loop in an epoch's last step, whose loop.yield is then never recorded. */
static void add_unrecorded_step(const reading *state, open_epoch *epoch)
{
    double steps = (double)epoch->steps;
    double recorded = pfw_trainers_seconds(state->trainers, epoch->begin_ns, epoch->end_ns);
    double rest = pfw_trainers_seconds(state->trainers, epoch->end_ns, epoch->span_end_ns);

    if (epoch->span_end_ns == 0 || 2 * rest <= recorded / steps)
        return;
    epoch->compute_seconds += epoch->compute_seconds / steps;
    epoch->steps++;
    epoch->end_ns = epoch->span_end_ns;
}

static bool close_epoch(reading *state, size_t at)
{
    pfw_traced_rank *rank = &state->found->ranks.items[at];
    open_epoch *epoch = &state->ranks[at].epoch;

    if (!close_step(state, at))
        return false;
    if (epoch->steps == 0)
        return true;
    if (state->may_lack_last_step)
        add_unrecorded_step(state, epoch);

    rank->epochs++;
    rank->steps += epoch->steps;
    rank->compute_seconds += epoch->compute_seconds;
    rank->seconds += fmax(pfw_trainers_seconds(state->trainers, epoch->begin_ns, epoch->end_ns),
                          epoch->compute_seconds);
    state->found->has_epochs |= epoch->number != PFW_MISSING;
    return true;
}

static bool enter_epoch(reading *state, size_t at, const event *next)
{
    rank_state *rank = &state->ranks[at];

    if (rank->has_begun && next->epoch == rank->epoch.number)
        return true;
    if (!close_epoch(state, at))
        return false;
    rank->has_begun = true;
    rank->epoch = (open_epoch){next->epoch, next->begin_ns, .end_ns = next->begin_ns};
    return true;
}

static size_t most_items_loaded(const reading *state, const rank_state *rank, int64_t moment_ns)
{
    size_t most = 0;

    for (uint32_t id = rank->last_worker; id; id = state->threads.items[id - 1].next_worker) {
        const thread_state *thread = &state->threads.items[id - 1];

        if (thread->items > 0)
            most = PFW_MAX(most, thread->items - (thread->item_end_ns > moment_ns));
    }
    return most;
}

static bool begin_step(reading *state, size_t at, const event *compute)
{
    pfw_traced_rank *traced = &state->found->ranks.items[at];
    rank_state *rank = &state->ranks[at];
    double since =
        pfw_trainers_seconds(state->trainers, rank->step.first.begin_ns, compute->begin_ns);

    if (!close_step(state, at) ||
        (rank->epoch.steps > 0 && !pfw_sample_add(&state->found->step_times, since, 1)))
        return false;
    if (traced->steps == 0 && rank->epoch.steps == 0)
        traced->first_batch = most_items_loaded(state, rank, compute->begin_ns);
    rank->epoch.steps++;
    rank->has_saved = false;
    rank->step = (open_step){*compute, .is_open = true};
    return true;
}

/* A step may compute in several spans. Where no span marks steps, a name that recurs does. */
static bool take_compute(reading *state, size_t at, const event *compute)
{
    rank_state *rank = &state->ranks[at];
    open_step *step = &rank->step;
    bool goes_on = step->is_open && compute->step == step->first.step &&
                   (compute->step != PFW_MISSING || compute->name != step->first.name);

    if (!goes_on && !begin_step(state, at, compute))
        return false;
    step->seconds += compute->seconds;
    step->unpaused_seconds +=
        pfw_trainers_seconds(state->trainers, compute->begin_ns, compute->end_ns);
    rank->epoch.end_ns = PFW_MAX(rank->epoch.end_ns, compute->end_ns);
    return true;
}

/* One that is inside compute. DLIO's barrier stands for it. */
static void take_communication(const reading *state, rank_state *rank, const event *call)
{
    int64_t begin_ns = PFW_MAX(call->begin_ns, rank->communicated_ns);

    if (call->end_ns <= begin_ns)
        return;
    rank->step.seconds -= (double)(call->end_ns - begin_ns) / PFW_SECOND_NS;
    rank->step.unpaused_seconds -= pfw_trainers_seconds(state->trainers, begin_ns, call->end_ns);
    rank->communicated_ns = call->end_ns;
}

static bool take_item(pfw_traced_rank *rank, thread_state *thread, const event *item)
{
    thread->items++;
    thread->last_read = rank->reads.count;
    thread->item_end_ns = item->end_ns;
    return PFW_PUSH(rank->reads, item->seconds);
}

static bool take_preprocess(reading *state, const thread_state *thread, const event *preprocess)
{
    if (thread->items > 0 && preprocess->begin_ns < thread->item_end_ns) {
        double *read = &state->found->ranks.items[thread->rank].reads.items[thread->last_read];

        *read = fmax(*read - preprocess->seconds, 0);
    }
    return pfw_sample_add(&state->found->preprocess, preprocess->seconds, 1);
}

static bool take_event(reading *state, thread_state *thread, pfw_role role, const event *next)
{
    pfw_traced_rank *traced = &state->found->ranks.items[thread->rank];
    rank_state *rank = &state->ranks[thread->rank];

    if (role == PFW_ROLE_PREPROCESS)
        return take_preprocess(state, thread, next);
    if (role == PFW_ROLE_CAPTURE) {
        traced->checkpoints += !rank->has_saved;
        rank->has_saved = true;
        return true;
    }
    if (!thread->is_guest && !enter_epoch(state, thread->rank, next))
        return false;
    if (role == PFW_ROLE_ITEM)
        return take_item(traced, thread, next);
    if (thread->is_guest)
        return true;

    if (role == PFW_ROLE_EPOCH)
        rank->epoch.span_end_ns = next->end_ns;
    if (role == PFW_ROLE_COMMUNICATION)
        take_communication(state, rank, next);
    if (role == PFW_ROLE_STEP) {
        rank->epoch.end_ns = PFW_MAX(rank->epoch.end_ns, next->end_ns);
        if (!close_step(state, thread->rank))
            return false;
    }
    return !(state->compute_roles & 1U << role) || take_compute(state, thread->rank, next);
}

static event event_of_row(const pfw_table *batch, size_t row)
{
    int64_t begin_ns = pfw_cell_at(batch, EVENT_TS, row);
    int64_t dur_ns = pfw_cell_at(batch, EVENT_DUR, row);

    return (event){.name = pfw_cell_at(batch, EVENT_NAME, row),
                   .epoch = pfw_cell_at(batch, EVENT_EPOCH, row),
                   .step = pfw_cell_at(batch, EVENT_STEP, row),
                   .begin_ns = begin_ns,
                   .end_ns = begin_ns + dur_ns,
                   .seconds = (double)dur_ns / PFW_SECOND_NS};
}

static bool take(void *context, const pfw_table *batch)
{
    reading *state = context;

    for (size_t row = 0; row < batch->row_count; row++) {
        pfw_thread key = pfw_thread_of_row(batch, row);
        thread_state *thread = thread_of(state, &key);
        event next = event_of_row(batch, row);
        pfw_event_class found = pfw_run_classify_cached(
            &state->known, state->reporter->run, pfw_cell_at(batch, EVENT_CAT, row), next.name);

        if (!thread || !take_event(state, thread, found.role, &next))
            return false;
    }
    return true;
}

static const pfw_expression *loop_events(const reading *state)
{
    pfw_reporter *reporter = state->reporter;
    pfw_builder *tests = &reporter->tests;
    const pfw_expression *calls[] = {
        pfw_reporter_roles(reporter, PFW_ROLE(COMMUNICATION)),
        pfw_expr_between(tests, "dur", 0, INT64_MAX),
        pfw_expr_has(tests, "end"),
        pfw_loop_inside(reporter, state->compute_roles),
    };
    const pfw_expression *any[] = {
        state->trainers->computes,
        pfw_loop_spans(reporter, PFW_ROLE(EPOCH)),
        pfw_loop_spans(reporter, PFW_ROLE(CAPTURE)),
        pfw_loop_not_evaluating(reporter, pfw_loop_spans(reporter, PFW_ROLE(STEP))),
        pfw_loop_not_evaluating(reporter,
                                pfw_expr_join(tests, PFW_OP_AND, calls, PFW_COUNT_OF(calls))),
        pfw_trainers_loading(reporter, state->trainers,
                             pfw_expr_or(tests, pfw_loop_spans(reporter, PFW_ROLE(ITEM)),
                                         pfw_loop_spans(reporter, PFW_ROLE(PREPROCESS)))),
    };

    return pfw_expr_join(tests, PFW_OP_OR, any, PFW_COUNT_OF(any));
}

static bool make_ranks(reading *state)
{
    const pfw_table *threads = state->trainers->threads;

    for (size_t row = 0; row < threads->row_count; row++) {
        pfw_thread thread = pfw_thread_of_row(threads, row);

        if (rank_id(state, &thread) == PFW_NO_ID)
            return false;
    }

    size_t count = state->rank_ids.keys.count;

    state->ranks = pfw_arena_array(&state->reporter->scratch, count, sizeof *state->ranks);
    return state->ranks && PFW_EXTEND(state->found->ranks, count);
}

static pfw_status follow_ranks(reading *state, pfw_error *error)
{
    if (!make_ranks(state))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_reporter_stream(
        state->reporter,
        PFW_STAGES(pfw_reporter_plan(state->reporter, loop_events(state)),
                   {.sort = "ts,depth",
                    .fields = "run_dir,process,rank,host,pid,tid,cat,name,ts,dur,epoch,step"}),
        take, state, error));

    for (size_t at = 0; at < state->found->ranks.count; at++)
        if (!close_epoch(state, at))
            return pfw_fail_memory(error);
    pfw_sample_finish(&state->found->compute);
    pfw_sample_finish(&state->found->preprocess);
    pfw_sample_finish(&state->found->step_times);
    return PFW_OK;
}

pfw_status pfw_rank_steps_read(pfw_reporter *reporter, const pfw_trainers *trainers,
                               pfw_rank_steps *steps, pfw_error *error)
{
    reading state = {reporter, trainers, steps, .compute_roles = pfw_loop_compute_roles(reporter)};

    state.may_lack_last_step =
        state.compute_roles == PFW_ROLE(STEP) && pfw_loop_generation(reporter, PFW_ROLE_STEP) > 0;

    pfw_status status = follow_ranks(&state, error);

    pfw_dictionary_free(&state.rank_ids);
    pfw_dictionary_free(&state.thread_ids);
    free(state.threads.items);
    return status;
}

void pfw_rank_steps_free(pfw_rank_steps *steps)
{
    for (size_t at = 0; at < steps->ranks.count; at++)
        free(steps->ranks.items[at].reads.items);
    free(steps->ranks.items);
    pfw_sample_free(&steps->compute);
    pfw_sample_free(&steps->preprocess);
    pfw_sample_free(&steps->step_times);
}
