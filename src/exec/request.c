#include "exec/request.h"

#include "base/suggest.h"

#define DEFAULT_FIELDS "start,dur,name,cat,rank,pid,tid,size,file"
#define DEFAULT_AGGREGATES "count,sum:dur"
#define DEFAULT_SORT "-sum_dur"

enum {
    MOST_LIST_ITEMS = 256
};

typedef pfw_status item_parser(pfw_request *request, pfw_bytes item, pfw_error *error);

static pfw_bytes trimmed(const char *text, size_t length)
{
    size_t blanks = strspn(text, " ");

    while (length > blanks && text[length - 1] == ' ')
        length--;
    return (pfw_bytes){text + blanks, length - blanks};
}

static pfw_status parse_list(pfw_request *request, const char *flag, const char *list,
                             item_parser *parse, pfw_error *error)
{
    size_t count = 0;

    for (const char *rest = list; rest; count++) {
        size_t length = strcspn(rest, ",");
        pfw_bytes item = trimmed(rest, length);

        if (!item.length)
            return pfw_fail(error, PFW_USAGE,
                            "--%s '%.*s' has an empty item; write a list as a,b,c", flag,
                            pfw_quoted_length(pfw_bytes_of(list)), list);
        if (count == MOST_LIST_ITEMS)
            return pfw_fail(error, PFW_USAGE, "--%s takes at most %d items", flag, MOST_LIST_ITEMS);
        PFW_TRY(parse(request, item, error));
        rest = rest[length] ? rest + length + 1 : NULL;
    }
    return PFW_OK;
}

pfw_status pfw_request_field(pfw_request *request, pfw_bytes name, size_t *field, pfw_error *error)
{
    pfw_field parsed;

    PFW_TRY(pfw_field_parse(name, &request->storage, &parsed, error));
    for (*field = 0; *field < request->fields.count; ++*field)
        if (strcmp(request->fields.items[*field].name, parsed.name) == 0)
            return PFW_OK;
    return PFW_PUSH(request->fields, parsed) ? PFW_OK : pfw_fail_memory(error);
}

size_t pfw_request_find(const pfw_request *request, pfw_bytes name)
{
    size_t column = 0;

    while (column < request->columns.count &&
           !pfw_bytes_is(name, request->columns.items[column].name))
        column++;
    return column;
}

/* The column of a field, new or old. */
static pfw_status field_column(pfw_request *request, pfw_bytes name, size_t *column,
                               pfw_error *error)
{
    PFW_TRY(pfw_request_field(request, name, column, error));
    if (*column < request->columns.count)
        return PFW_OK;

    const pfw_field *field = &request->fields.items[*column];
    pfw_column added = {.name = field->name, .type = field->type};

    return PFW_PUSH(request->columns, added) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status refuse_column(const pfw_request *request, pfw_bytes name, pfw_error *error)
{
    const char **names = calloc(request->columns.count + 1, sizeof *names);
    size_t unused;

    if (!names)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < request->columns.count; at++)
        names[at] = request->columns.items[at].name;

    pfw_status status = pfw_choose("column", name, names, &unused, error);
    free(names);
    return status == PFW_OK ? PFW_USAGE : status;
}

/* A column to show or to sort by. One that was not asked for yet is added, if it can be. */
static pfw_status named_column(pfw_request *request, pfw_bytes name, size_t *column,
                               pfw_error *error)
{
    if (!request->is_grouped && pfw_names_aggregate(name))
        return pfw_fail(error, PFW_USAGE,
                        "'%.*s' is a column of groups, not of events; add --group-by, as in "
                        "--group-by name",
                        pfw_quoted_length(name), name.data);
    if (!request->is_grouped)
        return field_column(request, name, column, error);

    *column = pfw_request_find(request, name);
    if (*column < request->columns.count)
        return PFW_OK;
    if (pfw_names_aggregate(name))
        return pfw_request_aggregate(request, name, column, error);
    return refuse_column(request, name, error);
}

static pfw_status show(pfw_request *request, size_t column, pfw_error *error)
{
    for (size_t at = 0; at < request->shown.count; at++)
        if (request->shown.items[at] == column)
            return pfw_fail(error, PFW_USAGE, "the column '%s' is asked for twice; name it once",
                            request->columns.items[column].name);
    return PFW_PUSH(request->shown, column) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status parse_shown(pfw_request *request, pfw_bytes item, pfw_error *error)
{
    size_t column = 0;

    PFW_TRY(named_column(request, item, &column, error));
    return show(request, column, error);
}

static pfw_status parse_key(pfw_request *request, pfw_bytes item, pfw_error *error)
{
    size_t field = 0;

    PFW_TRY(field_column(request, item, &field, error));
    PFW_TRY(show(request, field, error));
    return PFW_PUSH(request->keys, field) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status parse_aggregate(pfw_request *request, pfw_bytes item, pfw_error *error)
{
    size_t column = 0;

    PFW_TRY(pfw_request_aggregate(request, item, &column, error));
    return show(request, column, error);
}

static pfw_status order_by(pfw_request *request, size_t column, bool is_descending,
                           pfw_error *error)
{
    pfw_sort_key key = {column, request->columns.items[column].type, is_descending};

    for (size_t at = 0; at < request->order.count; at++)
        if (request->order.items[at].cell == column)
            return PFW_OK; /* it has no tie left to break */
    return PFW_PUSH(request->order, key) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status parse_sort(pfw_request *request, pfw_bytes item, pfw_error *error)
{
    bool is_descending = item.data[0] == '-';
    bool has_sign = is_descending || item.data[0] == '+';
    size_t column = 0;

    if (item.length == has_sign)
        return pfw_fail(error, PFW_USAGE, "--sort needs a column after the sign, as in -dur");
    PFW_TRY(named_column(request, pfw_bytes_after(item, has_sign), &column, error));
    return order_by(request, column, is_descending, error);
}

/* Follows any order that was asked for, and leaves no tie. */
static pfw_status order_groups(pfw_request *request, pfw_error *error)
{
    const pfw_query *query = request->query;

    if (query->bucket_ns)
        PFW_TRY(order_by(request, 0, false, error));
    if (query->aggregates)
        PFW_TRY(order_by(request, request->keys.count, true, error));
    else
        PFW_TRY(parse_sort(request, PFW_LITERAL(DEFAULT_SORT), error));

    for (size_t key = 0; key < request->keys.count; key++)
        PFW_TRY(order_by(request, key, false, error));
    return PFW_OK;
}

static pfw_status add_key_spreads(pfw_request *request, pfw_error *error)
{
    for (size_t at = 0; at < request->keys.count; at++) {
        pfw_field key = request->fields.items[request->keys.items[at]];
        size_t spread = 0;

        if (key.id != PFW_FIELD_ARGUMENT)
            continue;
        PFW_TRY(pfw_request_companion(request, key, "sum", &spread, error));
        if (!PFW_PUSH(request->key_spreads, spread))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status parse_groups(pfw_request *request, pfw_error *error)
{
    const pfw_query *query = request->query;
    const char *aggregates = query->aggregates ? query->aggregates : DEFAULT_AGGREGATES;

    if (query->lines)
        return pfw_fail(error, PFW_USAGE, "groups have no recorded lines; use --format tsv");
    if (query->bucket_ns < 0 || query->bucket_ns >= (int64_t)1 << 62)
        return pfw_fail(error, PFW_USAGE, "--bucket takes 1ns to 146 years, as in --bucket 1s");

    if (query->bucket_ns)
        PFW_TRY(parse_key(request, PFW_LITERAL("start"), error));
    PFW_TRY(parse_list(request, "group-by", query->group_by, parse_key, error));
    PFW_TRY(parse_list(request, "agg", aggregates, parse_aggregate, error));

    if (query->fields)
        request->shown.count = 0;
    PFW_TRY(parse_list(request, "fields", query->fields, parse_shown, error));
    PFW_TRY(parse_list(request, "sort", query->sort, parse_sort, error));
    PFW_TRY(order_groups(request, error));
    return request->has_aggregated_rows ? add_key_spreads(request, error) : PFW_OK;
}

pfw_status pfw_request_parse(pfw_request *request, const pfw_query *query, bool has_aggregated_rows,
                             pfw_error *error)
{
    *request = (pfw_request){
        .query = query,
        .is_grouped = query->group_by || query->aggregates || query->bucket_ns,
        .has_aggregated_rows = has_aggregated_rows,
        .limit = query->limited ? query->limit : UINT64_MAX,
    };
    if (request->is_grouped)
        return parse_groups(request, error);

    const char *fields = query->fields || query->lines ? query->fields : DEFAULT_FIELDS;

    PFW_TRY(parse_list(request, "fields", fields, parse_shown, error));
    return parse_list(request, "sort", query->sort, parse_sort, error);
}

void pfw_request_free(pfw_request *request)
{
    free(request->fields.items);
    free(request->keys.items);
    free(request->key_spreads.items);
    free(request->measures.items);
    free(request->aggregates.items);
    free(request->columns.items);
    free(request->shown.items);
    free(request->order.items);
    pfw_arena_free(&request->storage);
}
