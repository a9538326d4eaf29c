/* A report as one HTML page that needs no other file and runs no script. */
#include "report/write.h"

#include "report/html/chart.h"
#include "report/html/table.h"
#include "report/notes.h"
#include "report/tree.h"

#define WARNING_TAG "p class=\"warning\""

enum {
    OPEN_FINDINGS = 3
};

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n";

static const char STYLE[] =
    "<style>\n"
    ":root { color-scheme: light dark; --ink: #1c2330; --faint: #5d6779; --paper: #fff;\n"
    "  --desk: #f3f5f8; --rule: #e0e4eb; --accent: #2f6fce; --warn: #fff5dc }\n"
    "@media (prefers-color-scheme: dark) { :root { --ink: #e3e7ee; --faint: #9aa4b5;\n"
    "  --paper: #1a1f28; --desk: #10141a; --rule: #303846; --accent: #6ea3f2; --warn: #3a3118 } }\n"
    "body { margin: 0 auto; padding: 24px 16px; max-width: 1160px; background: var(--desk);\n"
    "  color: var(--ink); font: 15px/1.45 system-ui, sans-serif }\n"
    "h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere }\n"
    "h2 { margin: 0 0 8px; font-size: 19px }\n"
    "h3 { margin: 22px 0 8px; font-size: 14px }\n"
    "nav { display: flex; flex-wrap: wrap; gap: 4px 18px; margin-top: 8px }\n"
    "a { color: var(--accent); text-decoration: none }\n"
    "section { margin: 18px 0; padding: 20px 24px; background: var(--paper);\n"
    "  border: 1px solid var(--rule); border-radius: 8px }\n"
    "p { margin: 4px 0; overflow-wrap: anywhere }\n"
    ".method, footer, summary { color: var(--faint); font-size: 13px }\n"
    ".method { margin-top: 12px }\n"
    ".warning { margin: 8px 0; padding: 6px 12px; background: var(--warn); border-radius: 4px }\n"
    ".finding { margin: 12px 0; padding-left: 14px; border-left: 4px solid #e8892b }\n"
    "code { display: block; padding: 6px 10px; background: var(--desk); border-radius: 4px;\n"
    "  font-size: 12.5px; white-space: pre-wrap; overflow-wrap: anywhere; user-select: all }\n"
    "summary { margin: 6px 0; cursor: pointer }\n"
    ".scroll { overflow-x: auto }\n"
    "table { width: 100%; border-collapse: collapse; font-size: 13px;\n"
    "  font-variant-numeric: tabular-nums }\n"
    "th, td { padding: 4px 6px; text-align: right; white-space: nowrap;\n"
    "  border-bottom: 1px solid var(--rule) }\n"
    "th { color: var(--faint); font-weight: 500 }\n"
    "tr:hover td { background: var(--desk) }\n"
    ".text { text-align: left; white-space: pre-wrap }\n"
    ".long { min-width: 220px; overflow-wrap: anywhere }\n"
    ".bar { width: 22%; min-width: 60px }\n"
    ".bar div { height: 9px; background: var(--accent); border-radius: 2px }\n"
    "dl { display: flex; flex-wrap: wrap; gap: 10px 24px; margin: 0 }\n"
    "dt { color: var(--faint); font-size: 13px }\n"
    "dd { margin: 0; font-size: 16px; font-weight: 600 }\n"
    "pre { margin: 0; padding: 12px; overflow-x: auto; background: var(--desk); font-size: 13px }\n"
    "figure { margin: 8px 0; overflow-x: auto }\n"
    "svg { display: block } svg[viewBox] { width: 100%; min-width: 720px }\n"
    ".chart text { fill: var(--faint); font-size: 12px } .chart .name { fill: var(--ink) }\n"
    ".middle { text-anchor: middle } .end { text-anchor: end } .grid { stroke: var(--rule) }\n"
    ".line { fill: none; stroke: #e8892b; stroke-width: 2.5 }\n"
    ".node { fill: var(--desk); stroke: var(--faint) } marker { fill: var(--accent) }\n"
    ".edge { fill: none; stroke: var(--accent); stroke-width: 1.5 }\n"
    ".bars { display: flex; gap: 10px; margin: 8px 20px 0 0 }\n"
    ".bars svg { flex: 1; min-width: 0; overflow: visible }\n"
    ".bars ul { margin: 0; padding: 0; max-width: 42%; text-align: right }\n"
    "li { overflow: hidden; white-space: nowrap; text-overflow: ellipsis }\n"
    "li, .legend { color: var(--faint); font-size: 12.5px }\n"
    ".legend { display: flex; flex-wrap: wrap; gap: 0 16px }\n"
    ".swatch { display: inline-block; width: 10px; height: 10px; margin-right: 5px;\n"
    "  background: currentColor; border-radius: 2px }\n"
    ".s0, .s1, .s2, .s3, .s4, .s5 { fill: currentColor }\n"
    ".s0 { color: var(--accent) } .s1 { color: #e8892b } .s2 { color: #2fa384 }\n"
    ".s3 { color: #b45fc4 } .s4 { color: #d6453d } .s5 { color: #a3abb9 }\n"
    "@media (prefers-color-scheme: dark) { .s5 { color: #566072 }\n"
    "  .shade { stroke: #8fbaff; opacity: calc(0.08 + var(--shade) / 12) } }\n"
    "@media (max-width: 600px) { body { padding: 12px 6px } h1 { font-size: 18px }\n"
    "  section { padding: 14px 12px }\n"
    "  .bars text { font-size: 10px } }\n"
    "</style>\n";

/* The page opens with these, and the rest follow in their own order. */
static const char *const FIRST_REPORTS[] = {"diagnose", "budget", "gpu"};

typedef struct {
    pfw_buffer *out;
    const pfw_result *result;
    const pfw_report_style *style;
    bool is_single; /* it holds one report */
} page;

static void write_tree(pfw_buffer *out, const pfw_section *section)
{
    pfw_table *outline = pfw_tree_outline(section->table, pfw_html_most_rows(section));

    pfw_buffer_add_text(out, "<figure>");
    pfw_flame_draw(out, section->table);
    pfw_buffer_add_text(out, "</figure>\n");
    if (outline)
        pfw_html_table(out, section, outline, 0, section->spec.bar);
    out->failed |= !outline;
    pfw_table_close(outline);
}

static void write_section(const page *self, const pfw_section *section)
{
    const pfw_section_spec *spec = &section->spec;
    pfw_table table = *section->table;
    size_t open = spec->shown ? spec->shown : SIZE_MAX;
    bool is_short = spec->chart == PFW_CHART_EDGES || spec->chart == PFW_CHART_SCALING;

    if (spec->told && !self->style->table) {
        table.column_count -= spec->told;
        pfw_html_table(self->out, section, &table, 0, spec->bar);
        return;
    }
    pfw_markup_element(self->out, "h3", spec->title);
    if (spec->chart == PFW_CHART_FLAME)
        write_tree(self->out, section);
    else if (pfw_html_tiles(self->out, section))
        return;
    else if (!pfw_chart_draw(self->out, section))
        pfw_html_table(self->out, section, &table, open, spec->bar);
    else if (!spec->is_only_drawn)
        pfw_html_table(self->out, section, &table, self->is_single || is_short ? open : 0, NULL);
}

static bool is_note_of(const pfw_note *note, const char *report, pfw_note_kind kind)
{
    return note->kind == kind && strcmp(note->report, report) == 0;
}

static void write_notes(const page *self, const char *report, pfw_note_kind kind, const char *tag)
{
    for (size_t at = 0; at < self->result->notes.count; at++)
        if (is_note_of(&self->result->notes.items[at], report, kind))
            pfw_markup_element(self->out, tag, self->result->notes.items[at].text);
}

static void write_with_command(pfw_buffer *out, const pfw_note *finding)
{
    pfw_buffer_add_text(out, "<div class=\"finding\">\n");
    pfw_markup_element(out, "p", finding[0].text);
    pfw_markup_element(out, "code", finding[1].text);
    pfw_buffer_add_text(out, "</div>\n");
}

/* Of those that have a command, the later ones are folded away. */
static void write_findings(const page *self, const char *report)
{
    const pfw_note *notes = self->result->notes.items;
    size_t count = self->result->notes.count;
    size_t commands = 0;

    for (size_t at = 0; at < count; at++) {
        if (!is_note_of(&notes[at], report, PFW_NOTE_FINDING))
            continue;
        if (at + 1 == count || notes[at + 1].kind != PFW_NOTE_COMMAND) {
            pfw_markup_element(self->out, "p", notes[at].text);
            continue;
        }
        if (commands++ == OPEN_FINDINGS)
            pfw_buffer_format(self->out, "<details%s><summary>More findings</summary>\n",
                              self->is_single ? " open" : "");
        write_with_command(self->out, &notes[at]);
    }
    if (commands > OPEN_FINDINGS)
        pfw_buffer_add_text(self->out, "</details>\n");
}

static bool holds(const pfw_result *result, const char *report)
{
    for (size_t at = 0; at < result->sections.count; at++)
        if (strcmp(result->sections.items[at].report, report) == 0 &&
            result->sections.items[at].table->row_count > 0)
            return true;
    for (size_t at = 0; at < result->notes.count; at++)
        if (is_note_of(&result->notes.items[at], report, PFW_NOTE_WARNING) ||
            is_note_of(&result->notes.items[at], report, PFW_NOTE_FINDING))
            return true;
    return false;
}

static void write_report(const page *self, const char *report)
{
    const pfw_result *result = self->result;

    pfw_buffer_format(self->out, "<section id=\"%s\">\n<h2>%s</h2>\n", report,
                      pfw_report_heading(report));
    write_findings(self, report);
    write_notes(self, report, PFW_NOTE_WARNING, WARNING_TAG);
    for (size_t at = 0; at < result->sections.count; at++) {
        const pfw_section *section = &result->sections.items[at];

        if (strcmp(section->report, report) == 0 && section->table->row_count > 0 &&
            pfw_style_wants(self->style, section))
            write_section(self, section);
    }
    if (result->report.workload && strcmp(report, "dlio") == 0) {
        /* It holds no text of the trace, and no character that HTML would read as markup. */
        pfw_buffer_format(self->out,
                          "<details%s><summary>The workload</summary><pre>%s</pre></details>\n",
                          self->is_single ? " open" : "", result->report.workload);
    }
    write_notes(self, report, PFW_NOTE_METHOD, "p class=\"method\"");
    pfw_buffer_add_text(self->out, "</section>\n");
}

static void write_link(const page *self, const char *report)
{
    pfw_buffer_format(self->out, "<a href=\"#%s\">%s</a>\n", report, report);
}

static bool comes_first(const char *report)
{
    for (size_t at = 0; at < PFW_COUNT_OF(FIRST_REPORTS); at++)
        if (strcmp(report, FIRST_REPORTS[at]) == 0)
            return true;
    return false;
}

static void each_report(const page *self, void (*write)(const page *self, const char *report))
{
    const char *report;

    for (size_t at = 0; at < PFW_COUNT_OF(FIRST_REPORTS); at++)
        if (holds(self->result, FIRST_REPORTS[at]))
            write(self, FIRST_REPORTS[at]);
    for (size_t at = 0; (report = pfw_report_name(at)); at++)
        if (!comes_first(report) && holds(self->result, report))
            write(self, report);
}

void pfw_write_page(pfw_buffer *out, const pfw_result *result, const pfw_report_style *style)
{
    const char *report;
    size_t reports = 0;

    for (size_t at = 0; (report = pfw_report_name(at)); at++)
        reports += holds(result, report);

    const page self = {out, result, style, .is_single = reports <= 1};

    pfw_buffer_add_text(out, HEAD);
    pfw_markup_element(out, "title", style->subject);
    pfw_buffer_format(out, "%s</head>\n<body>\n", STYLE);
    pfw_markup_element(out, "h1", style->subject);
    if (!self.is_single) {
        pfw_buffer_add_text(out, "<nav>\n");
        each_report(&self, write_link);
        pfw_buffer_add_text(out, "</nav>\n");
    }
    if (style->selection)
        pfw_markup_element(out, WARNING_TAG, style->selection);
    write_notes(&self, PFW_ALL_REPORTS, PFW_NOTE_WARNING, WARNING_TAG);
    each_report(&self, write_report);
    pfw_buffer_add_text(out,
                        "<footer>Made by pfw-report " PFW_VERSION ".</footer>\n</body>\n</html>\n");
}
