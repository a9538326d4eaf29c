#include "write/format.h"

#include <string.h>

#include "base/endings.h"
#include "base/error.h"

static const char *const NAMES[] = {
    [PFW_FORMAT_TABLE] = "table", [PFW_FORMAT_LINES] = "lines", [PFW_FORMAT_JSON] = "json",
    [PFW_FORMAT_CSV] = "csv",     [PFW_FORMAT_TSV] = "tsv",     [PFW_FORMAT_CHROME] = "chrome",
    [PFW_FORMAT_PFW] = "pfw",     [PFW_FORMAT_CHART] = "chart", [PFW_FORMAT_SVG] = "svg",
};

typedef struct {
    const char *text;
    pfw_format format;
} ending;

/* The first that matches counts. */
static const ending ENDINGS[] = {
    {".chrome.json", PFW_FORMAT_CHROME},
    {".chrome", PFW_FORMAT_CHROME},
    {".json", PFW_FORMAT_JSON},
    {".jsonl", PFW_FORMAT_JSON},
    {".ndjson", PFW_FORMAT_JSON},
    {".csv", PFW_FORMAT_CSV},
    {".tsv", PFW_FORMAT_TSV},
    {".pfw", PFW_FORMAT_PFW},
    {".lines", PFW_FORMAT_LINES},
    {".txt", PFW_FORMAT_TABLE},
    {".svg", PFW_FORMAT_SVG},
};

const char *pfw_format_name(pfw_format format)
{
    return NAMES[format];
}

bool pfw_format_is_json(pfw_format format)
{
    return format == PFW_FORMAT_LINES || format == PFW_FORMAT_JSON || format == PFW_FORMAT_CHROME ||
           format == PFW_FORMAT_PFW;
}

pfw_status pfw_format_named(const char *name, pfw_format *format, pfw_error *error)
{
    for (size_t at = 0; at < PFW_COUNT_OF(NAMES); at++) {
        if (strcmp(name, NAMES[at]) == 0) {
            *format = (pfw_format)at;
            return PFW_OK;
        }
    }
    return pfw_fail(
        error, PFW_USAGE,
        "'%s' is no format; use table, lines, json, csv, tsv, chart, svg, chrome or pfw", name);
}

static const ending *ending_of(const char *path)
{
    for (size_t at = 0; at < PFW_COUNT_OF(ENDINGS); at++)
        if (pfw_has_ending(pfw_path_uncompressed(path), ENDINGS[at].text))
            return &ENDINGS[at];
    return NULL;
}

size_t pfw_format_ending_length(const char *path)
{
    const ending *found = ending_of(path);

    return (found ? strlen(found->text) : 0) + strlen(path) - pfw_path_uncompressed(path).length;
}

pfw_status pfw_format_of_path(const char *path, pfw_format *format, pfw_error *error)
{
    const ending *found = ending_of(path);

    if (!found)
        return pfw_fail(error, PFW_USAGE,
                        "the ending of '%s' names no format; use .csv, .tsv, .json, .chrome.json, "
                        ".pfw, .lines, .svg or .txt, with or without .gz, or give --format",
                        path);
    *format = found->format;
    return PFW_OK;
}

bool pfw_output_is_dftracer(const pfw_output *output)
{
    return output->format == PFW_FORMAT_PFW ||
           pfw_has_ending(pfw_path_uncompressed(output->path), ".pfw");
}
