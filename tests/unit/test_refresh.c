/* pfw_run_refresh, which does not sleep, so it can be polled often enough to merge extents. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <unistd.h>

#include "model/run.h"
#include "pfw/pfw.h"

enum {
    POLLS = 500,
    FIRST_US = 1000,
    MOST_EXTENTS = 24
};

static char path[] = "/tmp/pfw-refresh-XXXXXX.pfw";
static pfw_error error;

/* Each event has a file of its own, which is declared just before it. */
static void write_event(const char *mode, int start_us)
{
    FILE *file = fopen(path, mode);

    assert_non_null(file);
    fprintf(
        file,
        "{\"name\":\"FH\",\"pid\":1,\"ph\":\"M\",\"args\":{\"name\":\"/%d\",\"value\":\"%016d\"}}\n"
        "{\"name\":\"read\",\"pid\":1,\"ts\":%d,\"ph\":\"X\",\"args\":{\"fhash\":\"%016d\"}}\n",
        start_us, start_us, start_us, start_us);
    assert_int_equal(fclose(file), 0);
}

static void expect_refresh(pfw_run *run, bool is_changed)
{
    bool has_changed;

    assert_int_equal(pfw_run_refresh(run, &has_changed, &error), PFW_OK);
    assert_int_equal(has_changed, is_changed);
}

static void expect_files(pfw_run *run, int count)
{
    const pfw_query query = {.aggregates = "count,distinct:file,slashes=sum(dir(file) == '/')"};
    pfw_table *table;

    assert_int_equal(pfw_query_collect(run, &query, &table, NULL, &error), PFW_OK);
    for (size_t column = 0; column < table->column_count; column++)
        assert_int_equal(table->columns[column].cells[0], count);
    pfw_table_close(table);
}

static void a_run_keeps_its_origin_and_few_extents_over_many_polls(void **state)
{
    const pfw_run_options options = {.no_index = true};
    pfw_table *lines;
    pfw_run *run;

    (void)state;
    assert_int_equal(close(mkstemps(path, strlen(".pfw"))), 0);
    assert_int_equal(pfw_run_open((const char *[]){path}, 1, &options, &run, &error), PFW_OK);
    for (int poll = 0; poll < POLLS; poll++) {
        write_event("a", FIRST_US - poll);
        expect_refresh(run, true);
        assert_in_range(pfw_run_record(run, 0)->extent_count, 1, MOST_EXTENTS);
        if (poll % 50 == 0)
            expect_files(run, poll + 1);
    }
    expect_refresh(run, false);
    expect_files(run, POLLS);

    /* A question that finds a trace rewritten opens the index again. */
    write_event("w", 1);
    assert_int_equal(pfw_query_collect(run, &(pfw_query){.lines = true}, &lines, NULL, &error),
                     PFW_OK);
    assert_int_equal(lines->row_count, 1);
    pfw_table_close(lines);
    assert_int_equal(pfw_run_describe(run)->origin_ns, FIRST_US * 1000);

    write_event("a", 2);
    expect_refresh(run, true);
    expect_files(run, 2);
    assert_int_equal(pfw_run_describe(run)->origin_ns, FIRST_US * 1000);
    pfw_run_close(run);
    assert_int_equal(unlink(path), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_keeps_its_origin_and_few_extents_over_many_polls),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
