#include "cli/query/names.h"

#include <sys/stat.h>

#include "cli/probe.h"
#include "query/expression.h"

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
