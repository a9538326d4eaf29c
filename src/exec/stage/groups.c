#include "exec/stage/groups.h"

#include "base/suggest.h"
#include "exec/stage/aggregate_words.h"

static pfw_plan *plan_of(const pfw_stage_groups *self)
{
    return self->input->rows->plan;
}

static bool is_same(const pfw_aggregation *a, const pfw_aggregation *b)
{
    return a->function == b->function &&
           pfw_percentile_of(a->percent) == pfw_percentile_of(b->percent) &&
           (!a->column || strcmp(a->column, b->column) == 0);
}

static pfw_status check_operand(const pfw_stage_groups *self, pfw_aggregate_function function,
                                const pfw_typed_aggregate *typed, pfw_error *error)
{
    int whole = pfw_quoted_length(typed->typed);
    int length = pfw_quoted_length(typed->function);
    const char *word = typed->function.data;

    if (typed->operand && !pfw_aggregate_takes_column(function))
        return pfw_fail(error, PFW_USAGE,
                        "'%.*s': %.*s takes no field; write %.*s, and select where 'has(FIELD)'",
                        whole, typed->typed.data, length, word, length, word);
    if (!typed->operand && pfw_aggregate_takes_column(function))
        return pfw_fail(error, PFW_USAGE, "'%.*s' needs a field, as in %.*s:dur", length, word,
                        length, word);
    if (pfw_aggregate_is_over_time(function) && !self->input->rows->are_events)
        return pfw_fail(error, PFW_USAGE,
                        "%.*s is about the intervals of events, and these rows are none; take it "
                        "in the first grouping, and then its sum or max",
                        length, word);
    if (!typed->operand)
        return PFW_OK;

    const char *name = typed->operand->field.name ? typed->operand->field.name : "file";

    if (pfw_aggregate_needs_numbers(function) && typed->operand->field.type == PFW_TYPE_TEXT)
        return pfw_fail(error, PFW_USAGE,
                        "'%.*s' needs numbers, and %s is text; try %.*s:dur or distinct:%s", whole,
                        typed->typed.data, typed->operand->field.name ? name : "this", length, word,
                        name);
    return pfw_refuse_wildcard(typed->operand, error);
}

/* Gives the column of an aggregate, which is added unless an equal one is there. */
static pfw_status find_aggregate(void *context, const pfw_typed_aggregate *typed, pfw_field *column,
                                 pfw_error *error)
{
    pfw_stage_groups *self = context;
    const char *hint = pfw_arena_copy(&plan_of(self)->builder.storage, typed->typed);
    pfw_field operand = {.type = PFW_TYPE_COUNT};
    pfw_aggregation wanted;

    if (!hint)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_aggregate_parse(typed->function, &wanted, error));
    PFW_TRY(check_operand(self, wanted.function, typed, error));
    if (typed->operand)
        PFW_TRY(pfw_stage_rows_compute(self->input->rows, hint, typed->operand, &operand, error));
    wanted.column = operand.name;
    wanted.approximate = self->stage->approximate;

    pfw_type type = pfw_aggregate_type(wanted.function, operand.type);

    for (size_t at = 0; at < self->aggregations.count; at++) {
        *column = pfw_field_made(self->aggregations.items[at].name, type);
        if (is_same(&self->aggregations.items[at], &wanted))
            return PFW_OK;
    }
    PFW_TRY(pfw_stage_rows_add(self->names->rows, hint, type, column, error));
    wanted.name = column->name;
    return PFW_PUSH(self->aggregations, wanted) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status find_operand(const pfw_stage_groups *self, const char *name,
                               const pfw_expression **operand, pfw_error *error)
{
    pfw_builder *builder = &plan_of(self)->builder;
    pfw_expression column = {.op = PFW_OP_COLUMN};
    pfw_expression *copy = NULL;

    if (self->input->has_fields) {
        *operand = pfw_expr_field(builder, name);
        PFW_TRY(pfw_builder_status(builder, error));
        if ((*operand)->op != PFW_OP_COLUMN)
            return PFW_OK;
    }
    PFW_TRY(pfw_stage_names_resolve(self->input, pfw_bytes_of(name), &column.field, error));
    PFW_TRY(pfw_build_copy(builder, column, &copy, error));
    *operand = copy;
    return PFW_OK;
}

/* An aggregate as its column is named: count, or sum_dur. */
static pfw_status find_named_aggregate(pfw_stage_groups *self, pfw_bytes word, pfw_field *column,
                                       pfw_error *error)
{
    pfw_typed_aggregate typed = {.function = pfw_aggregate_word(word), .typed = word};
    const char *name = pfw_arena_copy(&plan_of(self)->builder.storage, word);

    if (!name)
        return pfw_fail_memory(error);
    if (word.length > typed.function.length + 1)
        PFW_TRY(find_operand(self, name + typed.function.length + 1, &typed.operand, error));
    return find_aggregate(self, &typed, column, error);
}

static pfw_status refuse_word(const pfw_stage_groups *self, pfw_bytes word, pfw_error *error)
{
    pfw_field field = {0};
    pfw_aggregation unused;
    bool is_of_input = (self->input->has_fields || pfw_stage_names_find(self->input, word)) &&
                       pfw_stage_names_resolve(self->input, word, &field, error) == PFW_OK;
    bool is_text = field.type == PFW_TYPE_TEXT;
    int length = pfw_quoted_length(word);

    if (is_of_input)
        return pfw_fail(error, PFW_USAGE,
                        "the groups have no column '%.*s'; group by it, or aggregate it, as in "
                        "%s%.*s",
                        length, word.data, is_text ? "distinct_" : "sum_", length, word.data);

    /* The list of aggregates is parsed before any of them leads. */
    if (!self->leading || memchr(word.data, ':', word.length))
        PFW_TRY(pfw_aggregate_parse(pfw_aggregate_word(word), &unused, error));
    return pfw_stage_names_resolve(self->visible, word, &field, error) == PFW_NO_MEMORY
               ? PFW_NO_MEMORY
               : PFW_USAGE;
}

static pfw_status find_column(void *context, pfw_bytes word, pfw_field *column, pfw_error *error)
{
    pfw_stage_groups *self = context;

    if (pfw_stage_names_find(self->visible, word))
        return pfw_stage_names_resolve(self->visible, word, column, error);
    if (pfw_names_aggregate(word))
        return find_named_aggregate(self, word, column, error);
    return refuse_word(self, word, error);
}

static pfw_status add_key(pfw_stage_groups *self, const char *name, pfw_field input,
                          int64_t bucket_ns, pfw_error *error)
{
    pfw_builder *builder = &plan_of(self)->builder;
    pfw_expression *value = NULL;
    pfw_field column;

    PFW_TRY(pfw_build_copy(builder, (pfw_expression){.op = PFW_OP_COLUMN, .field = input}, &value,
                           error));

    /* A bucket and a key may both be of start. */
    if (bucket_ns || !self->stage->bucket_ns || strcmp(input.name, self->keys.items[0].name) != 0)
        PFW_TRY(pfw_stage_rows_take(self->names->rows, input.name, input.type, &column, error));
    else
        PFW_TRY(pfw_stage_rows_add(self->names->rows, name, input.type, &column, error));

    pfw_step_item key = {.name = column.name,
                         .value = bucket_ns ? pfw_expr_bucket(builder, value, bucket_ns) : value};

    PFW_TRY(pfw_builder_status(builder, error));
    if (!PFW_PUSH(self->keys, key))
        return pfw_fail_memory(error);
    return pfw_stage_names_add_column(self->names, name, column, error);
}

static pfw_status parse_keys(pfw_stage_groups *self, pfw_error *error)
{
    const pfw_stage *stage = self->stage;
    const char *start = PFW_FIELD_NAMES[PFW_FIELD_START];
    pfw_value_list list;
    pfw_field input;

    if (stage->bucket_ns < 0 || stage->bucket_ns >= PFW_WIDEST_BUCKET)
        return pfw_fail(error, PFW_USAGE, "a bucket is 1ns to 146 years wide, as in 1s");
    if (stage->bucket_ns) {
        PFW_TRY(pfw_stage_names_resolve(self->input, pfw_bytes_of(start), &input, error));
        PFW_TRY(add_key(self, start, input, stage->bucket_ns, error));
    }

    if (!stage->group_by)
        return PFW_OK;
    PFW_TRY(pfw_stage_parse_list(plan_of(self), stage->group_by, PFW_LIST_OF_COLUMNS,
                                 &self->input_scope, false, &list, error));
    for (const pfw_list_item *item = list.items; item < list.items + list.count; item++) {
        PFW_TRY(pfw_stage_rows_compute(self->input->rows, item->name, item->value, &input, error));
        PFW_TRY(add_key(self, item->name, input, 0, error));
    }
    return PFW_OK;
}

/* So that the next item can name this one. */
static pfw_status name_aggregate(void *context, const pfw_list_item *item, pfw_error *error)
{
    pfw_stage_groups *self = context;
    const char *name = pfw_column_heading(&plan_of(self)->builder.storage, item);

    return name ? pfw_stage_names_add(self->names, name, item->value, error)
                : pfw_fail_memory(error);
}

static pfw_status add_default(pfw_stage_groups *self, const char *name, pfw_error *error)
{
    pfw_field column;

    PFW_TRY(find_named_aggregate(self, pfw_bytes_of(name), &column, error));
    PFW_TRY(pfw_stage_names_add_column(self->names, name, column, error));
    self->leading = self->names->last;
    return PFW_OK;
}

static pfw_status parse_aggregates(pfw_stage_groups *self, pfw_error *error)
{
    const pfw_stage_name *last_key = self->names->last;
    pfw_scope scope = self->scope;
    pfw_value_list list;

    if (!self->stage->aggregates) {
        PFW_TRY(add_default(self, "count", error));
        if (self->input->has_fields || pfw_stage_names_find(self->input, PFW_LITERAL("dur")))
            PFW_TRY(add_default(self, "sum_dur", error));
        return PFW_OK;
    }

    scope.item = name_aggregate;
    PFW_TRY(pfw_stage_parse_list(plan_of(self), self->stage->aggregates, PFW_LIST_OF_COLUMNS,
                                 &scope, false, &list, error));
    self->leading = last_key ? last_key->next : self->names->first;
    if (!self->keys.count && !self->aggregations.count)
        return pfw_fail(error, PFW_USAGE, "the list has no aggregate, such as count or sum:dur");
    return PFW_OK;
}

pfw_status pfw_stage_groups_parse(pfw_stage_groups *groups, const pfw_stage *stage,
                                  const pfw_stage_names *input, pfw_error *error)
{
    pfw_stage_names *names =
        pfw_stage_names_new(pfw_stage_rows_new(input->rows->plan, false), NULL);

    *groups = (pfw_stage_groups){.stage = stage,
                                 .input = input,
                                 .input_scope = pfw_stage_names_scope(input),
                                 .names = names,
                                 .visible = names,
                                 .scope = {.column = find_column,
                                           .is_aggregate = pfw_is_aggregate,
                                           .aggregate = find_aggregate,
                                           .operands = &groups->input_scope,
                                           .context = groups}};
    if (!names)
        return pfw_fail_memory(error);
    PFW_TRY(parse_keys(groups, error));
    return parse_aggregates(groups, error);
}

void pfw_stage_groups_add_step(const pfw_stage_groups *groups)
{
    pfw_plan *plan = plan_of(groups);

    pfw_stage_rows_flush(groups->input->rows);
    pfw_plan_then(plan);
    for (size_t at = 0; at < groups->keys.count; at++)
        pfw_plan_group_by_as(plan, groups->keys.items[at].name, groups->keys.items[at].value);
    for (size_t at = 0; at < groups->aggregations.count; at++)
        pfw_plan_aggregate(plan, groups->aggregations.items[at]);
}

void pfw_stage_groups_free(pfw_stage_groups *groups)
{
    free(groups->keys.items);
    free(groups->aggregations.items);
}
