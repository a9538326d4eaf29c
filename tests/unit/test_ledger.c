/* Keys and ledgers at sizes that the tools' tests do not reach: growth, bypassing and tidying. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "exec/keys.h"
#include "exec/ledger.h"
#include "sketch/percentile.h"

enum {
    BLOCK = 1000,
    GROUPS = 4,
    DISTINCT = 100 * BLOCK,
    REPEATS = 12,
};

static void test_keys_keep_their_numbers(void **state)
{
    (void)state;
    for (size_t width = 1; width <= 3; width++) {
        pfw_keys keys = {.width = width};
        pfw_cell cells[BLOCK];
        uint32_t groups[BLOCK];
        const pfw_cell *columns[] = {cells, cells, cells};

        for (size_t first = 0; first < 2 * DISTINCT; first += BLOCK) {
            /* Missing, texts, then integers. */
            for (size_t row = 0; row < BLOCK; row++) {
                int64_t number = (int64_t)((first + row) % DISTINCT);

                cells[row] = number < DISTINCT / 3 ? PFW_MISSING + number : number << 32;
            }
            assert_true(pfw_keys_add_many(&keys, columns, 1, BLOCK, groups));
            for (size_t row = 0; row < BLOCK; row++)
                assert_int_equal(groups[row], (first + row) % DISTINCT);
        }
        assert_int_equal(pfw_keys_add(&keys, (pfw_cell[]){cells[0], cells[0], cells[0]}),
                         groups[0]);
        assert_int_equal(keys.count, DISTINCT);
        pfw_keys_free(&keys);
    }
}

/* Adds each of the distinct values, or intervals of 3 at every 2, several times over. */
static pfw_gathered fill_and_gather(pfw_ledger *ledger)
{
    pfw_cell values[BLOCK];
    pfw_cell durations[BLOCK];
    uint32_t groups[BLOCK];
    pfw_gathered all;

    for (size_t first = 0; first < REPEATS * DISTINCT; first += BLOCK) {
        for (size_t row = 0; row < BLOCK; row++) {
            values[row] = (pfw_cell)((first + row) % DISTINCT / GROUPS * 2);
            durations[row] = 3;
            groups[row] = row % GROUPS;
        }
        if (ledger->holds_intervals)
            pfw_ledger_add_intervals(ledger, groups, values, durations, BLOCK);
        else
            pfw_ledger_add_values(ledger, groups, values, BLOCK);
        pfw_ledger_tidy(ledger, GROUPS);
    }
    assert_true(pfw_ledger_gather(ledger, GROUPS, &all));
    assert_true(all.starts[GROUPS] < REPEATS * DISTINCT / 2);
    pfw_ledger_free(ledger);
    return all;
}

static void test_values_keep_their_weights(void **state)
{
    pfw_gathered all = fill_and_gather(&(pfw_ledger){0});

    (void)state;
    for (size_t group = 0; group < GROUPS; group++) {
        pfw_pair *values = all.pairs + all.starts[group];
        size_t count = all.starts[group + 1] - all.starts[group];

        assert_int_equal(pfw_total_weight(values, count), REPEATS * DISTINCT / GROUPS);
        assert_int_equal(pfw_select_rank(values, count, 777 * REPEATS), 776 * 2);
        assert_int_equal(pfw_select_rank(values, count, 777 * REPEATS + 1), 777 * 2);
    }
    free(all.pairs);
    free(all.starts);
}

static void test_intervals_keep_their_union(void **state)
{
    pfw_gathered all = fill_and_gather(&(pfw_ledger){.holds_intervals = true});

    (void)state;
    for (size_t group = 0; group < GROUPS; group++) {
        pfw_intervals set = {.items = all.pairs + all.starts[group],
                             .count = all.starts[group + 1] - all.starts[group]};

        assert_true(pfw_intervals_unite(&set, 1));
        assert_int_equal(pfw_intervals_length(&set), DISTINCT / GROUPS * 2 + 1);
    }
    free(all.pairs);
    free(all.starts);
}

static void test_weights_pass_32_bits(void **state)
{
    pfw_ledger ledger = {0};
    pfw_gathered all;

    (void)state;
    pfw_ledger_add_value(&ledger, 0, 5, UINT32_MAX);
    pfw_ledger_add_value(&ledger, 0, 5, 1);
    pfw_ledger_add_value(&ledger, 0, 6, UINT64_C(1) << 40);
    assert_true(pfw_ledger_gather(&ledger, 1, &all));
    assert_int_equal(pfw_total_weight(all.pairs, all.starts[1]), UINT64_C(257) << 32);
    pfw_ledger_free(&ledger);
    free(all.pairs);
    free(all.starts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_keys_keep_their_numbers),
        cmocka_unit_test(test_values_keep_their_weights),
        cmocka_unit_test(test_intervals_keep_their_union),
        cmocka_unit_test(test_weights_pass_32_bits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
