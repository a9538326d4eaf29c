#include "expr/selection.h"

#include "base/suggest.h"
#include "expr/typed.h"
#include "expr/view.h"

struct pfw_selection {
    pfw_builder builder;
    pfw_flag_set flags;
    pfw_terms required;
    PFW_ARRAY(pfw_setting) settings;
    const pfw_selection *original;
    pfw_expression root;
    bool counters;
    bool has_event_view;
    bool has_counter_view;
};

static const pfw_expression EVERYTHING = {.op = PFW_OP_AND};

pfw_status pfw_selection_narrow(const pfw_selection *original, pfw_selection **selection,
                                pfw_error *error)
{
    *selection = calloc(1, sizeof **selection);
    if (!*selection)
        return pfw_fail_memory(error);

    (*selection)->original = original;
    (*selection)->root = *pfw_selection_expression(original);
    (*selection)->counters = pfw_selection_counters(original);
    return PFW_OK;
}

pfw_status pfw_selection_open(pfw_selection **selection, pfw_error *error)
{
    return pfw_selection_narrow(NULL, selection, error);
}

void pfw_selection_close(pfw_selection *selection)
{
    if (!selection)
        return;
    pfw_builder_free(&selection->builder);
    free(selection->settings.items);
    free(selection);
}

static pfw_status join_tests(pfw_selection *selection, pfw_error *error)
{
    const pfw_expression *original = pfw_selection_expression(selection->original);
    bool is_conjunction = original->op == PFW_OP_AND;
    pfw_terms conjuncts = {0};

    for (const pfw_expression *test = selection->required.first; test; test = test->next) {
        pfw_expression *copy;

        PFW_TRY(pfw_build_copy(&selection->builder, *test, &copy, error));
        pfw_terms_add(&conjuncts, copy);
    }
    PFW_TRY(pfw_flag_set_join(&selection->builder, &selection->flags, &conjuncts, error));

    /* The original's conjuncts are shared as the tail of the list, and are never written. */
    conjuncts.last->next = is_conjunction ? original->children : original;
    selection->root = conjuncts.first->next
                          ? (pfw_expression){.op = PFW_OP_AND, .children = conjuncts.first}
                          : *conjuncts.first;
    return PFW_OK;
}

static pfw_status add_test(pfw_selection *selection, pfw_flag flag, pfw_expression *test,
                           pfw_error *error)
{
    pfw_terms_add(&selection->flags.values[flag], test);
    return join_tests(selection, error);
}

pfw_builder *pfw_selection_builder(pfw_selection *selection)
{
    return &selection->builder;
}

void pfw_selection_take_counters(pfw_selection *selection)
{
    selection->counters = true;
}

static pfw_status check_fields(const pfw_expression *test, pfw_arena *storage, pfw_error *error)
{
    pfw_field unused;

    if (test->field.id == PFW_FIELD_ARGUMENT && !test->field.key)
        return pfw_field_parse(pfw_bytes_of(test->field.name), storage, &unused, error);
    for (const pfw_expression *child = test->children; child; child = child->next)
        PFW_TRY(check_fields(child, storage, error));
    return PFW_OK;
}

pfw_status pfw_selection_require(pfw_selection *selection, const pfw_expression *test,
                                 pfw_error *error)
{
    PFW_TRY(pfw_builder_status(&selection->builder, error));
    if (!test)
        return pfw_fail_memory(error);
    PFW_TRY(check_fields(test, &selection->builder.storage, error));
    return pfw_selection_require_columns(selection, test, error);
}

pfw_status pfw_selection_require_columns(pfw_selection *selection, const pfw_expression *test,
                                         pfw_error *error)
{
    pfw_expression *copy;

    PFW_TRY(pfw_build_copy(&selection->builder, *test, &copy, error));
    copy->next = NULL;
    pfw_terms_add(&selection->required, copy);
    return join_tests(selection, error);
}

static pfw_status add_view(pfw_selection *selection, pfw_setting *setting, pfw_error *error)
{
    pfw_view view;

    PFW_TRY(pfw_view_load(&selection->builder, setting->value, &view, error));
    if (view.counters ? selection->has_event_view : selection->has_counter_view)
        return pfw_fail(error, PFW_USAGE, "either every view selects counters, or none");

    selection->has_counter_view = view.counters;
    selection->has_event_view = !view.counters;
    selection->counters |= view.counters;
    setting->document = view.document;
    return add_test(selection, PFW_FLAG_VIEW, view.test, error);
}

static pfw_status apply(pfw_selection *selection, pfw_setting *setting, const char *value,
                        pfw_error *error)
{
    pfw_expression *test;

    if (setting->flag == PFW_FLAG_COUNTERS && value)
        return pfw_fail(error, PFW_USAGE, "counters takes no value");
    if (setting->flag == PFW_FLAG_COUNTERS) {
        selection->counters = true;
        return PFW_OK;
    }
    if (!value)
        return pfw_fail(error, PFW_USAGE, "%s needs a value", PFW_FLAG_NAMES[setting->flag]);

    setting->value = pfw_arena_copy(&selection->builder.storage, pfw_bytes_of(value));
    if (!setting->value)
        return pfw_fail_memory(error);
    if (setting->flag == PFW_FLAG_VIEW)
        return add_view(selection, setting, error);

    PFW_TRY(pfw_flag_parse(&selection->builder, setting->flag, value, &test, error));
    return add_test(selection, setting->flag, test, error);
}

pfw_status pfw_selection_add(pfw_selection *selection, const char *flag, const char *value,
                             pfw_error *error)
{
    size_t chosen;

    PFW_TRY(pfw_choose("selection flag", pfw_bytes_of(flag), PFW_FLAG_NAMES, &chosen, error));
    if (!PFW_RESERVE(selection->settings, selection->settings.count + 1))
        return pfw_fail_memory(error);

    pfw_setting setting = {.flag = (pfw_flag)chosen};

    PFW_TRY(apply(selection, &setting, value, error));
    selection->settings.items[selection->settings.count++] = setting;
    return PFW_OK;
}

const pfw_expression *pfw_selection_expression(const pfw_selection *selection)
{
    return selection ? &selection->root : &EVERYTHING;
}

bool pfw_selection_counters(const pfw_selection *selection)
{
    return selection && selection->counters;
}

const pfw_setting *pfw_selection_settings(const pfw_selection *selection, size_t *count)
{
    *count = selection ? selection->settings.count : 0;
    return selection ? selection->settings.items : NULL;
}
