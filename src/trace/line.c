#include "trace/line.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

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
        else if (byte != '{' && pfw_bytes_starts_with(rest, BYTE_ORDER_MARK))
            rest = pfw_bytes_after(rest, strlen(BYTE_ORDER_MARK));
        else
            break;
    }
    return rest;
}

static void set_mark(pfw_batch *batch, pfw_mark mark)
{
    if (batch->marks.count && batch->marks.items[batch->marks.count - 1].row == mark.row)
        batch->marks.count--;
    batch->failed |= !PFW_PUSH(batch->marks, mark);
}

/* Marks the next row as being on the next line, unless the marks so far say so. */
static void mark_next_line(pfw_batch *batch)
{
    pfw_mark last = batch->marks.count ? batch->marks.items[batch->marks.count - 1] : (pfw_mark){0};

    if (last.line + (batch->rows - last.row) != batch->lines)
        set_mark(batch, (pfw_mark){(uint32_t)batch->rows, batch->lines, 0});
}

static void add_record(pfw_line_reader *reader, line_state *state, pfw_bytes record,
                       pfw_batch *batch)
{
    size_t row = batch->rows;
    const char *fault = pfw_meaning_add(&reader->meaning, &reader->members, batch);

    state->has_record = true;
    if (fault)
        note_fault(state, fault, false);
    if (batch->rows == row)
        return;

    state->is_one_event = record.length == state->trimmed.length && !reader->json.needs_repair;
    if (!state->is_one_event)
        set_mark(batch, (pfw_mark){(uint32_t)row, batch->lines,
                                   (uint32_t)(record.data - state->line.data) + 1});
}

/* Reads what starts with a brace, and returns how much of it is done with. After a fault that is
 * only the brace, since the next record may be glued on anywhere. The depth limit bounds how often
 * a byte is scanned again. */
static size_t read_object(pfw_line_reader *reader, line_state *state, pfw_bytes rest,
                          pfw_batch *batch)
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
        batch->failed = true;
        return rest.length;
    }

    pfw_members_find(&reader->members, &reader->json, &reader->scratch);
    batch->failed |= reader->scratch.failed;
    if (reader->members.kind != PFW_RECORD_NONE) {
        add_record(reader, state, (pfw_bytes){rest.data, reader->json.length}, batch);
        return reader->json.length;
    }
    note_fault(state, "a record lacks a name or a time", false);
    return reader->json.length;
}

static size_t skip_rubbish(line_state *state, pfw_bytes rest)
{
    const char *brace = memchr(rest.data, '{', rest.length);

    if (rest.data[0] == '\0')
        note_fault(state, "NUL bytes", true);
    else
        note_fault(state, "text outside any record", false);
    return brace ? (size_t)(brace - rest.data) : rest.length;
}

static void finish_line(const line_state *state, bool is_open, pfw_batch *batch)
{
    bool is_cut = is_open && state->is_cut;

    if (state->fault && !is_cut)
        batch->failed |= !PFW_PUSH(batch->skipped, (pfw_skipped_line){batch->lines, state->fault});
    batch->has_records |= state->has_record;
    batch->open_line_is_cut = is_cut;
    batch->open_line_counted = is_open && (state->has_record || (state->fault && !is_cut));
    batch->lines++;
    mark_next_line(batch);
}

pfw_line_outcome pfw_line_read(pfw_line_reader *reader, pfw_bytes line, pfw_batch *batch)
{
    line_state state = {.line = line, .trimmed = pfw_line_trim(line)};
    bool is_open = line.data[line.length - 1] != '\n';
    bool had_changed_units = batch->changed_units;

    batch->changed_units = false;
    for (pfw_bytes rest = skip_separators(state.trimmed); rest.length && !batch->failed;) {
        size_t done = rest.data[0] == '{' ? read_object(reader, &state, rest, batch)
                                          : skip_rubbish(&state, rest);

        rest = skip_separators(pfw_bytes_after(rest, done));
    }
    finish_line(&state, is_open, batch);

    if (batch->changed_units)
        return PFW_LINE_CHANGED_UNITS;
    batch->changed_units = had_changed_units;
    return state.is_one_event && !is_open ? PFW_LINE_ONE_EVENT : PFW_LINE_OTHER;
}
