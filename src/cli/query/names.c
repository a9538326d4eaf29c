#include "cli/query/names.h"

#include <sys/stat.h>

#include "cli/probe.h"
#include "exec/plan.h"
#include "exec/sensitivity.h"
#include "expr/expression.h"
#include "expr/known_values.h"

enum {
    MAX_EXAMINED_WORDS = 64,
    /* Up to these, listing the keys of a run's arguments costs less than looking for one event. */
    FEW_FILES = 64,
    FEW_CHUNKS = 1 << 18,
};

static bool names_a_file(const pfw_words *paths)
{
    struct stat status;

    for (size_t i = 0; i < paths->count; i++) {
        if (stat(paths->items[i], &status) == 0 && !S_ISDIR(status.st_mode))
            return true;
    }
    return false;
}

void pfw_warn_of_missing_names(pfw_tool *tool, pfw_run *run, const pfw_question *question)
{
    pfw_plan *shown = pfw_plan_extend(question->plan);

    if (question->output.format == PFW_FORMAT_LINES)
        pfw_plan_keep_lines(shown);

    pfw_field_set used = shown ? pfw_plan_fields(shown) : 0;
    bool uses_files = used & PFW_FIELD_BIT(PFW_FIELD_FILE);
    bool uses_hosts = used & (PFW_FIELD_BIT(PFW_FIELD_HOST) | PFW_FIELD_BIT(PFW_FIELD_PROCESS));

    pfw_plan_close(shown);
    if (!(uses_files || uses_hosts) || !names_a_file(&tool->words))
        return;

    if ((uses_files && pfw_probe_any(run, "file", "#*")) ||
        (uses_hosts && pfw_probe_any(run, "host", "#*")))
        pfw_tool_warn(tool, "some names are missing and show as #HASH. Other files of the job may "
                            "declare them: name its folder, and narrow it with --trace GLOB");
}

typedef struct {
    pfw_tool *tool;
    pfw_run *run;
    unsigned examined;
} name_check;

static void examine_word(name_check *check, pfw_field field, pfw_bytes word)
{
    pfw_suggestions nearest = {.typed = word};
    pfw_buffer advice = {0};

    if (++check->examined > MAX_EXAMINED_WORDS || pfw_run_knows_value(check->run, field.id, word))
        return;

    pfw_run_suggest_value(check->run, field.id, &nearest);
    pfw_suggestions_write(&advice, &nearest);
    if (nearest.count && pfw_buffer_string(&advice))
        pfw_tool_warn(check->tool, "no event has the %s '%.*s'%s", field.name,
                      pfw_quoted_length(word), word.data, advice.data);
    pfw_buffer_free(&advice);
}

static void examine_list(name_check *check, pfw_field field, pfw_bytes list)
{
    const char *item = list.data;

    if (pfw_run_knows_value(check->run, field.id, list))
        return;
    do {
        size_t length = strcspn(item, ",");

        if (strcspn(item, "*?[") >= length)
            examine_word(check, field, (pfw_bytes){item, length});
        item += length;
    } while (*item++);
}

static void examine_names(name_check *check, const pfw_expression *node)
{
    bool is_of_names = node->field.id == PFW_FIELD_NAME || node->field.id == PFW_FIELD_CAT;

    if (node->is_built_in || check->examined >= MAX_EXAMINED_WORDS)
        return;

    if (node->field.id == PFW_FIELD_INSIDE)
        examine_list(check, pfw_field_of(PFW_FIELD_NAME),
                     pfw_bytes_of(pfw_field_operand(node->field)));
    else if (is_of_names && node->op == PFW_OP_LIST)
        examine_list(check, node->field, node->text);
    else if (is_of_names && node->op == PFW_OP_COMPARE &&
             (node->orders == PFW_EQUAL || pfw_is_inequality(node->orders)))
        examine_word(check, node->field, node->text);
    for (const pfw_expression *child = node->children; child; child = child->next)
        examine_names(check, child);
}

void pfw_warn_of_near_names(pfw_tool *tool, pfw_run *run)
{
    name_check check = {.tool = tool, .run = run};

    examine_names(&check, pfw_selection_expression(tool->selection));
}

static void examine_key(pfw_tool *tool, const pfw_table *keys, pfw_field field)
{
    pfw_buffer advice = {0};

    if (!pfw_probe_find_key(keys, field, &advice) && pfw_buffer_string(&advice))
        pfw_tool_warn(tool, "no event has the field %s%s", field.name, advice.data);
    pfw_buffer_free(&advice);
}

/* Listing the keys opens every extent, which one event with the argument makes needless. */
static bool is_surely_present(pfw_run *run, const char *key)
{
    pfw_buffer test = {0};

    pfw_buffer_format(&test, "has('args.%s')", key);
    bool is_present = pfw_buffer_string(&test) && pfw_probe_any(run, "where", test.data);
    pfw_buffer_free(&test);
    return is_present;
}

typedef struct {
    pfw_tool *tool;
    pfw_run *run;
    pfw_table *keys; /* the run's, once they are needed */
} argument_check;

static void examine_field(void *context, pfw_field field)
{
    argument_check *check = context;
    const pfw_run_facts *facts = pfw_run_describe(check->run);
    const char *key = pfw_field_key_read(field);
    bool is_large = facts->files > FEW_FILES || facts->chunks > FEW_CHUNKS;

    if (!key || (!check->keys && is_large && is_surely_present(check->run, key)))
        return;
    if (check->keys || (check->keys = pfw_probe_keys(check->run)))
        examine_key(check->tool, check->keys, field);
}

void pfw_warn_of_absent_arguments(pfw_tool *tool, pfw_run *run, const pfw_plan *plan)
{
    argument_check check = {tool, run, NULL};

    pfw_plan_visit_fields(plan, examine_field, &check);
    pfw_table_close(check.keys);
}
