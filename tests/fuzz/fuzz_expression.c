/* Any question is answered or refused, and no answer depends on how the index helps. Each line of
 * the input is an answering flag of pfw-query and its value, as in "sort -dur". */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/io.h"
#include "pfw/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    MOST_STAGES = 4,
    ROUNDS = 6,
    CHUNK_BYTES = 1500, /* about a round, so that chunks have different bounds */
    BUCKET_NS = 700000
};

/* Arguments of every kind, with numbers at the limits of a cell, a double and a decimal. */
static const char *const VALUES[] = {"0",
                                     "-7",
                                     "2.5",
                                     "\"Word\"",
                                     "4096",
                                     "0.125",
                                     "\"0x10\"",
                                     "\"\"",
                                     "null",
                                     "\"16\"",
                                     "1e40",
                                     "[1]",
                                     "-9007199254740993",
                                     "1e-12",
                                     "9223372036854775807"};
static const char *const FILES[] = {"/data/a/img_01.npz", "/data/b/IMG_2.NPZ", "log", "/.rc",
                                    "/x/"};

static char path[PATH_MAX];

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void begin_event(FILE *file, const char *name, const char *cat, int round, int start,
                        int dur)
{
    fprintf(file,
            "{\"name\":\"%s\",\"cat\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":1,\"ts\":%d,"
            "\"dur\":%d,\"args\":{",
            name, cat, 1 + round % 2, 1000 * round + start, dur);
}

static void write_round(FILE *file, int round)
{
    const char *name = FILES[(size_t)round % PFW_COUNT_OF(FILES)];

    begin_event(file, "open", "POSIX", round, 2, 1);
    fprintf(file, "\"fname\":\"%s\",\"ret\":3}}\n", name);
    for (int at = 0; at < 4; at++) {
        begin_event(file, "read", "POSIX", round, 10 + 100 * at, at * round * 3);
        fprintf(file, "\"fname\":\"%s\",\"fd\":3,\"ret\":%d,\"count\":4096,\"x\":%s}}\n", name,
                (at << 2 * round) - 1, VALUES[(size_t)(4 * round + at) % PFW_COUNT_OF(VALUES)]);
    }
    begin_event(file, "compute", "compute", round, 500, 7 << round);
    fprintf(file, "\"loss\":%d.25,\"n\":%d}}\n", 3 - round, round - 2);
    begin_event(file, "epoch", "pipeline", round, 0, 900);
    fprintf(file, "\"epoch\":%d}}\n", round / 2);
}

static void remove_trace(void)
{
    unlink(path);
}

static pfw_run *the_run(void)
{
    static const pfw_run_options options = {
        .threads = 1, .chunk_bytes = CHUNK_BYTES, .no_index = true};
    static pfw_run *run;
    pfw_error error;

    if (run)
        return run;
    snprintf(path, sizeof path, "%s/pfw-fuzz-XXXXXX.pfw", pfw_temporary_folder());

    FILE *file = fdopen(mkstemps(path, (int)strlen(".pfw")), "w");

    require(file && atexit(remove_trace) == 0);
    for (int round = 0; round < ROUNDS; round++)
        write_round(file, round);
    require(fclose(file) == 0);
    require(pfw_run_open((const char *[]){path}, 1, &options, &run, &error) == PFW_OK);
    return run;
}

static void set_flag(pfw_stage *stage, const char *flag, const char *value)
{
    const struct {
        const char *flag;
        const char **value;
    } lists[] = {{"where", &stage->where},    {"group-by", &stage->group_by},
                 {"agg", &stage->aggregates}, {"having", &stage->having},
                 {"sort", &stage->sort},      {"per", &stage->per},
                 {"fields", &stage->fields}};

    for (size_t at = 0; at < PFW_COUNT_OF(lists); at++) {
        if (strcmp(flag, lists[at].flag) == 0)
            *lists[at].value = value;
    }
    if (strcmp(flag, "bucket") == 0)
        stage->bucket_ns = BUCKET_NS;
    if (strcmp(flag, "limit") == 0) {
        stage->limited = true;
        stage->limit = value ? (unsigned char)*value % 16 : 0;
    }
}

static size_t read_stages(char *lines, pfw_stage *stages)
{
    size_t count = 1;

    while (lines) {
        char *value = strsep(&lines, "\n");
        const char *flag = strsep(&value, " ");

        count += strcmp(flag, "then") == 0 && count < MOST_STAGES;
        set_flag(&stages[count - 1], flag, value);
    }
    return count;
}

/* NULL if it is refused. */
static pfw_table *answer(const pfw_stage *stages, size_t count)
{
    pfw_plan *plan = pfw_plan_open_stages(NULL, stages, count);
    pfw_table *table = NULL;
    pfw_error error;
    pfw_status status = pfw_plan_collect(the_run(), plan, &table, NULL, &error);

    require(status == PFW_OK || status == PFW_USAGE);
    pfw_plan_close(plan);
    return table;
}

/* Both are of one pool, so equal values have equal cells. Closes them. */
static void compare(pfw_table *first, pfw_table *second)
{
    if (first && second) {
        require(first->row_count == second->row_count &&
                first->column_count == second->column_count);
        for (size_t at = 0; first->row_count && at < first->column_count; at++)
            require(memcmp(first->columns[at].cells, second->columns[at].cells,
                           first->row_count * sizeof(pfw_cell)) == 0);
    }
    pfw_table_close(first);
    pfw_table_close(second);
}

/* A filter prunes and has its own tests of fields. As a value, the test is computed for each row.
 */
static void compare_with_value(const char *test)
{
    pfw_buffer sum = {0};

    pfw_buffer_format(&sum, "n=sum(if(%s, 1, 0))", test);
    compare(answer(&(pfw_stage){.where = test, .aggregates = "count"}, 1),
            answer(&(pfw_stage){.aggregates = pfw_buffer_string(&sum)}, 1));
    pfw_buffer_free(&sum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* After a limit, nothing is pruned, and nothing is answered from summaries or value counts. */
    pfw_stage stages[1 + MOST_STAGES] = {{.limited = true, .limit = INT_MAX}};
    char *text = strndup((const char *)data, size);
    bool has_wildcard = strstr(text, "args.*"); /* its columns follow the scan's own selection */
    size_t count = read_stages(text, stages + 1);

    compare(answer(stages + 1, count), has_wildcard ? NULL : answer(stages, 1 + count));
    if (stages[1].where)
        compare_with_value(stages[1].where);
    free(text);
    return 0;
}
