#include "report/dlio/loop_tests.h"

#include "expr/field.h"

pfw_roles pfw_loop_compute_roles(const pfw_reporter *reporter)
{
    static const pfw_roles choices[] = {PFW_ROLE(COMPUTE), PFW_ROLE(STEP), PFW_ROLES_IN_COMPUTE};

    for (size_t at = 0; at < PFW_COUNT_OF(choices); at++)
        if (reporter->roles & choices[at])
            return choices[at];
    return 0;
}

unsigned pfw_loop_generation(const pfw_reporter *reporter, pfw_role role)
{
    const pfw_table *totals = reporter->role_totals;

    for (size_t row = 0; row < totals->row_count; row++)
        if (pfw_cell_at(totals, 0, row) == role)
            return (unsigned)pfw_cell_at(totals, 1, row);
    return 0;
}

static bool counts(const pfw_reporter *reporter, pfw_roles roles, size_t row)
{
    pfw_event_class found =
        pfw_run_classify(reporter->run, pfw_cell_at(reporter->totals, PFW_TOTALS_CAT, row),
                         pfw_cell_at(reporter->totals, PFW_TOTALS_NAME, row));

    return roles & 1U << found.role &&
           found.generation == pfw_loop_generation(reporter, found.role);
}

static const pfw_expression *no_event(pfw_reporter *reporter)
{
    return pfw_expr_join(&reporter->tests, PFW_OP_OR, NULL, 0);
}

/* Each name ends in a comma. Frees them. */
static const pfw_expression *inside_names(pfw_reporter *reporter, pfw_buffer *names)
{
    const char *list = pfw_reporter_keep(reporter, names);
    pfw_field field;
    pfw_error error;

    if (!*list)
        return no_event(reporter);
    if (pfw_field_inside((pfw_bytes){list, strlen(list) - 1}, &reporter->scratch, &field, &error) !=
        PFW_OK) {
        reporter->failed = true;
        return no_event(reporter);
    }
    return pfw_expr_between(&reporter->tests, field.name, 1, 1);
}

const pfw_expression *pfw_loop_inside(pfw_reporter *reporter, pfw_roles roles)
{
    pfw_buffer names = {0};

    for (size_t row = 0; row < reporter->totals->row_count; row++) {
        if (!counts(reporter, roles, row))
            continue;

        pfw_cell name = pfw_cell_at(reporter->totals, PFW_TOTALS_NAME, row);

        /* As a glob that can stand in a list. */
        for (const char *at = pfw_texts_get(reporter->texts, name).data; *at; at++)
            pfw_buffer_add_byte(&names, strchr(",*[\\", *at) ? '?' : *at);
        pfw_buffer_add_byte(&names, ',');
    }
    return inside_names(reporter, &names);
}

static const pfw_expression *named(pfw_reporter *reporter, pfw_roles roles)
{
    const pfw_table *totals = reporter->totals;
    pfw_builder *tests = &reporter->tests;
    pfw_bytes *names = pfw_arena_room(&reporter->scratch, totals->row_count + 1, sizeof *names);
    size_t count = 0;

    reporter->failed |= !names;
    for (size_t row = 0; names && row < totals->row_count; row++)
        if (counts(reporter, roles, row))
            names[count++] =
                pfw_texts_get(reporter->texts, pfw_cell_at(totals, PFW_TOTALS_NAME, row));
    return pfw_expr_and(tests, pfw_expr_in(tests, "name", names, count),
                        pfw_reporter_roles(reporter, roles));
}

const pfw_expression *pfw_loop_spans(pfw_reporter *reporter, pfw_roles roles)
{
    pfw_builder *tests = &reporter->tests;

    if (!(reporter->roles & roles))
        return no_event(reporter);

    const pfw_expression *all[] = {
        named(reporter, roles),
        pfw_expr_not(tests, pfw_expr_is(tests, "kind", PFW_LITERAL("aggregated"))),
        pfw_expr_between(tests, "dur", 0, INT64_MAX),
        pfw_expr_not(tests, pfw_loop_inside(reporter, roles)),
    };

    return pfw_reporter_keep_span(reporter,
                                  pfw_expr_join(tests, PFW_OP_AND, all, PFW_COUNT_OF(all)));
}

/* By the names that it can have, since the span itself need not be selected. */
const pfw_expression *pfw_loop_not_evaluating(pfw_reporter *reporter, const pfw_expression *test)
{
    pfw_buffer names = {0};

    if (!(reporter->roles & PFW_ROLE(EVALUATE)) && !reporter->options->selection)
        return test;
    pfw_phase_list_names(PFW_ROLE(EVALUATE), &names);
    return pfw_expr_and(&reporter->tests, test,
                        pfw_expr_not(&reporter->tests, inside_names(reporter, &names)));
}
