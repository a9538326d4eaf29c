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
        if (pfw_parsed_series(parsed, parsed->series[row]).flags & PFW_SERIES_HAS_FILE)
            pfw_put_string(out, parsed->file_references.items[parsed->files[row]]);
    }
}

static void describe_arguments(const pfw_arguments *arguments, pfw_buffer *out)
{
    for (size_t id = 0; id < pfw_arguments_count(arguments); id++) {
        const pfw_argument_column *column = &arguments->columns.items[id];

        pfw_put_unsigned(out, column->key);
        pfw_put_unsigned(out, column->flags);
        for (size_t at = 0; at < column->count && !(column->flags & PFW_ARGUMENT_IN_TRACE); at++) {
            pfw_put_unsigned(out, column->has_rows ? column->rows[at] : at);
            if (pfw_cell_is_text(column->cells[at]))
                pfw_put_string(out,
                               arguments->texts.keys.items[pfw_text_number(column->cells[at])]);
            else
                pfw_put_signed(out, column->cells[at]);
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

    describe_arguments(&parsed->arguments, out);
    pfw_put_string(out, pfw_buffer_bytes(&parsed->declared_names));
    pfw_put_string(out, pfw_buffer_bytes(&parsed->facts));
    pfw_put_unsigned(out, parsed->lines);
    pfw_put_unsigned(out, parsed->open_line_is_cut);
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
        is_same = pfw_bytes_equal(pfw_buffer_bytes(&expected), pfw_buffer_bytes(&found));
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
