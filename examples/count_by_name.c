/* Prints the calls and the total time of each POSIX function in a run.
 *
 *     cc count_by_name.c $(pkg-config --cflags --libs pfw) -o count_by_name
 *     ./count_by_name run/
 */
#include <inttypes.h>
#include <stdio.h>

#include <pfw/pfw.h>

static void print_rows(const pfw_table *table)
{
    for (size_t row = 0; row < table->row_count; row++) {
        pfw_bytes name = pfw_texts_get(table->texts, table->columns[0].cells[row]);
        pfw_cell calls = table->columns[1].cells[row];
        pfw_cell sum_ns = table->columns[2].cells[row];

        printf("%s: %" PRId64 " calls", name.data, calls);
        if (pfw_cell_is_integer(sum_ns))
            printf(", %.3f ms", (double)sum_ns / 1e6);
        printf("\n");
    }
}

/* A trace that is cut or cannot be read does not fail a call, so say what the answer lacks. */
static void print_problem(void *context, const pfw_problem *problem)
{
    (void)context;
    fprintf(stderr, "%s: %s\n", problem->path, problem->cause);
}

int main(int argc, char **argv)
{
    pfw_run *run = NULL;
    pfw_selection *posix = NULL;
    pfw_table *table = NULL;
    pfw_error error;
    pfw_status status = pfw_run_open((const char *const *)argv + 1, (size_t)argc - 1,
                                     &(pfw_run_options){0}, &run, &error);

    if (status == PFW_OK)
        status = pfw_selection_open(&posix, &error);
    if (status == PFW_OK)
        status = pfw_selection_add(posix, "cat", "POSIX", &error);
    if (status == PFW_OK) {
        pfw_query query = {.selection = posix, .group_by = "name", .aggregates = "count,sum:dur"};

        status = pfw_query_collect(run, &query, &table, NULL, &error);
    }

    if (status == PFW_OK) {
        print_rows(table);
        pfw_run_problems(run, print_problem, NULL);
    } else {
        fprintf(stderr, "%s\n", error.message);
    }

    bool is_whole = status == PFW_OK && pfw_run_describe(run)->failed_files == 0;

    pfw_table_close(table);
    pfw_selection_close(posix);
    pfw_run_close(run);
    return is_whole ? 0 : 1;
}
