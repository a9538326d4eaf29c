#include "cli/query/names.h"

#include <sys/stat.h>

#include "cli/probe.h"
#include "query/expression.h"
#include "query/known_values.h"
#include "query/request.h"
#include "query/selection.h"

enum {
    MAX_EXAMINED_WORDS = 16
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

static bool is_tested(const pfw_expression *node, const char *field)
{
    for (const pfw_expression *child = node->children; child; child = child->next) {
        if (is_tested(child, field))
            return true;
    }
    return node->field.name && strcmp(node->field.name, field) == 0;
}

static bool is_used(const pfw_query *query, const char *field)
{
    const char *const lists[] = {query->fields, query->group_by, query->aggregates, query->sort};

    for (size_t i = 0; i < PFW_COUNT_OF(lists); i++) {
        if (lists[i] && strstr(lists[i], field))
            return true;
    }
    return is_tested(pfw_selection_expression(query->selection), field);
}

static bool shows_paths_anyway(const pfw_question *question)
{
    const pfw_query *query = &question->query;

    return question->output.format != PFW_FORMAT_LINES && !query->fields && !query->group_by &&
           !query->aggregates && !query->bucket_ns;
}

void pfw_warn_of_missing_names(pfw_tool *tool, pfw_run *run, const pfw_question *question)
{
    const pfw_query *query = &question->query;
    bool uses_files = is_used(query, "file") || shows_paths_anyway(question);
    bool uses_hosts = is_used(query, "host") || is_used(query, "process");

    if (!(uses_files || uses_hosts) || !names_a_file(&tool->words))
        return;

    if ((uses_files && pfw_probe_any(run, "file", "#*")) ||
        (uses_hosts && pfw_probe_any(run, "host", "#*")))
        pfw_tool_warn(tool, "some names are missing and show as #HASH. Other files of the job may "
                            "declare them: name its folder, and narrow it with --trace GLOB");
}

static bool run_lacks(pfw_run *run, pfw_field_id field, pfw_bytes word)
{
    pfw_error ignored;
    bool is_known = true;

    return pfw_run_knows_value(run, field, word, &is_known, &ignored) == PFW_OK && !is_known;
}

static void examine_word(pfw_tool *tool, pfw_run *run, pfw_field field, pfw_bytes word)
{
    pfw_suggestions nearest = {.typed = word};
    pfw_buffer advice = {0};

    if (strcspn(word.data, "*?[") < word.length || !run_lacks(run, field.id, word))
        return;

    pfw_run_suggest_value(run, field.id, &nearest);
    pfw_suggestions_write(&advice, &nearest);
    if (nearest.count && pfw_buffer_string(&advice))
        pfw_tool_warn(tool, "no event has the %s '%.*s'%s", field.name, pfw_quoted_length(word),
                      word.data, advice.data);
    pfw_buffer_free(&advice);
}

void pfw_warn_of_near_names(pfw_tool *tool, pfw_run *run)
{
    size_t count;
    const pfw_setting *settings = pfw_selection_settings(tool->selection, &count);
    unsigned examined = 0;

    for (size_t at = 0; at < count && examined < MAX_EXAMINED_WORDS; at++) {
        bool is_name = settings[at].flag == PFW_FLAG_NAME;
        pfw_field field = pfw_field_of(is_name ? PFW_FIELD_NAME : PFW_FIELD_CAT);
        const char *item = settings[at].value;

        if ((!is_name && settings[at].flag != PFW_FLAG_CAT) ||
            !run_lacks(run, field.id, pfw_bytes_of(item)))
            continue;
        do {
            size_t length = strcspn(item, ",");

            examine_word(tool, run, field, (pfw_bytes){item, length});
            item += length;
        } while (++examined < MAX_EXAMINED_WORDS && *item++);
    }
}

static void examine_key(pfw_tool *tool, const pfw_table *keys, pfw_field field)
{
    pfw_suggestions nearest = {.typed = pfw_bytes_of(field.key), .prefix = "args."};
    pfw_buffer advice = {0};

    for (size_t row = 0; row < keys->row_count; row++) {
        pfw_bytes key = pfw_texts_get(keys->texts, keys->columns[0].cells[row]);

        if (pfw_bytes_equal(key, nearest.typed))
            return;
        pfw_suggestions_offer(&nearest, key);
    }
    pfw_suggestions_write(&advice, &nearest);
    if (pfw_buffer_string(&advice))
        pfw_tool_warn(tool, "no event has the field %s%s", field.name, advice.data);
    pfw_buffer_free(&advice);
}

/* Listing the keys opens every extent, which one event with the argument makes needless. */
static bool is_surely_present(pfw_run *run, pfw_field field)
{
    pfw_buffer test = {0};

    pfw_buffer_format(&test, "has('%s')", field.name);
    bool is_present = pfw_buffer_string(&test) && pfw_probe_any(run, "where", test.data);
    pfw_buffer_free(&test);
    return is_present;
}

void pfw_warn_of_absent_arguments(pfw_tool *tool, pfw_run *run, const pfw_query *query)
{
    pfw_request request = {0};
    pfw_table *keys = NULL;
    pfw_error ignored;
    bool is_parsed = pfw_request_parse(&request, query, false, &ignored) == PFW_OK;

    for (size_t at = 0; is_parsed && at < request.fields.count; at++) {
        pfw_field field = request.fields.items[at];

        if (!field.key || (!keys && is_surely_present(run, field)))
            continue;
        if (keys || (keys = pfw_probe_keys(run)))
            examine_key(tool, keys, field);
    }
    pfw_table_close(keys);
    pfw_request_free(&request);
}
