#include "trace/parser.h"

#include "base/number.h"
#include "trace/line.h"
#include "trace/shape.h"

/* Past this many shapes of one name and process, the general scanner is the quicker way. */
enum {
    MOST_TRIES = 16
};

struct pfw_parser {
    const pfw_kernels *kernels;
    pfw_line_reader general;
    pfw_shapes shapes;
    uint64_t epoch;  /* shapes armed in an earlier one know other ids or units */
    pfw_shape first; /* has no pattern; its followers are those of a chunk's start */

    /* Calls on one file come in a row. */
    pfw_bytes file_text;
    pfw_member file_member;
    uint16_t file_slot;
};

pfw_parser *pfw_parser_open(const pfw_kernels *kernels)
{
    pfw_parser *parser = calloc(1, sizeof *parser);

    if (parser)
        parser->kernels = kernels;
    return parser;
}

void pfw_parser_close(pfw_parser *parser)
{
    if (!parser)
        return;
    pfw_line_reader_free(&parser->general);
    pfw_shapes_free(&parser->shapes);
    free(parser);
}

static bool is_valid(const pfw_shape_note *note, pfw_bytes text)
{
    pfw_decimal number;

    return note->slot != PFW_SLOT_TOKEN || pfw_is_plain_number(text) ||
           pfw_decimal_parse(text, &number);
}

static bool has_valid_tokens(const pfw_shape *shape, const char *line)
{
    for (unsigned at = shape->integer_note_count; at < shape->note_count; at++) {
        if (!is_valid(&shape->notes[at],
                      pfw_span_unpack(line, shape->values[shape->notes[at].target])))
            return false;
    }
    return true;
}

static inline bool is_same_file(const pfw_parser *parser, const pfw_shape *shape, pfw_bytes text)
{
    return parser->file_member == shape->file_member && parser->file_slot == shape->file.slot &&
           pfw_bytes_equal(text, parser->file_text);
}

static bool turn_to_file(pfw_parser *parser, const pfw_shape *shape, pfw_bytes text,
                         pfw_parsed *parsed)
{
    if (!pfw_member_names_something(shape->file_member, text) || !is_valid(&shape->file, text) ||
        (shape->file.slot == PFW_SLOT_TEXT && memchr(text.data, '\\', text.length)))
        return false;
    pfw_parsed_turn_to_file(parsed, pfw_member_mark(shape->file_member), text);
    parser->file_member = shape->file_member;
    parser->file_slot = shape->file.slot;
    parser->file_text = text;
    return true;
}

/* False if the line needs the general scanner after all, and then it has noted nothing. */
static inline __attribute__((always_inline)) bool
note_values(pfw_parser *parser, const pfw_shape *shape, const char *line, pfw_parsed *parsed)
{
    const pfw_shape_note *note = shape->notes;
    const uint64_t *values = shape->values;
    uint32_t row = parsed->series_rows.items[shape->series];

    if (shape->has_tokens && !has_valid_tokens(shape, line))
        return false;
    if (shape->flags & PFW_SERIES_HAS_FILE) {
        pfw_bytes file = pfw_span_unpack(line, values[PFW_VALUE_FILE]);

        if (!is_same_file(parser, shape, file) && !turn_to_file(parser, shape, file, parsed))
            return false;
    }

    for (const pfw_shape_note *end = note + shape->integer_note_count; note < end; note++)
        pfw_arguments_note_cell(&parsed->arguments, note->column, row | note->scale,
                                (pfw_cell)values[note->target]);
    for (; note < shape->notes + shape->note_count; note++) {
        if (note->column != PFW_NO_ID)
            pfw_arguments_note_text(&parsed->arguments, note->column, row,
                                    pfw_span_unpack(line, values[note->target]));
    }
    return true;
}

/* Adds the line if it has this shape and ordinary values, and returns its end; else NULL. */
static inline __attribute__((always_inline)) const char *
try_shape(pfw_parser *parser, const pfw_shape *shape, const char *line, pfw_parsed *parsed)
{
    if (!shape || shape->armed_epoch != parser->epoch)
        return NULL;

    const uint64_t *values = shape->values;
    const char *end = parser->kernels->match(shape->steps, line, shape->values);
    if (!end || values[PFW_VALUE_TS] > shape->time_limit ||
        values[PFW_VALUE_DUR] > shape->time_limit)
        return NULL;

    pfw_unsigned_wide size = (pfw_unsigned_wide)values[PFW_VALUE_RET] * values[PFW_VALUE_ITEM_SIZE];
    if (size >= PFW_INTEGER_LIMIT || !note_values(parser, shape, line, parsed))
        return NULL;

    pfw_parsed_add(parsed, &(pfw_row){.series = shape->series,
                                      .flags = shape->flags,
                                      .tid = (int64_t)values[PFW_VALUE_TID],
                                      .ts_ns = (int64_t)values[PFW_VALUE_TS] * shape->unit_ns,
                                      .dur_ns = (int64_t)values[PFW_VALUE_DUR] * shape->unit_ns,
                                      .size = (int64_t)(size + shape->fixed_size)});
    parsed->lines++;
    return end;
}

/* Tries a chain, and moves the shape that fits to its front. */
static pfw_shape *try_bucket(pfw_parser *parser, pfw_shape **bucket, const char *line,
                             pfw_parsed *parsed)
{
    pfw_shape **link = bucket;

    for (unsigned tries = 0; *link && tries < MOST_TRIES; tries++) {
        pfw_shape *shape = *link;

        if (try_shape(parser, shape, line, parsed)) {
            *link = shape->next_in_bucket;
            shape->next_in_bucket = *bucket;
            *bucket = shape;
            return shape;
        }
        link = &shape->next_in_bucket;
    }
    return NULL;
}

/* Adds a line that was not predicted. Returns its shape, if it has one. */
static pfw_shape *read_unpredicted(pfw_parser *parser, pfw_bytes line, pfw_parsed *parsed)
{
    pfw_line_reader *general = &parser->general;
    pfw_shape **bucket = pfw_shapes_bucket(&parser->shapes, parser->kernels, line);
    pfw_shape *shape = try_bucket(parser, bucket, line.data, parsed);

    if (shape)
        return shape;

    pfw_line_outcome outcome = pfw_line_read(general, line, parsed);

    parser->file_member = PFW_MEMBER_COUNT;
    if (outcome == PFW_LINE_CHANGED_UNITS)
        parser->epoch++;
    if (outcome != PFW_LINE_ONE_EVENT || !parser->kernels->match || parsed->failed)
        return NULL;

    shape = pfw_shapes_learn(&parser->shapes, bucket, line, &general->members, &general->meaning,
                             parsed);
    if (shape)
        shape->armed_epoch = parser->epoch;
    return shape;
}

/* Adds lines for as long as each has a shape that has followed the one before. */
static const char *read_predicted(pfw_parser *parser, pfw_shape **latest, const char *at,
                                  pfw_parsed *parsed)
{
    pfw_shape *previous = *latest;

    for (size_t follower = 0; follower < PFW_COUNT_OF(previous->followers);) {
        pfw_shape *shape = previous->followers[follower];
        const char *end = try_shape(parser, shape, at, parsed);

        if (end) {
            at = end;
            previous = shape;
            follower = 0;
        } else {
            follower++;
        }
    }
    *latest = previous;
    return at;
}

pfw_status pfw_parser_read(pfw_parser *parser, pfw_bytes text, pfw_parsed *parsed, pfw_error *error)
{
    const char *at = text.data;
    pfw_shape *latest = &parser->first;

    pfw_parsed_clear(parsed);
    parser->epoch++;
    parser->file_member = PFW_MEMBER_COUNT;
    if (pfw_shapes_trim(&parser->shapes))
        parser->first = (pfw_shape){0};

    for (size_t left = text.length; left && !parsed->failed;) {
        const char *newline = memchr(at, '\n', left);
        pfw_bytes line = {at, newline ? (size_t)(newline + 1 - at) : left};
        pfw_shape *shape = read_unpredicted(parser, line, parsed);

        if (shape && shape != latest->followers[0]) {
            memmove(latest->followers + 1, latest->followers,
                    sizeof latest->followers - sizeof shape);
            latest->followers[0] = shape;
        }
        latest = shape ? shape : latest;
        at = read_predicted(parser, &latest, at + line.length, parsed);
        left = text.length - (size_t)(at - text.data);
    }
    return pfw_parsed_status(parsed, error);
}
