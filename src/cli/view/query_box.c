#include "cli/view/query_box.h"

#include <cjson/cJSON.h>

#include "base/suggest.h"
#include "cli/question.h"
#include "expr/expression.h"
#include "expr/selection.h"
#include "expr/view.h"
#include "write/render.h"

/* With the selection's flags, these are all that a page may give. Any other could name a file. */
static const char *const ANSWERING_FLAGS[] = {"count", "keys",   "fields", "group-by", "bucket",
                                              "agg",   "approx", "having", "sort",     "limit",
                                              "per",   "then",   NULL};

/* The event that a row of an answer leads to. */
static const pfw_stage SLOWEST = {.fields = "name,cat,kind,start,dur,run_dir,rank,host,pid,tid",
                                  .sort = "-dur",
                                  .limited = true,
                                  .limit = 1};

typedef struct {
    cJSON *list;
    PFW_ARRAY(char *) arguments; /* ending in NULL */
    PFW_ARRAY(pfw_option) selecting;
    PFW_ARRAY(pfw_option) answering;
    pfw_tool tool;
    pfw_question question;
    pfw_table *table;
} query_box;

static pfw_status refuse(void *target, const pfw_option *option, const char *value,
                         pfw_error *error)
{
    (void)target, (void)option, (void)value;
    return pfw_fail(
        error, PFW_USAGE,
        "the page takes only the flags that select and answer; run pfw-query for this one");
}

static pfw_status select_view(void *target, const pfw_option *option, const char *value,
                              pfw_error *error)
{
    const pfw_option_group groups[] = {PFW_SELECTION_GROUP(target), {0}};
    size_t known;

    PFW_TRY(pfw_choose("built-in view", pfw_bytes_of(value), PFW_VIEW_NAMES, &known, error));
    return pfw_options_find(groups, PFW_LITERAL("--view"), &target)
        ->set(target, option, value, error);
}

static pfw_option restricted(const pfw_option *option, const char *const *allowed)
{
    pfw_option copy = *option;

    if (!pfw_is_one_of(option->name, allowed))
        copy.set = refuse;
    else if (strcmp(option->name, "view") == 0)
        copy.set = select_view;
    return copy;
}

static bool list_options(query_box *self)
{
    bool has_room = true;

    for (const pfw_option *option = PFW_SELECTION_OPTIONS; option->name; option++)
        has_room &= PFW_PUSH(self->selecting, restricted(option, PFW_FLAG_NAMES));
    for (const pfw_option *option = PFW_QUESTION_OPTIONS; option->name; option++)
        has_room &= PFW_PUSH(self->answering, restricted(option, ANSWERING_FLAGS));
    return has_room && PFW_PUSH(self->selecting, (pfw_option){0}) &&
           PFW_PUSH(self->answering, (pfw_option){0});
}

static pfw_status read_words(query_box *self, const char *text, pfw_error *error)
{
    self->list = cJSON_Parse(text);

    bool is_list = cJSON_IsArray(self->list);

    for (const cJSON *word = is_list ? self->list->child : NULL; word; word = word->next) {
        is_list &= cJSON_IsString(word);
        if (!PFW_PUSH(self->arguments, word->valuestring))
            return pfw_fail_memory(error);
    }
    if (!is_list)
        return pfw_fail(error, PFW_USAGE, "words must be a JSON array of strings");
    return PFW_PUSH(self->arguments, NULL) && list_options(self) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status parse(query_box *self, const pfw_call *call, pfw_error *error)
{
    PFW_TRY(read_words(self, pfw_call_text(call, "words"), error));
    PFW_TRY(pfw_selection_narrow(call->selection, &self->tool.selection, error));

    const pfw_option_group groups[] = {{NULL, self->selecting.items, &self->tool},
                                       {NULL, self->answering.items, &self->question},
                                       {0}};

    self->question = (pfw_question){.tool = &self->tool, .format_name = "json"};
    PFW_TRY(pfw_options_parse(groups, self->arguments.items, &self->tool.words, error));
    if (self->tool.words.count) {
        pfw_bytes word = pfw_bytes_of(self->tool.words.items[0]);

        return pfw_fail(error, PFW_USAGE,
                        "'%.*s' is no flag; the page asks about its own run, so give no path, and "
                        "quote a value that has spaces",
                        pfw_quoted_length(word), word.data);
    }
    return pfw_question_settle(&self->question, 0, error);
}

/* Each is [name, what it holds]. The page makes a test of a row's labels to find its events. */
static void write_columns(pfw_buffer *out, const pfw_table *table)
{
    pfw_json_begin_array(out, "columns");
    for (const pfw_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        bool is_label = column->type == PFW_TYPE_ID || column->type == PFW_TYPE_ANY;
        const char *kind = pfw_column_shows_texts(table, column) ? "text"
                           : is_label                            ? "label"
                                                                 : "quantity";

        pfw_json_begin_array(out, NULL);
        pfw_json_add_string(out, NULL, pfw_bytes_of(column->name));
        pfw_json_add_string(out, NULL, pfw_bytes_of(kind));
        pfw_json_end_array(out);
    }
    pfw_json_end_array(out);
}

/* The cells as pfw-query's table shows them. */
static pfw_status write_cells(pfw_buffer *out, const pfw_table *table, pfw_error *error)
{
    pfw_buffer text = {0};

    pfw_json_begin_array(out, "cells");
    for (size_t row = 0; row < table->row_count; row++) {
        pfw_json_begin_array(out, NULL);
        for (const pfw_column *column = table->columns;
             column < table->columns + table->column_count; column++) {
            text.length = 0;
            pfw_render_for_people(&text, table->texts, column, column->cells[row]);
            pfw_json_add_string(out, NULL, pfw_buffer_bytes(&text));
        }
        pfw_json_end_array(out);
    }
    pfw_json_end_array(out);

    pfw_status status = pfw_buffer_status(&text, error);

    pfw_buffer_free(&text);
    return status;
}

/* With the parameter row, a test, the answer is the slowest event that passes it and the words'
 * selection. */
static pfw_status answer(query_box *self, pfw_call *call, pfw_error *error)
{
    pfw_question *question = &self->question;
    pfw_buffer *out = &call->reply;
    pfw_query_stats stats = {0};
    pfw_stage slowest = SLOWEST;
    int64_t limit;

    PFW_TRY(pfw_call_integer(call, "limit", 1, PFW_VIEW_MAX_ROWS, &limit, error));
    PFW_TRY(pfw_call_select(call, error));
    PFW_TRY(parse(self, call, error));
    if ((slowest.where = pfw_call_text(call, "row"))) {
        pfw_plan_close(question->plan);
        question->plan = pfw_plan_open_stages(self->tool.selection, &slowest, 1);
    }
    pfw_plan_limit(question->plan, (uint64_t)limit);
    PFW_TRY(pfw_plan_collect(call->viewer->run, question->plan, &self->table, &stats, error));

    pfw_json_begin_object(out, NULL);
    pfw_json_add_integer(out, "bucket", question->stages.items[0].bucket_ns);
    pfw_json_add_integer(out, "leftOut", stats.left_out);
    pfw_json_add_integer(out, "estimated", stats.estimated + stats.cut);
    write_columns(out, self->table);
    PFW_TRY(write_cells(out, self->table, error));
    PFW_TRY(pfw_call_add_table(call, "rows", self->table, error));
    pfw_json_end_object(out);
    return PFW_OK;
}

static pfw_status answer_question(pfw_call *call, pfw_error *error)
{
    query_box self = {0};
    pfw_status status = answer(&self, call, error);

    pfw_table_close(self.table);
    pfw_question_free(&self.question);
    pfw_selection_close(self.tool.selection);
    free((void *)self.tool.words.items);
    free(self.selecting.items);
    free(self.answering.items);
    free((void *)self.arguments.items);
    cJSON_Delete(self.list);
    return status;
}

const pfw_api_route PFW_QUERY_BOX_ROUTES[] = {
    {"question", answer_question, {PFW_SELECTING, "words", "row", "limit"}},
    {0},
};
