#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"
#include "index/format/packing.h"
#include "sketch/bloom.h"
#include "sketch/ddsketch.h"

enum {
    MOST_VALUES = 700
};

/* Through every version of the kernels, which must all write the same bytes. */
static size_t round_trip(const int64_t *values, size_t count)
{
    const pfw_integer_kernels *versions[] = {&PFW_PORTABLE_INTEGERS, pfw_integer_kernels_avx2(),
                                             pfw_integer_kernels_neon()};
    pfw_buffer reference = {0};
    pfw_buffer packed = {0};

    pfw_put_packed(versions[0], &reference, values, count);
    for (size_t at = 0; at < PFW_COUNT_OF(versions); at++) {
        int64_t decoded[MOST_VALUES + PFW_INTEGER_STEP];

        if (!versions[at])
            continue;
        packed.length = 0;
        pfw_put_packed(versions[at], &packed, values, count);
        assert_true(pfw_bytes_equal(pfw_buffer_bytes(&packed), pfw_buffer_bytes(&reference)));

        pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&packed));
        pfw_get_packed(versions[at], &in, decoded, count);
        assert_false(in.failed || in.left);
        assert_memory_equal(decoded, values, count * sizeof *values);
    }

    size_t length = reference.length;
    pfw_buffer_free(&reference);
    pfw_buffer_free(&packed);
    return length;
}

static void check_ranges(const pfw_integer_kernels *kernels, const int64_t *values, size_t count,
                         pfw_bounds range)
{
    unsigned char marks[MOST_VALUES + 1];
    pfw_bounds bounds = PFW_NO_BOUNDS;

    marks[count] = 1;
    kernels->mark(values, count, range, 7, 9, marks);
    assert_int_equal(marks[count], 1);
    for (size_t at = 0; at < count; at++) {
        assert_int_equal(marks[at], values[at] >= range.least && values[at] <= range.most ? 7 : 9);
        pfw_bounds_add(&bounds, (pfw_bounds){values[at], values[at]});
    }
    assert_int_equal(kernels->bounds(values, count).least, bounds.least);
    assert_int_equal(kernels->bounds(values, count).most, bounds.most);
    assert_int_equal(kernels->are_within(values, count, range), !memchr(marks, 9, count));
}

static void every_version_of_the_kernels_tests_ranges_alike(void **state)
{
    const pfw_integer_kernels *versions[] = {&PFW_PORTABLE_INTEGERS, pfw_integer_kernels_avx2(),
                                             pfw_integer_kernels_neon()};
    int64_t values[MOST_VALUES];

    (void)state;
    for (uint64_t seed = 0; seed < 600; seed++) {
        size_t count = seed % 100;

        for (size_t at = 0; at < count + 2; at++)
            values[at] = (int64_t)pfw_hash_integer((int64_t)at, seed) >> seed / 7 % 64;

        pfw_bounds range = {seed % 3 ? PFW_MIN(values[0], values[1]) : INT64_MIN,
                            seed % 5 ? PFW_MAX(values[0], values[1]) : INT64_MAX};
        for (size_t at = 0; at < PFW_COUNT_OF(versions); at++) {
            if (versions[at])
                check_ranges(versions[at], values, count, range);
        }
    }
}

static void integers_of_any_width_sign_and_scale_come_back(void **state)
{
    static const uint64_t factors[] = {1, 2, 125, 1000, 4096, 1000000};
    int64_t values[MOST_VALUES];

    (void)state;
    for (uint64_t seed = 0; seed < 1500; seed++) {
        size_t count = pfw_hash_integer(0, seed) % MOST_VALUES;

        for (size_t at = 0; at < count; at++) {
            uint64_t bits = pfw_hash_integer((int64_t)at + 1, seed);
            unsigned shift = 63 - bits % (seed % 64 + 1);
            uint64_t value = seed % 5 < 2 ? (uint64_t)((int64_t)bits >> shift) : bits >> shift;

            values[at] = (int64_t)(value * factors[seed / 7 % PFW_COUNT_OF(factors)]);
        }
        round_trip(values, count);
        for (size_t at = 1; at < count; at++)
            values[at] = (int64_t)((uint64_t)values[at - 1] +
                                   (at % (seed % 9 + 1) ? 0 : (uint64_t)values[at]));
        round_trip(values, count);
    }
    round_trip((int64_t[]){INT64_MIN, 0}, 2);
    round_trip((int64_t[]){INT64_MAX, INT64_MIN, 127, 128, 30847, 30848}, 6);
}

static void whole_microseconds_cost_no_more_than_their_entropy(void **state)
{
    int64_t values[MOST_VALUES];

    (void)state;
    for (size_t at = 0; at < MOST_VALUES; at++)
        values[at] = (int64_t)(pfw_hash_integer((int64_t)at, 0) % 8) * 1000;
    assert_in_range(round_trip(values, MOST_VALUES), 1, MOST_VALUES * 3 / 8 + 40);
}

static void a_bloom_filter_holds_its_hashes_and_few_others(void **state)
{
    enum {
        HELD = 1000,
        OTHERS = 100000
    };
    uint64_t hashes[HELD];
    pfw_buffer filter = {0};
    size_t claimed = 0;

    (void)state;
    for (int64_t at = 0; at < HELD; at++)
        hashes[at] = pfw_hash_integer(at, 1);
    pfw_bloom_write(&filter, hashes, HELD);

    for (int64_t at = 0; at < HELD; at++)
        assert_true(pfw_bloom_may_hold(pfw_buffer_bytes(&filter), hashes[at]));
    for (int64_t at = 0; at < OTHERS; at++)
        claimed += pfw_bloom_may_hold(pfw_buffer_bytes(&filter), pfw_hash_integer(at, 2));
    assert_in_range(claimed, 0, OTHERS / 90);
    pfw_buffer_free(&filter);
}

static void a_sketch_bin_is_within_one_percent(void **state)
{
    (void)state;
    for (int64_t at = 0; at < 100000; at++) {
        int64_t value = (int64_t)pfw_hash_integer(at, 0) >> (1 + at % 63);
        int64_t middle = pfw_sketch_middle(pfw_sketch_bin_of(value));

        assert_true(imaxabs(middle - value) <= imaxabs(value) / 128);
        assert_int_equal(pfw_sketch_bin_of(middle), pfw_sketch_bin_of(value));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_of_any_width_sign_and_scale_come_back),
        cmocka_unit_test(whole_microseconds_cost_no_more_than_their_entropy),
        cmocka_unit_test(every_version_of_the_kernels_tests_ranges_alike),
        cmocka_unit_test(a_bloom_filter_holds_its_hashes_and_few_others),
        cmocka_unit_test(a_sketch_bin_is_within_one_percent),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
