/* Pairs each listed file with the stored record that may describe it, without opening any. */
#include "index/refresh/sidecar.h"

/* A walk through a catalog, beside the walk through the listing. */
typedef struct {
    const pfw_catalog *catalog;
    size_t next;
} walker;

typedef struct {
    pfw_sidecar *sidecar;
    pfw_trust trust;
    walker own;
    walker other;     /* the catalog beside the traces, if it is not the own one */
    bool keeps_aside; /* the own catalog is the one that will be replaced */
    bool has_all;     /* the listing is exactly the folder's traces */
    /* Records whose file is not under their name. It may be under another. */
    PFW_ARRAY(const pfw_trace_record *) strays;
    bool lacks_memory;
} planner;

static bool is_same_stamp(const pfw_stamp *a, const pfw_stamp *b)
{
    return a->size == b->size && a->inode == b->inode && a->modified_ns == b->modified_ns &&
           a->changed_ns == b->changed_ns;
}

static void add_slot(planner *plan, pfw_slot slot)
{
    plan->lacks_memory |= !PFW_PUSH(plan->sidecar->slots, slot);
}

static void add_stray(planner *plan, const pfw_trace_record *record)
{
    plan->lacks_memory |= !PFW_PUSH(plan->strays, record);
}

static void set_aside(planner *plan, const pfw_trace_record *record)
{
    add_slot(plan, (pfw_slot){.record = *record, .state = PFW_SLOT_ASIDE});
}

static void pass_unlisted(planner *plan, const pfw_trace_record *record)
{
    pfw_sidecar *sidecar = plan->sidecar;

    add_stray(plan, record);
    if (sidecar->home->is_whole) {
        sidecar->is_dirty = true;
        plan->lacks_memory |= !PFW_PUSH(sidecar->gone, record);
    } else if (plan->keeps_aside) {
        set_aside(plan, record);
    }
}

/* The record of this name, or NULL. Names come in order; NULL comes after all. */
static const pfw_trace_record *walk_to(planner *plan, walker *walk, const char *name)
{
    while (walk->catalog && walk->next < walk->catalog->record_count) {
        const pfw_trace_record *record = &walk->catalog->records[walk->next];
        int order = name ? strcmp(record->name, name) : -1;

        if (order > 0)
            break;
        walk->next++;
        if (order == 0)
            return record;
        if (walk == &plan->own)
            pass_unlisted(plan, record);
    }
    return NULL;
}

static void assign(pfw_slot *slot, const pfw_trace_record *record, pfw_trust trust)
{
    bool is_vouched = record->is_settled && is_same_stamp(&record->stamp, &slot->file->stamp);

    slot->record = *record;
    slot->record.name = slot->file->name;
    slot->state = trust == PFW_TRUST_NAMES || (trust == PFW_TRUST_STAMPS && is_vouched)
                      ? PFW_SLOT_READY
                      : PFW_SLOT_UNCHECKED;
    slot->belies_its_stamp = is_vouched; /* until the check clears it */
}

static const pfw_trace_record *choose(const pfw_listed_file *file, const pfw_trace_record *own,
                                      const pfw_trace_record *other)
{
    if (!own || !other)
        return own ? own : other;
    if (is_same_stamp(&own->stamp, &file->stamp))
        return own;
    return is_same_stamp(&other->stamp, &file->stamp) || other->stamp.size > own->stamp.size ? other
                                                                                             : own;
}

static void plan_file(planner *plan, const pfw_listed_file *file)
{
    pfw_sidecar *sidecar = plan->sidecar;
    const pfw_trace_record *own = walk_to(plan, &plan->own, file->name);
    const pfw_trace_record *chosen = choose(file, own, walk_to(plan, &plan->other, file->name));
    pfw_slot slot = {.record.name = file->name, .file = file, .state = PFW_SLOT_NEW};

    if (!own && (file->is_repeat || !(plan->has_all || file->failure)))
        sidecar->is_whole = false;
    if (file->is_repeat) {
        if (own)
            set_aside(plan, own);
        return;
    }

    if (file->failure) {
        slot.state = PFW_SLOT_READY;
        slot.record.failure = file->failure;
        slot.record.failure_passes = true;
        sidecar->is_dirty |= own != NULL;
    } else if (chosen && !sidecar->options->force) {
        assign(&slot, chosen, plan->trust);
        slot.is_news = chosen != own;
    }
    if (own && own->stamp.inode != file->stamp.inode)
        add_stray(plan, own);
    add_slot(plan, slot);
}

static int compare_inodes(const void *a, const void *b)
{
    const pfw_stamp *first = &(*(const pfw_trace_record *const *)a)->stamp;
    const pfw_stamp *second = &(*(const pfw_trace_record *const *)b)->stamp;

    if (first->inode != second->inode)
        return first->inode < second->inode ? -1 : 1;
    return PFW_COMPARE(first->size, second->size);
}

static bool may_be_renamed(const pfw_slot *slot)
{
    const pfw_stamp *known = &slot->record.stamp;

    /* In a copied run every inode is new, and may be another file's old one. */
    return slot->state == PFW_SLOT_NEW ||
           (slot->state == PFW_SLOT_UNCHECKED && known->inode != slot->file->stamp.inode &&
            known->size != slot->file->stamp.size);
}

static void find_renamed(planner *plan)
{
    pfw_slots *slots = &plan->sidecar->slots;
    const pfw_trace_record **strays = plan->strays.items;
    bool is_sorted = false;

    for (pfw_slot *slot = slots->items; slot < slots->items + slots->count; slot++) {
        if (!may_be_renamed(slot))
            continue;
        if (!is_sorted)
            qsort((void *)strays, plan->strays.count, sizeof *strays, compare_inodes);
        is_sorted = true;

        const pfw_trace_record *wanted = &(pfw_trace_record){.stamp = slot->file->stamp};
        const pfw_trace_record *const *found =
            bsearch((const void *)&wanted, (void *)strays, plan->strays.count, sizeof *strays,
                    compare_inodes);
        if (found) {
            assign(slot, *found, PFW_MAX(plan->trust, PFW_TRUST_STAMPS));
            slot->is_news = true;
        }
    }
}

static void keep_twin_keys(pfw_slots *slots)
{
    for (pfw_slot *slot = slots->items; slot < slots->items + slots->count; slot++) {
        if (slot->file && slot->file->twin_key && slot->file->twin_key != slot->record.twin_key) {
            slot->record.twin_key = slot->file->twin_key;
            slot->is_news = true;
        }
    }
}

pfw_status pfw_sidecar_plan(pfw_sidecar *sidecar, pfw_trust trust, pfw_error *error)
{
    const pfw_home *home = sidecar->home;
    const pfw_shelf *shelf = pfw_sidecar_shelf(sidecar);
    const pfw_shelf *beside = &sidecar->shelves[PFW_SITE_BESIDE];
    planner plan = {.sidecar = sidecar,
                    .trust = trust,
                    .own.catalog = &shelf->catalog,
                    .other.catalog = shelf != beside ? &beside->catalog : NULL,
                    .keeps_aside = shelf == &sidecar->shelves[sidecar->site],
                    .has_all = home->is_whole && !sidecar->has_named_files};

    if (!PFW_RESERVE(sidecar->slots, home->files.count))
        return pfw_fail_memory(error);
    sidecar->is_whole =
        plan.has_all || (shelf->catalog.is_whole && (plan.keeps_aside || home->is_whole));

    for (size_t at = 0; at < home->files.count; at++)
        plan_file(&plan, &home->files.items[at]);
    walk_to(&plan, &plan.own, NULL);
    if (plan.strays.count && !sidecar->options->force)
        find_renamed(&plan);
    keep_twin_keys(&sidecar->slots);

    free((void *)plan.strays.items);
    return plan.lacks_memory ? pfw_fail_memory(error) : PFW_OK;
}
