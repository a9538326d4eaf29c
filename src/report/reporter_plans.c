/* The parts of plans that several reports share. */
#include "report/reporter.h"

static const pfw_expression *narrow(pfw_reporter *reporter, const pfw_expression *test,
                                    const pfw_expression *more)
{
    return test ? pfw_expr_and(&reporter->tests, test, more) : more;
}

const pfw_expression *pfw_reporter_roles(pfw_reporter *reporter, pfw_roles roles)
{
    const pfw_table *totals = reporter->totals;
    pfw_bytes *names = pfw_arena_room(&reporter->scratch, totals->row_count + 1, sizeof *names);
    pfw_bytes *cats = pfw_arena_room(&reporter->scratch, totals->row_count + 1, sizeof *cats);
    size_t name_count = 0;
    size_t cat_count = 0;

    reporter->failed |= !names || !cats;
    for (size_t row = 0; names && cats && (roles & reporter->roles) && row < totals->row_count;
         row++) {
        pfw_cell cat = pfw_cell_at(totals, PFW_TOTALS_CAT, row);

        if (!(roles & 1U << pfw_totals_role(reporter, row)))
            continue;
        names[name_count++] =
            pfw_texts_get(reporter->texts, pfw_cell_at(totals, PFW_TOTALS_NAME, row));
        if (cat != PFW_MISSING)
            cats[cat_count++] = pfw_texts_get(reporter->texts, cat);
    }

    const pfw_expression *test = pfw_expr_in(&reporter->tests, "name", names, name_count);

    /* DLIO's older names need no category. */
    return cat_count < name_count
               ? test
               : narrow(reporter, test, pfw_expr_in(&reporter->tests, "cat", cats, cat_count));
}

const pfw_expression *pfw_reporter_among(pfw_reporter *reporter, const char *field,
                                         const pfw_table *table, size_t column)
{
    pfw_bytes *texts = pfw_arena_room(&reporter->scratch, table->row_count + 1, sizeof *texts);
    size_t count = 0;

    reporter->failed |= !texts;
    for (size_t row = 0; texts && row < table->row_count; row++)
        if (pfw_cell_is_text(pfw_cell_at(table, column, row)))
            texts[count++] = pfw_texts_get(table->texts, pfw_cell_at(table, column, row));
    return pfw_expr_in(&reporter->tests, field, texts, count);
}

const pfw_expression *pfw_reporter_keep_span(pfw_reporter *reporter, const pfw_expression *test)
{
    const pfw_run_facts *facts = pfw_run_describe(reporter->run);

    if (facts->origin_ns == PFW_MISSING || pfw_selection_counters(reporter->options->selection) ||
        (!facts->stray_events && facts->first_ns >= facts->origin_ns))
        return test;
    return narrow(reporter, test,
                  pfw_expr_between(&reporter->tests, "ts", facts->origin_ns, facts->last_ns));
}

pfw_status pfw_reporter_keep_single(pfw_reporter *reporter, const pfw_selection *selection,
                                    const pfw_expression **test, pfw_error *error)
{
    if (pfw_run_describe(reporter->run)->aggregated_calls == 0)
        return PFW_OK;

    const pfw_expression *is_aggregated =
        pfw_expr_is(&reporter->tests, "kind", PFW_LITERAL("aggregated"));
    pfw_plan *plan = pfw_plan_open(selection);
    pfw_table *calls;

    pfw_plan_filter(plan, narrow(reporter, *test, is_aggregated));
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &calls, error));
    reporter->left_out += (uint64_t)pfw_reporter_wide(reporter, pfw_cell_at(calls, 0, 0));
    *test = narrow(reporter, *test, pfw_expr_not(&reporter->tests, is_aggregated));
    return PFW_OK;
}

pfw_status pfw_reporter_folders_are_jobs(pfw_reporter *reporter, bool *are_jobs, pfw_error *error)
{
    const pfw_stage stages[] = {
        {.group_by = "rank,run_dir", .aggregates = "count"},
        {.group_by = "rank", .aggregates = "folders=count"},
        {.aggregates = "most=coalesce(max(if(has(rank), folders)), max(folders))"}};
    pfw_table *most;

    PFW_TRY(pfw_reporter_ask(
        reporter,
        pfw_plan_add_stages(pfw_reporter_plan(reporter, NULL), stages, PFW_COUNT_OF(stages)), &most,
        error));
    *are_jobs = pfw_cell_at(most, 0, 0) > 1;
    return PFW_OK;
}

pfw_cell *pfw_reporter_add_column(pfw_reporter *reporter, pfw_table *copy, const char *name,
                                  pfw_type type)
{
    pfw_column *columns =
        pfw_arena_room(&reporter->scratch, copy->column_count + 1, sizeof *columns);
    pfw_cell *cells = pfw_arena_room(&reporter->scratch, copy->row_count + 1, sizeof *cells);

    if (!columns || !cells)
        return NULL;
    memcpy(columns, copy->columns, copy->column_count * sizeof *columns);
    columns[copy->column_count++] = (pfw_column){name, type, .cells = cells};
    copy->columns = columns;
    return cells;
}

pfw_cell *pfw_reporter_add_roles(pfw_reporter *reporter, pfw_table *copy)
{
    const pfw_cell *cats = pfw_column_named(copy, "cat")->cells;
    const pfw_cell *names = pfw_column_named(copy, "name")->cells;
    pfw_cell *roles = pfw_reporter_add_column(reporter, copy, "role", PFW_TYPE_ID);
    pfw_cell *generations = pfw_reporter_add_column(reporter, copy, "generation", PFW_TYPE_ID);
    pfw_class_cache known = {0};

    if (!roles || !generations)
        return NULL;
    for (size_t row = 0; row < copy->row_count; row++) {
        pfw_event_class found =
            pfw_run_classify_cached(&known, reporter->run, cats[row], names[row]);

        roles[row] = found.role;
        generations[row] = found.generation;
    }
    return roles;
}

void pfw_table_keep_first(pfw_table *table, size_t key_count)
{
    size_t kept = 0;

    for (size_t row = 0; row < table->row_count; row++) {
        bool is_first = kept == 0;

        for (size_t at = 0; at < key_count && !is_first; at++)
            is_first = pfw_cell_at(table, at, row) != pfw_cell_at(table, at, kept - 1);
        for (size_t at = 0; is_first && at < table->column_count; at++)
            table->columns[at].cells[kept] = pfw_cell_at(table, at, row);
        kept += is_first;
    }
    table->row_count = kept;
}

/* Only the order is asked for, since a section's columns can be named by the user. */
pfw_status pfw_reporter_sort(pfw_reporter *reporter, pfw_table *table, size_t column,
                             pfw_direction direction, pfw_error *error)
{
    pfw_column key = {"key", table->columns[column].type, .cells = table->columns[column].cells};
    pfw_table keys = {&key, 1, table->row_count, .texts = table->texts};
    pfw_cell *spare = pfw_reporter_add_column(reporter, &keys, "row", PFW_TYPE_ID);
    pfw_table *order;

    if (!spare)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < table->row_count; row++)
        spare[row] = (pfw_cell)row;

    pfw_plan *plan = pfw_plan_open_table(&keys);

    pfw_plan_sort(plan, "key", direction);
    pfw_plan_sort(plan, "row", PFW_ASCENDING);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &order, error));

    for (size_t at = 0; table->row_count > 0 && at < table->column_count; at++) {
        memcpy(spare, table->columns[at].cells, table->row_count * sizeof *spare);
        for (size_t row = 0; row < table->row_count; row++)
            table->columns[at].cells[row] = spare[pfw_cell_at(order, 1, row)];
    }
    return PFW_OK;
}
