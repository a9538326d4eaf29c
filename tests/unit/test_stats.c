#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "stats/difference.h"
#include "stats/fit.h"
#include "stats/tuner.h"

#define assert_near(value, expected, share)                                                        \
    assert_true(fabs((value) - (expected)) <= (share)*fabs((double)(expected)))

static const pfw_model MODELS[PFW_MODEL_COUNT] = {
    {PFW_MODEL_NORMAL, .components = {{1, 100, 20}}},
    {PFW_MODEL_LOGNORMAL, .components = {{1, 3, 0.6}}},
    {PFW_MODEL_GAMMA, .shape = 3, .scale = 40},
    {PFW_MODEL_EXPONENTIAL, .shape = 1, .scale = 250},
    {PFW_MODEL_WEIBULL, .shape = 1.8, .scale = 70},
    {PFW_MODEL_MIXTURE2, .components = {{0.9, 100, 10}, {0.1, 400, 50}}},
    {PFW_MODEL_MIXTURE3, .components = {{0.5, 100, 10}, {0.3, 200, 15}, {0.2, 500, 40}}},
};

static pfw_sample drawn(const pfw_model *model, size_t count, uint64_t seed)
{
    gsl_rng *random = pfw_random_open(seed);
    pfw_sample sample = {0};

    assert_non_null(random);
    for (size_t at = 0; at < count; at++)
        assert_true(pfw_sample_add(&sample, pfw_model_draw(model, random), 1));
    pfw_sample_finish(&sample);
    pfw_random_close(random);
    return sample;
}

static pfw_sample listed(const pfw_sample_point *points, size_t count)
{
    pfw_sample sample = {0};

    for (size_t at = 0; at < count; at++)
        assert_true(pfw_sample_add(&sample, points[at].value, points[at].count));
    pfw_sample_finish(&sample);
    return sample;
}

static double plain_distance(const pfw_sample *sample, const pfw_model *model)
{
    double distance = 0;

    for (size_t at = 0; at < sample->points.count; at++) {
        const pfw_sample_point *point = &sample->points.items[at];
        double cdf = pfw_model_cdf(model, point->value);

        distance = fmax(distance, cdf - point->below / sample->count);
        distance = fmax(distance, (point->below + point->count) / sample->count - cdf);
    }
    return distance;
}

static void each_model_is_recovered_from_its_own_draws(void **state)
{
    (void)state;
    for (const pfw_model *model = MODELS; model < MODELS + PFW_MODEL_COUNT; model++) {
        pfw_sample sample = drawn(model, 5000, 7);
        pfw_fit fits[PFW_MODEL_COUNT];
        size_t fitted = pfw_fit_ranked(&sample, ~0U, fits);

        assert_int_equal(fits[0].model.kind, model->kind);
        assert_true(fits[0].ks < 0.02);
        assert_near(fits[0].model.shape, model->shape, 0.06);
        assert_near(fits[0].model.scale, model->scale, 0.06);
        for (size_t at = 0; at < PFW_MAX_COMPONENTS; at++) {
            assert_near(fits[0].model.components[at].weight, model->components[at].weight, 0.1);
            assert_near(fits[0].model.components[at].mean, model->components[at].mean, 0.03);
            assert_near(fits[0].model.components[at].stdev, model->components[at].stdev, 0.1);
        }
        for (size_t at = 0; at < fitted; at++)
            assert_near(fits[at].ks, plain_distance(&sample, &fits[at].model), 1e-12);
        pfw_sample_free(&sample);
    }
}

static void draws_follow_the_seed_and_the_scale(void **state)
{
    (void)state;
    for (const pfw_model *model = MODELS; model < MODELS + PFW_MODEL_COUNT; model++) {
        pfw_model tripled = pfw_model_scaled(model, 3);
        pfw_sample samples[] = {drawn(model, 4000, 1), drawn(&tripled, 4000, 1),
                                drawn(model, 4000, 2)};

        assert_near(samples[1].mean, 3 * samples[0].mean, 1e-9);
        assert_true(samples[0].mean != samples[2].mean);
        assert_near(samples[0].mean, pfw_model_mean(model), 0.05);
        for (size_t at = 0; at < PFW_COUNT_OF(samples); at++)
            pfw_sample_free(&samples[at]);
    }
}

static void awkward_samples_say_why_a_model_is_unfit(void **state)
{
    pfw_sample few = listed((pfw_sample_point[]){{1, 2, 0}, {2, 2, 0}}, 2);
    pfw_sample constant = listed((pfw_sample_point[]){{7, 50, 0}, {7, 50, 0}}, 2);
    pfw_sample zeros = listed((pfw_sample_point[]){{0, 900, 0}, {1, 100, 0}}, 2);

    (void)state;
    assert_int_equal(pfw_fit_model(&few, PFW_MODEL_NORMAL).outcome, PFW_UNFIT_TOO_FEW);
    assert_int_equal(pfw_fit_model(&constant, PFW_MODEL_GAMMA).outcome, PFW_UNFIT_CONSTANT);
    assert_int_equal(pfw_fit_model(&zeros, PFW_MODEL_WEIBULL).outcome, PFW_UNFIT_NOT_POSITIVE);
    assert_int_equal(pfw_fit_model(&zeros, PFW_MODEL_MIXTURE3).outcome, PFW_UNFIT_CONSTANT);
    assert_near(pfw_fit_model(&zeros, PFW_MODEL_EXPONENTIAL).model.scale, 0.1, 1e-12);

    /* A component that sits on a tie is as wide as the clock's tick, not infinitely narrow. */
    assert_near(pfw_fit_model(&zeros, PFW_MODEL_MIXTURE2).model.components[0].stdev, 1 / sqrt(12),
                1e-9);
    pfw_sample_free(&few);
    pfw_sample_free(&constant);
    pfw_sample_free(&zeros);
}

/* GSL aborts on much of this if it is called unguarded. */
static void extreme_spreads_give_finite_fits(void **state)
{
    (void)state;
    for (int power = -15; power <= 18; power++) {
        double step = pow(10, power);
        pfw_sample sample =
            listed((pfw_sample_point[]){{1, 1e9, 0}, {1 + step, 40, 0}, {1 + 3 * step, 1, 0}}, 3);
        pfw_fit fits[PFW_MODEL_COUNT];
        size_t fitted = pfw_fit_ranked(&sample, ~0U, fits);

        assert_true(fitted >= 4);
        for (size_t at = 0; at < fitted; at++)
            assert_true(isfinite(fits[at].bic) && fits[at].ks >= 0 && fits[at].ks <= 1);
        pfw_sample_free(&sample);
    }
}

static void two_samples_are_as_far_apart_as_their_cdfs(void **state)
{
    pfw_sample a = listed((pfw_sample_point[]){{1, 1, 0}, {2, 2, 0}, {5, 1, 0}}, 3);
    pfw_sample b = listed((pfw_sample_point[]){{2, 1, 0}, {3, 9, 0}}, 2);

    (void)state;
    assert_near(pfw_sample_distance(&a, &b), 0.75 - 0.1, 1e-12);
    assert_true(pfw_sample_distance(&a, &a) == 0);
    assert_true(pfw_sample_quantile(&a, 0.75) == 2 && pfw_sample_quantile(&a, 0.76) == 5);
    pfw_sample_free(&a);
    pfw_sample_free(&b);
}

/* The p-value is scipy.stats.ttest_ind_from_stats(10, 2, 20, 12, 3, 10, equal_var=False). */
static void welchs_test_agrees_with_scipy(void **state)
{
    pfw_difference difference = pfw_difference_of((pfw_summary_statistics){20, 10, .stdev = 2},
                                                  (pfw_summary_statistics){10, 12, .stdev = 3});

    (void)state;
    assert_near(difference.p_value, 0.078636414, 1e-6);
    assert_near(difference.effect_size, 2 / sqrt((19 * 4 + 9 * 9) / 28.0), 1e-12);
}

static pfw_sleep constant_sleep(double seconds)
{
    return (pfw_sleep){.model.components = {{1, seconds, 0}}};
}

static double simulated(const pfw_training *training)
{
    pfw_simulated_run simulated;
    pfw_error error;

    assert_int_equal(pfw_simulate(training, 1, false, &simulated, &error), PFW_OK);
    return simulated.seconds;
}

static void workers_hide_loading_and_barriers_wait_for_the_slowest(void **state)
{
    const pfw_reads reads[] = {{(double[]){0.5}, 1}, {(double[]){1}, 1}};
    pfw_training training = {2, 0, 3, 10, 2, reads, constant_sleep(4), constant_sleep(0.5)};

    (void)state;
    /* The slower rank loads a batch in 3 s. */
    assert_near(simulated(&training), 3 * 10 * (3 + 4), 1e-12);
    training.workers = 1;
    assert_near(simulated(&training), 3 * (3 + 10 * 4), 1e-12);
    training.compute = constant_sleep(1);
    assert_near(simulated(&training), 3 * (10 * 3 + 1), 1e-12);
    training.workers = 3;
    assert_near(simulated(&training), 3 * (3 + 10 * 1), 1e-12);
}

static void tuning_scales_up_and_bounds_down(void **state)
{
    const pfw_reads reads[4] = {0};
    const pfw_training fitted = {
        4, 1, 1, 500, 1, reads, {.model = MODELS[PFW_MODEL_LOGNORMAL]}, constant_sleep(0)};
    pfw_sample traced = drawn(&fitted.compute.model, 2000, 3);
    pfw_training training = fitted;
    pfw_tuning_goal goal = {.seconds = 1.5 * simulated(&fitted), .seed = 1};
    pfw_tuning tuning;
    pfw_error error;

    (void)state;
    assert_int_equal(pfw_tune(&training, &goal, &tuning, &error), PFW_OK);
    assert_near(simulated(&training), goal.seconds, 0.03);
    assert_true(tuning.scale > 1.4 && training.compute.max_bound == 0);

    training = fitted;
    goal = (pfw_tuning_goal){.seconds = 0.85 * simulated(&fitted), .seed = 1, .compute = &traced};
    assert_int_equal(pfw_tune(&training, &goal, &tuning, &error), PFW_OK);
    assert_near(simulated(&training), goal.seconds, 0.03);
    assert_true(tuning.scale == 1 && tuning.percentile < 100 && training.compute.max_bound > 0);
    pfw_sample_free(&traced);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_model_is_recovered_from_its_own_draws),
        cmocka_unit_test(draws_follow_the_seed_and_the_scale),
        cmocka_unit_test(awkward_samples_say_why_a_model_is_unfit),
        cmocka_unit_test(extreme_spreads_give_finite_fits),
        cmocka_unit_test(two_samples_are_as_far_apart_as_their_cdfs),
        cmocka_unit_test(welchs_test_agrees_with_scipy),
        cmocka_unit_test(workers_hide_loading_and_barriers_wait_for_the_slowest),
        cmocka_unit_test(tuning_scales_up_and_bounds_down),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
