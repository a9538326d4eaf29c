/* Keeps the rows that pass a test, anywhere but in the scan. */
#include "exec/streaming.h"

#include "expr/evaluate.h"
#include "expr/typed.h"

typedef struct {
    pfw_memo memo;
    uint64_t left_out;
    char padding[PFW_CACHE_LINE];
} worker_state;

typedef struct {
    pfw_operator base;
    pfw_selection *selection;
    pfw_filter filter;
    size_t *columns; /* of the input, for each of the filter's */
    worker_state workers[];
} filtering;

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    filtering *self = (filtering *)base;
    worker_state *own = &self->workers[task->worker];
    const pfw_evaluator evaluator = {&self->filter, &own->memo, pfw_integer_kernels_choose(),
                                     .columns = self->columns};

    if (batch->count)
        PFW_TRY(pfw_evaluate(&evaluator, batch, &own->left_out, error));
    if (!batch->count && !base->wants_order)
        return PFW_OK;
    return base->next->methods->push(base->next, task, batch, error);
}

/* A rank that saves its state finishes no operator, so the count is handed over here. */
static void close_filter(pfw_operator *base)
{
    filtering *self = (filtering *)base;

    for (unsigned worker = 0; worker < base->execution->threads; worker++) {
        base->execution->stats->left_out += self->workers[worker].left_out;
        pfw_memo_free(&self->workers[worker].memo);
    }
    pfw_filter_free(&self->filter);
    pfw_selection_close(self->selection);
    free(self->columns);
    free(self);
}

/* A column need not be the field that it is named after. Unless it is that, as recorded, it is
 * tested as a name is, or as an argument with no key. */
static pfw_status retype(pfw_schema input, pfw_expression *test, pfw_error *error)
{
    size_t place;

    PFW_TRY(pfw_schema_find(&input, test->field.name, &place, error));

    const pfw_plan_column *column = &input.items[place];
    bool is_field = column->field && strcmp(column->field->name, column->name) == 0;

    if (test->op == PFW_OP_RUNNING || (pfw_type_is_real(column->type) && test->op != PFW_OP_HAS))
        return pfw_fail(error, PFW_USAGE, "only the scan can make this test of %s", column->name);
    if (!is_field || column->field->id == PFW_FIELD_START || column->field->key)
        test->field =
            (pfw_field){column->type == PFW_TYPE_TEXT ? PFW_FIELD_NAME : PFW_FIELD_ARGUMENT,
                        column->type, column->name, NULL};
    return PFW_OK;
}

static pfw_status copy_retyped(pfw_builder *builder, pfw_schema input, const pfw_expression *test,
                               pfw_expression **copy, pfw_error *error)
{
    pfw_terms children = {0};

    for (const pfw_expression *child = test->children; child; child = child->next) {
        PFW_TRY(copy_retyped(builder, input, child, copy, error));
        pfw_terms_add(&children, *copy);
    }
    PFW_TRY(pfw_build_copy(builder, *test, copy, error));
    (*copy)->children = children.first;
    (*copy)->next = NULL;
    return test->field.name ? retype(input, *copy, error) : PFW_OK;
}

static pfw_status bind_filter(filtering *self, const pfw_expression *test, pfw_error *error)
{
    pfw_schema input = self->base.output;
    pfw_expression *copy;

    PFW_TRY(pfw_selection_open(&self->selection, error));
    PFW_TRY(copy_retyped(pfw_selection_builder(self->selection), input, test, &copy, error));
    PFW_TRY(pfw_selection_require_columns(self->selection, copy, error));
    PFW_TRY(pfw_filter_bind(&self->filter, self->base.execution->run, self->selection, error));

    self->columns = calloc(self->filter.columns.count + 1, sizeof *self->columns);
    if (!self->columns)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < self->filter.columns.count; at++)
        PFW_TRY(pfw_schema_find(&input, self->filter.columns.items[at].name, &self->columns[at],
                                error));
    return PFW_OK;
}

pfw_status pfw_filter_open(const pfw_execution *execution, pfw_schema input,
                           const pfw_expression *test, pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {.push = push, .close = close_filter};
    filtering *self = calloc(1, sizeof *self + execution->threads * sizeof *self->workers);

    if (!self)
        return pfw_fail_memory(error);
    self->base = (pfw_operator){&methods, execution, input, .is_rowwise = true};

    pfw_status status = bind_filter(self, test, error);

    if (status == PFW_OK)
        *opened = &self->base;
    else
        close_filter(&self->base);
    return status;
}
