#include "paraver/numbering.h"

/* A value among those that must differ: a group's, or with separates_groups, everyone's. */
typedef struct {
    pfw_wide space;
    pfw_wide value;
} slot;

static slot slot_of(const pfw_prv_numbering *numbering, size_t group, pfw_wide value)
{
    return (slot){numbering->rules.separates_groups ? 0 : group, value};
}

static pfw_bytes key_of(const slot *place)
{
    return (pfw_bytes){(const char *)place, sizeof *place};
}

uint32_t pfw_prv_numbering_add(pfw_prv_numbering *numbering, size_t group,
                               const pfw_prv_label *label, bool is_fixed)
{
    pfw_prv_meaning meaning = {group, label->label, label->number, 0, is_fixed};
    pfw_buffer *key = &numbering->key;

    key->length = 0;
    pfw_buffer_add(key, (pfw_bytes){(char *)&group, sizeof group});
    pfw_buffer_add(key, label->label);

    uint32_t id =
        key->failed ? PFW_NO_ID : pfw_dictionary_add(&numbering->labels, pfw_buffer_bytes(key));
    if (id == numbering->meanings.count && !PFW_PUSH(numbering->meanings, meaning))
        return PFW_NO_ID;
    return id;
}

bool pfw_prv_numbering_reserve(pfw_prv_numbering *numbering, size_t group, pfw_wide value)
{
    slot place = slot_of(numbering, group, value);

    return pfw_dictionary_add(&numbering->reserved, key_of(&place)) != PFW_NO_ID;
}

/* Gives the meaning this value, if it is free. */
static bool offer(pfw_prv_numbering *numbering, pfw_prv_meaning *meaning, pfw_wide value)
{
    slot place = slot_of(numbering, meaning->group, value);
    size_t taken_count = numbering->taken.keys.count;
    bool may_be_reserved = meaning->is_fixed && value == meaning->first_value;

    if (!may_be_reserved && pfw_dictionary_find(&numbering->reserved, key_of(&place)) != PFW_NO_ID)
        return true;

    uint32_t id = pfw_dictionary_add(&numbering->taken, key_of(&place));
    if (id == taken_count)
        meaning->value = value;
    return id != PFW_NO_ID;
}

/* The order in which new values are given. */
static int by_turn(const void *left, const void *right, void *context)
{
    const pfw_prv_numbering *numbering = context;
    size_t first = *(const size_t *)left;
    size_t second = *(const size_t *)right;
    const pfw_prv_meaning *a = &numbering->meanings.items[first];
    const pfw_prv_meaning *b = &numbering->meanings.items[second];

    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (numbering->rules.sorts_by_name)
        return pfw_bytes_compare(a->label, b->label);
    return PFW_COMPARE(first, second);
}

static bool give_new_values(pfw_prv_numbering *numbering)
{
    PFW_ARRAY(size_t) turns = {0};
    bool has_memory = PFW_EXTEND(turns, numbering->meanings.count);
    size_t group = 0;
    pfw_wide next = 1;

    for (size_t i = 0; i < turns.count; i++)
        turns.items[i] = i;
    if (has_memory)
        qsort_r(turns.items, turns.count, sizeof *turns.items, by_turn, numbering);

    for (size_t i = 0; i < turns.count && has_memory; i++) {
        pfw_prv_meaning *meaning = &numbering->meanings.items[turns.items[i]];

        if (meaning->group != group && !numbering->rules.separates_groups)
            next = 1;
        group = meaning->group;
        while (meaning->value == 0 && has_memory)
            has_memory = offer(numbering, meaning, next++);
    }
    free(turns.items);
    return has_memory;
}

static int by_value(const void *left, const void *right)
{
    const pfw_prv_meaning *a = left;
    const pfw_prv_meaning *b = right;

    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return PFW_COMPARE(a->value, b->value);
}

bool pfw_prv_numbering_assign(pfw_prv_numbering *numbering)
{
    size_t count = numbering->meanings.count;

    pfw_dictionary_clear(&numbering->taken);
    for (size_t i = 0; i < count; i++) {
        pfw_prv_meaning *meaning = &numbering->meanings.items[i];

        meaning->value = 0;
        if ((meaning->is_fixed || numbering->rules.keeps_values) &&
            !offer(numbering, meaning, meaning->first_value))
            return false;
    }
    if (!give_new_values(numbering) || !PFW_EXTEND(numbering->sorted, count))
        return false;

    for (size_t i = 0; i < count; i++)
        numbering->sorted.items[i] = numbering->meanings.items[i];
    qsort(numbering->sorted.items, count, sizeof *numbering->sorted.items, by_value);
    return true;
}

void pfw_prv_numbering_free(pfw_prv_numbering *numbering)
{
    pfw_dictionary_free(&numbering->labels);
    free(numbering->meanings.items);
    free(numbering->sorted.items);
    pfw_dictionary_free(&numbering->reserved);
    pfw_dictionary_free(&numbering->taken);
    pfw_buffer_free(&numbering->key);
}

size_t pfw_prv_numbering_search(const pfw_prv_numbering *numbering, size_t group, pfw_wide value)
{
    pfw_prv_meaning wanted = {.group = group, .value = value};
    size_t low = 0;
    size_t high = numbering->sorted.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (by_value(&numbering->sorted.items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool pfw_prv_numbering_uses(const pfw_prv_numbering *numbering, size_t group, pfw_wide value)
{
    size_t place = pfw_prv_numbering_search(numbering, group, value);

    return place < numbering->sorted.count && numbering->sorted.items[place].group == group &&
           numbering->sorted.items[place].value == value;
}
