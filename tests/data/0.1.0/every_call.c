/* Makes each call that release 0.1.0 declared, on the run in the folder `run`. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <pfw/pfw.h>
#include <pfw/report.h>

static const char *const PATHS[] = {"run"};
static pfw_error error;

static void check(pfw_status status)
{
    if (status != PFW_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void print_problem(void *context, const pfw_problem *problem)
{
    (void)context;
    printf("problem %d: %s\n", (int)problem->kind, problem->cause);
}

static pfw_status print_table(void *context, unsigned worker, const pfw_table *table,
                              pfw_error *unused)
{
    (void)context;
    (void)worker;
    (void)unused;
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t at = 0; at < table->column_count; at++) {
            const pfw_column *column = &table->columns[at];
            pfw_cell cell = column->cells[row];

            printf("%s(%d)=", column->name, (int)column->type);
            if (pfw_type_is_real(column->type))
                printf("%.9g ", pfw_cell_real(cell));
            else if (pfw_cell_is_text(cell))
                printf("%s ", pfw_texts_get(table->texts, cell).data);
            else
                printf("%" PRId64 " ", cell);
        }
        if (table->lines)
            printf("%.*s", (int)table->lines[row].length, table->lines[row].data);
        printf("\n");
    }
    return PFW_OK;
}

static void query(pfw_run *run, const pfw_selection *selection)
{
    const pfw_query events = {selection,      "start,file,args.ret", true,
                              .sort = "-dur", .limited = true,       .limit = 3};
    const pfw_query groups = {selection, .group_by = "name", .bucket_ns = INT64_C(30000000000),
                              .aggregates = "count,mean:size,p99:dur", .approximate = true};
    pfw_query_stats stats;
    pfw_table *table;

    check(pfw_query_check(&events, &error));
    check(pfw_query_run(run, &events, &(pfw_sink){.emit = print_table}, &stats, &error));
    printf("%" PRIu64 " rows, %" PRIu64 " files\n", stats.rows, stats.files.total);

    check(pfw_query_collect(run, &groups, &table, &stats, &error));
    check(print_table(NULL, 0, table, &error));
    printf("%" PRIu64 " groups, %d\n", stats.groups, table->texts == pfw_run_texts(run));
    pfw_table_close(table);
}

static void report(pfw_run *run, const pfw_selection *selection)
{
    const pfw_report_options options = {"histogram", selection, .field = "size"};
    pfw_report *made;

    check(pfw_report_check(&options, &error));
    check(pfw_report_run(run, NULL, &options, &made, &error));
    printf("%s, and %s has %s\n", pfw_report_name(0), made->tables->report, made->tables->name);
    check(print_table(NULL, 0, made->tables->table, &error));
    pfw_report_close(made);
}

static void maintain(const pfw_run_options *options)
{
    pfw_index_state state;
    pfw_run_facts facts;
    uint64_t removed_bytes;

    check(pfw_index_status(PATHS, 1, options, print_problem, &state, &error));
    check(pfw_index_verify(PATHS, 1, options, print_problem, &facts, &error));
    check(pfw_index_clean(PATHS, 1, options, &removed_bytes, &error));
    printf("%" PRIu64 " stale, %" PRIu64 " bytes of text, %d\n", state.stale_files,
           facts.text_bytes, removed_bytes > 0);
}

int main(void)
{
    const pfw_run_options options = {2, "indexes", .must_store = true};
    pfw_selection *selection;
    pfw_run *run;

    check(pfw_run_open(PATHS, 1, &options, &run, &error));
    pfw_run_problems(run, print_problem, NULL);

    const pfw_run_facts *facts = pfw_run_describe(run);

    printf("%" PRIu64 " events from %" PRId64 " to %" PRId64 " on %u threads\n", facts->events,
           facts->origin_ns, facts->last_ns, facts->threads);

    check(pfw_selection_open(&selection, &error));
    check(pfw_selection_add(selection, "name", "read,write", &error));
    printf("status %d\n", (int)pfw_selection_add(selection, "ts", "soon", &error));
    check(pfw_selection_save(selection, "view.json", &error));
    check(pfw_selection_add(selection, "view", "view.json", &error));

    query(run, selection);
    report(run, selection);
    pfw_selection_close(selection);
    pfw_run_close(run);
    maintain(&options);
    return 0;
}
