#include "expr/field.h"

#include "base/date.h"
#include "base/suggest.h"

#define ARGUMENT_PREFIX "args."

const char *const PFW_FIELD_NAMES[] = {
    [PFW_FIELD_NAME] = "name",
    [PFW_FIELD_CAT] = "cat",
    [PFW_FIELD_HOST] = "host",
    [PFW_FIELD_PROCESS] = "process",
    [PFW_FIELD_TRACE] = "trace",
    [PFW_FIELD_KIND] = "kind",
    [PFW_FIELD_PID] = "pid",
    [PFW_FIELD_RANK] = "rank",
    [PFW_FIELD_UNIT] = "unit",
    [PFW_FIELD_TID] = "tid",
    [PFW_FIELD_TS] = "ts",
    [PFW_FIELD_START] = "start",
    [PFW_FIELD_END] = "end",
    [PFW_FIELD_DUR] = "dur",
    [PFW_FIELD_SIZE] = "size",
    [PFW_FIELD_CALLS] = "calls",
    [PFW_FIELD_FILE] = "file",
    [PFW_FIELD_ARGUMENT] = "args.KEY",
    NULL,
};

static const pfw_type TYPES[PFW_FIELD_ARGUMENT] = {
    [PFW_FIELD_NAME] = PFW_TYPE_TEXT,     [PFW_FIELD_CAT] = PFW_TYPE_TEXT,
    [PFW_FIELD_HOST] = PFW_TYPE_TEXT,     [PFW_FIELD_PROCESS] = PFW_TYPE_TEXT,
    [PFW_FIELD_TRACE] = PFW_TYPE_TEXT,    [PFW_FIELD_KIND] = PFW_TYPE_TEXT,
    [PFW_FIELD_PID] = PFW_TYPE_ID,        [PFW_FIELD_RANK] = PFW_TYPE_ID,
    [PFW_FIELD_UNIT] = PFW_TYPE_DURATION, [PFW_FIELD_TID] = PFW_TYPE_ID,
    [PFW_FIELD_TS] = PFW_TYPE_TIMESTAMP,  [PFW_FIELD_START] = PFW_TYPE_OFFSET,
    [PFW_FIELD_END] = PFW_TYPE_TIMESTAMP, [PFW_FIELD_DUR] = PFW_TYPE_DURATION,
    [PFW_FIELD_SIZE] = PFW_TYPE_BYTES,    [PFW_FIELD_CALLS] = PFW_TYPE_COUNT,
    [PFW_FIELD_FILE] = PFW_TYPE_TEXT,
};

pfw_field pfw_field_of(pfw_field_id id)
{
    return (pfw_field){.id = id, .type = TYPES[id], .name = PFW_FIELD_NAMES[id]};
}

bool pfw_names_argument(pfw_bytes name)
{
    return name.length > strlen(ARGUMENT_PREFIX) && pfw_bytes_starts_with(name, ARGUMENT_PREFIX);
}

pfw_field pfw_field_named(const char *name)
{
    for (pfw_field_id id = 0; id < PFW_FIELD_ARGUMENT; id++) {
        if (strcmp(name, PFW_FIELD_NAMES[id]) == 0)
            return pfw_field_of(id);
    }

    const char *key =
        pfw_names_argument(pfw_bytes_of(name)) ? name + strlen(ARGUMENT_PREFIX) : NULL;

    return (pfw_field){PFW_FIELD_ARGUMENT, PFW_TYPE_ANY, name, key};
}

static pfw_status parse_argument(pfw_bytes name, pfw_arena *storage, pfw_field *field,
                                 pfw_error *error)
{
    if (!pfw_names_argument(name))
        return pfw_fail(error, PFW_USAGE, "'args.' needs a key, as in args.ret");

    const char *copy = pfw_arena_copy(storage, name);

    if (!copy)
        return pfw_fail_memory(error);
    *field = (pfw_field){PFW_FIELD_ARGUMENT, PFW_TYPE_ANY, copy, copy + strlen(ARGUMENT_PREFIX)};
    return PFW_OK;
}

pfw_status pfw_field_parse(pfw_bytes name, pfw_arena *storage, pfw_field *field, pfw_error *error)
{
    size_t id;

    if (pfw_bytes_starts_with(name, ARGUMENT_PREFIX) || pfw_bytes_is(name, "args"))
        return parse_argument(name, storage, field, error);

    if (pfw_choose("field", name, PFW_FIELD_NAMES, &id, error) != PFW_OK)
        return pfw_fail(error, PFW_USAGE, "%s (as in args.%.*s)", error->message,
                        pfw_quoted_length(name), name.data);
    *field = pfw_field_of((pfw_field_id)id);
    return PFW_OK;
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
