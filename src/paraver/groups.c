#include "paraver/groups.h"

static size_t leader_of(pfw_prv_groups *groups, size_t member)
{
    size_t *leaders = groups->leaders.items;

    while (leaders[member] != member)
        member = leaders[member] = leaders[leaders[member]];
    return member;
}

/* The earlier leads, so a set with a group in it is led by a group. */
static void join(pfw_prv_groups *groups, size_t a, size_t b)
{
    a = leader_of(groups, a);
    b = leader_of(groups, b);
    groups->leaders.items[PFW_MAX(a, b)] = PFW_MIN(a, b);
}

static pfw_bytes key_of(const pfw_prv_type *type)
{
    return (pfw_bytes){(const char *)&type->type, sizeof type->type};
}

static bool add_block(pfw_prv_groups *groups, const pfw_prv_ranges *ranges,
                      const pfw_prv_type *types, size_t count)
{
    size_t previous = 0;

    for (size_t i = 0; i < count; i++) {
        uint32_t id = pfw_dictionary_add(&groups->types, key_of(&types[i]));
        size_t member = groups->count + id;

        if (id == PFW_NO_ID ||
            (member == groups->leaders.count && !PFW_PUSH(groups->leaders, member)))
            return false;
        if (i > 0)
            join(groups, previous, member);
        previous = member;

        for (size_t at = 0; at < ranges->count; at++)
            if (ranges->items[at].first <= types[i].type && types[i].type <= ranges->items[at].last)
                join(groups, ranges->items[at].group, member);
    }
    return true;
}

static void join_overlapping(pfw_prv_groups *groups, const pfw_prv_ranges *ranges)
{
    const pfw_prv_range *end = ranges->items + ranges->count;

    for (const pfw_prv_range *a = ranges->items; a < end; a++)
        for (const pfw_prv_range *b = a + 1; b < end; b++)
            if (a->first <= b->last && b->first <= a->last)
                join(groups, a->group, b->group);
}

bool pfw_prv_groups_form(pfw_prv_groups *groups, const pfw_prv_ranges *ranges,
                         const pfw_prv_labels *files, size_t file_count)
{
    groups->count = ranges->items[ranges->count - 1].group + 1;
    for (size_t group = 0; group < groups->count; group++)
        if (!PFW_PUSH(groups->leaders, group))
            return false;
    join_overlapping(groups, ranges);

    for (const pfw_prv_labels *file = files; file < files + file_count; file++)
        for (size_t i = 0; i < file->blocks.count; i++) {
            const pfw_prv_block *block = &file->blocks.items[i];

            if (block->type_count &&
                !add_block(groups, ranges, &file->types.items[block->first_type],
                           block->type_count))
                return false;
        }

    for (size_t member = 0; member < groups->leaders.count; member++)
        groups->leaders.items[member] = leader_of(groups, member);
    return true;
}

void pfw_prv_groups_free(pfw_prv_groups *groups)
{
    pfw_dictionary_free(&groups->types);
    free(groups->leaders.items);
}

size_t pfw_prv_group_of(const pfw_prv_groups *groups, const pfw_prv_labels *file,
                        const pfw_prv_block *block)
{
    if (block->type_count == 0)
        return PFW_PRV_NO_GROUP;

    uint32_t id =
        pfw_dictionary_find(&groups->types, key_of(&file->types.items[block->first_type]));
    size_t leader = groups->leaders.items[groups->count + id];
    return leader < groups->count ? leader : PFW_PRV_NO_GROUP;
}
