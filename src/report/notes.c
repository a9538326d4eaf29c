#include "report/notes.h"

#include "base/table.h"
#include "base/terminal.h"
#include "base/texts.h"

static void publish(pfw_result *result)
{
    result->report.notes = result->notes.items;
    result->report.note_count = result->notes.count;
}

bool pfw_notes_warn_of_run(pfw_result *result, const char *text)
{
    const char *copy = pfw_arena_copy(&result->storage, pfw_bytes_of(text));
    bool is_added =
        copy && PFW_PUSH(result->notes, (pfw_note){PFW_ALL_REPORTS, PFW_NOTE_WARNING, copy});

    publish(result);
    return is_added;
}

void pfw_notes_drop_warnings(pfw_result *result)
{
    size_t kept = 0;

    for (size_t at = 0; at < result->notes.count; at++)
        if (result->notes.items[at].kind != PFW_NOTE_WARNING)
            result->notes.items[kept++] = result->notes.items[at];
    result->notes.count = kept;
    publish(result);
}

static bool add_row(pfw_table *table, const pfw_note *note)
{
    static const char *const kinds[] = {[PFW_NOTE_FINDING] = "finding",
                                        [PFW_NOTE_METHOD] = "method",
                                        [PFW_NOTE_WARNING] = "warning",
                                        [PFW_NOTE_COMMAND] = "command"};
    pfw_cell cells[] = {pfw_texts_add(table->texts, pfw_bytes_of(kinds[note->kind])),
                        pfw_texts_add(table->texts, pfw_bytes_of(note->text))};

    return cells[0] != PFW_MISSING && cells[1] != PFW_MISSING && pfw_table_add_row(table, cells);
}

static bool is_finding(const pfw_note *note)
{
    return note->kind == PFW_NOTE_FINDING || note->kind == PFW_NOTE_COMMAND;
}

bool pfw_notes_add_section(pfw_result *result)
{
    static const pfw_column columns[] = {{.name = "kind", .type = PFW_TYPE_TEXT},
                                         {.name = "text", .type = PFW_TYPE_TEXT}};
    pfw_table *table = pfw_table_open(result->texts, columns, PFW_COUNT_OF(columns));
    const pfw_section section = {PFW_ALL_REPORTS, {PFW_NOTES, "Notes", .told = 1}, .table = table};
    bool is_added = table != NULL;

    /* Findings come first, so that the first row is the first sentence. */
    for (int wants_findings = 1; wants_findings >= 0; wants_findings--)
        for (size_t at = 0; is_added && at < result->notes.count; at++)
            if (is_finding(&result->notes.items[at]) == wants_findings)
                is_added = add_row(table, &result->notes.items[at]);

    if (is_added && PFW_PUSH(result->sections, section))
        return true;
    pfw_table_close(table);
    return false;
}

/* In ASCII, since YAML parsers end a comment at some other characters, and refuse a few. */
static void write_comment(pfw_buffer *out, const pfw_note *note)
{
    pfw_buffer safe = {0};

    pfw_terminal_text(&safe, pfw_bytes_of(note->text));
    pfw_buffer_add_text(out, note->kind == PFW_NOTE_WARNING ? "# warning: " : "# ");
    for (size_t at = 0; at < safe.length; at++) {
        unsigned char byte = (unsigned char)safe.data[at];

        pfw_buffer_format(out, byte < 0x80 ? "%c" : "\\x%02x", byte);
    }
    pfw_buffer_add_byte(out, '\n');
    out->failed |= safe.failed;
    pfw_buffer_free(&safe);
}

void pfw_notes_write_comments(pfw_buffer *out, const pfw_result *result)
{
    for (size_t at = 0; at < result->notes.count; at++) {
        const pfw_note *note = &result->notes.items[at];

        if (note->kind != PFW_NOTE_METHOD && !strstr(result->report.workload, note->text))
            write_comment(out, note);
    }
}
