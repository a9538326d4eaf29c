#include "exec/stage/names.h"

#include "base/suggest.h"
#include "exec/stage/aggregate_words.h"
#include "expr/expression_wire.h"

enum {
    MOST_LIST_ITEMS = 256,
    MOST_DEPTH = 1024 /* of a value with those that it names, since evaluating recurses */
};

struct pfw_made_column {
    pfw_field field;
    pfw_bytes form;                /* of a computed one: equal for equal values */
    const pfw_expression *pending; /* its value, until the plan has it */
    unsigned depth;
    pfw_made_column *next;
};

#define NEW(plan, pointer)                                                                         \
    ((pointer) = pfw_arena_array(&(plan)->builder.storage, 1, sizeof *(pointer)))

pfw_stage_rows *pfw_stage_rows_new(pfw_plan *plan, bool are_events)
{
    pfw_stage_rows *rows;

    if (NEW(plan, rows))
        *rows = (pfw_stage_rows){.plan = plan, .are_events = are_events};
    return rows;
}

pfw_stage_names *pfw_stage_names_new(pfw_stage_rows *rows, const pfw_stage_names *outer)
{
    pfw_stage_names *names = NULL;

    if (rows && NEW(rows->plan, names))
        *names = (pfw_stage_names){.rows = rows, .outer = outer};
    return names;
}

pfw_status pfw_stage_rows_take(pfw_stage_rows *rows, const char *name, pfw_type type,
                               pfw_field *column, pfw_error *error)
{
    pfw_made_column *made;

    if (!NEW(rows->plan, made))
        return pfw_fail_memory(error);
    *column = made->field = pfw_field_made(name, type);
    *(rows->last ? &rows->last->next : &rows->first) = made;
    rows->last = made;
    return PFW_OK;
}

static bool is_taken(const pfw_stage_rows *rows, const char *name)
{
    pfw_field field = pfw_field_named(name);

    for (const pfw_made_column *made = rows->first; made; made = made->next) {
        if (strcmp(made->field.name, name) == 0)
            return true;
    }
    return field.id != PFW_FIELD_ARGUMENT || field.key;
}

pfw_status pfw_stage_rows_add(pfw_stage_rows *rows, const char *hint, pfw_type type,
                              pfw_field *column, pfw_error *error)
{
    pfw_buffer name = {0};

    pfw_buffer_add_text(&name, hint);
    for (unsigned number = 1; pfw_buffer_string(&name) && is_taken(rows, name.data); number++) {
        name.length = 0;
        pfw_buffer_format(&name, number == 1 ? "(%s)" : "(%s)%u", hint, number);
    }

    const char *copy =
        name.failed ? NULL : pfw_arena_copy(&rows->plan->builder.storage, pfw_buffer_bytes(&name));

    pfw_buffer_free(&name);
    return copy ? pfw_stage_rows_take(rows, copy, type, column, error) : pfw_fail_memory(error);
}

static unsigned depth_of(const pfw_stage_rows *rows, const pfw_expression *node)
{
    unsigned below = 0;

    for (const pfw_made_column *made = rows->first; node->field.name && made; made = made->next) {
        if (strcmp(made->field.name, node->field.name) == 0)
            below = made->depth;
    }
    for (const pfw_expression *child = node->children; child; child = child->next) {
        unsigned depth = depth_of(rows, child);

        below = PFW_MAX(below, depth);
    }
    return below + 1;
}

static pfw_status compute_once(pfw_stage_rows *rows, const char *hint, const pfw_expression *value,
                               pfw_bytes form, pfw_field *column, pfw_error *error)
{
    for (const pfw_made_column *made = rows->first; made; made = made->next) {
        *column = made->field;
        if (pfw_bytes_equal(made->form, form))
            return PFW_OK;
    }

    unsigned depth = depth_of(rows, value);

    if (depth > MOST_DEPTH)
        return pfw_fail(error, PFW_USAGE,
                        "a column is at most %d operations deep, with those that it names",
                        MOST_DEPTH);
    PFW_TRY(pfw_stage_rows_add(rows, hint, value->field.type, column, error));
    rows->last->depth = depth;
    rows->last->pending = value;
    rows->last->form = (pfw_bytes){pfw_arena_copy(&rows->plan->builder.storage, form), form.length};
    return rows->last->form.data ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_stage_rows_compute(pfw_stage_rows *rows, const char *hint,
                                  const pfw_expression *value, pfw_field *column, pfw_error *error)
{
    pfw_buffer form = {0};

    *column = value->field;
    if (value->op == PFW_OP_COLUMN)
        return PFW_OK;
    pfw_expression_put(&form, value);

    pfw_status status = pfw_buffer_status(&form, error);

    if (status == PFW_OK)
        status = compute_once(rows, hint, value, pfw_buffer_bytes(&form), column, error);
    pfw_buffer_free(&form);
    return status;
}

void pfw_stage_rows_restore(pfw_stage_rows *rows, pfw_stage_rows earlier)
{
    *rows = earlier;
    if (rows->last)
        rows->last->next = NULL;
}

void pfw_stage_rows_flush(pfw_stage_rows *rows)
{
    for (pfw_made_column *made = rows->first; made; made = made->next) {
        if (made->pending)
            pfw_plan_compute(rows->plan, made->field.name, made->pending);
        made->pending = NULL;
    }
}

static const pfw_stage_name *find_own(const pfw_stage_names *names, pfw_bytes word)
{
    const pfw_stage_name *known = names->first;

    while (known && !pfw_bytes_is(word, known->name))
        known = known->next;
    return known;
}

pfw_status pfw_stage_names_add(pfw_stage_names *names, const char *name,
                               const pfw_expression *value, pfw_error *error)
{
    pfw_stage_name *added;

    if (find_own(names, pfw_bytes_of(name)))
        return pfw_fail(error, PFW_USAGE,
                        "the column '%.*s' is asked for twice; name it once, or name one anew with "
                        "NAME=",
                        pfw_quoted_length(pfw_bytes_of(name)), name);
    if (!NEW(names->rows->plan, added))
        return pfw_fail_memory(error);
    *added = (pfw_stage_name){name, value, NULL};
    *(names->last ? &names->last->next : &names->first) = added;
    names->last = added;
    return PFW_OK;
}

pfw_status pfw_stage_names_add_column(pfw_stage_names *names, const char *name, pfw_field column,
                                      pfw_error *error)
{
    pfw_expression *value = NULL;

    PFW_TRY(pfw_build_copy(&names->rows->plan->builder,
                           (pfw_expression){.op = PFW_OP_COLUMN, .field = column}, &value, error));
    return pfw_stage_names_add(names, name, value, error);
}

const pfw_stage_name *pfw_stage_names_find(const pfw_stage_names *names, pfw_bytes word)
{
    const pfw_stage_name *known = NULL;

    for (; names && !known; names = names->outer)
        known = find_own(names, word);
    return known;
}

static pfw_status refuse_column(const pfw_stage_names *names, pfw_bytes word, pfw_error *error)
{
    PFW_ARRAY(const char *) known = {0};
    bool has_room = true;
    size_t unused;

    for (const pfw_stage_names *each = names; each; each = each->outer) {
        for (const pfw_stage_name *name = each->first; name && has_room; name = name->next) {
            if (pfw_stage_names_find(names, pfw_bytes_of(name->name)) == name)
                has_room = PFW_PUSH(known, name->name);
        }
    }

    pfw_status status = has_room && PFW_PUSH(known, NULL)
                            ? pfw_choose("column", word, known.items, &unused, error)
                            : pfw_fail_memory(error);

    free((void *)known.items);
    return status == PFW_OK ? PFW_USAGE : status;
}

static bool may_be_field(const pfw_stage_names *names, pfw_bytes word)
{
    if (pfw_names_argument(word) && pfw_stage_names_find(names, PFW_LITERAL(PFW_EVERY_ARGUMENT)))
        return true;
    while (names && !names->has_fields)
        names = names->outer;
    return names;
}

pfw_status pfw_stage_names_resolve(const pfw_stage_names *names, pfw_bytes word, pfw_field *column,
                                   pfw_error *error)
{
    const pfw_stage_name *known = pfw_stage_names_find(names, word);

    if (known)
        return pfw_stage_rows_compute(names->rows, known->name, known->value, column, error);
    if (!may_be_field(names, word))
        return refuse_column(names, word, error);
    if (pfw_names_aggregate(word))
        return pfw_fail(error, PFW_USAGE,
                        "'%.*s' is a column of groups, not of events; add --group-by, as in "
                        "--group-by name",
                        pfw_quoted_length(word), word.data);
    return pfw_field_parse(word, &names->rows->plan->builder.storage, column, error);
}

static pfw_status resolve(void *names, pfw_bytes word, pfw_field *column, pfw_error *error)
{
    return pfw_stage_names_resolve(names, word, column, error);
}

pfw_scope pfw_stage_names_scope(const pfw_stage_names *names)
{
    return (pfw_scope){
        .column = resolve, .is_aggregate = pfw_is_aggregate, .context = (void *)names};
}

pfw_status pfw_refuse_wildcard(const pfw_expression *node, pfw_error *error)
{
    if (node->field.name && strcmp(node->field.name, PFW_EVERY_ARGUMENT) == 0)
        return pfw_fail(error, PFW_USAGE,
                        "%s is a column for each argument, so it stands only by itself among the "
                        "fields; name one, as in args.ret",
                        PFW_EVERY_ARGUMENT);
    for (const pfw_expression *child = node->children; child; child = child->next)
        PFW_TRY(pfw_refuse_wildcard(child, error));
    return PFW_OK;
}

/* A list that does not parse may have a plainer mistake than the one that the parser names. */
static pfw_status explain_list(const char *text, pfw_list_kind kind, pfw_error *error)
{
    for (const char *item = text; item && !strpbrk(text, "('\"");) {
        item += strspn(item, " ");

        size_t length = strcspn(item, ",");

        if (!length)
            return pfw_fail(error, PFW_USAGE,
                            "the list '%.*s' has an empty item; write a list as a,b,c",
                            pfw_quoted_length(pfw_bytes_of(text)), text);
        if (kind == PFW_LIST_OF_SORT_KEYS && length == 1 && strchr("+-", *item))
            return pfw_fail(error, PFW_USAGE,
                            "a sort key needs a column after the sign, as in -dur");
        item = item[length] ? item + length + 1 : NULL;
    }
    return PFW_USAGE;
}

pfw_status pfw_stage_parse_list(pfw_plan *plan, const char *text, pfw_list_kind kind,
                                const pfw_scope *scope, bool allows_wildcard, pfw_value_list *list,
                                pfw_error *error)
{
    pfw_status status = pfw_parse_list(&plan->builder, text, kind, scope, list, error);

    if (status != PFW_OK)
        return status == PFW_USAGE ? explain_list(text, kind, error) : status;
    if (list->count > MOST_LIST_ITEMS)
        return pfw_fail(error, PFW_USAGE, "a list takes at most %d items", MOST_LIST_ITEMS);

    for (const pfw_list_item *item = list->items; item < list->items + list->count; item++) {
        if (!allows_wildcard || item->is_named || item->value->op != PFW_OP_COLUMN)
            PFW_TRY(pfw_refuse_wildcard(item->value, error));
    }
    return PFW_OK;
}

pfw_status pfw_stage_parse_test(pfw_plan *plan, const char *text, const pfw_scope *scope,
                                pfw_expression **test, pfw_error *error)
{
    PFW_TRY(pfw_parse_test(&plan->builder, text, scope, test, error));
    return pfw_refuse_wildcard(*test, error);
}
