#include "parser_agreement.h"

#include "trace/parser.h"

static void describe_rows(const pfw_parsed *parsed, pfw_buffer *out)
{
    for (size_t row = 0; row < parsed->rows; row++) {
        pfw_put_string(out, parsed->series_keys.keys.items[parsed->series[row]]);
        pfw_put_signed(out, parsed->tid[row]);
        pfw_put_signed(out, parsed->ts_ns[row]);
        pfw_put_signed(out, parsed->dur_ns[row]);
        pfw_put_signed(out, parsed->sizes[row]);
    }
    for (size_t at = 0; at < parsed->file_runs.count; at++) {
        pfw_file_run run = parsed->file_runs.items[at];

        for (size_t row = 0; row < run.rows; row++)
            pfw_put_string(out, parsed->file_references.items[run.file]);
    }
}

static void describe_lanes(const pfw_arguments *arguments, pfw_buffer *out)
{
    for (size_t id = 0; id < arguments->lane_ids.keys.count; id++) {
        const pfw_lane *lane = &arguments->lanes.items[id];

        if (arguments->by_key.items[lane->key].flags & PFW_ARGUMENT_IN_TEXT)
            continue;
        pfw_put_unsigned(out, lane->key);
        for (size_t at = 0; at < lane->count; at++) {
            pfw_put_unsigned(out, lane->rows[at]);
            pfw_put_signed(out, lane->values[at]);
        }
    }
}

static void describe(const pfw_parsed *parsed, pfw_buffer *out)
{
    out->length = 0;
    describe_rows(parsed, out);
    pfw_buffer_add(out, (pfw_bytes){(const char *)parsed->marks.items,
                                    parsed->marks.count * sizeof(pfw_mark)});
    for (size_t at = 0; at < parsed->skipped.count; at++)
        pfw_put_unsigned(out, parsed->skipped.items[at].line);
    for (size_t at = 0; at < parsed->arguments.keys.keys.count; at++)
        pfw_put_string(out, parsed->arguments.keys.keys.items[at]);

    describe_lanes(&parsed->arguments, out);
    pfw_put_string(out, pfw_buffer_bytes(&parsed->declared_names));
    pfw_put_string(out, pfw_buffer_bytes(&parsed->facts));
    pfw_put_unsigned(out, parsed->lines);
    pfw_put_unsigned(out, parsed->open_line_is_cut);
}

/* Repeats are dropped by a cache, so the hashes are compared as sets. */
static bool notes_cover(const pfw_arguments *fast, const pfw_arguments *general)
{
    pfw_dictionary hashes = {0};
    bool covers = true;

    for (size_t key = 0; key < general->by_key.count; key++) {
        const pfw_argument *wide = &fast->by_key.items[key];
        const pfw_argument *needed = &general->by_key.items[key];

        covers &= wide->least <= needed->least && wide->most >= needed->most &&
                  (wide->flags & needed->flags) == needed->flags;
    }
    for (size_t at = 0; at < fast->hashes.count; at++)
        pfw_dictionary_add(&hashes, (pfw_bytes){(char *)&fast->hashes.items[at], sizeof(uint64_t)});
    for (size_t at = 0; at < general->hashes.count; at++)
        covers &= pfw_dictionary_find(&hashes, (pfw_bytes){(char *)&general->hashes.items[at],
                                                           sizeof(uint64_t)}) != PFW_NO_ID;
    pfw_dictionary_free(&hashes);
    return covers;
}

static void parse(pfw_parser *parser, pfw_bytes text, pfw_parsed *parsed)
{
    pfw_error error;

    if (!parser || pfw_parser_read(parser, text, parsed, &error) != PFW_OK)
        abort();
}

static bool agrees(const pfw_kernels *kernels, pfw_bytes text, const pfw_parsed *general)
{
    pfw_parser *parser = pfw_parser_open(kernels);
    pfw_parsed parsed = {0};
    pfw_buffer expected = {0};
    pfw_buffer found = {0};
    bool is_same = true;

    describe(general, &expected);
    for (int reading = 0; is_same && reading < 2; reading++) {
        parse(parser, text, &parsed);
        describe(&parsed, &found);
        is_same = pfw_bytes_equal(pfw_buffer_bytes(&expected), pfw_buffer_bytes(&found)) &&
                  notes_cover(&parsed.arguments, &general->arguments);
    }
    pfw_buffer_free(&expected);
    pfw_buffer_free(&found);
    pfw_parsed_free(&parsed);
    pfw_parser_close(parser);
    return is_same;
}

const char *disagreeing_parser(pfw_bytes text, size_t *rows)
{
    static const char *const names[] = {"portable", "avx2", "neon"};
    char *padded = calloc(text.length + PFW_BUFFER_SLACK, 1);
    pfw_parser *parser = pfw_parser_open(pfw_kernels_named("general"));
    pfw_parsed general = {0};
    const char *culprit = NULL;

    if (!padded)
        abort();
    text.data = memcpy(padded, text.data, text.length);
    parse(parser, text, &general);
    *rows = general.rows;

    for (size_t at = 0; at < PFW_COUNT_OF(names); at++) {
        if (pfw_kernels_named(names[at]) && !agrees(pfw_kernels_named(names[at]), text, &general))
            culprit = names[at];
    }
    pfw_parsed_free(&general);
    pfw_parser_close(parser);
    free(padded);
    return culprit;
}
