#include "paraver/labels.h"

#include "paraver/digits.h"
#include "paraver/line.h"

/* A key is a number within a scope: one of these, or FIRST_BLOCK_SCOPE plus a block's index. */
enum {
    STATE_SCOPE,
    TYPE_SCOPE,
    FIRST_BLOCK_SCOPE
};

typedef struct {
    uint64_t words[3];
} key;

typedef enum {
    IN_OTHER, /* options and colours */
    IN_STATES,
    IN_TYPES,
    IN_VALUES,
} section;

typedef struct {
    pfw_prv_labels *labels;
    pfw_bytes rest; /* after the present line */
    uint64_t line_number;
    section section;
} parser;

static key key_of(uint64_t scope, pfw_wide number)
{
    return (key){{scope, (uint64_t)number, number < 0}};
}

static const size_t *find(const pfw_prv_labels *labels, key wanted)
{
    uint32_t id = pfw_dictionary_find(&labels->keys, (pfw_bytes){(char *)&wanted, sizeof wanted});

    return id == PFW_NO_ID ? NULL : &labels->places.items[id];
}

/* Here and below, false means that memory is short. */
static bool remember(pfw_prv_labels *labels, key added, size_t place)
{
    uint32_t id = pfw_dictionary_add(&labels->keys, (pfw_bytes){(char *)&added, sizeof added});

    if (id == PFW_NO_ID || !PFW_EXTEND(labels->places, (size_t)id + 1))
        return false;
    labels->places.items[id] = place;
    return true;
}

static bool add_fault(parser *in, const char *cause)
{
    return PFW_PUSH(in->labels->faults, (pfw_prv_fault){in->line_number, cause});
}

/* Splits "NUMBER LABEL". */
static bool split_label(pfw_bytes line, pfw_prv_label *entry)
{
    const char *end = line.length ? pfw_prv_digits_read_signed(line.data, &entry->number) : NULL;

    if (!end)
        return false;

    pfw_bytes rest = pfw_bytes_after(line, (size_t)(end - line.data));
    entry->label = pfw_prv_trim(rest);
    return rest.length == 0 || pfw_prv_is_blank(rest.data[0]);
}

static pfw_prv_block *last_block(const pfw_prv_labels *labels)
{
    return &labels->blocks.items[labels->blocks.count - 1];
}

static void extend_values_text(parser *in)
{
    pfw_bytes *text = &last_block(in->labels)->values_text;

    text->length = (size_t)(in->rest.data - text->data);
}

static bool add_state(parser *in, pfw_bytes line)
{
    pfw_prv_labels *labels = in->labels;
    pfw_prv_label state;

    if (!split_label(line, &state) || state.number < 0)
        return add_fault(in, "expected a state's number and its label");
    return PFW_PUSH(labels->states, state) &&
           remember(labels, key_of(STATE_SCOPE, state.number), labels->states.count - 1);
}

static bool add_type(parser *in, pfw_bytes line)
{
    pfw_prv_labels *labels = in->labels;
    pfw_prv_label gradient;
    pfw_prv_label entry;

    last_block(labels)->values_text.data = in->rest.data;
    if (!split_label(line, &gradient) || !split_label(gradient.label, &entry) || entry.number < 0)
        return add_fault(in, "expected a gradient's number, an event type and its label");

    const pfw_prv_type *earlier = pfw_prv_find_type(labels, (uint64_t)entry.number);
    pfw_prv_type type = {(uint64_t)entry.number, entry.label, labels->blocks.count - 1,
                         earlier ? earlier->listings + 1 : 1,
                         earlier ? (size_t)(earlier - labels->types.items) : 0};

    if (type.listings > PFW_PRV_MAX_LISTINGS)
        return add_fault(in, "this event type is listed more than the limit of 64 times");
    last_block(labels)->type_count++;
    return PFW_PUSH(labels->types, type) &&
           remember(labels, key_of(TYPE_SCOPE, entry.number), labels->types.count - 1);
}

static bool add_value(parser *in, pfw_bytes line)
{
    pfw_prv_labels *labels = in->labels;
    pfw_prv_label value;

    if (!split_label(line, &value))
        return add_fault(in, "expected a value and its label");
    extend_values_text(in);
    last_block(labels)->value_count++;
    return PFW_PUSH(labels->values, value) &&
           remember(labels, key_of(FIRST_BLOCK_SCOPE + labels->blocks.count - 1, value.number),
                    labels->values.count - 1);
}

/* Sections that we do not know begin with such a word too. */
static bool is_heading(pfw_bytes line)
{
    for (size_t i = 0; i < line.length; i++)
        if ((line.data[i] < 'A' || line.data[i] > 'Z') && line.data[i] != '_')
            return false;
    return true;
}

static bool enter_section(parser *in, pfw_bytes heading)
{
    pfw_prv_labels *labels = in->labels;
    section before = in->section;

    in->section = pfw_bytes_is(heading, "STATES") ? IN_STATES : IN_OTHER;
    if (pfw_bytes_is(heading, "EVENT_TYPE")) {
        in->section = IN_TYPES;
        return PFW_PUSH(labels->blocks, (pfw_prv_block){.first_type = labels->types.count,
                                                        .first_value = labels->values.count,
                                                        .values_text = {in->rest.data, 0}});
    }
    if (!pfw_bytes_is(heading, "VALUES"))
        return true;
    if (before != IN_TYPES && before != IN_VALUES)
        return add_fault(in, "VALUES must follow the types of an EVENT_TYPE block");
    in->section = IN_VALUES;
    extend_values_text(in);
    return true;
}

static bool parse_line(parser *in, pfw_bytes line)
{
    if (pfw_prv_has_bare_returns(line))
        return add_fault(in, PFW_PRV_BARE_RETURNS);
    if (line.length == 0 || line.data[0] == '#')
        return true;
    if (is_heading(line))
        return enter_section(in, line);

    switch (in->section) {
    case IN_STATES:
        return add_state(in, line);
    case IN_TYPES:
        if (!pfw_bytes_starts_with(line, "PRECISION"))
            return add_type(in, line);
        last_block(in->labels)->values_text.data = in->rest.data;
        return true;
    case IN_VALUES:
        return add_value(in, line);
    default:
        return true;
    }
}

pfw_status pfw_prv_labels_parse(pfw_prv_labels *labels, pfw_error *error)
{
    parser in = {labels, pfw_without_byte_order_mark(pfw_buffer_bytes(&labels->file.text)), 0,
                 IN_OTHER};

    if (in.rest.length && memchr(in.rest.data, '\0', in.rest.length))
        return PFW_PUSH(labels->faults,
                        (pfw_prv_fault){1, "NUL bytes; save the file as UTF-8 text"})
                   ? PFW_OK
                   : pfw_fail_memory(error);
    while (in.rest.length) {
        in.line_number++;
        if (!parse_line(&in, pfw_prv_line_take(&in.rest)))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

pfw_status pfw_prv_labels_read(pfw_bytes stem, const char *ending, pfw_prv_labels *labels,
                               pfw_error *error)
{
    PFW_TRY(pfw_prv_companion_read(stem, ending, &labels->file, error));
    return pfw_prv_labels_parse(labels, error);
}

void pfw_prv_labels_free(pfw_prv_labels *labels)
{
    pfw_prv_companion_free(&labels->file);
    free(labels->states.items);
    free(labels->blocks.items);
    free(labels->types.items);
    free(labels->values.items);
    free(labels->faults.items);
    pfw_dictionary_free(&labels->keys);
    free(labels->places.items);
    *labels = (pfw_prv_labels){0};
}

const pfw_prv_label *pfw_prv_find_state(const pfw_prv_labels *labels, uint64_t state)
{
    const size_t *place = find(labels, key_of(STATE_SCOPE, state));

    return place ? &labels->states.items[*place] : NULL;
}

const pfw_prv_type *pfw_prv_find_type(const pfw_prv_labels *labels, uint64_t type)
{
    const size_t *place = find(labels, key_of(TYPE_SCOPE, type));

    return place ? &labels->types.items[*place] : NULL;
}

const pfw_prv_label *pfw_prv_find_value(const pfw_prv_labels *labels, const pfw_prv_type *type,
                                        pfw_wide value)
{
    while (type) {
        const size_t *place = find(labels, key_of(FIRST_BLOCK_SCOPE + type->block, value));

        if (place)
            return &labels->values.items[*place];
        type = type->listings > 1 ? &labels->types.items[type->earlier] : NULL;
    }
    return NULL;
}
