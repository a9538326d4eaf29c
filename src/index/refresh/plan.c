/* Pairs each listed file with the stored record that may describe it, without opening any. */
#include "index/refresh/folder_index.h"

/* A walk through a catalog, beside the walk through the listing. */
typedef struct {
    const pfw_catalog *catalog;
    size_t next;
} walker;

typedef struct {
    pfw_folder_index *folder_index;
    pfw_trust trust;
    walker own;
    walker other;        /* the catalog beside the traces, if it is not the own one */
    bool keeps_excluded; /* the own catalog is the one that will be replaced */
    bool has_all;        /* the listing is exactly the folder's traces */
    /* Records whose file is not under their name. It may be under another. */
    PFW_ARRAY(const pfw_trace_record *) unmatched;
    bool lacks_memory;
} planner;

static void add_entry(planner *plan, pfw_trace_entry entry)
{
    plan->lacks_memory |= !PFW_PUSH(plan->folder_index->entries, entry);
}

static void add_unmatched(planner *plan, const pfw_trace_record *record)
{
    plan->lacks_memory |= !PFW_PUSH(plan->unmatched, record);
}

static void keep_excluded(planner *plan, const pfw_trace_record *record)
{
    add_entry(plan, (pfw_trace_entry){.record = *record, .state = PFW_ENTRY_EXCLUDED});
}

static void pass_unlisted(planner *plan, const pfw_trace_record *record)
{
    pfw_folder_index *folder_index = plan->folder_index;

    add_unmatched(plan, record);
    if (folder_index->folder->is_whole) {
        folder_index->is_dirty = true;
        plan->lacks_memory |= !PFW_PUSH(folder_index->gone, record);
    } else if (plan->keeps_excluded) {
        keep_excluded(plan, record);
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

static void assign(pfw_trace_entry *entry, const pfw_trace_record *record, pfw_trust trust)
{
    bool is_stamp_trusted =
        record->is_settled && pfw_stamp_equal(&record->stamp, &entry->file->stamp);

    entry->record =
        *record; /* with its name: later passes read those of a catalog in memory order */
    entry->state = trust == PFW_TRUST_NAMES || (trust == PFW_TRUST_STAMPS && is_stamp_trusted)
                       ? PFW_ENTRY_READY
                       : PFW_ENTRY_UNCHECKED;
    entry->has_misleading_stamp = is_stamp_trusted; /* until the check clears it */
}

static const pfw_trace_record *choose(const pfw_listed_file *file, const pfw_trace_record *own,
                                      const pfw_trace_record *other)
{
    if (!own || !other)
        return own ? own : other;
    if (pfw_stamp_equal(&own->stamp, &file->stamp))
        return own;
    return pfw_stamp_equal(&other->stamp, &file->stamp) || other->stamp.size > own->stamp.size
               ? other
               : own;
}

static void plan_file(planner *plan, const pfw_listed_file *file)
{
    pfw_folder_index *folder_index = plan->folder_index;
    const pfw_trace_record *own = walk_to(plan, &plan->own, file->name);
    const pfw_trace_record *chosen = choose(file, own, walk_to(plan, &plan->other, file->name));
    pfw_trace_entry entry = {.record.name = file->name,
                             .file = file,
                             .group = file->group,
                             .readers = (uint8_t)file->readers,
                             .state = PFW_ENTRY_NEW,
                             .is_listed = true,
                             .is_unreadable = file->failure != NULL};

    if (!own && (file->is_repeat || !(plan->has_all || file->failure)))
        folder_index->is_whole = false;
    if (file->is_repeat) {
        if (own)
            keep_excluded(plan, own);
        return;
    }

    if (file->failure) {
        entry.state = PFW_ENTRY_READY;
        entry.record.failure = file->failure;
        entry.record.is_failure_transient = true;
        folder_index->is_dirty |= own != NULL;
    } else if (chosen && !folder_index->options->force) {
        assign(&entry, chosen, plan->trust);
        entry.is_unsaved = chosen != own;
    }
    if (own && own->stamp.inode != file->stamp.inode)
        add_unmatched(plan, own);
    add_entry(plan, entry);
}

static int compare_inodes(const void *a, const void *b)
{
    const pfw_stamp *first = &(*(const pfw_trace_record *const *)a)->stamp;
    const pfw_stamp *second = &(*(const pfw_trace_record *const *)b)->stamp;

    if (first->inode != second->inode)
        return first->inode < second->inode ? -1 : 1;
    return PFW_COMPARE(first->size, second->size);
}

static bool may_be_renamed(const pfw_trace_entry *entry)
{
    const pfw_stamp *known = &entry->record.stamp;

    /* In a copied run every inode is new, and may be another file's old one. */
    return entry->state == PFW_ENTRY_NEW ||
           (entry->state == PFW_ENTRY_UNCHECKED && known->inode != entry->file->stamp.inode &&
            known->size != entry->file->stamp.size);
}

static void find_renamed(planner *plan)
{
    pfw_trace_entries *entries = &plan->folder_index->entries;
    const pfw_trace_record **unmatched = plan->unmatched.items;
    bool is_sorted = false;

    for (pfw_trace_entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        if (!may_be_renamed(entry))
            continue;
        if (!is_sorted)
            qsort((void *)unmatched, plan->unmatched.count, sizeof *unmatched, compare_inodes);
        is_sorted = true;

        const pfw_trace_record *wanted = &(pfw_trace_record){.stamp = entry->file->stamp};
        const pfw_trace_record *const *found =
            bsearch((const void *)&wanted, (void *)unmatched, plan->unmatched.count,
                    sizeof *unmatched, compare_inodes);
        if (found) {
            assign(entry, *found, PFW_MAX(plan->trust, PFW_TRUST_STAMPS));
            entry->record.name = entry->file->name;
            entry->is_unsaved = true;
        }
    }
}

static void keep_twin_keys(pfw_trace_entries *entries)
{
    for (pfw_trace_entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        if (entry->file && entry->file->twin_key &&
            entry->file->twin_key != entry->record.twin_key) {
            entry->record.twin_key = entry->file->twin_key;
            entry->is_unsaved = true;
        }
    }
}

pfw_status pfw_folder_index_plan(pfw_folder_index *folder_index, pfw_trust trust, pfw_error *error)
{
    const pfw_trace_folder *folder = folder_index->folder;
    const pfw_loaded_index *loaded = pfw_folder_index_current(folder_index);
    const pfw_loaded_index *beside = &folder_index->loaded[PFW_LOCATION_BESIDE];
    planner plan = {.folder_index = folder_index,
                    .trust = trust,
                    .own.catalog = &loaded->catalog,
                    .other.catalog = loaded != beside ? &beside->catalog : NULL,
                    .keeps_excluded = loaded == &folder_index->loaded[folder_index->location],
                    .has_all = folder->is_whole && !folder_index->has_named_files};

    if (!PFW_RESERVE(folder_index->entries, folder->files.count))
        return pfw_fail_memory(error);
    folder_index->is_whole =
        plan.has_all || (loaded->catalog.is_whole && (plan.keeps_excluded || folder->is_whole));

    for (size_t at = 0; at < folder->files.count; at++)
        plan_file(&plan, &folder->files.items[at]);
    walk_to(&plan, &plan.own, NULL);
    if (plan.unmatched.count && !folder_index->options->force)
        find_renamed(&plan);
    keep_twin_keys(&folder_index->entries);

    free((void *)plan.unmatched.items);
    return plan.lacks_memory ? pfw_fail_memory(error) : PFW_OK;
}
