#include "cli/language.h"

#include "exec/plan.h"
#include "expr/parse.h"

enum {
    LINE_WIDTH = 80,
    LABEL_WIDTH = 11
};

void pfw_list_fields(pfw_word_visitor *visit, void *context)
{
    for (size_t id = 0; PFW_FIELD_NAMES[id]; id++) {
        visit(context, PFW_FIELD_NAMES[id], "");
        for (size_t at = 0; id == PFW_FIELD_FILE && PFW_FILE_PART_NAMES[at]; at++)
            visit(context, PFW_FILE_PART_NAMES[at], "");
    }
}

void pfw_list_functions(pfw_word_visitor *visit, void *context)
{
    for (size_t at = 0; pfw_function_name(at); at++)
        visit(context, pfw_function_name(at), "(");
}

void pfw_list_aggregates(pfw_word_visitor *visit, void *context)
{
    for (size_t at = 0; PFW_AGGREGATE_NAMES[at]; at++) {
        bool is_example = at > PFW_AGGREGATE_IOPS;

        visit(context, PFW_AGGREGATE_NAMES[at],
              is_example || pfw_aggregate_takes_column((pfw_aggregate_function)at) ? ":" : "");
    }
}

typedef struct {
    pfw_buffer *out;
    size_t line_start;
} paragraph;

static void add_word(void *context, const char *word, const char *ending)
{
    paragraph *text = context;

    ending = *ending == ':' ? ":F" : "";
    if (text->out->length - text->line_start + strlen(word) + strlen(ending) >= LINE_WIDTH) {
        text->line_start = text->out->length + 1;
        pfw_buffer_format(text->out, "\n%*s", LABEL_WIDTH, "");
    }
    pfw_buffer_format(text->out, " %s%s", word, ending);
}

static void add_list(pfw_buffer *out, const char *label, pfw_word_lister *list)
{
    paragraph text = {out, out->length + 1};

    pfw_buffer_format(out, "\n%-*s", LABEL_WIDTH, label);
    list(add_word, &text);
}

void pfw_language_describe(pfw_buffer *out)
{
    add_list(out, "Fields:", pfw_list_fields);
    add_list(out, "Functions:", pfw_list_functions);
    add_list(out, "Aggregates:", pfw_list_aggregates);
    pfw_buffer_add_byte(out, '\n');
}
