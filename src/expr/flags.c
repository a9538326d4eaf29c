#include "expr/flags.h"

#include "base/c_locale.h"
#include "base/date.h"
#include "base/suggest.h"
#include "base/units.h"
#include "expr/parse.h"
#include "trace/calls.h"

const char *const PFW_FLAG_NAMES[] = {
    [PFW_FLAG_TRACE] = "trace",
    [PFW_FLAG_CAT] = "cat",
    [PFW_FLAG_NAME] = "name",
    [PFW_FLAG_HOST] = "host",
    [PFW_FLAG_RANK] = "rank",
    [PFW_FLAG_PID] = "pid",
    [PFW_FLAG_TID] = "tid",
    [PFW_FLAG_TS] = "ts",
    [PFW_FLAG_DURING] = "during",
    [PFW_FLAG_DUR] = "dur",
    [PFW_FLAG_SIZE] = "size",
    [PFW_FLAG_FILE] = "file",
    [PFW_FLAG_VIEW] = "view",
    [PFW_FLAG_WHERE] = "where",
    [PFW_FLAG_OP] = "op",
    [PFW_FLAG_EPOCH] = "epoch",
    [PFW_FLAG_STEP] = "step",
    [PFW_FLAG_AT] = "at",
    [PFW_FLAG_EXCLUDE_FILE] = "exclude-file",
    [PFW_FLAG_INSIDE] = "inside",
    [PFW_FLAG_COUNTERS] = "counters",
    NULL,
};

static const pfw_field_id FIELDS[PFW_FLAG_COUNT] = {
    [PFW_FLAG_TRACE] = PFW_FIELD_TRACE, [PFW_FLAG_CAT] = PFW_FIELD_CAT,
    [PFW_FLAG_NAME] = PFW_FIELD_NAME,   [PFW_FLAG_HOST] = PFW_FIELD_HOST,
    [PFW_FLAG_RANK] = PFW_FIELD_RANK,   [PFW_FLAG_PID] = PFW_FIELD_PID,
    [PFW_FLAG_TID] = PFW_FIELD_TID,     [PFW_FLAG_TS] = PFW_FIELD_TS,
    [PFW_FLAG_DURING] = PFW_FIELD_TS,   [PFW_FLAG_DUR] = PFW_FIELD_DUR,
    [PFW_FLAG_SIZE] = PFW_FIELD_SIZE,   [PFW_FLAG_FILE] = PFW_FIELD_FILE,
    [PFW_FLAG_OP] = PFW_FIELD_OP,       [PFW_FLAG_EPOCH] = PFW_FIELD_EPOCH,
    [PFW_FLAG_STEP] = PFW_FIELD_STEP,   [PFW_FLAG_EXCLUDE_FILE] = PFW_FIELD_FILE,
};

static pfw_expression range_of(pfw_field field, int64_t least, int64_t most)
{
    return (pfw_expression){.op = PFW_OP_RANGE, .field = field, .least = least, .most = most};
}

static bool read_id(pfw_bytes text, int64_t *id)
{
    pfw_error ignored;

    return pfw_whole_parse(text, PFW_QUANTITY_COUNT, INT64_MIN, id, &ignored) == PFW_OK;
}

/* "0..3", where either end may be left out. */
static bool read_dotted_ids(pfw_bytes item, const char *dots, int64_t *least, int64_t *most)
{
    pfw_bytes first = {item.data, (size_t)(dots - item.data)};
    pfw_bytes last = pfw_bytes_after(item, first.length + 2);

    *least = INT64_MIN;
    *most = INT64_MAX;
    return (!first.length || read_id(first, least)) && !pfw_bytes_starts_with(last, ".") &&
           (!last.length || read_id(last, most)) && *least <= *most;
}

/* "7", "0-15" or "0..15". A dash at the very start is a sign. */
static bool read_ids(pfw_bytes item, int64_t *least, int64_t *most)
{
    const char *dots = memmem(item.data, item.length, "..", 2);

    if (dots)
        return read_dotted_ids(item, dots, least, most);

    const char *dash = item.length ? memchr(item.data + 1, '-', item.length - 1) : NULL;
    pfw_bytes first = {item.data, dash ? (size_t)(dash - item.data) : item.length};
    pfw_bytes last = dash ? pfw_bytes_after(item, first.length + 1) : first;

    return read_id(first, least) && read_id(last, most) && *least <= *most;
}

static pfw_status parse_ids(pfw_builder *builder, pfw_field field, const char *list,
                            pfw_expression **node, pfw_error *error)
{
    pfw_terms ranges = {0};

    do {
        list += strspn(list, " ");

        pfw_bytes item = {list, strcspn(list, ",")};
        int64_t least;
        int64_t most;

        if (!read_ids(item, &least, &most))
            return pfw_fail(error, PFW_USAGE,
                            "'%.*s' is not a number or a rising range, as in 3,7 or 0-15",
                            pfw_quoted_length(item), item.data);

        /* A long list of neighbours costs one test. */
        if (ranges.last && least != INT64_MIN && ranges.last->most == least - 1)
            ranges.last->most = most;
        else
            PFW_TRY(pfw_build_term(builder, range_of(field, least, most), &ranges, error));
        list += item.length;
    } while (*list++);
    return pfw_build_join(builder, PFW_OP_OR, &ranges, node, error);
}

/* One end of A..B. Of --ts and --during, each end has its own field: start if it has a unit. */
typedef struct {
    pfw_bytes text;
    bool is_given;
    bool is_bare; /* a number that could take the other end's unit */
    bool has_unit;
    pfw_field field;
    int64_t value;
} bound;

static void set_bound(bound *end, pfw_amount amount)
{
    end->value = amount.floor + !amount.is_whole;
    end->has_unit = amount.has_unit;
    if (end->field.id == PFW_FIELD_TS && amount.has_unit)
        end->field = pfw_field_of(PFW_FIELD_START);
}

static pfw_status parse_bound(pfw_bytes text, pfw_field field, bound *end, pfw_error *error)
{
    pfw_amount amount;

    *end = (bound){.text = text, .is_given = text.length > 0, .field = field};
    if (!end->is_given)
        return PFW_OK;

    PFW_TRY(pfw_field_amount(field, text, &amount, error));
    set_bound(end, amount);
    end->is_bare = !amount.has_unit && !pfw_looks_like_date(text) &&
                   !(field.id == PFW_FIELD_TS && amount.floor >= PFW_FIRST_DATED_NS);
    return PFW_OK;
}

/* A number that is too large for the unit was not meant to have it. */
static bound in_unit_of(bound bare, const bound *other)
{
    pfw_amount amount;

    if (bare.is_bare && other->has_unit &&
        pfw_amount_in_unit_of(bare.text, other->text, pfw_field_quantity(bare.field), &amount))
        set_bound(&bare, amount);
    return bare;
}

/* One unit serves both ends, as in 10..20s, unless that leaves nothing between them: 512..1MiB
 * starts at 512 bytes. A bare timestamp has another origin, so it is no such reading. */
static void share_unit(bound *from, bound *to)
{
    bound lower = in_unit_of(*from, to);
    bound upper = in_unit_of(*to, from);

    if (lower.value < upper.value || from->field.type != to->field.type ||
        from->value > to->value) {
        *from = lower;
        *to = upper;
    }
}

static pfw_status parse_bounds(const char *range, pfw_field field, bound *from, bound *to,
                               pfw_error *error)
{
    const char *dots = strstr(range, "..");
    const char *examples = field.id == PFW_FIELD_SIZE  ? "4KiB..1MiB, 1MiB.. or ..512"
                           : field.id == PFW_FIELD_DUR ? "1ms..5ms, 10ms.. or ..50us"
                                                       : "10s..20s, 10s.. or ..20s";
    int shown = pfw_quoted_length(pfw_bytes_of(range));

    if (!dots || dots[2] == '.')
        return pfw_fail(error, PFW_USAGE, "'%.*s' is not a range, such as %s", shown, range,
                        examples);

    PFW_TRY(parse_bound((pfw_bytes){range, (size_t)(dots - range)}, field, from, error));
    PFW_TRY(parse_bound(pfw_bytes_of(dots + 2), field, to, error));
    share_unit(from, to);
    if (from->is_given && to->is_given && from->field.id == to->field.id && from->value > to->value)
        return pfw_fail(error, PFW_USAGE, "'%.*s' ends before it begins; write a range such as %s",
                        shown, range, examples);
    return PFW_OK;
}

static pfw_status build_between(pfw_builder *builder, bound from, bound to, pfw_expression **node,
                                pfw_error *error)
{
    int64_t least = from.is_given ? from.value : INT64_MIN;
    int64_t most = to.is_given ? to.value - 1 : INT64_MAX;
    pfw_terms ends = {0};

    if (from.is_given && to.is_given && from.field.id != to.field.id) {
        PFW_TRY(pfw_build_term(builder, range_of(from.field, least, INT64_MAX), &ends, error));
        PFW_TRY(pfw_build_term(builder, range_of(to.field, INT64_MIN, most), &ends, error));
        return pfw_build_join(builder, PFW_OP_AND, &ends, node, error);
    }
    if (least > most)
        return pfw_build_join(builder, PFW_OP_OR, &ends, node, error);
    return pfw_build_node(builder, range_of(from.is_given ? from.field : to.field, least, most),
                          node, error);
}

static pfw_status parse_range(pfw_builder *builder, pfw_flag flag, const char *range,
                              pfw_expression **node, pfw_error *error)
{
    bound from;
    bound to;

    PFW_TRY(parse_bounds(range, pfw_field_of(FIELDS[flag]), &from, &to, error));
    PFW_TRY(build_between(builder, from, to, node, error));
    if (flag != PFW_FLAG_DURING)
        return PFW_OK;

    /* With no start this is never true, but it marks the window that events are clipped to. */
    pfw_expression running = {.op = PFW_OP_RUNNING,
                              .field = from.is_given ? from.field : to.field,
                              .least = from.is_given ? from.value : INT64_MIN,
                              .most = INT64_MAX};
    pfw_terms either = {0};

    pfw_terms_add(&either, *node);
    PFW_TRY(pfw_build_term(builder, running, &either, error));
    return pfw_build_join(builder, PFW_OP_OR, &either, node, error);
}

/* The test of the start changes no answer. It rules out whole traces, and lets a mistyped moment be
 * refused as one in --ts is. */
static pfw_status parse_moment(pfw_builder *builder, const char *text, pfw_expression **node,
                               pfw_error *error)
{
    pfw_terms both = {0};
    pfw_field innermost;
    pfw_amount moment;

    if (strstr(text, ".."))
        return pfw_fail(error, PFW_USAGE, "'%.*s' is a range; write one moment, such as 12.5s",
                        pfw_quoted_length(pfw_bytes_of(text)), text);
    PFW_TRY(pfw_field_amount(pfw_field_of(PFW_FIELD_TS), pfw_bytes_of(text), &moment, error));

    pfw_field clock = pfw_field_of(moment.has_unit ? PFW_FIELD_START : PFW_FIELD_TS);
    PFW_TRY(pfw_field_innermost(clock.id, moment.floor, &builder->storage, &innermost, error));
    PFW_TRY(pfw_build_term(builder, range_of(clock, INT64_MIN, moment.floor), &both, error));
    PFW_TRY(pfw_build_term(builder, range_of(innermost, 1, 1), &both, error));
    return pfw_build_join(builder, PFW_OP_AND, &both, node, error);
}

static pfw_status parse_ancestors(pfw_builder *builder, const char *names, pfw_expression **node,
                                  pfw_error *error)
{
    pfw_field inside;

    PFW_TRY(pfw_field_inside(pfw_bytes_of(names), &builder->storage, &inside, error));
    return pfw_build_node(builder, range_of(inside, 1, 1), node, error);
}

static pfw_status check_operations(pfw_builder *builder, const char *list, pfw_error *error)
{
    do {
        pfw_bytes item = {list, strcspn(list, ",")};
        const char *glob = pfw_arena_copy(&builder->storage, item);
        size_t at = 0;

        if (!glob)
            return pfw_fail_memory(error);
        while (PFW_OPERATION_NAMES[at] && !pfw_glob_matches(glob, PFW_OPERATION_NAMES[at]))
            at++;
        if (!PFW_OPERATION_NAMES[at])
            return pfw_choose("op", item, PFW_OPERATION_NAMES, &at, error);
        list += item.length;
    } while (*list++);
    return PFW_OK;
}

/* A test of file alone would be undecided for an aggregated row that names none. */
static pfw_status build_exclusion(pfw_builder *builder, pfw_expression list, pfw_expression **node,
                                  pfw_error *error)
{
    pfw_terms both = {0};
    pfw_expression *matches;

    PFW_TRY(
        pfw_build_term(builder, (pfw_expression){PFW_OP_HAS, .field = list.field}, &both, error));
    PFW_TRY(pfw_build_term(builder, list, &both, error));
    PFW_TRY(pfw_build_join(builder, PFW_OP_AND, &both, &matches, error));
    return pfw_build_node(builder, (pfw_expression){PFW_OP_NOT, .children = matches}, node, error);
}

static pfw_status parse_texts(pfw_builder *builder, pfw_flag flag, const char *value,
                              pfw_expression **node, pfw_error *error)
{
    pfw_expression list = {PFW_OP_LIST, .field = pfw_field_of(FIELDS[flag]),
                           .text = pfw_bytes_of(value)};

    if (!*value)
        return pfw_fail(error, PFW_USAGE, "the list is empty; write a,b or a glob such as 'read*'");
    if (flag == PFW_FLAG_OP)
        PFW_TRY(check_operations(builder, value, error));
    if (flag == PFW_FLAG_EXCLUDE_FILE)
        return build_exclusion(builder, list, node, error);
    return pfw_build_node(builder, list, node, error);
}

pfw_status pfw_flag_parse(pfw_builder *builder, pfw_flag flag, const char *value,
                          pfw_expression **node, pfw_error *error)
{
    if (flag == PFW_FLAG_WHERE)
        return pfw_parse_test(builder, value, NULL, node, error);
    if (flag == PFW_FLAG_AT)
        return parse_moment(builder, value, node, error);
    if (flag == PFW_FLAG_INSIDE)
        return parse_ancestors(builder, value, node, error);

    pfw_field field = pfw_field_of(FIELDS[flag]);

    if (field.type == PFW_TYPE_ID)
        return parse_ids(builder, field, value, node, error);
    if (field.type == PFW_TYPE_TEXT)
        return parse_texts(builder, flag, value, node, error);
    return parse_range(builder, flag, value, node, error);
}

pfw_status pfw_flag_set_join(pfw_builder *builder, const pfw_flag_set *set, pfw_terms *conjuncts,
                             pfw_error *error)
{
    for (size_t flag = 0; flag < PFW_FLAG_COUNT; flag++) {
        const pfw_expression *first = set->values[flag].first;

        if (!first)
            continue;

        /* A lone value is copied, because its link belongs to the list of values. */
        pfw_expression *any = pfw_arena_array(&builder->storage, 1, sizeof *any);

        if (!any)
            return pfw_fail_memory(error);

        pfw_op op = flag == PFW_FLAG_EXCLUDE_FILE ? PFW_OP_AND : PFW_OP_OR;
        *any = first->next ? (pfw_expression){.op = op, .children = first} : *first;
        pfw_terms_add(conjuncts, any);
    }
    return PFW_OK;
}
