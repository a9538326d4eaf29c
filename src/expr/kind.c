#include "expr/kind.h"

/* Each kind as powers of bytes and of seconds. */
static const struct {
    int bytes;
    int seconds;
    const char *noun;
} KINDS[PFW_KIND_NONE] = {
    [PFW_KIND_PLAIN] = {0, 0, "a number"},
    [PFW_KIND_TIME] = {0, 1, "a time"},
    [PFW_KIND_SIZE] = {1, 0, "a size"},
    [PFW_KIND_RATE] = {1, -1, "a rate"},
    [PFW_KIND_FREQUENCY] = {0, -1, "a number a second"},
};

pfw_kind pfw_kind_of(pfw_type type)
{
    if (pfw_type_is_time(type))
        return PFW_KIND_TIME;
    if (type == PFW_TYPE_BYTES || type == PFW_TYPE_REAL_BYTES)
        return PFW_KIND_SIZE;
    if (type == PFW_TYPE_BANDWIDTH)
        return PFW_KIND_RATE;
    return type == PFW_TYPE_FREQUENCY ? PFW_KIND_FREQUENCY : PFW_KIND_PLAIN;
}

const char *pfw_type_noun(pfw_type type)
{
    if (type == PFW_TYPE_TEXT)
        return "a text";
    if (type == PFW_TYPE_ANY)
        return "an argument";
    return type == PFW_TYPE_BOOLEAN ? "a test" : KINDS[pfw_kind_of(type)].noun;
}

pfw_kind pfw_product_kind(pfw_type left, pfw_type right, bool divides)
{
    pfw_kind a = pfw_kind_of(left);
    pfw_kind b = pfw_kind_of(right);
    int sign = divides ? -1 : 1;
    pfw_kind kind = PFW_KIND_PLAIN;

    while (kind < PFW_KIND_NONE &&
           (KINDS[kind].bytes != KINDS[a].bytes + sign * KINDS[b].bytes ||
            KINDS[kind].seconds != KINDS[a].seconds + sign * KINDS[b].seconds))
        kind++;
    return kind;
}

static pfw_type type_of(pfw_kind kind, pfw_type left, pfw_type right, bool is_real)
{
    is_real |= pfw_type_is_real(left) || pfw_type_is_real(right);

    switch (kind) {
    case PFW_KIND_TIME:
        /* In the order of the types, a moment comes after a duration. */
        return PFW_MAX(pfw_type_is_time(left) ? left : PFW_TYPE_DURATION,
                       pfw_type_is_time(right) ? right : PFW_TYPE_DURATION);
    case PFW_KIND_SIZE:
        return is_real ? PFW_TYPE_REAL_BYTES : PFW_TYPE_BYTES;
    case PFW_KIND_RATE:
        return PFW_TYPE_BANDWIDTH;
    case PFW_KIND_FREQUENCY:
        return PFW_TYPE_FREQUENCY;
    default:
        if (is_real || pfw_type_is_time(left) || pfw_type_is_time(right))
            return PFW_TYPE_REAL;
        return left == PFW_TYPE_ANY || right == PFW_TYPE_ANY ? PFW_TYPE_ANY : PFW_TYPE_COUNT;
    }
}

pfw_type pfw_product_type(pfw_type left, pfw_type right, bool divides)
{
    return type_of(pfw_product_kind(left, right, divides), left, right, divides);
}

pfw_status pfw_common_type(pfw_type left, pfw_type right, pfw_type *common, pfw_error *error)
{
    pfw_kind a = pfw_kind_of(left);
    pfw_kind b = pfw_kind_of(right);

    if (a != b && a != PFW_KIND_PLAIN && b != PFW_KIND_PLAIN)
        return pfw_fail(error, PFW_USAGE, "%s and %s do not go together", pfw_type_noun(left),
                        pfw_type_noun(right));
    *common = type_of(a == PFW_KIND_PLAIN ? b : a, left, right, false);
    return PFW_OK;
}

pfw_status pfw_apply_integer(const pfw_evaluation *evaluation, bool is_real,
                             pfw_operation operation, pfw_vector *left, int64_t right)
{
    pfw_cell cell = is_real ? pfw_cell_from_real((double)right) : right;

    return (is_real ? pfw_real_apply : pfw_exact_apply)(evaluation, operation, left,
                                                        pfw_vector_constant(&cell));
}

pfw_status pfw_make_whole(const pfw_evaluation *evaluation, pfw_vector *vector, bool is_real)
{
    if (is_real)
        return pfw_real_to_exact(evaluation, PFW_DIVIDE_ROUNDED, vector);
    if (vector->scale || vector->kinds & PFW_CELLS_TEXTS)
        return pfw_apply_integer(evaluation, false, PFW_DIVIDE_ROUNDED, vector, 1);
    return PFW_OK;
}

pfw_status pfw_convert(const pfw_evaluation *evaluation, pfw_vector *vector, pfw_type from,
                       pfw_type to)
{
    bool is_real = pfw_type_is_real(from);

    if (pfw_type_is_real(to) && !is_real) {
        PFW_TRY(pfw_exact_to_real(evaluation, vector));
        return pfw_type_is_time(from)
                   ? pfw_apply_integer(evaluation, true, PFW_DIVIDE, vector, PFW_MICROSECOND_NS)
                   : PFW_OK;
    }
    if (pfw_type_is_time(to) && !pfw_type_is_time(from)) {
        PFW_TRY(pfw_apply_integer(evaluation, is_real, PFW_MULTIPLY, vector, PFW_MICROSECOND_NS));
        return pfw_make_whole(evaluation, vector, is_real);
    }
    return to == PFW_TYPE_BYTES && from == PFW_TYPE_ANY ? pfw_make_whole(evaluation, vector, false)
                                                        : PFW_OK;
}
