#include "cli/help.h"

#include "cli/language.h"

enum {
    LINE_WIDTH = 80,
    DESCRIPTION_COLUMN = 22,
    LABEL_WIDTH = 11 /* that of "Aggregates:" */
};

static void add_lines(pfw_buffer *out, int first_indent, int indent, const char *lines)
{
    for (int spaces = first_indent; *lines; spaces = indent) {
        int length = (int)strcspn(lines, "\n");

        pfw_buffer_format(out, "%*s%.*s\n", spaces, "", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void pfw_help_write_usage(pfw_buffer *out, const pfw_manual *manual)
{
    const char label[] = "Usage: ";

    pfw_buffer_add_text(out, label);
    add_lines(out, 0, sizeof label - 1, manual->usage);
}

/* Words that fill lines, the first of which has begun at line_start. */
typedef struct {
    pfw_buffer *out;
    size_t line_start;
    int indent;
} paragraph;

static void add_word(paragraph *text, const char *prefix, pfw_bytes word, const char *ending)
{
    pfw_buffer *out = text->out;

    if (out->length - text->line_start + strlen(prefix) + word.length + strlen(ending) >=
        LINE_WIDTH) {
        text->line_start = out->length + 1;
        pfw_buffer_format(out, "\n%*s", text->indent, "");
    }
    pfw_buffer_format(out, " %s%.*s%s", prefix, (int)word.length, word.data, ending);
}

static void describe_option(pfw_buffer *out, const pfw_option *option)
{
    paragraph text = {out, out->length, DESCRIPTION_COLUMN - 1};

    pfw_buffer_add_text(out, "  ");
    if (option->letter)
        pfw_buffer_format(out, "-%c, ", option->letter);
    pfw_buffer_format(out, "--%s", option->name);
    if (option->value_name)
        pfw_buffer_format(out, " %s", option->value_name);

    if (out->length - text.line_start >= (size_t)text.indent) {
        pfw_buffer_add_byte(out, '\n');
        text.line_start = out->length;
    }
    pfw_buffer_format(out, "%*s", text.indent - (int)(out->length - text.line_start), "");
    for (const char *word = option->help; *word; word += *word == ' ') {
        size_t length = strcspn(word, " ");

        add_word(&text, "", (pfw_bytes){word, length}, "");
        word += length;
    }
    pfw_buffer_add_byte(out, '\n');
}

/* A section is a group and the untitled ones that follow it, up to end. Gives whether any option
 * was described. */
static bool describe_common(pfw_buffer *out, const pfw_option_group *section,
                            const pfw_option_group *end, const char *const *common)
{
    bool has_title = false;

    for (const pfw_option_group *group = section; group < end; group++) {
        for (const pfw_option *option = group->options; option->name; option++) {
            if (!option->help || (common && !pfw_is_one_of(option->name, common)))
                continue;
            if (!has_title)
                pfw_buffer_format(out, "\n%s:\n", section->title);
            has_title = true;
            describe_option(out, option);
        }
    }
    return has_title;
}

static void name_others(pfw_buffer *out, const pfw_option_group *section,
                        const pfw_option_group *end, const char *const *common, bool has_title)
{
    paragraph text = {out, out->length + !has_title, has_title ? (int)strlen("  Also:") : 1};
    size_t named = 0;

    for (const pfw_option_group *group = section; group < end; group++) {
        for (const pfw_option *option = group->options; option->name; option++) {
            if (!option->help || pfw_is_one_of(option->name, common))
                continue;
            if (!named++)
                pfw_buffer_format(
                    out, has_title ? "  %s:" : "\n%s:", has_title ? "Also" : section->title);
            add_word(&text, "--", pfw_bytes_of(option->name), "");
        }
    }
    if (named)
        pfw_buffer_add_byte(out, '\n');
}

static void describe_options(pfw_buffer *out, const pfw_option_group *section,
                             const char *const *common)
{
    while (section->options) {
        const pfw_option_group *end = section + 1;

        while (end->options && !end->title)
            end++;

        bool has_title = describe_common(out, section, end, common);

        if (common)
            name_others(out, section, end, common, has_title);
        section = end;
    }
}

static void add_language_word(void *text, const char *word, const char *ending)
{
    add_word(text, "", pfw_bytes_of(word), *ending == ':' ? ":F" : "");
}

static void add_list(pfw_buffer *out, const char *label, pfw_word_lister *list)
{
    paragraph text = {out, out->length, LABEL_WIDTH};

    pfw_buffer_format(out, "%-*s", LABEL_WIDTH, label);
    list(add_language_word, &text);
    pfw_buffer_add_byte(out, '\n');
}

void pfw_help_write(pfw_buffer *out, const pfw_manual *manual, const pfw_option_group *groups,
                    bool is_full)
{
    const char *const *common = is_full ? NULL : manual->common_options;

    pfw_help_write_usage(out, manual);
    pfw_buffer_format(out, "\n%s\nExamples:\n", manual->about);
    add_lines(out, 2, 2, manual->examples);
    describe_options(out, groups, common);

    if (manual->lists_language) {
        pfw_buffer_add_byte(out, '\n');
        add_list(out, "Fields:", pfw_list_fields);
        add_list(out, "Functions:", pfw_list_functions);
        add_list(out, "Aggregates:", pfw_list_aggregates);
    }
    pfw_buffer_format(out, "\n%sThe reference is `man %s`.\n",
                      common ? "--help-all describes every option. " : "", manual->name);
}
