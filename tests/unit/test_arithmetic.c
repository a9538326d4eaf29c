/* The sort, selection, intervals and variance, each against the naive way. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/hash.h"
#include "sketch/intervals.h"
#include "sketch/moments.h"
#include "sketch/percentile.h"

enum {
    SHAPE_COUNT = 6,
    LINE_LENGTH = 300
};

static int64_t key_of_shape(unsigned shape, size_t at)
{
    uint64_t random = pfw_hash_integer((int64_t)at, shape);
    const int64_t keys[SHAPE_COUNT] = {
        (int64_t)random,
        (int64_t)(random % 7) - 3,
        (int64_t)(random >> 1 >> (random % 63)), /* skewed, as durations are */
        -(int64_t)at,
        (int64_t)(at / 3),
        random % 2 ? INT64_MIN : INT64_MAX,
    };

    return keys[shape];
}

/* The weights rise, so they show whether ties kept their order. */
static pfw_pair *pairs_of_shape(unsigned shape, size_t count)
{
    pfw_pair *pairs = calloc(count + 1, sizeof *pairs);

    assert_non_null(pairs);
    for (size_t at = 0; at < count; at++)
        pairs[at] = (pfw_pair){.key = key_of_shape(shape, at), .weight = at + 1};
    return pairs;
}

static int compare_pairs(const void *first, const void *second)
{
    const pfw_pair *a = first;
    const pfw_pair *b = second;

    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->weight > b->weight) - (a->weight < b->weight);
}

static uint64_t total_weight(const pfw_pair *pairs, size_t count)
{
    uint64_t total = 0;

    for (size_t at = 0; at < count; at++)
        total += pairs[at].weight;
    return total;
}

static void check_sort(unsigned shape, size_t count, size_t wanted, const pfw_pair *expected)
{
    pfw_pair *pairs = pairs_of_shape(shape, count);
    size_t settled = wanted < count ? pfw_pairs_run_end(expected, count, wanted - 1) : count;

    assert_true(pfw_sort_least(pairs, count, wanted, 3));
    assert_memory_equal(pairs, expected, settled * sizeof *pairs);
    assert_int_equal(total_weight(pairs, count), count * (count + 1) / 2);
    free(pairs);
}

static void test_sort_is_stable_whole_or_in_part(void **state)
{
    static const size_t counts[] = {0, 1, 2, 40, 41, 1000, 70000};

    (void)state;
    for (unsigned shape = 0; shape < SHAPE_COUNT; shape++) {
        for (size_t at = 0; at < PFW_COUNT_OF(counts); at++) {
            pfw_pair *expected = pairs_of_shape(shape, counts[at]);

            qsort(expected, counts[at], sizeof *expected, compare_pairs);
            check_sort(shape, counts[at], SIZE_MAX, expected);
            check_sort(shape, counts[at], counts[at] / 3 + 1, expected);
            free(expected);
        }
    }
}

static void test_selection_finds_both_ends_of_every_weight(void **state)
{
    enum {
        COUNT = 300
    };

    (void)state;
    for (unsigned shape = 0; shape < SHAPE_COUNT; shape++) {
        pfw_pair *pairs = pairs_of_shape(shape, COUNT);
        pfw_pair *sorted = pairs_of_shape(shape, COUNT);
        uint64_t before = 0;

        qsort(sorted, COUNT, sizeof *sorted, compare_pairs);
        for (size_t at = 0; at < COUNT; at++) {
            assert_int_equal(pfw_select_rank(pairs, COUNT, before + 1), sorted[at].key);
            before += sorted[at].weight;
            assert_int_equal(pfw_select_rank(pairs, COUNT, before), sorted[at].key);
        }
        free(pairs);
        free(sorted);
    }
}

static void test_ranks_are_nearest(void **state)
{
    (void)state;
    assert_int_equal(pfw_percentile_rank(PFW_HUNDRED_PERCENT / 100 * 99, 2400), 2376);
    assert_int_equal(pfw_percentile_rank(PFW_HUNDRED_PERCENT / 2, 3), 2);
    assert_int_equal(pfw_percentile_rank(0, 5), 1);
    assert_int_equal(pfw_percentile_rank(PFW_HUNDRED_PERCENT, UINT64_MAX), UINT64_MAX);
}

static pfw_intervals random_set(uint64_t seed, bool *covered)
{
    pfw_intervals set = {0};

    for (int64_t at = 0; at < (int64_t)(seed % 60); at++) {
        uint64_t random = pfw_hash_integer(at, seed);
        int64_t begin = (int64_t)(random % (LINE_LENGTH - 20));
        int64_t end = begin + (int64_t)((random >> 32) % 20) - 2;

        assert_true(pfw_intervals_add(&set, begin, end));
        while (begin < end)
            covered[begin++] = true;
    }
    assert_true(pfw_intervals_unite(&set, 1));
    return set;
}

static void test_ascending_runs_unite_as_they_paint(void **state)
{
    enum {
        RUNS = 40,
        RUN_LENGTH = 100,
        LENGTH = 1 << 17
    };

    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        bool *covered = calloc(LENGTH, sizeof *covered);
        uint64_t spread = seed % 2 ? 500 : 12;
        pfw_intervals set = {0};
        int64_t painted = 0;

        for (int64_t at = 0, begin = 0; at < (int64_t)RUNS * RUN_LENGTH; at++) {
            uint64_t random = pfw_hash_integer(at, seed);

            begin = at % RUN_LENGTH ? begin + (int64_t)(random % spread) : (int64_t)(random % 9000);

            pfw_interval next = {.begin_ns = begin, .end_ns = begin + (int64_t)(random >> 61) - 2};

            assert_true(PFW_PUSH(set, next));
            for (; next.begin_ns < next.end_ns; covered[next.begin_ns++] = true)
                painted += !covered[next.begin_ns];
        }
        assert_true(pfw_intervals_unite(&set, 1));
        assert_int_equal(pfw_intervals_length(&set), painted);
        for (size_t at = 0; at < set.count; at++) {
            assert_true(covered[set.items[at].begin_ns] && !covered[set.items[at].end_ns]);
            assert_true(!at || set.items[at - 1].end_ns < set.items[at].begin_ns);
        }
        free(set.items);
        free(covered);
    }
}

static void test_intervals_match_a_painted_line(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        bool kept[LINE_LENGTH] = {0};
        bool removed[LINE_LENGTH] = {0};
        pfw_intervals first = random_set(seed, kept);
        pfw_intervals second = random_set(seed * 7 + 1000, removed);
        pfw_intervals difference = {0};
        uint64_t length = 0;
        uint64_t exposed = 0;

        for (size_t at = 0; at < LINE_LENGTH; at++) {
            length += kept[at];
            exposed += kept[at] && !removed[at];
        }
        assert_true(pfw_intervals_subtract(&first, &second, &difference));
        assert_int_equal(pfw_intervals_length(&first), length);
        assert_int_equal(pfw_intervals_length(&difference), exposed);
        free(first.items);
        free(second.items);
        free(difference.items);
    }
}

static void test_variance_does_not_cancel(void **state)
{
    static const int64_t bases[] = {0, -5, INT64_C(1) << 61, -(INT64_C(1) << 61)};
    const uint64_t copies = UINT64_C(1) << 40;

    (void)state;
    for (size_t at = 0; at < PFW_COUNT_OF(bases); at++) {
        int64_t base = bases[at];
        pfw_squares few = {0};
        pfw_squares many = {0};

        pfw_squares_add(&few, base + 1);
        pfw_squares_add(&few, base + 2);
        assert_true(pfw_variance(2, (pfw_wide)2 * base + 3, few) == 0.5L);

        /* One value in the middle, and as many at each side, give the square of the distance. */
        pfw_squares_add_many(&many, base - 3, copies);
        pfw_squares_add_many(&many, base + 3, copies);
        pfw_squares_add(&many, base);
        assert_true(pfw_variance(2 * copies + 1, (pfw_wide)base * (2 * copies + 1), many) == 9);
    }
}

static void test_calls_at_one_mean_do_not_vary(void **state)
{
    pfw_squares squares = {0};

    (void)state;
    pfw_squares_add_even(&squares, 10, 3);
    assert_true(pfw_variance(3, 10, squares) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sort_is_stable_whole_or_in_part),
        cmocka_unit_test(test_selection_finds_both_ends_of_every_weight),
        cmocka_unit_test(test_ranks_are_nearest),
        cmocka_unit_test(test_ascending_runs_unite_as_they_paint),
        cmocka_unit_test(test_intervals_match_a_painted_line),
        cmocka_unit_test(test_variance_does_not_cancel),
        cmocka_unit_test(test_calls_at_one_mean_do_not_vary),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
