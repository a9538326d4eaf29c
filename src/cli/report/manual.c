#include "cli/report/manual.h"

#include <assert.h>

#include "cli/report/list.h"
#include "report/kinds.h"

/* What an option of every report means to one of them. */
static const struct {
    const char *report;
    const char *option;
    const char *help;
} REWORDINGS[] = {
    {"tree", "format", "table, json, csv, tsv, html, folded or svg"},
    {"dlio", "format", "yaml (the default), table, json, csv, tsv or html"},
    {"dlio", "force", "write a workload even if it misses the run by over 10%"},
    {"replay", "output", "the folder for the job"},
};

/* The index of the first report named, or that of the NULL after the reports' names. */
static size_t find_report(char *const *arguments)
{
    size_t index = 0;

    while (*arguments && !pfw_is_one_of(*arguments, PFW_REPORT_NAMES))
        arguments++;
    while (PFW_REPORT_NAMES[index] &&
           !(*arguments && strcmp(*arguments, PFW_REPORT_NAMES[index]) == 0))
        index++;
    return index;
}

static pfw_option reworded(pfw_option option, const char *report)
{
    for (size_t at = 0; at < PFW_COUNT_OF(REWORDINGS); at++) {
        if (strcmp(REWORDINGS[at].report, report) == 0 &&
            strcmp(REWORDINGS[at].option, option.name) == 0)
            option.help = REWORDINGS[at].help;
    }
    return option;
}

static pfw_option option_of(const pfw_report_option *declared, const pfw_report_kind *kind)
{
    static pfw_option_setter *const setters[] = {[PFW_REPORT_FLAG] = pfw_option_flag,
                                                 [PFW_REPORT_TEXT] = pfw_option_text,
                                                 [PFW_REPORT_COUNT] = pfw_option_count,
                                                 [PFW_REPORT_DURATION] = pfw_option_duration};
    const pfw_report_option *own = kind->options;

    while (own && own->name && own != declared)
        own++;
    return (pfw_option){.name = declared->name,
                        .value_name = declared->value_name,
                        .set = setters[declared->value],
                        .offset = offsetof(pfw_report_request, options) + declared->offset,
                        .help = own == declared ? declared->help : NULL};
}

static void add_option(pfw_report_manual *help, size_t *count, pfw_option option)
{
    assert(*count + 1 < PFW_MOST_REPORT_OPTIONS);
    help->options[*count] = option;
    help->common_options[(*count)++] = option.name;
}

static void list_options(pfw_report_manual *help, size_t report)
{
    const pfw_report_option *declared;
    size_t count = 0;

    for (size_t at = 0; (declared = pfw_report_option_at(at)); at++)
        add_option(help, &count, option_of(declared, pfw_report_kind_at(report)));
    for (const pfw_option *shared = PFW_REPORT_OUTPUT_OPTIONS; shared->name; shared++)
        add_option(help, &count, reworded(*shared, PFW_REPORT_NAMES[report]));
}

static void describe_report(pfw_report_manual *help, const char *invocation, size_t report)
{
    const char *name = PFW_REPORT_NAMES[report];
    const char *example = pfw_report_kind_at(report)->example;
    const char *runs = strcmp(name, "compare") == 0   ? "A B"
                       : strcmp(name, "scaling") == 0 ? "A B..."
                                                      : "[PATH...]";

    pfw_buffer_format(&help->usage, "%s %s [OPTION...] %s\n", invocation, name, runs);
    pfw_buffer_format(&help->about, "%s: %s\n", name, PFW_REPORT_PURPOSES[report]);
    pfw_buffer_format(&help->examples, "%s %s %s\n", invocation, name, example ? example : "run/");
}

static void describe_all(pfw_report_manual *help, const char *invocation)
{
    pfw_buffer_format(&help->usage, "%s [REPORT] [OPTION...] [PATH...]\n", invocation);
    pfw_buffer_add_text(
        &help->about,
        "Answers the standard questions about a run. The default is the summary.\n\n");
    pfw_report_list_describe(&help->about);
    pfw_buffer_format(&help->examples,
                      "%s run/ -o report.html\n"
                      "%s diagnose run/\n"
                      "%s compare --help    # a report's own options\n",
                      invocation, invocation, invocation);
}

pfw_status pfw_report_manual_fill(pfw_report_manual *help, const char *tool_name,
                                  const char *invocation, char *const *arguments, pfw_error *error)
{
    size_t report = find_report(arguments);

    if (PFW_REPORT_NAMES[report])
        describe_report(help, invocation, report);
    else
        describe_all(help, invocation);
    list_options(help, PFW_REPORT_NAMES[report] ? report : 0);

    help->manual = (pfw_manual){.name = tool_name,
                                .usage = pfw_buffer_string(&help->usage),
                                .about = pfw_buffer_string(&help->about),
                                .examples = pfw_buffer_string(&help->examples),
                                .commands = PFW_REPORT_NAMES,
                                .common_options = help->common_options};
    return help->usage.failed || help->about.failed || help->examples.failed
               ? pfw_fail_memory(error)
               : PFW_OK;
}

void pfw_report_manual_free(pfw_report_manual *help)
{
    pfw_buffer_free(&help->usage);
    pfw_buffer_free(&help->about);
    pfw_buffer_free(&help->examples);
}
