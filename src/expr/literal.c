#include "expr/literal.h"

#include "base/c_locale.h"
#include "base/date.h"
#include "base/suggest.h"
#include "expr/call.h"
#include "expr/kind.h"

typedef struct {
    pfw_kind kind;
    pfw_decimal number;
    bool has_suffix;
} literal;

bool pfw_starts_like_number(pfw_bytes word)
{
    size_t at = word.length && (word.data[0] == '-' || word.data[0] == '+');

    at += at < word.length && word.data[at] == '.';
    return at < word.length && pfw_is_digit(word.data[at]);
}

static bool read_as(pfw_bytes word, pfw_quantity quantity, pfw_kind beside, literal *read)
{
    pfw_bytes unit;

    if (!pfw_quantity_read(word, quantity, &read->number, &unit))
        return false;

    bool says_bytes = unit.length && pfw_ascii_lower(unit.data[unit.length - 1]) == 'b';

    read->has_suffix = unit.length > 0;
    read->kind = quantity == PFW_QUANTITY_TIME ? PFW_KIND_TIME : PFW_KIND_PLAIN;
    if (quantity == PFW_QUANTITY_SIZE && (says_bytes || (unit.length && beside == PFW_KIND_SIZE)))
        read->kind = PFW_KIND_SIZE;
    return true;
}

/* A bare number is read first as a count or a size, so it never gets the unit of a bare time. */
static bool read_literal(pfw_bytes word, pfw_kind beside, bool is_binary, literal *read)
{
    size_t suffix = strlen(PFW_PER_SECOND);
    bool is_per_second = word.length > suffix &&
                         pfw_bytes_is(pfw_bytes_after(word, word.length - suffix), PFW_PER_SECOND);

    word.length -= is_per_second ? suffix : 0;
    beside = is_per_second && beside == PFW_KIND_RATE ? PFW_KIND_SIZE : beside;
    if (!read_as(word, is_binary ? PFW_QUANTITY_SIZE : PFW_QUANTITY_COUNT, beside, read) &&
        (is_per_second || !read_as(word, PFW_QUANTITY_TIME, beside, read)) &&
        !read_as(word, PFW_QUANTITY_SIZE, beside, read))
        return false;

    if (is_per_second)
        read->kind = read->kind == PFW_KIND_SIZE ? PFW_KIND_RATE : PFW_KIND_FREQUENCY;
    return true;
}

pfw_literal_unit pfw_literal_unit_of(pfw_bytes word)
{
    literal read;

    if (!read_literal(word, PFW_KIND_PLAIN, false, &read))
        return PFW_NOT_A_NUMBER;
    if (read.kind == PFW_KIND_RATE || read.kind == PFW_KIND_FREQUENCY)
        return PFW_UNIT_OF_RATE;
    if (read.kind == PFW_KIND_TIME)
        return PFW_UNIT_OF_TIME;
    return read.has_suffix ? PFW_UNIT_OF_SIZE : PFW_NO_UNIT;
}

static pfw_type type_of(const literal *read, pfw_type beside, pfw_literal_role role)
{
    bool is_whole = read->number.exponent >= 0;
    bool is_exact = role == PFW_AS_BOUND || beside == PFW_TYPE_ANY || pfw_type_is_time(beside);

    switch (read->kind) {
    case PFW_KIND_TIME:
        return PFW_TYPE_DURATION;
    case PFW_KIND_SIZE:
        return is_whole ? PFW_TYPE_BYTES : PFW_TYPE_REAL_BYTES;
    case PFW_KIND_RATE:
        return PFW_TYPE_BANDWIDTH;
    case PFW_KIND_FREQUENCY:
        return PFW_TYPE_FREQUENCY;
    default:
        return is_whole ? PFW_TYPE_COUNT : is_exact ? PFW_TYPE_ANY : PFW_TYPE_REAL;
    }
}

static pfw_status refuse(pfw_bytes word, pfw_error *error)
{
    return pfw_fail(error, PFW_USAGE,
                    "'%.*s' is not a number, such as 10, 2.5ms, 4KiB or 10MiB/s%s",
                    pfw_quoted_length(word), word.data,
                    word.length && memchr(word.data + 1, '-', word.length - 1)
                        ? "; to subtract, put spaces around the -"
                        : "");
}

pfw_status pfw_build_literal(pfw_builder *builder, pfw_bytes word, pfw_type beside,
                             pfw_literal_role role, pfw_expression **node, pfw_error *error)
{
    pfw_kind kind = role == PFW_AS_FACTOR ? PFW_KIND_PLAIN : pfw_kind_of(beside);
    bool is_binary = kind == PFW_KIND_SIZE || kind == PFW_KIND_RATE ||
                     (beside == PFW_TYPE_ANY && role != PFW_AS_FACTOR);
    pfw_wide whole;
    int64_t date_ns;
    bool is_whole;
    literal read;

    if (beside == PFW_TYPE_TIMESTAMP && pfw_looks_like_date(word)) {
        PFW_TRY(pfw_date_parse(word, &date_ns, error));
        return pfw_build_number(builder, beside, pfw_decimal_of(date_ns), node, error);
    }
    if (!read_literal(word, kind, is_binary, &read))
        return refuse(word, error);
    if (!pfw_decimal_floor(read.number, 0, &whole, &is_whole))
        return pfw_fail(error, PFW_USAGE, "'%.*s' is too large: a number has at most 37 digits",
                        pfw_quoted_length(word), word.data);
    if (kind == PFW_KIND_TIME && role == PFW_AS_BOUND && read.kind == PFW_KIND_PLAIN &&
        read.has_suffix)
        return refuse(word, error);

    if (read.kind == PFW_KIND_TIME && !is_whole) {
        if (role != PFW_AS_BOUND || kind != PFW_KIND_TIME)
            return pfw_fail(error, PFW_USAGE, "'%.*s' is not a whole number of nanoseconds",
                            pfw_quoted_length(word), word.data);
        read.kind = PFW_KIND_PLAIN;
        read.number.exponent -= 3; /* to microseconds */
    }
    return pfw_build_number(builder, type_of(&read, beside, role), read.number, node, error);
}
