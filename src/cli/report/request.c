#include "cli/report/request.h"

#include <unistd.h>

#include "base/endings.h"
#include "base/interrupt.h"
#include "base/suggest.h"

#define AT(member) offsetof(pfw_report_request, member)

const pfw_option PFW_REPORT_OUTPUT_OPTIONS[] = {
    {"format", 0, "FORMAT", pfw_option_text, AT(format), "table, json, csv, tsv or html"},
    {"output", 'o', "FILE", pfw_option_text, AT(output),
     "write here; the format follows the ending"},
    {"force", 0, NULL, pfw_option_flag, AT(force), "replace a trace that pfw did not write"},
    {"table", 0, "NAME", pfw_option_text, AT(style.table), "write this table alone, or notes"},
    {"limit", 0, "N", pfw_option_limit, AT(limit), "the rows of each ranked table"},
    {0},
};

/* In the order of pfw_report_format. */
static const char *const FORMATS[] = {"table",  "json", "csv",  "tsv", "html",
                                      "folded", "svg",  "yaml", NULL};

static const struct {
    const char *ending;
    pfw_report_format format;
} ENDINGS[] = {
    {".txt", PFW_REPORT_TABLE},     {".json", PFW_REPORT_JSON}, {".csv", PFW_REPORT_CSV},
    {".tsv", PFW_REPORT_TSV},       {".html", PFW_REPORT_HTML}, {".htm", PFW_REPORT_HTML},
    {".folded", PFW_REPORT_FOLDED}, {".svg", PFW_REPORT_SVG},   {".yaml", PFW_REPORT_YAML},
    {".yml", PFW_REPORT_YAML},
};

/* The first word is a report if it names one, and also if it is no path: then it is misspelt. */
static pfw_status take_name(pfw_report_request *request, pfw_tool *tool, pfw_error *error)
{
    const char *const *names = tool->manual->commands;
    const char *first = tool->words.count ? tool->words.items[0] : NULL;
    bool is_report = first && !strpbrk(first, "/.") && access(first, F_OK) != 0;
    size_t chosen = 0;

    if (is_report || (first && pfw_is_one_of(first, names)))
        PFW_TRY(pfw_tool_take_command(tool, "report", names, &chosen, error));
    request->options.name = names[chosen];
    return PFW_OK;
}

static pfw_status format_of_path(const char *path, pfw_report_format *format, pfw_error *error)
{
    for (size_t at = 0; at < PFW_COUNT_OF(ENDINGS); at++) {
        if (pfw_has_ending(pfw_path_uncompressed(path), ENDINGS[at].ending)) {
            *format = ENDINGS[at].format;
            return PFW_OK;
        }
    }
    return pfw_fail(error, PFW_USAGE,
                    "the ending of '%s' names no format; use .html, .json, .csv, .tsv, .txt, .svg, "
                    ".folded or .yaml, or give --format",
                    path);
}

static pfw_status choose_format(pfw_report_request *request, pfw_error *error)
{
    const char *name = request->options.name;
    pfw_report_format *format = &request->style.format;
    bool is_dlio = strcmp(name, "dlio") == 0;
    size_t chosen = is_dlio && !request->style.table ? PFW_REPORT_YAML : PFW_REPORT_TABLE;

    if (request->format)
        PFW_TRY(pfw_choose("format", pfw_bytes_of(request->format), FORMATS, &chosen, error));
    *format = (pfw_report_format)chosen;
    if (!request->format && request->output)
        PFW_TRY(format_of_path(request->output, format, error));

    if ((*format == PFW_REPORT_FOLDED || *format == PFW_REPORT_SVG) && strcmp(name, "tree") != 0)
        return pfw_fail(error, PFW_USAGE, "the format %s is for tree; html has the plots of %s",
                        FORMATS[*format], name);
    if (*format == PFW_REPORT_YAML && !is_dlio)
        return pfw_fail(error, PFW_USAGE, "the format yaml is for dlio, not %s", name);
    return PFW_OK;
}

static pfw_status count_runs(pfw_report_request *request, size_t paths, pfw_error *error)
{
    bool compares = strcmp(request->options.name, "compare") == 0;
    bool scales = strcmp(request->options.name, "scaling") == 0;

    if (compares && paths != 2)
        return pfw_fail(error, PFW_USAGE,
                        "compare takes two runs, as in: pfw-report compare before/ after/");
    if (scales && paths < 2)
        return pfw_fail(error, PFW_USAGE,
                        "scaling takes two runs or more, as in: pfw-report scaling n2/ n4/ n8/");
    request->has_run_per_path = compares || scales;
    return PFW_OK;
}

/* Its output is a folder, and the report itself goes to standard output. */
static pfw_status settle_replay(pfw_report_request *request, pfw_tool *tool, pfw_error *error)
{
    const char *table = request->style.table;
    size_t chosen;

    request->options.folder = request->output;
    request->output = NULL;
    /* It delays Ctrl-C until it has removed its files, so the scan must look out for one. */
    tool->run_options.cancelled = pfw_interrupt_is_pending;
    return table ? pfw_choose("table", pfw_bytes_of(table), PFW_REPLAY_TABLES, &chosen, error)
                 : PFW_OK;
}

pfw_status pfw_report_settle(pfw_report_request *request, pfw_tool *tool, pfw_error *error)
{
    pfw_report_options *options = &request->options;

    PFW_TRY(take_name(request, tool, error));
    if (strcmp(options->name, "replay") == 0)
        PFW_TRY(settle_replay(request, tool, error));
    PFW_TRY(choose_format(request, error));
    PFW_TRY(count_runs(request, tool->words.count, error));
    if (request->limit.is_set && request->limit.count == 0)
        return pfw_fail(error, PFW_USAGE, "--limit must be at least 1");

    tool->force = options->force = request->force;
    options->selection = tool->selection;
    options->limit = request->limit.count;
    options->for_people = request->style.format == PFW_REPORT_TABLE ||
                          request->style.format == PFW_REPORT_HTML ||
                          request->style.format == PFW_REPORT_SVG;
    options->everything = request->style.format == PFW_REPORT_HTML && !request->style.table &&
                          strcmp(options->name, "summary") == 0;
    if (!request->output && !request->is_forwarded) {
        request->style.terminal_width = pfw_terminal_width(STDOUT_FILENO);
        request->style.colour = pfw_terminal_wants_colour(STDOUT_FILENO);
    }
    return pfw_report_check(options, error);
}
