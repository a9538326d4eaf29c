/* From the lists of a query to a plan. */
#include "base/suggest.h"
#include "exec/query_words.h"
#include "exec/steps.h"

#define DEFAULT_AGGREGATES "count,sum:dur"
#define DEFAULT_SORT "-sum_dur"

enum {
    MOST_LIST_ITEMS = 256
};

typedef PFW_ARRAY(const char *) name_list;

/* A list may name an aggregate that only a later list makes, so steps are added at the end. */
typedef struct {
    const pfw_query *query;
    pfw_arena *storage;
    bool is_grouped;
    name_list columns; /* of groups: the keys, then the aggregates */
    size_t key_count;
    PFW_ARRAY(pfw_aggregation) aggregations;
    name_list shown;
    PFW_ARRAY(pfw_step_item) order;
} compiler;

typedef pfw_status item_parser(compiler *self, pfw_bytes item, pfw_error *error);

static pfw_bytes trimmed(const char *text, size_t length)
{
    size_t blanks = strspn(text, " ");

    while (length > blanks && text[length - 1] == ' ')
        length--;
    return (pfw_bytes){text + blanks, length - blanks};
}

static pfw_status parse_list(compiler *self, const char *what, const char *list, item_parser *parse,
                             pfw_error *error)
{
    size_t count = 0;

    for (const char *rest = list; rest; count++) {
        size_t length = strcspn(rest, ",");
        pfw_bytes item = trimmed(rest, length);

        if (!item.length)
            return pfw_fail(error, PFW_USAGE,
                            "the list of %s '%.*s' has an empty item; write a list as a,b,c", what,
                            pfw_quoted_length(pfw_bytes_of(list)), list);
        if (count == MOST_LIST_ITEMS)
            return pfw_fail(error, PFW_USAGE, "a list of %s takes at most %d items", what,
                            MOST_LIST_ITEMS);
        PFW_TRY(parse(self, item, error));
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    return PFW_OK;
}

static const char *find_name(const name_list *names, pfw_bytes name)
{
    for (size_t at = 0; at < names->count; at++) {
        if (pfw_bytes_is(name, names->items[at]))
            return names->items[at];
    }
    return NULL;
}

static pfw_status field_column(compiler *self, pfw_bytes word, const char **column,
                               pfw_error *error)
{
    pfw_field field;

    PFW_TRY(pfw_field_parse(word, self->storage, &field, error));
    *column = field.name;
    return PFW_OK;
}

static pfw_status aggregate_column(compiler *self, pfw_bytes word, const char **column,
                                   pfw_error *error)
{
    pfw_aggregation aggregation;

    PFW_TRY(pfw_aggregation_parse(word, self->storage, &aggregation, error));
    aggregation.approximate = self->query->approximate;
    *column = aggregation.name;
    if (find_name(&self->columns, pfw_bytes_of(*column)) ||
        (PFW_PUSH(self->aggregations, aggregation) && PFW_PUSH(self->columns, *column)))
        return PFW_OK;
    return pfw_fail_memory(error);
}

/* A column to show or to sort by. An aggregate that was not asked for yet is added. */
static pfw_status named_column(compiler *self, pfw_bytes word, const char **column,
                               pfw_error *error)
{
    size_t unused;

    if (!self->is_grouped && pfw_names_aggregate(word))
        return pfw_fail(error, PFW_USAGE,
                        "'%.*s' is a column of groups, not of events; add --group-by, as in "
                        "--group-by name",
                        pfw_quoted_length(word), word.data);
    if (!self->is_grouped)
        return field_column(self, word, column, error);

    *column = find_name(&self->columns, word);
    if (*column)
        return PFW_OK;
    if (pfw_names_aggregate(word))
        return aggregate_column(self, word, column, error);
    if (!PFW_PUSH(self->columns, NULL))
        return pfw_fail_memory(error);

    pfw_status status = pfw_choose("column", word, self->columns.items, &unused, error);

    return status == PFW_OK ? PFW_USAGE : status;
}

static pfw_status show(compiler *self, const char *column, pfw_error *error)
{
    if (find_name(&self->shown, pfw_bytes_of(column)))
        return pfw_fail(error, PFW_USAGE, "the column '%s' is asked for twice; name it once",
                        column);
    return PFW_PUSH(self->shown, column) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status parse_shown(compiler *self, pfw_bytes item, pfw_error *error)
{
    const char *column = NULL;

    PFW_TRY(named_column(self, item, &column, error));
    return show(self, column, error);
}

static pfw_status parse_key(compiler *self, pfw_bytes item, pfw_error *error)
{
    const char *column = NULL;

    PFW_TRY(field_column(self, item, &column, error));
    PFW_TRY(show(self, column, error));
    self->key_count++;
    return PFW_PUSH(self->columns, column) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status parse_aggregate(compiler *self, pfw_bytes item, pfw_error *error)
{
    const char *column = NULL;

    PFW_TRY(aggregate_column(self, item, &column, error));
    return show(self, column, error);
}

static pfw_status order_by(compiler *self, const char *column, pfw_direction direction,
                           pfw_error *error)
{
    pfw_step_item key = {.name = column, .direction = direction};

    return PFW_PUSH(self->order, key) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status parse_sort(compiler *self, pfw_bytes item, pfw_error *error)
{
    bool is_descending = item.data[0] == '-';
    bool has_sign = is_descending || item.data[0] == '+';
    const char *column = NULL;

    if (item.length == has_sign)
        return pfw_fail(error, PFW_USAGE, "a sort key needs a column after the sign, as in -dur");
    PFW_TRY(named_column(self, pfw_bytes_after(item, has_sign), &column, error));
    return order_by(self, column, is_descending ? PFW_DESCENDING : PFW_ASCENDING, error);
}

/* Follows any order that was asked for. The plan breaks the remaining ties by the keys. */
static pfw_status order_groups(compiler *self, pfw_error *error)
{
    if (!self->key_count) {
        self->order.count = 0;
        return PFW_OK;
    }
    if (self->query->bucket_ns)
        PFW_TRY(order_by(self, self->columns.items[0], PFW_ASCENDING, error));
    if (self->query->bucket_ns && self->key_count == 1)
        return PFW_OK;
    if (self->query->aggregates)
        return order_by(self, self->columns.items[self->key_count], PFW_DESCENDING, error);
    return parse_sort(self, PFW_LITERAL(DEFAULT_SORT), error);
}

static pfw_status parse_groups(compiler *self, pfw_error *error)
{
    const pfw_query *query = self->query;
    const char *aggregates = query->aggregates ? query->aggregates : DEFAULT_AGGREGATES;

    if (query->lines)
        return pfw_fail(error, PFW_USAGE, "groups have no recorded lines; use the format tsv");
    if (query->bucket_ns < 0 || query->bucket_ns >= PFW_WIDEST_BUCKET)
        return pfw_fail(error, PFW_USAGE, "a bucket is 1ns to 146 years wide, as in 1s");

    if (query->bucket_ns)
        PFW_TRY(parse_key(self, PFW_LITERAL("start"), error));
    PFW_TRY(parse_list(self, "keys", query->group_by, parse_key, error));
    PFW_TRY(parse_list(self, "aggregates", aggregates, parse_aggregate, error));
    if (query->fields)
        self->shown.count = 0;
    return PFW_OK;
}

static pfw_status parse(compiler *self, pfw_error *error)
{
    if (self->is_grouped)
        PFW_TRY(parse_groups(self, error));
    PFW_TRY(parse_list(self, "fields", self->query->fields, parse_shown, error));
    PFW_TRY(parse_list(self, "sort keys", self->query->sort, parse_sort, error));
    return self->is_grouped ? order_groups(self, error) : PFW_OK;
}

static void add_steps(const compiler *self, pfw_plan *plan)
{
    const pfw_query *query = self->query;

    for (size_t at = 0; at < self->key_count; at++) {
        if (at == 0 && query->bucket_ns)
            pfw_plan_group_by_bucket(plan, self->columns.items[at], query->bucket_ns);
        else
            pfw_plan_group_by(plan, self->columns.items[at]);
    }
    for (size_t at = 0; at < self->aggregations.count; at++)
        pfw_plan_aggregate(plan, self->aggregations.items[at]);
    for (size_t at = 0; at < self->order.count; at++)
        pfw_plan_sort(plan, self->order.items[at].name, self->order.items[at].direction);

    if (query->limited)
        pfw_plan_limit(plan, query->limit);
    if (query->lines)
        pfw_plan_keep_lines(plan);
    for (size_t at = 0; at < self->shown.count; at++)
        pfw_plan_project(plan, self->shown.items[at]);
    pfw_plan_then(plan);
}

pfw_plan *pfw_plan_open_query(const pfw_query *query)
{
    pfw_plan *plan = pfw_plan_open(query->selection);

    if (!plan)
        return NULL;

    compiler self = {.query = query,
                     .storage = &plan->builder.storage,
                     .is_grouped = query->group_by || query->aggregates || query->bucket_ns};

    plan->builder.status = parse(&self, &plan->builder.error);
    if (plan->builder.status == PFW_OK)
        add_steps(&self, plan);
    free((void *)self.columns.items);
    free(self.aggregations.items);
    free((void *)self.shown.items);
    free(self.order.items);
    return plan;
}

pfw_status pfw_query_check(const pfw_query *query, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open_query(query);
    pfw_status status = pfw_builder_status(pfw_plan_builder(plan), error);

    pfw_plan_close(plan);
    return status;
}

pfw_status pfw_query_run(pfw_run *run, const pfw_query *query, const pfw_sink *sink,
                         pfw_query_stats *stats, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open_query(query);
    pfw_status status = pfw_plan_run(run, plan, sink, stats, error);

    pfw_plan_close(plan);
    return status;
}

pfw_status pfw_query_collect(pfw_run *run, const pfw_query *query, pfw_table **table,
                             pfw_query_stats *stats, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open_query(query);
    pfw_status status = pfw_plan_collect(run, plan, table, stats, error);

    pfw_plan_close(plan);
    return status;
}
