/* Any text is a selection or a usage error, under every flag that names no file, and likewise a
 * list of values. What is accepted can be run, and a value stays within the range found for it. */
#include "base/bytes.h"
#include "expr/flags.h"
#include "expr/parse.h"
#include "expr/text_array.h"
#include "expr/value.h"

enum {
    ROWS = 4
};

#define PATH "/data/aaaaaaaaaaaaaaaaaaaaaaaa/img_0001.npz"

static const pfw_bytes TEXTS[] = {{PATH, sizeof PATH - 1}, {"", 0}, {"1e40", 4}};
static const pfw_bounds NUMBERS = {-1500, INT64_C(1) << 52};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* A column's place is its type. */
static pfw_status find_column(const void *context, const char *name, size_t *column, pfw_type *type,
                              pfw_error *error)
{
    (void)context;
    (void)error;
    *type = pfw_field_named(name).type;
    *column = *type;
    return PFW_OK;
}

static pfw_status load(pfw_batch *batch, size_t type, pfw_vector *vector, pfw_error *error)
{
    static const pfw_cell texts[ROWS] = {PFW_FIRST_TEXT, PFW_FIRST_TEXT + 1, PFW_FIRST_TEXT + 2,
                                         PFW_MISSING};
    static const pfw_cell mixed[ROWS] = {25, PFW_FIRST_TEXT, PFW_FIRST_TEXT + 2, PFW_MISSING};
    static const pfw_cell numbers[ROWS] = {-1500, 0, 7, INT64_C(1) << 52};
    pfw_text_array *list;

    if (!PFW_BATCH_ROOM(batch, list, 1))
        return pfw_fail_memory(error);
    *list = pfw_text_array_of(TEXTS, PFW_COUNT_OF(TEXTS));
    *vector = pfw_vector_measured(type == PFW_TYPE_TEXT  ? texts
                                  : type == PFW_TYPE_ANY ? mixed
                                                         : numbers,
                                  ROWS, &list->list);
    vector->scale = type == PFW_TYPE_ANY;
    return PFW_OK;
}

static pfw_status find_range(const void *context, const pfw_evaluation *evaluation, size_t type,
                             pfw_range *range)
{
    (void)context;
    if (type == PFW_TYPE_TEXT || type == PFW_TYPE_ANY)
        return PFW_OK;
    return pfw_range_between(evaluation, NUMBERS, false, range);
}

static void check_rows(const pfw_value *value, const pfw_vector *rows, const pfw_range *range)
{
    for (size_t row = 0; row < ROWS; row++) {
        pfw_cell cell = pfw_vector_cell(rows, row);

        if (cell == PFW_MISSING)
            require(rows->kinds & PFW_CELLS_MISSING);
        else if (pfw_cell_is_integer(cell) && !pfw_type_is_real(value->type))
            require(cell >= rows->numbers.least && cell <= rows->numbers.most);
        if (value->type == PFW_TYPE_BOOLEAN)
            require(cell == 1 ? pfw_range_may_hold(range) : pfw_range_may_fail(range));
    }
}

/* A regex may take too many steps, which is a usage error. */
static void run_value(const pfw_expression *expression)
{
    static const pfw_batch_methods methods = {.vector = load};
    pfw_arena scratch = {0};
    pfw_batch batch = {&methods, ROWS, .scratch = &scratch};
    pfw_error error;
    pfw_value value;
    pfw_vector rows;
    pfw_range range;

    require(pfw_value_bind(&value, expression, &(pfw_column_finder){find_column, NULL}, &scratch,
                           &error) == PFW_OK);
    require(value.type == expression->field.type);
    if (pfw_value_evaluate(&value, &batch, &rows, &error) == PFW_OK &&
        pfw_value_range(&(pfw_evaluation){0, &scratch, &error}, &value,
                        &(pfw_column_ranges){find_range, NULL}, &range) == PFW_OK)
        check_rows(&value, &rows, &range);
    pfw_value_release(&value);
    pfw_arena_free(&scratch);
}

static void try_list(pfw_builder *builder, const char *text, pfw_list_kind kind)
{
    pfw_value_list list;
    pfw_error error;
    pfw_status status = pfw_parse_list(builder, text, kind, NULL, &list, &error);

    require(status == PFW_OK || (status == PFW_USAGE && strchr(error.message, '^')));
    for (size_t at = 0; status == PFW_OK && at < list.count; at++)
        run_value(list.items[at].value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pfw_builder builder = {0};
    const char *text = pfw_arena_copy(&builder.storage, (pfw_bytes){(const char *)data, size});
    pfw_regex_matcher *matcher = NULL;
    const pfw_regex *regex;
    pfw_expression *node;
    pfw_error error;
    bool is_found;

    for (pfw_flag flag = 0; flag < PFW_FLAG_COUNTERS; flag++) {
        pfw_status status =
            flag == PFW_FLAG_VIEW ? PFW_OK : pfw_flag_parse(&builder, flag, text, &node, &error);

        require(status == PFW_OK || status == PFW_USAGE);
        require(status == PFW_OK || flag != PFW_FLAG_WHERE || strchr(error.message, '^'));
    }
    try_list(&builder, text, PFW_LIST_OF_COLUMNS);
    try_list(&builder, text, PFW_LIST_OF_SORT_KEYS);

    if (pfw_builder_compile(&builder, pfw_bytes_of(text), &regex, &error) == PFW_OK)
        require(pfw_regex_search(regex, TEXTS[0], &matcher, &is_found, &error) != PFW_NO_MEMORY);
    pfw_regex_matcher_close(matcher);
    pfw_builder_free(&builder);
    return 0;
}
