#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/human.h"
#include "base/suggest.h"
#include "base/table.h"
#include "base/texts.h"
#include "cli/prv/commands.h"
#include "paraver/count.h"
#include "paraver/labels.h"
#include "write/render.h"

/* The first is left out for one trace. */
static const pfw_column COLUMNS[] = {
    {"trace", .type = PFW_TYPE_TEXT},  {"kind", .type = PFW_TYPE_TEXT},
    {"id", .type = PFW_TYPE_ID},       {"label", .type = PFW_TYPE_TEXT},
    {"count", .type = PFW_TYPE_COUNT}, {"bytes", .type = PFW_TYPE_BYTES},
};

static const pfw_option OPTIONS[] = {
    {"number", 'n', "N", pfw_option_count, PFW_PRV_SETTING(shown_rows),
     "show the N largest of each trace; the default is 20"},
    {"all", 0, NULL, pfw_option_flag, PFW_PRV_SETTING(shows_all), "show all"},
    {"format", 0, "FORMAT", pfw_option_text, PFW_PRV_SETTING(format),
     "table, tsv, csv or json; the default is a table on a terminal, and else tsv"},
    {0},
};

typedef struct {
    pfw_table *table;
    pfw_buffer totals; /* a line for each trace, ending in a NUL */
    bool lacks_memory;
} count_table;

static pfw_cell text_cell(count_table *all, pfw_bytes text)
{
    pfw_cell cell = pfw_texts_add(all->table->texts, text);

    all->lacks_memory |= cell == PFW_MISSING;
    return cell;
}

static pfw_cell id_cell(count_table *all, const pfw_prv_kind_count *counted)
{
    char digits[sizeof "18446744073709551615"];

    if (counted->kind == PFW_PRV_COMMUNICATION || counted->kind == PFW_PRV_GLOBAL)
        return PFW_MISSING;
    if (counted->id <= INT64_MAX)
        return (pfw_cell)counted->id;
    snprintf(digits, sizeof digits, "%" PRIu64, counted->id);
    return text_cell(all, pfw_bytes_of(digits));
}

static pfw_cell label_cell(count_table *all, const pfw_prv_labels *labels,
                           const pfw_prv_kind_count *counted)
{
    const pfw_prv_label *state = pfw_prv_find_state(labels, counted->id);
    const pfw_prv_type *type = pfw_prv_find_type(labels, counted->id);

    if (counted->kind == PFW_PRV_STATE && state)
        return text_cell(all, state->label);
    if (counted->kind == PFW_PRV_EVENT && type)
        return text_cell(all, type->label);
    return PFW_MISSING;
}

static void add_row(count_table *all, const char *path, const pfw_prv_labels *labels,
                    const pfw_prv_kind_count *counted)
{
    static const char *const kinds[] = {[PFW_PRV_STATE] = "state",
                                        [PFW_PRV_EVENT] = "event",
                                        [PFW_PRV_COMMUNICATION] = "communication",
                                        [PFW_PRV_GLOBAL] = "global"};
    pfw_cell cells[PFW_COUNT_OF(COLUMNS)] = {
        text_cell(all, pfw_bytes_of(path)),
        text_cell(all, pfw_bytes_of(kinds[counted->kind])),
        id_cell(all, counted),
        label_cell(all, labels, counted),
        (pfw_cell)counted->count,
        (pfw_cell)counted->bytes,
    };

    all->lacks_memory |=
        !pfw_table_add_row(all->table, cells + PFW_COUNT_OF(cells) - all->table->column_count);
}

static void add_totals(count_table *all, const char *path, const pfw_prv_counts *counts,
                       size_t shown)
{
    int64_t totals[PFW_PRV_BROKEN] = {0};
    uint64_t bytes = 0;

    for (size_t i = 0; i < counts->count; i++) {
        totals[counts->items[i].kind] += (int64_t)counts->items[i].count;
        bytes += counts->items[i].bytes;
    }
    pfw_buffer_format(&all->totals, "%s: in all, %s states, %s event pairs, %s communications, %s",
                      path, pfw_human_count(totals[PFW_PRV_STATE]).text,
                      pfw_human_count(totals[PFW_PRV_EVENT]).text,
                      pfw_human_count(totals[PFW_PRV_COMMUNICATION] + totals[PFW_PRV_GLOBAL]).text,
                      pfw_human_bytes((double)bytes).text);
    if (shown < counts->count)
        pfw_buffer_format(&all->totals, "; --all shows %zu more", counts->count - shown);
    pfw_buffer_add_byte(&all->totals, '\0');
}

static pfw_status count_one(pfw_prv_settings *settings, const char *path, void *context,
                            pfw_error *error)
{
    pfw_prv_counts counts = {0};
    pfw_prv_labels labels = {0};
    pfw_status status = pfw_prv_count(&settings->job, path, &counts, error);

    if (status == PFW_OK)
        status = pfw_prv_labels_read(pfw_prv_stem(path), ".pcf", &labels, error);
    if (status == PFW_OK) {
        size_t shown =
            settings->shows_all ? counts.count : PFW_MIN(counts.count, settings->shown_rows);

        for (size_t i = 0; i < shown; i++)
            add_row(context, path, &labels, &counts.items[i]);
        add_totals(context, path, &counts, shown);
    }
    if (labels.faults.count)
        pfw_tool_warn(settings->tool, "%s:%" PRIu64 ": %s", labels.file.path.data,
                      labels.faults.items[0].line, labels.faults.items[0].cause);
    pfw_prv_labels_free(&labels);
    free(counts.items);
    return status;
}

static pfw_status choose_style(const char *name, pfw_style *style, pfw_error *error)
{
    static const char *const names[] = {"table", "tsv", "csv", "json", NULL};
    size_t chosen;

    *style = (pfw_style){.terminal_width = pfw_terminal_width(STDOUT_FILENO),
                         .colour = pfw_terminal_wants_colour(STDOUT_FILENO)};
    if (!name)
        name = style->terminal_width ? "table" : "tsv";
    PFW_TRY(pfw_choose("format", pfw_bytes_of(name), names, &chosen, error));
    return pfw_format_named(name, &style->format, error);
}

static pfw_status count_all(pfw_prv_settings *settings, count_table *all, pfw_buffer *text,
                            pfw_error *error)
{
    pfw_style style;

    PFW_TRY(choose_style(settings->format, &style, error));
    PFW_TRY(pfw_prv_for_each(settings, count_one, all, error));
    if (all->lacks_memory || all->totals.failed)
        return pfw_fail_memory(error);
    if (all->totals.length == 0)
        return PFW_OK;

    PFW_TRY(pfw_render_table(text, all->table, &style, error));
    PFW_TRY(pfw_tool_print(settings->tool, text, error));
    for (size_t at = 0; at < all->totals.length; at += strlen(all->totals.data + at) + 1)
        pfw_tool_say(settings->tool, "%s", all->totals.data + at);
    return PFW_OK;
}

static pfw_status run(pfw_prv_settings *settings, pfw_error *error)
{
    size_t left_out = settings->tool->words.count == 1;
    pfw_texts *texts = pfw_texts_open();
    count_table all = {
        .table = texts ? pfw_table_open(texts, COLUMNS + left_out, PFW_COUNT_OF(COLUMNS) - left_out)
                       : NULL};
    pfw_buffer text = {0};
    pfw_status status =
        all.table ? count_all(settings, &all, &text, error) : pfw_fail_memory(error);

    pfw_buffer_free(&text);
    pfw_buffer_free(&all.totals);
    pfw_table_close(all.table);
    pfw_texts_close(texts);
    return status;
}

const pfw_prv_command PFW_PRV_COUNT = {
    .names = (const char *const[]){"count", "comptar", NULL},
    .usage = "pfw-prv count [-n N | --all] [--format FORMAT] TRACE...\n",
    .about = "Counts the records and bytes of each state, each event type and the\n"
             "communications, largest first. The totals follow on standard error.\n",
    .examples = "pfw-prv count app.prv.gz\n"
                "pfw-prv count --all --format csv *.prv > sizes.csv\n",
    .options = OPTIONS,
    .run = run,
};
