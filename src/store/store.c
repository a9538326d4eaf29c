#include "store/store.h"

#include "store/kv_file.h"

enum {
    /* Each lost race means that a builder has finished in the microseconds since the last try. */
    MOST_LOAD_TRIES = 8
};

pfw_store pfw_store_of(const char *trace_folder, const char *index_dir)
{
    return (pfw_store){.trace_folder = trace_folder,
                       .index_dir = index_dir && *index_dir ? index_dir : NULL};
}

void pfw_store_close(pfw_store *store)
{
    for (size_t at = 0; at < store->segments.count; at++)
        pfw_segment_close(store->segments.items[at]);
    for (size_t at = 0; at < store->tables.count; at++)
        pfw_kv_close(store->tables.items[at]);
    free((void *)store->segments.items);
    free((void *)store->tables.items);
    pfw_arena_free(&store->storage);
    *store = (pfw_store){0};
}

void pfw_store_release_scratch(pfw_store *store, const pfw_segments *kept)
{
    size_t count = 0;

    for (size_t at = 0; at < store->tables.count; at++) {
        if (store->tables.items[at]->file->folder_path)
            store->tables.items[count++] = store->tables.items[at];
        else
            pfw_kv_close(store->tables.items[at]);
    }
    store->tables.count = count;

    count = 0;
    for (size_t at = 0; at < store->segments.count; at++) {
        pfw_segment *segment = store->segments.items[at];

        if (segment->folder_path || pfw_segments_find(kept, segment) < kept->count)
            store->segments.items[count++] = segment;
        else
            pfw_segment_close(segment);
    }
    store->segments.count = count;
}

/* Either a segment, or a table with its file. Both are the store's once they are open. */
typedef struct {
    const pfw_file_label *label;
    const pfw_kv_layout *layout; /* NULL for a segment */
    bool is_opened_later;
    pfw_segment *file;
    pfw_kv *table;
} stored_file;

static pfw_status load_table(pfw_store *store, stored_file *wanted, pfw_error *error)
{
    pfw_kv *table =
        PFW_RESERVE(store->tables, store->tables.count + 1) ? calloc(1, sizeof *table) : NULL;

    if (!table)
        return pfw_fail_memory(error);
    table->file = wanted->file;

    pfw_status status = pfw_kv_describe(table, wanted->layout, error);
    if (status == PFW_OK && !wanted->is_opened_later)
        status = pfw_kv_open(table, error);
    if (status == PFW_OK)
        wanted->table = store->tables.items[store->tables.count++] = table;
    else
        pfw_kv_close(table);
    return status;
}

static pfw_status open_file(pfw_store *store, const pfw_folder *folder, stored_file *wanted,
                            pfw_error *error)
{
    if (!PFW_RESERVE(store->segments, store->segments.count + 1))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_segment_open(folder, wanted->label, &wanted->file, error));

    pfw_status status = wanted->layout ? load_table(store, wanted, error) : PFW_OK;
    if (status != PFW_OK) {
        pfw_segment_close(wanted->file);
        wanted->file = NULL;
        return status;
    }
    store->segments.items[store->segments.count++] = wanted->file;
    pfw_segment_spare_descriptor(wanted->file);
    return PFW_OK;
}

/* A borrowed file is another user's to look after: one that cannot be used counts as gone. */
static pfw_status open_borrowed(pfw_store *store, stored_file *wanted, pfw_error *error)
{
    pfw_folder beside;
    pfw_status status = pfw_store_open_folder(store, PFW_LOCATION_BESIDE, &beside, error);

    if (status == PFW_OK)
        status = open_file(store, &beside, wanted, error);
    pfw_folder_close(&beside);
    return status == PFW_OK || status == PFW_NO_MEMORY ? status : PFW_END;
}

/* Opens the file unless the store has it already. PFW_END if it is gone. */
static pfw_status find_file(pfw_store *store, const pfw_folder *folder, stored_file *wanted,
                            pfw_error *error)
{
    for (size_t at = 0; at < store->segments.count && !wanted->file; at++) {
        if (strcmp(store->segments.items[at]->label.name.text, wanted->label->name.text) == 0)
            wanted->file = store->segments.items[at];
    }
    for (size_t at = 0; at < store->tables.count; at++) {
        if (store->tables.items[at]->file == wanted->file)
            wanted->table = store->tables.items[at];
    }
    if (wanted->file)
        return PFW_OK;
    return wanted->label->is_borrowed ? open_borrowed(store, wanted, error)
                                      : open_file(store, folder, wanted, error);
}

/* PFW_END if some file is gone; the others are open all the same. */
static pfw_status open_files(pfw_store *store, const pfw_folder *folder,
                             const pfw_manifest *manifest, pfw_snapshot *snapshot, pfw_error *error)
{
    bool has_all = true;

    for (size_t at = 0; at < manifest->segments.count; at++) {
        stored_file wanted = {.label = &manifest->segments.items[at]};
        pfw_status status = find_file(store, folder, &wanted, error);

        if (status != PFW_OK && status != PFW_END)
            return status;
        if (!PFW_PUSH(snapshot->segments, wanted.file))
            return pfw_fail_memory(error);
        has_all &= status == PFW_OK;
    }
    for (pfw_kv_id id = 0; id < PFW_KV_COUNT; id++) {
        stored_file wanted = {.label = &manifest->tables[id].file,
                              .layout = &manifest->tables[id].layout,
                              .is_opened_later = id != PFW_KV_CATALOG};
        pfw_status status =
            wanted.layout->count ? find_file(store, folder, &wanted, error) : PFW_OK;

        if (status != PFW_OK && status != PFW_END)
            return status;
        snapshot->tables[id] = wanted.table;
        has_all &= status == PFW_OK;
    }
    if (!snapshot->tables[PFW_KV_PATHS] ||
        (manifest->tables[PFW_KV_PATH_DELTA].layout.count && !snapshot->tables[PFW_KV_PATH_DELTA]))
        pfw_snapshot_drop_paths(snapshot);
    return has_all ? PFW_OK : PFW_END;
}

/* *catalog names the catalog of the last try; every manifest has its own. A file that is gone is
 * worth another try unless the manifest is still that one. */
static pfw_status load_once(pfw_store *store, const pfw_folder *folder, pfw_snapshot *snapshot,
                            pfw_file_name *catalog, bool *tries_again, pfw_error *error)
{
    pfw_manifest manifest = {0};
    const pfw_file_name *name = &manifest.tables[PFW_KV_CATALOG].file.name;
    pfw_status status = pfw_manifest_read(&manifest, folder, &snapshot->status, error);

    pfw_snapshot_clear(snapshot);
    snapshot->is_older = manifest.is_older;
    snapshot->fingerprint = manifest.fingerprint;
    if (status == PFW_OK)
        status = open_files(store, folder, &manifest, snapshot, error);
    *tries_again = status == PFW_END && name->text[0] && strcmp(name->text, catalog->text) != 0;
    *catalog = *name;
    pfw_manifest_free(&manifest);
    return status == PFW_END ? PFW_OK : status;
}

pfw_status pfw_store_load(pfw_store *store, pfw_location location, pfw_snapshot *snapshot,
                          pfw_error *error)
{
    pfw_folder folder;
    pfw_status status = pfw_store_open_folder(store, location, &folder, error);
    pfw_file_name catalog = {0};
    bool tries_again = true;

    if (status == PFW_OK && fstat(folder.descriptor, &snapshot->folder) != 0)
        status = pfw_fail_errno(error, "%s", folder.path);
    for (int tries = 0; status == PFW_OK && tries_again && tries < MOST_LOAD_TRIES; tries++)
        status = load_once(store, &folder, snapshot, &catalog, &tries_again, error);
    pfw_folder_close(&folder);

    if (status == PFW_OK && !pfw_snapshot_exists(snapshot))
        status = PFW_END;
    if (status != PFW_OK)
        pfw_snapshot_clear(snapshot);
    return status;
}

void pfw_snapshot_clear(pfw_snapshot *snapshot)
{
    snapshot->segments.count = 0;
    memset((void *)snapshot->tables, 0, sizeof snapshot->tables);
}

static size_t count_files(const pfw_snapshot *snapshot)
{
    return snapshot->segments.count + PFW_KV_COUNT;
}

/* Its segments, then its tables. NULL for one that it lacks. */
static const pfw_segment *file_at(const pfw_snapshot *snapshot, size_t at)
{
    if (at < snapshot->segments.count)
        return snapshot->segments.items[at];

    const pfw_kv *table = snapshot->tables[at - snapshot->segments.count];
    return table ? table->file : NULL;
}

uint64_t pfw_snapshot_bytes(const pfw_snapshot *snapshot)
{
    uint64_t bytes = pfw_snapshot_exists(snapshot) ? (uint64_t)snapshot->status.st_size : 0;

    for (size_t at = 0; at < count_files(snapshot); at++) {
        const pfw_segment *file = file_at(snapshot, at);

        bytes += file ? pfw_segment_file_bytes(file) : 0;
    }
    return bytes;
}

static pfw_file_label label_of(const pfw_store *store, pfw_location location,
                               const pfw_segment *file)
{
    pfw_file_label label = file->label;

    label.is_borrowed = !pfw_store_holds(store, location, file);
    return label;
}

bool pfw_store_label(const pfw_store *store, pfw_location location, const pfw_snapshot *snapshot,
                     pfw_manifest *manifest)
{
    manifest->fingerprint = snapshot->fingerprint;
    for (size_t at = 0; at < snapshot->segments.count; at++) {
        if (!PFW_PUSH(manifest->segments, label_of(store, location, snapshot->segments.items[at])))
            return false;
    }
    for (pfw_kv_id id = 0; id < PFW_KV_COUNT; id++) {
        const pfw_kv *table = snapshot->tables[id];

        if (table)
            manifest->tables[id] =
                (pfw_kv_label){label_of(store, location, table->file), table->layout};
    }
    return true;
}

pfw_status pfw_store_describe(const pfw_store *store, pfw_location location,
                              const pfw_segments *segments, pfw_buffer *out, pfw_error *error)
{
    pfw_manifest manifest = {0};

    for (size_t at = 0; at < segments->count; at++)
        if (!segments->items[at]->folder_path)
            return pfw_fail(error, PFW_SYSTEM, "the index is not stored");
    if (!pfw_store_label(store, location, &(pfw_snapshot){.segments = *segments}, &manifest))
        out->failed = true;
    else if (segments->count)
        pfw_manifest_encode(&manifest, out);
    pfw_manifest_free(&manifest);
    return pfw_buffer_status(out, error);
}

static pfw_status open_labelled(pfw_store *store, pfw_location location,
                                const pfw_manifest *manifest, pfw_segments *segments,
                                pfw_error *error)
{
    pfw_folder folder;
    pfw_status status = pfw_store_open_folder(store, location, &folder, error);
    bool has_folder = status == PFW_OK;

    if (status == PFW_END)
        status = PFW_OK; /* all may be borrowed */
    for (size_t at = 0; at < manifest->segments.count && status == PFW_OK; at++) {
        stored_file wanted = {.label = &manifest->segments.items[at]};

        status = has_folder || wanted.label->is_borrowed ? find_file(store, &folder, &wanted, error)
                                                         : PFW_END;
        if (status == PFW_OK && !PFW_PUSH(*segments, wanted.file))
            status = pfw_fail_memory(error);
    }
    pfw_folder_close(&folder);
    return status;
}

pfw_status pfw_store_open_described(pfw_store *store, pfw_location location, pfw_bytes description,
                                    pfw_segments *segments, pfw_error *error)
{
    pfw_manifest manifest = {0};

    if (!description.length)
        return PFW_OK;

    pfw_status status = pfw_manifest_decode(&manifest, description, store->trace_folder, error);
    if (status == PFW_OK)
        status = open_labelled(store, location, &manifest, segments, error);
    pfw_manifest_free(&manifest);
    if (status == PFW_END)
        return pfw_fail(error, PFW_SYSTEM, "the ranks do not all see the same files in %s",
                        store->paths[location]);
    return status;
}

bool pfw_snapshot_is_hidden(const pfw_snapshot *snapshot, pfw_readers readers)
{
    struct stat status;

    for (size_t at = 0; at < count_files(snapshot); at++) {
        const pfw_segment *file = file_at(snapshot, at);

        if (file && lstat(file->path, &status) == 0 && pfw_readers_is_unreached(readers, &status))
            return true;
    }
    return pfw_snapshot_exists(snapshot) && pfw_readers_is_unreached(readers, &snapshot->status);
}
