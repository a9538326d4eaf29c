#include "cli/complete.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/terminal.h"
#include "cli/language.h"
#include "cli/probe.h"
#include "expr/parse.h"
#include "expr/view.h"
#include "trace/calls.h"

enum {
    TIMEOUT_NS = 1000000000, /* a shell that hangs is worse than one that offers nothing */
    MAX_CANDIDATES = 5000
};

/* The options that take the values of a field of the run. */
static const struct {
    const char *option;
    const char *field;
} RUN_VALUED[] = {{"name", "name"},   {"inside", "name"},  {"cat", "cat"},
                  {"host", "host"},   {"file", "file"},    {"exclude-file", "file"},
                  {"trace", "trace"}, {"rank", "rank"},    {"pid", "pid"},
                  {"tid", "tid"},     {"callers", "name"}, {"epoch", "epoch"},
                  {"step", "step"}};
static const char *const FIELD_VALUED[] = {"field", "key", NULL};
static const char *const EXPRESSION_VALUED[] = {"fields", "group-by", "where", "per", NULL};
static const char *const AGGREGATE_VALUED[] = {"agg", "having", "sort", NULL};

typedef struct {
    pfw_buffer *out;
    size_t count;
    const char *word; /* the one being completed */
    const char *part; /* its tail that a candidate replaces: after "--name=read," */
    pfw_words paths;
    const char *index_dir;
    bool has_command;
    int64_t deadline_ns;
} completion;

/* What a terminal could not show as it is, is not offered. */
static void offer(completion *self, const char *prefix, pfw_bytes text)
{
    pfw_buffer *out = self->out;
    size_t line_start = out->length;
    size_t kept = (size_t)(self->part - self->word);

    pfw_buffer_format(out, "%.*s%s", (int)kept, self->word, prefix);
    pfw_terminal_text(out, text);
    if (out->failed)
        return;

    pfw_bytes line = pfw_bytes_after(pfw_buffer_bytes(out), line_start);

    if (line.length == kept + strlen(prefix) + text.length &&
        pfw_bytes_starts_with(line, self->word) && self->count++ < MAX_CANDIDATES)
        pfw_buffer_add_byte(out, '\n');
    else
        out->length = line_start;
}

static void offer_each(completion *self, const char *const *names)
{
    for (; names && *names; names++)
        offer(self, "", pfw_bytes_of(*names));
}

/* A value named "table|json" lists its own choices. */
static void offer_choices(completion *self, const char *choices)
{
    do {
        size_t length = strcspn(choices, "|");

        offer(self, "", (pfw_bytes){choices, length});
        choices += length;
    } while (*choices++);
}

static bool is_late(void *context)
{
    return pfw_clock_ns() > ((const completion *)context)->deadline_ns;
}

static void ignore_problem(void *context, const pfw_problem *problem)
{
    (void)context, (void)problem;
}

/* Writes nothing: where the index is not up to date, the traces are read until the timeout. */
static pfw_run *open_run(completion *self)
{
    pfw_run_options options = {.index_dir = self->index_dir, .cancelled = is_late, .context = self};
    const pfw_words *paths = &self->paths;
    pfw_index_state state;
    pfw_error ignored;
    pfw_run *run;

    self->deadline_ns = pfw_clock_ns() + TIMEOUT_NS;
    if (pfw_index_status(paths->items, paths->count, &options, ignore_problem, &state, &ignored) !=
        PFW_OK)
        return NULL;

    options.no_refresh = !state.stale_files;
    options.no_index = !options.no_refresh;
    return pfw_run_open(paths->items, paths->count, &options, &run, &ignored) == PFW_OK ? run
                                                                                        : NULL;
}

/* A NULL field offers the arguments' keys. */
static void offer_from_run(completion *self, const char *field)
{
    pfw_run *run = open_run(self);
    pfw_table *values = !run    ? NULL
                        : field ? pfw_probe_values(run, NULL, field)
                                : pfw_probe_keys(run);
    pfw_buffer digits = {0};

    for (size_t row = 0; values && row < values->row_count; row++) {
        pfw_cell cell = values->columns[0].cells[row];

        if (pfw_cell_is_text(cell)) {
            offer(self, "", pfw_texts_get(values->texts, cell));
        } else if (cell != PFW_MISSING) {
            digits.length = 0;
            pfw_integer_write(&digits, cell);
            offer(self, "", pfw_buffer_bytes(&digits));
        }
    }
    pfw_buffer_free(&digits);
    pfw_table_close(values);
    pfw_run_close(run);
}

static void skip_past_last(completion *self, const char *separators)
{
    for (const char *at = self->part; *at; at++) {
        if (strchr(separators, *at))
            self->part = at + 1;
    }
}

/* Of a pattern such as args.KEY, only the part up to the dot is offered. */
static void offer_word(void *self, const char *word, const char *ending)
{
    const char *dot = *ending ? NULL : strchr(word, '.');

    if (dot)
        offer(self, "", (pfw_bytes){word, (size_t)(dot + 1 - word)});
    else
        offer(self, word, pfw_bytes_of(ending));
}

static bool skip_prefix(completion *self, const char *prefix)
{
    bool is_there = pfw_bytes_starts_with(pfw_bytes_of(self->part), prefix);

    self->part += is_there ? strlen(prefix) : 0;
    return is_there;
}

/* The field of texts before the == or != that ends where the part begins, or NULL. */
static const char *compared_text_field(const char *item, const char *end)
{
    const char *part = end;

    while (end > item && strchr(" =!", end[-1]))
        end--;

    size_t length = (size_t)(part - end);
    const char *start = end;

    if (!memmem(end, length, "==", 2) && !memmem(end, length, "!=", 2))
        return NULL;
    while (start > item && !strchr(" (=", start[-1]))
        start--;

    for (size_t at = 0; pfw_field_name(at); at++) {
        const char *name = pfw_field_name(at);
        pfw_type type =
            pfw_field_named(name).type; /* any type for a part of the file, such as ext */

        if (pfw_bytes_is((pfw_bytes){start, (size_t)(end - start)}, name))
            return type == PFW_TYPE_TEXT || type == PFW_TYPE_ANY ? name : NULL;
    }
    return NULL;
}

static void offer_expression(completion *self, const char *option)
{
    const char *item = self->part;

    skip_past_last(self, " (:=<>+*/%");
    skip_prefix(self, "-");

    const char *word = self->part;
    bool is_operand = word > item && word[-1] == ':';
    const char *compared = compared_text_field(item, word);

    while (skip_prefix(self, "parent."))
        continue;
    if (skip_prefix(self, "args.") || skip_prefix(self, "context.")) {
        offer_from_run(self, NULL);
        return;
    }

    /* A lone word after a text is a text too. */
    if (compared) {
        offer_from_run(self, compared);
        return;
    }

    if (strcmp(option, "agg") != 0 || is_operand || strchr(item, '('))
        pfw_list_fields(offer_word, self);
    if (self->part > word || is_operand || pfw_is_one_of(option, FIELD_VALUED))
        return;
    pfw_list_functions(offer_word, self);
    if (pfw_is_one_of(option, AGGREGATE_VALUED))
        pfw_list_aggregates(offer_word, self);
}

static const char *field_of(const char *option)
{
    for (size_t at = 0; at < PFW_COUNT_OF(RUN_VALUED); at++) {
        if (strcmp(option, RUN_VALUED[at].option) == 0)
            return RUN_VALUED[at].field;
    }
    return NULL;
}

static void offer_values(completion *self, const pfw_option *option)
{
    const char *name = option->name;
    bool is_view = strcmp(name, "view") == 0;
    bool is_path = strstr(option->value_name, "FILE") || strstr(option->value_name, "DIR");

    pfw_buffer_add_text(self->out, is_view || is_path ? "files\n" : "words\n");
    skip_past_last(self, ",");
    if (is_view)
        offer_each(self, PFW_VIEW_NAMES);
    else if (strcmp(name, "op") == 0)
        offer_each(self, PFW_OPERATION_NAMES);
    else if (field_of(name))
        offer_from_run(self, field_of(name));
    else if (pfw_is_one_of(name, FIELD_VALUED) || pfw_is_one_of(name, EXPRESSION_VALUED) ||
             pfw_is_one_of(name, AGGREGATE_VALUED))
        offer_expression(self, name);
    else if (strchr(option->value_name, '|'))
        offer_choices(self, option->value_name);
}

static void offer_options(completion *self, const pfw_option_group *groups)
{
    pfw_buffer_add_text(self->out, "words\n");
    for (; groups->options; groups++) {
        for (const pfw_option *option = groups->options; option->name; option++) {
            if (option->help)
                offer(self, "--", pfw_bytes_of(option->name));
        }
    }
}

/* The option that takes a value and is spelt by the word, up to any "=". */
static const pfw_option *valued_option(const pfw_option_group *groups, const char *word)
{
    void *settings;
    const pfw_option *option =
        pfw_options_find(groups, (pfw_bytes){word, strcspn(word, "=")}, &settings);

    return option && option->value_name ? option : NULL;
}

/* Notes what the words say of the run, and gives the option at their end that waits for a value. */
static const pfw_option *read_words(completion *self, const char *const *commands,
                                    const pfw_option_group *groups, char *const *words,
                                    size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const pfw_option *option = valued_option(groups, words[i]);
        const char *equals = strchr(words[i], '=');

        if (option && !equals && ++i == count)
            return option;
        if (option && strcmp(option->name, "index-dir") == 0)
            self->index_dir = equals ? equals + 1 : words[i];
        else if (!option && pfw_is_one_of(words[i], commands))
            self->has_command = true;
        else if (!option && access(words[i], F_OK) == 0 && !PFW_PUSH(self->paths, words[i]))
            self->out->failed = true;
    }
    return NULL;
}

void pfw_complete(pfw_buffer *out, const char *const *commands, const pfw_option_group *groups,
                  char *const *words, size_t count)
{
    size_t cursor = pfw_complete_cursor(count);
    const char *word = words[cursor];
    completion self = {.out = out, .word = word, .part = word};
    const pfw_option *option = read_words(&self, commands, groups, words, cursor);
    const char *equals = strchr(word, '=');

    read_words(&self, NULL, groups, words + cursor + 1, count - cursor - 1);
    if (!option && equals && (option = valued_option(groups, word)))
        self.part = equals + 1;

    if (option) {
        offer_values(&self, option);
    } else if (word[0] == '-') {
        offer_options(&self, groups);
    } else {
        commands = self.has_command ? NULL : commands;
        pfw_buffer_add_text(out, commands && !*word ? "words\n" : "files\n");
        offer_each(&self, commands);
    }
    free((void *)self.paths.items);
}
