#include "stats/tuner.h"

#include <math.h>

enum {
    MOST_ROUNDS = 40
};

/* The tolerance is 5%; the rest is room for DLIO's own draws. Tuning further would only move the
 * sleeps away from what was measured. */
static const double close_enough = 0.03;
static const double out_of_reach = 0.1;
static const double momentum = 0.5;

/* A bound below the 80th percentile, or a scale past 4, would describe another job. */
static const double most_trimmed = 0.2;
static const double most_scale = 4;

static void adjust(pfw_sleep *sleep, const pfw_sample *traced, const pfw_tuning *tuning)
{
    sleep->model = pfw_model_scaled(&sleep->model, tuning->scale);
    if (traced && traced->count > 0)
        sleep->max_bound = tuning->scale * pfw_sample_quantile(traced, tuning->percentile / 100);
}

/* One parameter drives both settings. Below zero it first lowers the bounds, where there are any; a
 * bound cannot lengthen a run, so everywhere else it is the logarithm of the scale. */
static pfw_training adjusted(const pfw_training *training, const pfw_tuning_goal *goal,
                             double parameter, pfw_tuning *tuning)
{
    pfw_training trial = *training;
    double trimmed = goal->compute ? fmin(fmax(-parameter, 0), most_trimmed) : 0;

    tuning->percentile = 100 * (1 - trimmed);
    tuning->scale = exp(parameter + trimmed);
    adjust(&trial.compute, goal->compute, tuning);
    adjust(&trial.preprocess, goal->preprocess, tuning);
    return trial;
}

pfw_status pfw_tune(pfw_training *training, const pfw_tuning_goal *goal, pfw_tuning *tuning,
                    pfw_error *error)
{
    const pfw_training fitted = *training;
    pfw_tuning now = {0};
    double parameter = 0;
    double velocity = 0;
    double rate = 1;

    *tuning = (pfw_tuning){.error = INFINITY};
    while (now.rounds++ < MOST_ROUNDS) {
        pfw_training trial = adjusted(&fitted, goal, parameter, &now);
        pfw_simulated_run simulated;

        PFW_TRY(pfw_simulate(&trial, goal->seed, false, &simulated, error));
        now.error = simulated.seconds / goal->seconds - 1;
        if (fabs(now.error) < fabs(tuning->error)) {
            *tuning = now;
            *training = trial;
        }
        if (fabs(now.error) <= close_enough || simulated.seconds == 0)
            break;

        if (velocity * now.error > 0) { /* overshot */
            rate /= 2;
            velocity = 0;
        }
        velocity = momentum * velocity - rate * log1p(now.error);
        double next = fmin(fmax(parameter + velocity, -log(most_scale)), log(most_scale));

        if (next == parameter)
            break;
        parameter = next;
    }
    if (fabs(tuning->error) > out_of_reach)
        *training = adjusted(&fitted, goal, 0, tuning);
    return PFW_OK;
}
