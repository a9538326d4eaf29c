#include "paraver/relabel.h"

#include "base/number.h"

static bool add_block(pfw_prv_relabeling *relabeling, const pfw_prv_block *block, size_t group,
                      pfw_prv_numbering *numbering, bool is_base)
{
    const pfw_prv_labels *labels = relabeling->labels;

    for (size_t i = block->first_type; i < block->first_type + block->type_count; i++) {
        relabeling->first_type = PFW_MIN(relabeling->first_type, labels->types.items[i].type);
        relabeling->last_type = PFW_MAX(relabeling->last_type, labels->types.items[i].type);
    }
    for (size_t i = block->first_value; i < block->first_value + block->value_count; i++) {
        if (labels->values.items[i].number == 0)
            continue;
        relabeling->meanings.items[i] =
            pfw_prv_numbering_add(numbering, group, &labels->values.items[i], is_base);
        if (relabeling->meanings.items[i] == PFW_NO_ID)
            return false;
    }
    return true;
}

bool pfw_prv_relabeling_open(pfw_prv_relabeling *relabeling, const pfw_prv_labels *labels,
                             const pfw_prv_groups *groups, pfw_prv_numbering *numbering,
                             bool is_base)
{
    *relabeling = (pfw_prv_relabeling){labels, numbering, .first_type = UINT64_MAX};
    if (!PFW_EXTEND(relabeling->groups, labels->blocks.count) ||
        !PFW_EXTEND(relabeling->meanings, labels->values.count))
        return false;

    for (size_t i = 0; i < labels->blocks.count; i++) {
        const pfw_prv_block *block = &labels->blocks.items[i];
        size_t group =
            block->value_count ? pfw_prv_group_of(groups, labels, block) : PFW_PRV_NO_GROUP;

        relabeling->groups.items[i] = group;
        if (group != PFW_PRV_NO_GROUP && !add_block(relabeling, block, group, numbering, is_base))
            return false;
    }
    return true;
}

void pfw_prv_relabeling_close(pfw_prv_relabeling *relabeling)
{
    free(relabeling->groups.items);
    free(relabeling->meanings.items);
}

pfw_prv_new_value pfw_prv_relabel(const pfw_prv_relabeling *relabeling, const pfw_prv_pair *pair)
{
    const pfw_prv_labels *labels = relabeling->labels;
    const pfw_prv_type *type = pair->value ? pfw_prv_find_type(labels, pair->type) : NULL;
    pfw_prv_new_value result = {PFW_PRV_NO_GROUP, false, pair->value};

    while (type && relabeling->groups.items[type->block] == PFW_PRV_NO_GROUP)
        type = type->listings > 1 ? &labels->types.items[type->earlier] : NULL;
    if (!type)
        return result;

    const pfw_prv_label *label = pfw_prv_find_value(labels, type, pair->value);
    result.group = relabeling->groups.items[type->block];
    result.has_label = label != NULL;
    if (label) {
        uint32_t meaning = relabeling->meanings.items[label - labels->values.items];

        result.value = relabeling->numbering->meanings.items[meaning].value;
    }
    return result;
}

static void add_value(pfw_buffer *out, pfw_wide value, pfw_bytes label)
{
    pfw_wide_write(out, value);
    pfw_buffer_add_byte(out, ' ');
    pfw_buffer_add(out, label);
    pfw_buffer_add_byte(out, '\n');
}

static void add_values(const pfw_prv_relabeling *relabeling, const pfw_prv_block *block,
                       size_t group, pfw_buffer *out)
{
    const pfw_prv_numbering *numbering = relabeling->numbering;
    const pfw_prv_label *own = &relabeling->labels->values.items[block->first_value];
    pfw_wide least = -((pfw_wide)1 << 64);

    pfw_buffer_add_text(out, "VALUES\n");
    for (size_t i = 0; i < block->value_count; i++)
        if (own[i].number == 0)
            add_value(out, 0, own[i].label);
    for (size_t i = pfw_prv_numbering_search(numbering, group, least);
         i < numbering->sorted.count && numbering->sorted.items[i].group == group; i++)
        add_value(out, numbering->sorted.items[i].value, numbering->sorted.items[i].label);
}

pfw_status pfw_prv_relabeling_write(const pfw_prv_relabeling *relabeling, pfw_buffer *out,
                                    pfw_error *error)
{
    const pfw_prv_labels *labels = relabeling->labels;
    pfw_bytes rest = pfw_buffer_bytes(&labels->file.text);

    for (size_t i = 0; i < labels->blocks.count && !out->failed; i++) {
        const pfw_prv_block *block = &labels->blocks.items[i];
        size_t before = (size_t)(block->values_text.data - rest.data);

        if (relabeling->groups.items[i] == PFW_PRV_NO_GROUP)
            continue;
        pfw_buffer_add(out, (pfw_bytes){rest.data, before});
        add_values(relabeling, block, relabeling->groups.items[i], out);
        rest = pfw_bytes_after(rest, before + block->values_text.length);
        if (out->length > PFW_PRV_MAX_COMPANION_BYTES)
            return pfw_fail(error, PFW_BAD_INPUT, "%s: would grow past the limit of 1 GiB",
                            labels->file.path.data);
    }
    pfw_buffer_add(out, rest);
    return pfw_buffer_status(out, error);
}
