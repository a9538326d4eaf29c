#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"
#include "index/format/codec.h"
#include "sketch/bloom.h"
#include "sketch/ddsketch.h"

enum {
    MOST_VALUES = 700
};

static size_t round_trip(pfw_codec *codec, const int64_t *values, size_t count, pfw_packing packing)
{
    pfw_buffer column = {0};
    int64_t decoded[MOST_VALUES];

    pfw_codec_put_integers(codec, &column, values, count, packing);

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&column));
    assert_int_equal(pfw_codec_get_integers(codec, pfw_get_string(&in), decoded, count), PFW_OK);
    assert_memory_equal(decoded, values, count * sizeof *values);

    size_t length = column.length;
    pfw_buffer_free(&column);
    return length;
}

static void integers_of_any_width_sign_and_scale_come_back(void **state)
{
    static const uint64_t factors[] = {1, 2, 125, 1000, 4096, 1000000};
    pfw_codec codec = {0};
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
        round_trip(&codec, values, count, seed % 2 ? PFW_PACK_NOISE : PFW_PACK_REPEATS);
    }
    round_trip(&codec, (int64_t[]){INT64_MIN, 0}, 2, PFW_PACK_NOISE);
    round_trip(&codec, (int64_t[]){INT64_MAX, INT64_MIN, 127, 128, 30847, 30848}, 6,
               PFW_PACK_NOISE);
    pfw_codec_free(&codec);
}

static void whole_microseconds_cost_no_more_than_their_entropy(void **state)
{
    pfw_codec codec = {0};
    int64_t values[MOST_VALUES];

    (void)state;
    for (size_t at = 0; at < MOST_VALUES; at++)
        values[at] = (int64_t)(pfw_hash_integer((int64_t)at, 0) % 8) * 1000;
    assert_in_range(round_trip(&codec, values, MOST_VALUES, PFW_PACK_NOISE), 1,
                    MOST_VALUES * 3 / 8 + 40);
    pfw_codec_free(&codec);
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
        cmocka_unit_test(a_bloom_filter_holds_its_hashes_and_few_others),
        cmocka_unit_test(a_sketch_bin_is_within_one_percent),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
