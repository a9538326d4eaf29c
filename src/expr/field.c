#include "expr/field.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/date.h"
#include "base/suggest.h"

#define ARGUMENT_PREFIX "args."
#define PARENT_PREFIX "parent."

enum {
    MOST_PARENTS = 16 /* in parent.parent.name and the like; each is a pass over the run */
};

/* The last two are named after their flags, so that no column of a user's is taken for one. */
static const char *const PREFIXES[PFW_FIELD_COUNT] = {
    [PFW_FIELD_ARGUMENT] = ARGUMENT_PREFIX, [PFW_FIELD_OF_PARENT] = PARENT_PREFIX,
    [PFW_FIELD_INHERITED] = "context.",     [PFW_FIELD_INSIDE] = "--inside ",
    [PFW_FIELD_INNERMOST] = "--at ",
};

#define NAME_OF(id, name, type) name,
#define TYPE_OF(id, name, type) type,

const char *const PFW_FIELD_NAMES[] = {PFW_EACH_FIELD(NAME_OF)};
static const pfw_type TYPES[] = {PFW_EACH_FIELD(TYPE_OF)};

_Static_assert(PFW_FIELD_COUNT <= 8 * sizeof(pfw_field_set), "a set has a bit for each field");

pfw_field pfw_field_of(pfw_field_id id)
{
    return (pfw_field){.id = id, .type = TYPES[id], .name = PFW_FIELD_NAMES[id]};
}

bool pfw_names_argument(pfw_bytes name)
{
    return name.length > strlen(ARGUMENT_PREFIX) && pfw_bytes_starts_with(name, ARGUMENT_PREFIX);
}

bool pfw_is_hash_key(const char *key)
{
    const char *ending = key ? strrchr(key, '_') : NULL;

    return key && (strcmp(key, "cwd") == 0 || (ending && strcmp(ending, "_hash") == 0));
}

/* PFW_FIELD_COUNT if the name has no prefix, or nothing after it. */
static pfw_field_id id_by_prefix(pfw_bytes name)
{
    pfw_field_id id = PFW_FIELD_ARGUMENT;

    while (id < PFW_FIELD_COUNT &&
           !(name.length > strlen(PREFIXES[id]) && pfw_bytes_starts_with(name, PREFIXES[id])))
        id++;
    return id;
}

const char *pfw_field_operand(pfw_field field)
{
    return field.name + strlen(PREFIXES[field.id]);
}

/* Cuts "parent." off a name as often as it stands there, and counts that. */
static size_t skip_parents(pfw_bytes *name)
{
    size_t count = 0;

    for (; id_by_prefix(*name) == PFW_FIELD_OF_PARENT; count++)
        *name = pfw_bytes_after(*name, strlen(PARENT_PREFIX));
    return count;
}

/* PFW_FIELD_COUNT if there is none. */
static pfw_field_id id_by_name(pfw_bytes name)
{
    for (pfw_field_id id = 0; id < PFW_FIELD_ARGUMENT; id++) {
        if (pfw_bytes_is(name, PFW_FIELD_NAMES[id]))
            return id;
    }
    return id_by_prefix(name);
}

pfw_field pfw_field_named(const char *name)
{
    pfw_bytes last = pfw_bytes_of(name);
    size_t parents = skip_parents(&last);
    pfw_field_id id = id_by_name(last);

    if (id == PFW_FIELD_COUNT || parents > MOST_PARENTS)
        return (pfw_field){PFW_FIELD_ARGUMENT, PFW_TYPE_ANY, name, NULL};
    if (parents)
        return (pfw_field){PFW_FIELD_OF_PARENT, TYPES[id], name, NULL};
    if (id < PFW_FIELD_ARGUMENT)
        return pfw_field_of(id);
    return (pfw_field){id, TYPES[id], name,
                       id == PFW_FIELD_ARGUMENT ? name + strlen(ARGUMENT_PREFIX) : NULL};
}

const char *pfw_field_key_read(pfw_field field)
{
    while (field.id == PFW_FIELD_OF_PARENT)
        field = pfw_field_named(pfw_field_operand(field));
    return field.id == PFW_FIELD_INHERITED ? pfw_field_operand(field) : field.key;
}

static pfw_status refuse_name(pfw_bytes name, pfw_error *error)
{
    size_t unused;

    if (pfw_bytes_is(name, "args") || pfw_bytes_is(name, ARGUMENT_PREFIX))
        return pfw_fail(error, PFW_USAGE, "'args.' needs a key, as in args.ret");
    if (pfw_bytes_is(name, "context") || pfw_bytes_is(name, PREFIXES[PFW_FIELD_INHERITED]))
        return pfw_fail(error, PFW_USAGE, "'context.' needs a key, as in context.image_idx");
    if (pfw_bytes_is(name, PARENT_PREFIX))
        return pfw_fail(error, PFW_USAGE, "'parent.' needs a field, as in parent.dur");

    pfw_status status = pfw_choose("field", name, PFW_FIELD_NAMES, &unused, error);

    return pfw_fail(error, status, "%s (as in args.%.*s)", error->message, pfw_quoted_length(name),
                    name.data);
}

pfw_status pfw_field_parse(pfw_bytes name, pfw_arena *storage, pfw_field *field, pfw_error *error)
{
    pfw_bytes last = name;
    size_t parents = skip_parents(&last);
    pfw_field_id id = id_by_name(last);

    if (id == PFW_FIELD_COUNT)
        return refuse_name(last, error);
    if (parents > MOST_PARENTS)
        return pfw_fail(error, PFW_USAGE, "a field can name at most %d parents", MOST_PARENTS);

    const char *lasting =
        !parents && id < PFW_FIELD_ARGUMENT ? PFW_FIELD_NAMES[id] : pfw_arena_copy(storage, name);

    if (!lasting)
        return pfw_fail_memory(error);
    *field = pfw_field_named(lasting);
    return PFW_OK;
}

static pfw_status with_operand(pfw_field_id id, pfw_bytes operand, pfw_arena *storage,
                               pfw_field *field, pfw_error *error)
{
    size_t length = strlen(PREFIXES[id]);
    char *name = pfw_arena_array(storage, length + operand.length + 1, 1);

    if (!name)
        return pfw_fail_memory(error);
    memcpy(mempcpy(name, PREFIXES[id], length), operand.data, operand.length);
    *field = pfw_field_named(name);
    return PFW_OK;
}

pfw_status pfw_field_argument(pfw_bytes key, pfw_arena *storage, pfw_field *field, pfw_error *error)
{
    return with_operand(PFW_FIELD_ARGUMENT, key, storage, field, error);
}

pfw_status pfw_field_inside(pfw_bytes names, pfw_arena *storage, pfw_field *field, pfw_error *error)
{
    if (!names.length)
        return pfw_fail(error, PFW_USAGE, "a name is needed, as in epoch");
    return with_operand(PFW_FIELD_INSIDE, names, storage, field, error);
}

/* The operand is the moment, and then the clock's name. */
pfw_status pfw_field_innermost(pfw_field_id clock, int64_t moment_ns, pfw_arena *storage,
                               pfw_field *field, pfw_error *error)
{
    char operand[sizeof "-9223372036854775808 start"];

    (void)snprintf(operand, sizeof operand, "%" PRId64 " %s", moment_ns, PFW_FIELD_NAMES[clock]);
    return with_operand(PFW_FIELD_INNERMOST, pfw_bytes_of(operand), storage, field, error);
}

int64_t pfw_field_moment(pfw_field field, pfw_field_id *clock)
{
    char *rest;
    int64_t moment_ns = strtoll(pfw_field_operand(field), &rest, 10);

    *clock = strcmp(rest, " ts") == 0 ? PFW_FIELD_TS : PFW_FIELD_START;
    return moment_ns;
}

pfw_quantity pfw_field_quantity(pfw_field field)
{
    if (field.type == PFW_TYPE_BYTES)
        return PFW_QUANTITY_SIZE;
    return field.type == PFW_TYPE_ID || field.type == PFW_TYPE_COUNT ? PFW_QUANTITY_COUNT
                                                                     : PFW_QUANTITY_TIME;
}

pfw_status pfw_field_amount(pfw_field field, pfw_bytes text, pfw_amount *amount, pfw_error *error)
{
    if (field.type != PFW_TYPE_TIMESTAMP || !pfw_looks_like_date(text))
        return pfw_amount_parse(text, pfw_field_quantity(field), amount, error);

    *amount = (pfw_amount){.is_whole = true};
    return pfw_date_parse(text, &amount->floor, error);
}
