#include "stats/simulator.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/arena.h"

typedef struct {
    const pfw_reads *reads;
    size_t next_read;
    double *worker_free; /* when each worker ended its last batch */
    double *fetched;     /* a ring: when the latest batches were taken, which lets others begin */
    double compute_start;
} rank_state;

typedef struct {
    const pfw_training *training;
    gsl_rng *random;
    rank_state *ranks;
    double *compute_totals;
    pfw_sample *step_times; /* NULL unless wanted */
    double now;             /* the last barrier */
    double epoch_start;
} simulation;

static double draw_sleep(const pfw_sleep *sleep, gsl_rng *random)
{
    double seconds = pfw_model_draw(&sleep->model, random);

    if (seconds < 0)
        seconds = sleep->reflects ? -seconds : 0;
    if (sleep->max_bound > 0 && seconds > sleep->max_bound)
        return pfw_model_mean(&sleep->model);
    return seconds;
}

static double load_batch(const simulation *state, rank_state *rank)
{
    double seconds = 0;

    for (size_t sample = 0; sample < state->training->batch_size; sample++) {
        if (rank->next_read == rank->reads->count)
            rank->next_read = 0;
        if (rank->reads->count > 0)
            seconds += rank->reads->seconds[rank->next_read++];
        seconds += draw_sleep(&state->training->preprocess, state->random);
    }
    return seconds;
}

/* When the rank has this step's batch. Workers take batches in turn, and idle between epochs. */
static double fetch(const simulation *state, rank_state *rank, size_t step)
{
    size_t workers = state->training->workers;
    size_t depth = workers * PFW_PREFETCH_FACTOR;

    if (workers == 0)
        return state->now + load_batch(state, rank);

    double *worker_free = &rank->worker_free[step % workers];
    double *slot = &rank->fetched[step % depth];
    double asked = step < depth ? state->epoch_start : *slot;

    *worker_free = fmax(*worker_free, asked) + load_batch(state, rank);
    *slot = fmax(*worker_free, state->now);
    return *slot;
}

static bool run_step(simulation *state, size_t step)
{
    double barrier = state->now;

    for (size_t at = 0; at < state->training->ranks; at++) {
        rank_state *rank = &state->ranks[at];
        double start = fetch(state, rank, step);
        double seconds = draw_sleep(&state->training->compute, state->random);

        if (state->step_times && step > 0 &&
            !pfw_sample_add(state->step_times, start - rank->compute_start, 1))
            return false;
        rank->compute_start = start;
        state->compute_totals[at] += seconds;
        barrier = fmax(barrier, start + seconds);
    }
    state->now = barrier;
    return true;
}

static bool run_epochs(simulation *state)
{
    for (size_t epoch = 0; epoch < state->training->epochs; epoch++) {
        state->epoch_start = state->now;
        for (size_t step = 0; step < state->training->steps; step++)
            if (!run_step(state, step))
                return false;
    }
    return true;
}

static bool make_ranks(simulation *state, pfw_arena *storage)
{
    const pfw_training *training = state->training;
    size_t times = training->workers * (1 + PFW_PREFETCH_FACTOR) + 1;

    state->ranks = pfw_arena_array(storage, training->ranks, sizeof *state->ranks);
    state->compute_totals = pfw_arena_array(storage, training->ranks, sizeof(double));
    if (!state->ranks || !state->compute_totals)
        return false;

    for (size_t at = 0; at < training->ranks; at++) {
        rank_state *rank = &state->ranks[at];

        rank->reads = &training->reads[at];
        rank->worker_free = pfw_arena_array(storage, times, sizeof(double));
        if (!rank->worker_free)
            return false;
        rank->fetched = rank->worker_free + training->workers;
    }
    return true;
}

pfw_status pfw_simulate(const pfw_training *training, uint64_t seed, bool with_steps,
                        pfw_simulated_run *simulated, pfw_error *error)
{
    pfw_arena storage = {0};
    simulation state = {.training = training,
                        .random = pfw_random_open(seed),
                        .step_times = with_steps ? &simulated->step_times : NULL};

    *simulated = (pfw_simulated_run){0};
    bool done = state.random && make_ranks(&state, &storage) && run_epochs(&state);

    simulated->seconds = state.now;
    if (done && training->ranks > 1)
        simulated->rank_stdev = gsl_stats_sd(state.compute_totals, 1, training->ranks);
    pfw_sample_finish(&simulated->step_times);
    pfw_random_close(state.random);
    pfw_arena_free(&storage);
    return done ? PFW_OK : pfw_fail_memory(error);
}
