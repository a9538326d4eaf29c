#include "cli/empty.h"

#include <unistd.h>

#include "base/c_locale.h"
#include "base/human.h"
#include "base/suggest.h"
#include "cli/probe.h"
#include "expr/parse.h"
#include "write/render.h"

#define WITHOUT_ARGUMENTS                                                                          \
    "the trace seems to be recorded without arguments (DFTRACER_INC_METADATA=1 records them)"

enum {
    MAX_EXAMINED_TESTS = 32,
    MAX_REASONS = 3,
    MAX_LISTED_VALUES = 6
};

typedef struct {
    pfw_tool *tool;
    pfw_run *run;
    pfw_selection *scope; /* all events, or all counter samples */
    pfw_table *values[PFW_FIELD_COUNT];
    unsigned examined;
    unsigned reasons;
    bool has_told_span;
    pfw_buffer reason;
} explanation;

/* NULL if they cannot be had, here and below. */
static const pfw_table *values_of(explanation *self, pfw_field field)
{
    pfw_table **values = &self->values[field.id];

    if (!*values)
        *values = pfw_probe_values(self->run, self->scope, field.name);
    return *values;
}

static const pfw_table *keys_of(explanation *self)
{
    pfw_table **keys = &self->values[PFW_FIELD_ARGUMENT];

    if (!*keys)
        *keys = pfw_probe_keys(self->run);
    return *keys;
}

/* The missing value sorts last. */
static size_t count_present(const pfw_table *values)
{
    size_t count = values->row_count;

    return count - (count && values->columns[0].cells[count - 1] == PFW_MISSING);
}

static pfw_bytes text_at(const pfw_table *values, size_t row)
{
    return pfw_texts_get(values->texts, values->columns[0].cells[row]);
}

static void give_reason(explanation *self)
{
    if (self->reason.length && pfw_buffer_string(&self->reason) && self->reasons++ < MAX_REASONS)
        pfw_tool_say(self->tool, "nothing matches: %s", self->reason.data);
    self->reason.length = 0;
}

/* A run with no I/O, as most imports are, has no size or file even if it has arguments. */
static bool lacks_arguments(explanation *self)
{
    if (pfw_probe_any(self->run, "where", "has(size) or has(file)"))
        return false;
    return pfw_probe_any(self->run, "where", "has(op)") ||
           (keys_of(self) && !keys_of(self)->row_count);
}

static void tell_absence(explanation *self, pfw_field field)
{
    bool is_argument =
        pfw_field_key_read(field) || field.id == PFW_FIELD_FILE || field.id == PFW_FIELD_SIZE;

    pfw_buffer_format(&self->reason, "no event has the field %s", field.name);
    if (is_argument && lacks_arguments(self))
        pfw_buffer_add_text(&self->reason, "; " WITHOUT_ARGUMENTS);
}

static void tell_choices(explanation *self, const pfw_table *values)
{
    size_t count = count_present(values);

    pfw_buffer_add_text(&self->reason, "; the run has ");
    for (size_t row = 0; row < count && row < MAX_LISTED_VALUES; row++) {
        pfw_buffer_add_text(&self->reason, row ? ", " : "");
        pfw_render_for_people(&self->reason, values->texts, values->columns,
                              values->columns[0].cells[row]);
    }
    if (count > MAX_LISTED_VALUES)
        pfw_buffer_format(&self->reason, " and %s more (--group-by %s lists them)",
                          pfw_human_count((int64_t)(count - MAX_LISTED_VALUES)).text,
                          values->columns[0].name);
}

/* Whether the word is one of the values, or a glob of one. */
static bool is_among(const pfw_table *values, pfw_bytes word, bool is_glob)
{
    char *glob = is_glob ? strndup(word.data, word.length) : NULL;
    bool is_found = false;

    for (size_t row = 0; row < count_present(values) && !is_found; row++) {
        pfw_bytes value = text_at(values, row);

        is_found = pfw_bytes_equal(value, word) || (glob && pfw_glob_matches(glob, value.data));
    }
    free(glob);
    return is_found;
}

static bool tell_nearest(explanation *self, const pfw_table *values, pfw_bytes word)
{
    pfw_suggestions nearest = {.typed = word};

    for (size_t row = 0; row < count_present(values); row++)
        pfw_suggestions_offer(&nearest, text_at(values, row));
    pfw_suggestions_write(&self->reason, &nearest);
    return nearest.count > 0;
}

static void examine_word(explanation *self, const pfw_table *values, pfw_bytes word, bool is_glob)
{
    if (is_among(values, word, is_glob))
        return;

    pfw_buffer_format(&self->reason, "no event has the %s '%.*s'", values->columns[0].name,
                      pfw_quoted_length(word), word.data);
    if (!is_glob && memchr(word.data, '*', word.length))
        pfw_buffer_add_text(&self->reason, "; == takes no glob, but ~ takes a regex");
    else if (!tell_nearest(self, values, word))
        tell_choices(self, values);
    give_reason(self);
}

/* Gives whether the test was settled without listing the files, which reads a column of the whole
 * run and holds every path. */
static bool examine_file_briefly(explanation *self, const pfw_expression *test)
{
    bool is_list = test->op == PFW_OP_LIST;

    if (is_list && pfw_probe_any(self->run, "file", test->text.data))
        return true;
    if (self->scope || !pfw_probe_many_paths(self->run))
        return false;
    if (is_list || (test->op == PFW_OP_COMPARE && test->orders == PFW_EQUAL &&
                    !pfw_probe_any(self->run, "file", test->text.data)))
        pfw_buffer_format(&self->reason, "no event has the file '%.*s' (--group-by file lists all)",
                          pfw_quoted_length(test->text), test->text.data);
    return true;
}

static void examine_text(explanation *self, const pfw_expression *test)
{
    if (test->field.id == PFW_FIELD_FILE && examine_file_briefly(self, test))
        return;

    const pfw_table *values = values_of(self, test->field);

    if (values && !count_present(values)) {
        tell_absence(self, test->field);
    } else if (values && test->op == PFW_OP_COMPARE && test->orders == PFW_EQUAL) {
        examine_word(self, values, test->text, false);
    } else if (values && test->op == PFW_OP_LIST && !is_among(values, test->text, true)) {
        const char *item = test->text.data;

        do {
            size_t length = strcspn(item, ",");

            examine_word(self, values, (pfw_bytes){item, length}, true);
            item += length;
        } while (*item++ && ++self->examined < MAX_EXAMINED_TESTS);
    }
}

static bool names_numeric_field(pfw_bytes word)
{
    pfw_error ignored;
    size_t id;

    return pfw_choose("field", word, PFW_FIELD_NAMES, &id, &ignored) == PFW_OK &&
           id != PFW_FIELD_ARGUMENT && pfw_field_of((pfw_field_id)id).type != PFW_TYPE_TEXT;
}

static void examine_argument(explanation *self, const pfw_expression *test)
{
    const pfw_table *keys = keys_of(self);
    pfw_buffer advice = {0};

    if (keys && !pfw_probe_find_key(keys, test->field, &advice)) {
        tell_absence(self, test->field);
        pfw_buffer_add(&self->reason, pfw_buffer_bytes(&advice));
    } else if (test->op == PFW_OP_COMPARE && names_numeric_field(test->text)) {
        pfw_buffer_format(&self->reason,
                          "'%s' is a text after %s; to compare with the field, put it on the left",
                          test->text.data, test->field.name);
    }
    pfw_buffer_free(&advice);
}

static void examine_id(explanation *self, const pfw_expression *test)
{
    const pfw_table *values = values_of(self, test->field);

    if (!values)
        return;
    if (!count_present(values)) {
        tell_absence(self, test->field);
        return;
    }
    for (size_t row = 0; row < count_present(values); row++) {
        pfw_cell id = values->columns[0].cells[row];

        if (test->op != PFW_OP_RANGE || (id >= test->least && id <= test->most))
            return;
    }
    pfw_buffer_format(&self->reason, "no event has that %s", test->field.name);
    tell_choices(self, values);
}

static void examine_amount(explanation *self, const pfw_expression *test)
{
    const char *bounds = test->field.id == PFW_FIELD_DUR ? "min:dur,max:dur" : "min:size,max:size";
    pfw_table *table =
        pfw_probe(self->run, (pfw_query){.selection = self->scope, .aggregates = bounds});

    if (!table)
        return;

    pfw_cell least = table->row_count ? table->columns[0].cells[0] : PFW_MISSING;
    pfw_cell most = table->row_count ? table->columns[1].cells[0] : PFW_MISSING;

    if (least == PFW_MISSING) {
        tell_absence(self, test->field);
    } else if (test->op == PFW_OP_RANGE && (test->most < least || test->least > most)) {
        pfw_buffer_format(&self->reason, "in this run, %s goes from ", test->field.name);
        pfw_render_for_people(&self->reason, table->texts, table->columns, least);
        pfw_buffer_add_text(&self->reason, " to ");
        pfw_render_for_people(&self->reason, table->texts, table->columns, most);
    }
    pfw_table_close(table);
}

static void examine_time(explanation *self, const pfw_expression *test)
{
    const pfw_run_facts *facts = pfw_run_describe(self->run);
    bool is_relative = test->field.id == PFW_FIELD_START;
    pfw_wide shift = is_relative ? facts->origin_ns : 0;
    /* Events on another clock are not what was looked for. */
    int64_t first_ns = PFW_MAX(facts->first_ns, facts->origin_ns);

    if (test->op != PFW_OP_RANGE || self->has_told_span ||
        (test->most + shift >= first_ns && test->least + shift <= facts->last_ns))
        return;

    self->has_told_span = true;
    pfw_buffer_format(&self->reason, "the run spans %s to %s (ts ",
                      pfw_human_time((double)((pfw_wide)first_ns - facts->origin_ns)).text,
                      pfw_human_time((double)((pfw_wide)facts->last_ns - facts->origin_ns)).text);
    pfw_render_microseconds(&self->reason, first_ns);
    pfw_buffer_add_text(&self->reason, " to ");
    pfw_render_microseconds(&self->reason, facts->last_ns);
    pfw_buffer_add_text(&self->reason,
                        is_relative ? ")"
                                    : "); a bare number is an absolute timestamp in microseconds, "
                                      "and --ts 10s..20s counts from the origin");
}

static void examine_ancestors(explanation *self, pfw_field inside)
{
    examine_text(self, &(pfw_expression){PFW_OP_LIST, .field = pfw_field_of(PFW_FIELD_NAME),
                                         .text = pfw_bytes_of(pfw_field_operand(inside))});
}

static void examine_moment(explanation *self, pfw_field innermost)
{
    pfw_field_id clock;
    int64_t moment_ns = pfw_field_moment(innermost, &clock);

    examine_time(self, &(pfw_expression){PFW_OP_RANGE, .field = pfw_field_of(clock),
                                         .least = moment_ns, .most = moment_ns});
}

/* As in name == parent.name, where a lone word on the right is text. */
static bool compares_with_name_of_field(const pfw_expression *test)
{
    return test->op == PFW_OP_COMPARE && (pfw_bytes_starts_with(test->text, "parent.") ||
                                          pfw_bytes_starts_with(test->text, "context."));
}

static void examine_test(explanation *self, const pfw_expression *test)
{
    pfw_field field = test->field;

    if (compares_with_name_of_field(test))
        pfw_buffer_format(
            &self->reason,
            "'%.*s' is a text after %s; to compare with the field, put it in parentheses",
            pfw_quoted_length(test->text), test->text.data, field.name);
    else if (field.id == PFW_FIELD_INSIDE)
        examine_ancestors(self, field);
    else if (field.id == PFW_FIELD_INNERMOST)
        examine_moment(self, field);
    else if (pfw_field_key_read(field))
        examine_argument(self, test);
    else if (field.id == PFW_FIELD_OF_PARENT)
        return;
    else if (field.type == PFW_TYPE_TEXT)
        examine_text(self, test);
    else if (field.type == PFW_TYPE_ID)
        examine_id(self, test);
    else if (field.id == PFW_FIELD_DUR || field.id == PFW_FIELD_SIZE)
        examine_amount(self, test);
    else if (field.type == PFW_TYPE_OFFSET || field.type == PFW_TYPE_TIMESTAMP)
        examine_time(self, test);
    give_reason(self);
}

/* As in ext == .npz. False if the test is of another kind, or no event has that field. */
static bool examine_file_part(explanation *self, const pfw_expression *test)
{
    const char *part = pfw_compared_file_part(test);
    pfw_table *values = part && self->examined++ < MAX_EXAMINED_TESTS
                            ? pfw_probe_values(self->run, self->scope, part)
                            : NULL;
    bool has_values = values && count_present(values);

    if (has_values)
        examine_word(self, values, test->value->text, false);
    pfw_table_close(values);
    return has_values;
}

/* Under a negation, a test that nothing passes is no reason. */
static void examine(explanation *self, const pfw_expression *node)
{
    if (self->reasons >= MAX_REASONS || node->op == PFW_OP_NOT || examine_file_part(self, node))
        return;

    if (node->op == PFW_OP_AND || node->op == PFW_OP_OR || node->op == PFW_OP_FIELDS) {
        for (const pfw_expression *child = node->children; child; child = child->next)
            examine(self, child);
    } else if (self->examined++ < MAX_EXAMINED_TESTS) {
        examine_test(self, node);
    }
}

static void explain(explanation *self, bool wants_counters)
{
    const pfw_run_facts *facts = pfw_run_describe(self->run);
    pfw_error ignored;

    if (wants_counters && !facts->counters)
        pfw_buffer_add_text(&self->reason, "the run has no counter samples");
    else if (!wants_counters && !facts->events)
        pfw_buffer_format(&self->reason, "the run has no events%s",
                          facts->counters ? ", only counter samples; add --counters" : "");
    else if (!wants_counters ||
             (pfw_selection_open(&self->scope, &ignored) == PFW_OK &&
              pfw_selection_add(self->scope, "counters", NULL, &ignored) == PFW_OK))
        examine(self, pfw_selection_expression(self->tool->selection));
    give_reason(self);
}

void pfw_tool_explain_empty(pfw_tool *tool, pfw_run *run)
{
    explanation self = {.tool = tool, .run = run};

    explain(&self, pfw_selection_counters(tool->selection));
    if (!self.reasons && isatty(STDERR_FILENO))
        pfw_tool_say(tool, "nothing matches");

    for (size_t field = 0; field < PFW_COUNT_OF(self.values); field++)
        pfw_table_close(self.values[field]);
    pfw_selection_close(self.scope);
    pfw_buffer_free(&self.reason);
}
