#include "trace/line.h"

#include "base/utf8.h"

/* What a line has come to so far. */
typedef struct {
    pfw_bytes line;
    pfw_bytes trimmed;
    const char *fault; /* the first */
    bool is_cut;       /* the first fault is a record that the line's end cuts short */
    bool has_record;
    bool is_one_event;
} line_state;

void pfw_line_reader_free(pfw_line_reader *reader)
{
    free(reader->json.nodes.items);
    pfw_meaning_free(&reader->meaning);
    pfw_buffer_free(&reader->scratch);
}

static void note_fault(line_state *state, const char *fault, bool is_cut)
{
    if (state->fault)
        return;
    state->fault = fault;
    state->is_cut = is_cut;
}

/* Brackets and commas may stand anywhere between records. */
static pfw_bytes skip_separators(pfw_bytes rest)
{
    while (rest.length) {
        char byte = rest.data[0];

        if (pfw_json_is_space(byte) || byte == '[' || byte == ']' || byte == ',')
            rest = pfw_bytes_after(rest, 1);
        else if (byte != '{' && pfw_bytes_starts_with(rest, PFW_BYTE_ORDER_MARK))
            rest = pfw_without_byte_order_mark(rest);
        else
            break;
    }
    return rest;
}

static void set_mark(pfw_parsed *parsed, pfw_mark mark)
{
    if (parsed->marks.count && parsed->marks.items[parsed->marks.count - 1].row == mark.row)
        parsed->marks.count--;
    parsed->failed |= !PFW_PUSH(parsed->marks, mark);
}

/* Marks the next row as being on the next line, unless the marks so far say so. */
static void mark_next_line(pfw_parsed *parsed)
{
    pfw_mark last =
        parsed->marks.count ? parsed->marks.items[parsed->marks.count - 1] : (pfw_mark){0};

    if (last.line + (parsed->rows - last.row) != parsed->lines)
        set_mark(parsed, (pfw_mark){(uint32_t)parsed->rows, parsed->lines, 0});
}

static void add_record(pfw_line_reader *reader, line_state *state, pfw_bytes record,
                       pfw_parsed *parsed)
{
    size_t row = parsed->rows;
    const char *fault = pfw_meaning_add(&reader->meaning, &reader->members, parsed);

    state->has_record = true;
    if (fault)
        note_fault(state, fault, false);
    if (parsed->rows == row)
        return;

    state->is_one_event = record.length == state->trimmed.length && !reader->json.needs_repair;
    if (!state->is_one_event)
        set_mark(parsed, (pfw_mark){(uint32_t)row, parsed->lines,
                                    (uint32_t)(record.data - state->line.data) + 1});
}

/* Reads what starts with a brace, and returns how much of it is done with. After a fault that is
 * only the brace, since the next record may be glued on anywhere. The depth limit bounds how often
 * a byte is scanned again. */
static size_t read_object(pfw_line_reader *reader, line_state *state, pfw_bytes rest,
                          pfw_parsed *parsed)
{
    switch (pfw_json_scan(&reader->json, rest)) {
    case PFW_JSON_SCANNED:
        break;
    case PFW_JSON_CUT:
        note_fault(state, "a record is cut short", true);
        return 1;
    case PFW_JSON_BROKEN:
        note_fault(state, "a record is not JSON", false);
        return 1;
    case PFW_JSON_TOO_DEEP:
        note_fault(state, "a record is nested more than 128 deep", false);
        return reader->json.length;
    case PFW_JSON_NO_MEMORY:
        parsed->failed = true;
        return rest.length;
    }

    pfw_members_find(&reader->members, &reader->json, &reader->scratch);
    parsed->failed |= reader->scratch.failed;
    if (reader->members.kind != PFW_RECORD_NONE) {
        add_record(reader, state, (pfw_bytes){rest.data, reader->json.length}, parsed);
        return reader->json.length;
    }
    note_fault(state, "a record lacks a name or a time", false);
    return reader->json.length;
}

static size_t skip_stray_text(line_state *state, pfw_bytes rest)
{
    const char *brace = memchr(rest.data, '{', rest.length);

    if (rest.data[0] == '\0')
        note_fault(state, "NUL bytes", true);
    else
        note_fault(state, "text outside any record", false);
    return brace ? (size_t)(brace - rest.data) : rest.length;
}

static void finish_line(const line_state *state, bool is_open, pfw_parsed *parsed)
{
    bool is_cut = is_open && state->is_cut;

    if (state->fault && !is_cut)
        parsed->failed |=
            !PFW_PUSH(parsed->skipped, (pfw_skipped_line){parsed->lines, state->fault});
    parsed->has_records |= state->has_record;
    parsed->open_line_is_cut = is_cut;
    parsed->open_line_counted = is_open && (state->has_record || (state->fault && !is_cut));
    parsed->lines++;
    mark_next_line(parsed);
}

pfw_line_outcome pfw_line_read(pfw_line_reader *reader, pfw_bytes line, pfw_parsed *parsed)
{
    line_state state = {.line = line, .trimmed = pfw_line_trim(line)};
    bool is_open = line.data[line.length - 1] != '\n';
    bool had_changed_units = parsed->changed_units;

    parsed->changed_units = false;
    for (pfw_bytes rest = skip_separators(state.trimmed); rest.length && !parsed->failed;) {
        size_t done = rest.data[0] == '{' ? read_object(reader, &state, rest, parsed)
                                          : skip_stray_text(&state, rest);

        rest = skip_separators(pfw_bytes_after(rest, done));
    }
    finish_line(&state, is_open, parsed);

    if (parsed->changed_units)
        return PFW_LINE_CHANGED_UNITS;
    parsed->changed_units = had_changed_units;
    return state.is_one_event && !is_open ? PFW_LINE_ONE_EVENT : PFW_LINE_OTHER;
}
