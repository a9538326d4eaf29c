/* Plans from typed values, cursors and the write API, on a run whose answers are known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "base/peers.h"
#include "exec/memory.h"
#include "exec/plan.h"
#include "model/run.h"
#include "pfw/pfw.h"
#include "write/digits.h"
#include "write/render.h"

#define COUNT ((pfw_aggregation){.function = PFW_AGGREGATE_COUNT})

enum {
    EVENTS = 30000,
    NAMES = 3,
    MANY_NAMES = 100000
};

static char path[] = "/tmp/pfw-plan-XXXXXX.pfw";
static pfw_run *run;
static pfw_error error;

/* Event i is named n(i % 3), starts at i us, lasts i % 10 us, and has the argument i + 0.5. */
static int open_run(void **state)
{
    const pfw_run_options options = {.threads = 3, .no_index = true, .chunk_bytes = 64 << 10};
    FILE *file = fdopen(mkstemps(path, strlen(".pfw")), "w");

    (void)state;
    for (int at = 0; file && at < EVENTS; at++)
        fprintf(file,
                "{\"name\":\"n%d\",\"cat\":\"c\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":%d,"
                "\"ph\":\"X\",\"args\":{\"x\":%d.5}}\n",
                at % NAMES, at, at % 10, at);
    return !file || fclose(file) ||
           pfw_run_open((const char *[]){path}, 1, &options, &run, &error) != PFW_OK;
}

static int close_run(void **state)
{
    (void)state;
    pfw_run_close(run);
    return unlink(path);
}

/* Closes the plan. */
static void expect(pfw_plan *plan, const char *csv)
{
    pfw_buffer text = {0};
    pfw_table *table;

    assert_int_equal(pfw_plan_check(plan, &error), PFW_OK);
    assert_int_equal(pfw_plan_collect(run, plan, &table, NULL, &error), PFW_OK);
    assert_int_equal(pfw_render_table(&text, table, &(pfw_style){.format = PFW_FORMAT_CSV}, &error),
                     PFW_OK);
    assert_string_equal(pfw_buffer_string(&text), csv);
    pfw_buffer_free(&text);
    pfw_table_close(table);
    pfw_plan_close(plan);
}

static void expect_mistake(pfw_plan *plan, const char *words)
{
    assert_int_equal(pfw_plan_check(plan, &error), PFW_USAGE);
    assert_non_null(strstr(error.message, words));
    assert_int_equal(pfw_plan_run(run, plan, NULL, NULL, &error), PFW_USAGE);
    pfw_plan_close(plan);
}

static void groups_come_in_the_order_of_their_keys(void **state)
{
    pfw_plan *plan = pfw_plan_open(NULL);

    (void)state;
    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, COUNT);
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_PERCENTILE, "dur", .percent = 99.9});
    expect(plan, "name,count,p99.9_dur\nn0,10000,9\nn1,10000,9\nn2,10000,9\n");
}

static void groups_can_be_grouped_again(void **state)
{
    pfw_plan *plan = pfw_plan_open(NULL);

    (void)state;
    pfw_plan_group_by(plan, "name");
    pfw_plan_group_by_bucket(plan, "start", 6000);
    pfw_plan_aggregate(plan, COUNT);
    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, "count", .name = "most"});
    pfw_plan_aggregate(plan, COUNT);
    pfw_plan_sort(plan, "name", PFW_DESCENDING);
    pfw_plan_limit(plan, 2);
    expect(plan, "name,most,count\nn2,2,5000\nn1,2,5000\n");
}

static void a_limit_comes_before_what_follows_it(void **state)
{
    pfw_plan *plan = pfw_plan_open(NULL);

    (void)state;
    pfw_plan_limit(plan, 2000);
    pfw_plan_sort(plan, "args.x", PFW_DESCENDING);
    pfw_plan_limit(plan, 3);
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "args.x"});
    expect(plan, "sum_args.x\n5995.5\n");
}

static void values_are_columns_and_keys(void **state)
{
    pfw_plan *plan = pfw_plan_open(NULL);
    pfw_builder *make = pfw_plan_builder(plan);

    (void)state;
    pfw_plan_project_as(plan, "one", pfw_expr_integer(make, PFW_TYPE_COUNT, 1));
    pfw_plan_project_as(plan, "long", pfw_expr_bucket(make, pfw_expr_column(make, "dur"), 7000));
    pfw_plan_group_by_as(plan, "label", pfw_expr_integer(make, PFW_TYPE_ID, 5));
    pfw_plan_group_by(plan, "long");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "one"});
    expect(plan, "label,long,sum_one\n5,0,21000\n5,7,9000\n");
}

static void a_set_can_be_large(void **state)
{
    pfw_plan *plan = pfw_plan_open(NULL);
    pfw_builder *make = pfw_plan_builder(plan);
    pfw_bytes *names = calloc(MANY_NAMES, sizeof *names);
    char name[16];

    (void)state;
    assert_non_null(names);
    for (int at = 0; at < MANY_NAMES; at++) {
        snprintf(name, sizeof name, "n%d", at + 1);
        names[at] = pfw_bytes_of(pfw_builder_copy(make, name));
    }
    pfw_plan_filter(plan, pfw_expr_in(make, "name", names, MANY_NAMES));
    pfw_plan_filter(plan, pfw_expr_between(make, "args.x", 0, 6));
    pfw_plan_project(plan, "args.x");
    expect(plan, "args.x\n1.5\n2.5\n4.5\n5.5\n");
    free(names);
}

static void groups_can_be_filtered(void **state)
{
    pfw_plan *plan = pfw_plan_open(NULL);
    pfw_builder *make = pfw_plan_builder(plan);

    (void)state;
    pfw_plan_limit(plan, 4);
    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, COUNT);
    pfw_plan_filter(plan, pfw_expr_or(make, pfw_expr_between(make, "count", 2, INT64_MAX),
                                      pfw_expr_is(make, "name", PFW_LITERAL("n2"))));
    expect(plan, "name,count\nn0,2\nn2,1\n");
}

/* The rows of one name differ only in their lines, which the first sort leaves by start. */
static void a_second_sort_keeps_the_order_of_lines_that_tie(void **state)
{
    const pfw_run_options options = {
        .threads = 8, .no_index = true, .chunk_bytes = 64 << 10, .memory_bytes = 1 << 20};
    const uint64_t limits[] = {UINT64_MAX, 12000, 5};
    pfw_run *spilling;
    char wanted[32];

    (void)state;
    assert_int_equal(pfw_run_open((const char *[]){path}, 1, &options, &spilling, &error), PFW_OK);
    for (size_t at = 0; at < PFW_COUNT_OF(limits); at++) {
        pfw_plan *plan = pfw_plan_open(NULL);
        pfw_table *table;

        pfw_plan_keep_lines(plan);
        pfw_plan_sort(plan, "start", PFW_DESCENDING);
        pfw_plan_project(plan, "name");
        pfw_plan_sort(plan, "name", PFW_DESCENDING);
        pfw_plan_limit(plan, limits[at]);
        assert_int_equal(pfw_plan_collect(spilling, plan, &table, NULL, &error), PFW_OK);
        assert_int_equal(table->row_count, PFW_MIN(limits[at], EVENTS));
        for (size_t row = 0, each = EVENTS / NAMES; row < table->row_count; row++) {
            snprintf(wanted, sizeof wanted, "\"ts\":%zu,",
                     EVENTS - 1 - row / each - row % each * NAMES);
            assert_non_null(strstr(table->lines[row].data, wanted));
        }
        pfw_table_close(table);
        pfw_plan_close(plan);
    }
    pfw_run_close(spilling);
}

static void a_table_is_a_source(void **state)
{
    const pfw_query query = {.fields = "name,args.x"};
    pfw_table *table;

    (void)state;
    assert_int_equal(pfw_query_collect(run, &query, &table, NULL, &error), PFW_OK);

    pfw_plan *plan = pfw_plan_open_table(table);

    pfw_plan_sort(plan, "args.x", PFW_DESCENDING);
    pfw_plan_limit(plan, 2);
    expect(plan, "name,args.x\nn2,29999.5\nn1,29998.5\n");
    pfw_table_close(table);
}

static void mistakes_are_told_when_the_plan_runs(void **state)
{
    pfw_plan *plan = pfw_plan_open(NULL);

    (void)state;
    pfw_plan_project(plan, "dur");
    pfw_plan_sort(plan, "size", PFW_ASCENDING);
    expect_mistake(plan, "size");

    plan = pfw_plan_open(NULL);
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "name"});
    expect_mistake(plan, "needs numbers");

    plan = pfw_plan_open(NULL);
    pfw_plan_group_by_bucket(plan, "start", 0);
    pfw_plan_aggregate(plan, COUNT);
    expect_mistake(plan, "bucket");

    pfw_plan_limit(NULL, 1);
    assert_int_equal(pfw_plan_run(run, NULL, NULL, NULL, &error), PFW_NO_MEMORY);
}

static pfw_plan *aggregate_of_names(pfw_aggregate_function function, const char *column)
{
    pfw_plan *plan = pfw_plan_open(NULL);

    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, (pfw_aggregation){function, column, .name = "first"});
    pfw_plan_then(plan);
    return plan;
}

static void a_check_knows_the_types_of_aggregates(void **state)
{
    const pfw_aggregation sum = {PFW_AGGREGATE_SUM, .column = "first"};
    pfw_plan *plan = aggregate_of_names(PFW_AGGREGATE_MIN, "start");

    (void)state;
    pfw_plan_group_by_bucket(plan, "first", 2000);
    pfw_plan_aggregate(plan, COUNT);
    expect(plan, "first,count\n0,2\n2,1\n");

    plan = aggregate_of_names(PFW_AGGREGATE_MAX, "cat");
    pfw_plan_aggregate(plan, sum);
    expect_mistake(plan, "needs numbers");

    plan = aggregate_of_names(PFW_AGGREGATE_MEAN, "args.x");
    pfw_plan_group_by_bucket(plan, "first", 1);
    expect_mistake(plan, "whole numbers");
}

static void a_step_may_name_a_part_of_the_file(void **state)
{
    pfw_plan *plan = pfw_plan_open(NULL);

    (void)state;
    pfw_plan_limit_per(plan, "ext", 1);
    pfw_plan_limit_per(plan, "dir", 1);
    pfw_plan_group_by(plan, "dir");
    pfw_plan_aggregate(plan, COUNT);
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_DISTINCT, .column = "ext"});
    expect(plan, "dir,count,distinct_ext\n,1,0\n");
}

static void a_cursor_gives_every_row_once_and_interns_nothing(void **state)
{
    pfw_plan *plan = pfw_plan_open_query(&(pfw_query){.fields = "ts,args.x", .lines = true});
    const pfw_table *batch;
    pfw_cursor *cursor;
    pfw_status status;
    int64_t rows = 0;
    char wanted[32];

    (void)state;
    assert_int_equal(pfw_cursor_open(run, plan, &cursor, &error), PFW_OK);
    assert_int_equal(pfw_cursor_header(cursor, &batch, &error), PFW_OK);
    assert_string_equal(batch->columns[1].name, "args.x");
    while ((status = pfw_cursor_next(cursor, &batch, &error)) == PFW_OK) {
        assert_int_equal(batch->first_row, rows);
        assert_ptr_not_equal(batch->texts, pfw_run_texts(run));
        for (size_t row = 0; row < batch->row_count; row++, rows++) {
            snprintf(wanted, sizeof wanted, "%" PRId64 ".5", rows);
            assert_int_equal(batch->columns[0].cells[row], rows * 1000);
            assert_string_equal(pfw_texts_get(batch->texts, batch->columns[1].cells[row]).data,
                                wanted);
            assert_non_null(strstr(batch->lines[row].data, wanted));
        }
    }
    assert_int_equal(status, PFW_END);
    assert_int_equal(pfw_cursor_next(cursor, &batch, &error), PFW_END);
    assert_int_equal(rows, EVENTS);
    assert_int_equal(pfw_cursor_stats(cursor).rows, EVENTS);
    pfw_cursor_close(cursor);
    pfw_plan_close(plan);
}

static void a_run_is_usable_after_a_cursor_is_closed_early(void **state)
{
    pfw_plan *plan = pfw_plan_open(NULL);
    const pfw_table *batch;
    pfw_cursor *cursor;

    (void)state;
    for (int batches = 0; batches < 3; batches++) {
        assert_int_equal(pfw_cursor_open(run, plan, &cursor, &error), PFW_OK);
        for (int at = 0; at < batches; at++)
            assert_int_equal(pfw_cursor_next(cursor, &batch, &error), PFW_OK);
        pfw_cursor_close(cursor);
    }
    pfw_plan_aggregate(plan, COUNT);
    expect(plan, "count\n30000\n");
}

static void a_plan_is_written_in_a_format(void **state)
{
    FILE *file = tmpfile();
    pfw_output output = {.format = PFW_FORMAT_JSON, .descriptor = fileno(file)};
    pfw_plan *plan = pfw_plan_open(NULL);
    char text[128] = "";

    (void)state;
    pfw_plan_limit(plan, 2);
    pfw_plan_project(plan, "cat");
    pfw_plan_project(plan, "size");
    pfw_plan_project(plan, "args.x");
    assert_int_equal(pfw_output_plan(&output, run, plan, NULL, &error), PFW_OK);
    assert_true(pread(output.descriptor, text, sizeof text - 1, 0) > 0);
    assert_string_equal(text, "{\"cat\":\"c\",\"size\":null,\"args.x\":0.5}\n"
                              "{\"cat\":\"c\",\"size\":null,\"args.x\":1.5}\n");

    output.format = PFW_FORMAT_CHROME;
    assert_int_equal(pfw_output_plan(&output, run, plan, NULL, &error), PFW_USAGE);
    pfw_plan_close(plan);
    fclose(file);
}

static void check_digits(int64_t value)
{
    char got[PFW_NUMBER_ROOM + 1];
    pfw_buffer wanted = {0};

    for (int scale = 0; scale <= PFW_MOST_SCALE; scale++) {
        pfw_decimal number = pfw_decimal_of(value);

        number.exponent -= value ? scale : 0;
        wanted.length = 0;
        pfw_decimal_write(&wanted, number);
        *pfw_put_decimal(got, value, (uint64_t)pfw_power_of_ten(scale)) = '\0';
        assert_string_equal(got, pfw_buffer_string(&wanted));
    }
    pfw_buffer_free(&wanted);
}

static void numbers_are_spelled_as_decimals_are(void **state)
{
    (void)state;
    for (int64_t value = -100; value < 11000; value++)
        check_digits(value);
    for (int power = 0; power <= PFW_MOST_SCALE; power++) {
        for (int near = -1; near <= 1; near++)
            check_digits(pfw_power_of_ten(power) + near);
    }
    for (int64_t value = INT64_MAX; value; value = -(value / 7 * 6))
        check_digits(value);
    check_digits(INT64_MIN);
}

static uint64_t memory_of_rank(unsigned count_on_node, uint64_t chosen_bytes)
{
    const pfw_run_options before = run->options;
    pfw_plan *plan = pfw_plan_open(NULL);

    pfw_plan_sort(plan, "dur", PFW_ASCENDING);
    run->options.peers = &(pfw_peers){.count_on_node = count_on_node};
    run->options.memory_bytes = chosen_bytes;

    uint64_t bytes = pfw_operator_memory(run, plan);

    run->options = before;
    pfw_plan_close(plan);
    return bytes;
}

/* A ulimit is each rank's own, so the ranks are many enough for their share to be the lower one. */
static void the_ranks_of_a_node_share_its_memory_unless_a_size_is_given(void **state)
{
    const unsigned ranks = 4096;
    const uint64_t chosen_bytes = UINT64_C(1) << 30;
    uint64_t node_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);

    (void)state;
    assert_in_range(memory_of_rank(ranks, 0), 1, node_bytes / ranks);
    assert_true(memory_of_rank(2 * ranks, 0) < memory_of_rank(ranks, 0));
    assert_int_equal(memory_of_rank(ranks, chosen_bytes), memory_of_rank(1, chosen_bytes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_come_in_the_order_of_their_keys),
        cmocka_unit_test(groups_can_be_grouped_again),
        cmocka_unit_test(a_limit_comes_before_what_follows_it),
        cmocka_unit_test(values_are_columns_and_keys),
        cmocka_unit_test(a_set_can_be_large),
        cmocka_unit_test(groups_can_be_filtered),
        cmocka_unit_test(a_second_sort_keeps_the_order_of_lines_that_tie),
        cmocka_unit_test(a_table_is_a_source),
        cmocka_unit_test(mistakes_are_told_when_the_plan_runs),
        cmocka_unit_test(a_check_knows_the_types_of_aggregates),
        cmocka_unit_test(a_step_may_name_a_part_of_the_file),
        cmocka_unit_test(a_cursor_gives_every_row_once_and_interns_nothing),
        cmocka_unit_test(a_run_is_usable_after_a_cursor_is_closed_early),
        cmocka_unit_test(a_plan_is_written_in_a_format),
        cmocka_unit_test(the_ranks_of_a_node_share_its_memory_unless_a_size_is_given),
        cmocka_unit_test(numbers_are_spelled_as_decimals_are),
    };

    return cmocka_run_group_tests(tests, open_run, close_run);
}
