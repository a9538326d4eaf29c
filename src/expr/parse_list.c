/* Lists of values, each with its name. */
#include "base/c_locale.h"
#include "expr/parser.h"

typedef PFW_ARRAY(pfw_list_item) item_array;

static bool is_name(pfw_token word)
{
    for (size_t at = 0; at < word.text.length; at++) {
        int letter = pfw_ascii_lower(word.text.data[at]);

        if (letter >= 0 && letter < 0x80 && !(letter >= 'a' && letter <= 'z') &&
            !pfw_is_digit((char)letter) && letter != '_' && letter != '.')
            return false;
    }
    return !pfw_starts_like_number(word.text);
}

static pfw_status copy_name(pfw_parser *in, pfw_bytes name, pfw_list_item *item)
{
    item->name = pfw_arena_copy(&in->builder->storage, name);
    return item->name ? PFW_OK : pfw_fail_memory(in->error);
}

static pfw_status take_name(pfw_parser *in, pfw_list_item *item)
{
    pfw_token word = pfw_token_at(in->token.text.data);
    pfw_bytes name;

    if ((word.kind != PFW_TOKEN_WORD && word.kind != PFW_TOKEN_STRING) ||
        !pfw_token_is(pfw_token_after(word), "=") ||
        (word.kind == PFW_TOKEN_WORD && pfw_holds_key(word.text)))
        return PFW_OK;

    in->token = word;
    PFW_TRY(pfw_parser_unquote(in, word, &name));
    if (!name.length || (word.kind == PFW_TOKEN_WORD && !is_name(word)))
        return pfw_parser_expected(in, "a name of letters, digits and _, as in bw=size/dur");
    item->is_named = true;
    pfw_parser_move(in, pfw_token_end(pfw_token_after(word)));
    return copy_name(in, name, item);
}

static bool ends_item(pfw_token token)
{
    return token.kind == PFW_TOKEN_END || pfw_token_is(token, ",");
}

static pfw_status parse_expression(pfw_parser *in, pfw_list_item *item)
{
    const char *start = in->token.text.data;
    pfw_operand value;

    PFW_TRY(pfw_parse_any(in, &value));
    if (!ends_item(in->token))
        return pfw_parser_expected(in, "an operator, a comma or the end");

    pfw_bytes name = {start, (size_t)(in->taken_end - start)};
    bool is_string = !value.node && value.token.kind == PFW_TOKEN_STRING;

    PFW_TRY(pfw_operands_resolve(in, &value, 1, PFW_AS_TERM, !item->is_named));
    item->value = value.node;
    if (is_string)
        PFW_TRY(pfw_parser_unquote(in, value.token, &name));
    return item->is_named ? PFW_OK : copy_name(in, name, item);
}

/* Whether its first word holds a key, as args.KEY and sum:args.KEY do, and it computes nothing. */
static bool may_be_one_key(pfw_bytes text)
{
    pfw_token token = pfw_token_at(text.data);

    if (token.kind != PFW_TOKEN_WORD || !pfw_holds_key(token.text))
        return false;
    for (; token.text.data < text.data + text.length; token = pfw_token_after(token)) {
        if (pfw_token_is_arithmetic(pfw_token_narrow(token)) ||
            (token.kind == PFW_TOKEN_SIGN && pfw_token_stands_apart(token)))
            return false;
    }
    return true;
}

static const char *end_of_item(const char *start)
{
    const char *end = start;

    for (pfw_token token = pfw_token_at(start); !ends_item(token); token = pfw_token_at(end))
        end = pfw_token_end(pfw_token_is(token, "(") ? pfw_token_closing(token) : token);
    return end;
}

/* An item that is no expression may still be a name as a whole: that of a key with spaces or
 * brackets, or of a column that an earlier step headed by an expression. */
static pfw_status parse_as_name(pfw_parser *in, const char *start, pfw_list_item *item)
{
    pfw_bytes name = {start, strcspn(start, ",")};
    pfw_expression *node;

    if (may_be_one_key(name)) {
        while (name.data[name.length - 1] == ' ')
            name.length--;
        PFW_TRY(pfw_parser_name(in, name, &node));
    } else {
        name.length = (size_t)(end_of_item(start) - start);
        if (!in->scope || !name.length)
            return PFW_USAGE;
        PFW_TRY(pfw_parser_column(in, name, &node));
        if (node->field.id != PFW_FIELD_ARGUMENT || node->field.key)
            return PFW_USAGE;
    }
    item->value = node;
    pfw_parser_move(in, start + name.length);
    return item->is_named ? PFW_OK : copy_name(in, name, item);
}

static pfw_status parse_item(pfw_parser *in, pfw_list_kind kind, pfw_list_item *item)
{
    if (kind == PFW_LIST_OF_COLUMNS)
        PFW_TRY(take_name(in, item));
    else if (!(item->is_descending = pfw_parser_take(in, "-")))
        pfw_parser_take(in, "+");

    const char *start = in->token.text.data;
    pfw_status status = parse_expression(in, item);

    if (status != PFW_USAGE)
        return status;

    pfw_error first = *in->error;
    pfw_token bad = in->token;

    status = parse_as_name(in, start, item);
    if (status == PFW_USAGE)
        *in->error = first;
    return pfw_parser_locate(in, bad, status);
}

static pfw_status parse_items(pfw_parser *in, pfw_list_kind kind, item_array *items)
{
    do {
        pfw_token whole = in->token;
        pfw_list_item item = {0};

        PFW_TRY(parse_item(in, kind, &item));
        whole.text.length = (size_t)(in->taken_end - whole.text.data);
        if (in->scope && in->scope->item)
            PFW_TRY(pfw_parser_locate(in, whole,
                                      in->scope->item(in->scope->context, &item, in->error)));
        if (!PFW_PUSH(*items, item))
            return pfw_fail_memory(in->error);
    } while (pfw_parser_take(in, ","));
    return PFW_OK;
}

pfw_status pfw_parse_list(pfw_builder *builder, const char *text, pfw_list_kind kind,
                          const pfw_scope *scope, pfw_value_list *list, pfw_error *error)
{
    pfw_parser in = {builder, scope, .is_in_value = true, .error = error};
    item_array items = {0};

    PFW_TRY(pfw_parser_start(&in, text));

    pfw_status status = parse_items(&in, kind, &items);
    pfw_list_item *kept = pfw_arena_room(&builder->storage, items.count, sizeof *kept);

    if (status == PFW_OK && !kept)
        status = pfw_fail_memory(error);
    for (size_t at = 0; kept && at < items.count; at++)
        kept[at] = items.items[at];
    *list = (pfw_value_list){kept, items.count};
    free(items.items);
    return pfw_parser_finish(&in, status);
}
