#include "store/transaction.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "store/kv_file.h"

struct pfw_transaction {
    pfw_store *store;
    pfw_location location;
    bool is_scratch;
    uint64_t segment_bytes;
    bool is_published;

    pthread_mutex_t lock; /* guards the rest */
    pfw_folder folder;
    pfw_segments segments;
    pfw_segments files; /* those, and the files of the tables that it fills */
    const pfw_kv *tables[PFW_KV_COUNT];
    uint64_t memory_left; /* for scratch */
    pfw_segment_writer writer;
    pfw_kv_writer table_writers[PFW_KV_COUNT];
    pfw_status status;
    pfw_error failure;
};

pfw_transaction *pfw_transaction_open(pfw_store *store, pfw_location location,
                                      uint64_t segment_bytes)
{
    pfw_transaction *transaction = malloc(sizeof *transaction);

    if (transaction)
        *transaction = (pfw_transaction){.store = store,
                                         .location = location,
                                         .segment_bytes = segment_bytes,
                                         .lock = PTHREAD_MUTEX_INITIALIZER,
                                         .folder.descriptor = -1};
    return transaction;
}

pfw_transaction *pfw_transaction_open_scratch(pfw_store *store, uint64_t memory_bytes)
{
    pfw_transaction *transaction = pfw_transaction_open(store, PFW_LOCATION_COUNT, UINT64_MAX);

    if (transaction) {
        transaction->is_scratch = true;
        transaction->memory_left = memory_bytes;
    }
    return transaction;
}

static void withdraw(const pfw_transaction *transaction, pfw_segment *segment)
{
    unlinkat(transaction->folder.descriptor, segment->label.name.text, 0);
    if (transaction->status != PFW_OK) { /* gives the space back, which a full disk needs */
        close(segment->descriptor);
        segment->descriptor = -1;
    }
}

void pfw_transaction_close(pfw_transaction *transaction)
{
    if (!transaction)
        return;
    pfw_segment_writer_stop(&transaction->writer);
    for (pfw_kv_id id = 0; id < PFW_KV_COUNT; id++)
        pfw_kv_writer_stop(&transaction->table_writers[id]);
    for (size_t at = 0; at < transaction->files.count && !transaction->is_scratch; at++) {
        if (transaction->is_published)
            pfw_segment_spare_descriptor(transaction->files.items[at]);
        else
            withdraw(transaction, transaction->files.items[at]);
    }
    pfw_folder_close(&transaction->folder);
    free((void *)transaction->segments.items);
    free((void *)transaction->files.items);
    free(transaction);
}

const pfw_segments *pfw_transaction_segments(const pfw_transaction *transaction)
{
    return &transaction->segments;
}

static pfw_status open_folder(pfw_transaction *transaction, pfw_error *error)
{
    if (transaction->folder.descriptor >= 0)
        return PFW_OK;
    return pfw_store_make_folder(transaction->store, transaction->location, &transaction->folder,
                                 error);
}

/* Sets an idle writer to work on a new file. */
static pfw_status start_file(pfw_transaction *transaction, const char *ending,
                             pfw_segment_writer *writer, pfw_error *error)
{
    pfw_segments *owner = &transaction->store->segments;
    pfw_file_name name = {0};
    int descriptor = -1;

    if (!PFW_RESERVE(*owner, owner->count + 1) ||
        !PFW_RESERVE(transaction->files, transaction->files.count + 1))
        return pfw_fail_memory(error);
    if (!transaction->is_scratch) {
        PFW_TRY(open_folder(transaction, error));
        PFW_TRY(pfw_folder_create(&transaction->folder, ending, &name, &descriptor, error));
    }

    pfw_segment *file = pfw_segment_new(transaction->folder.path, &name);
    if (!file) {
        if (descriptor >= 0) {
            close(descriptor);
            unlinkat(transaction->folder.descriptor, name.text, 0);
        }
        return pfw_fail_memory(error);
    }
    file->descriptor = descriptor;
    owner->items[owner->count++] = file;
    transaction->files.items[transaction->files.count++] = file;
    *writer = (pfw_segment_writer){.segment = file, .memory_left = &transaction->memory_left};
    return PFW_OK;
}

pfw_status pfw_transaction_finish(pfw_transaction *transaction, pfw_error *error)
{
    if (!transaction->writer.segment)
        return PFW_OK;
    transaction->status = pfw_segment_writer_finish(&transaction->writer, error);
    pfw_segment_writer_stop(&transaction->writer);
    return transaction->status;
}

static pfw_status append(pfw_transaction *transaction, pfw_bytes bytes, pfw_segment **segment,
                         uint64_t *position, pfw_error *error)
{
    pfw_segment_writer *writer = &transaction->writer;

    if (writer->segment && writer->segment->label.bytes >= transaction->segment_bytes)
        PFW_TRY(pfw_transaction_finish(transaction, error));
    if (!writer->segment) {
        PFW_TRY(start_file(transaction, PFW_SEGMENT_ENDING, writer, error));
        if (!PFW_PUSH(transaction->segments, writer->segment))
            return pfw_fail_memory(error);
    }

    *segment = writer->segment;
    *position = writer->segment->label.bytes;
    return pfw_segment_writer_add(writer, bytes, error);
}

static pfw_status unlock(pfw_transaction *transaction, pfw_error *error)
{
    pfw_status status = transaction->status;

    if (status != PFW_OK)
        *error = transaction->failure;
    pthread_mutex_unlock(&transaction->lock);
    return status;
}

pfw_status pfw_transaction_add(pfw_transaction *transaction, pfw_bytes bytes, pfw_segment **segment,
                               uint64_t *position, pfw_error *error)
{
    pthread_mutex_lock(&transaction->lock);
    if (transaction->status == PFW_OK)
        transaction->status = append(transaction, bytes, segment, position, &transaction->failure);
    return unlock(transaction, error);
}

static pfw_status put(pfw_transaction *transaction, pfw_kv_writer *writer, pfw_bytes key,
                      pfw_bytes value, pfw_error *error)
{
    pfw_store *store = transaction->store;

    if (!writer->table) {
        PFW_TRY(start_file(transaction, PFW_KV_ENDING, &writer->file, error));
        if (!PFW_RESERVE(store->tables, store->tables.count + 1) ||
            !(writer->table = calloc(1, sizeof *writer->table)))
            return pfw_fail_memory(error);
        writer->table->file = writer->file.segment;
        store->tables.items[store->tables.count++] = writer->table;
    }
    return pfw_kv_writer_put(writer, key, value, error);
}

pfw_status pfw_transaction_put(pfw_transaction *transaction, pfw_kv_id id, pfw_bytes key,
                               pfw_bytes value, pfw_error *error)
{
    pthread_mutex_lock(&transaction->lock);
    if (transaction->status == PFW_OK)
        transaction->status =
            put(transaction, &transaction->table_writers[id], key, value, &transaction->failure);
    return unlock(transaction, error);
}

pfw_status pfw_transaction_finish_table(pfw_transaction *transaction, pfw_kv_id id,
                                        const pfw_kv **table, pfw_error *error)
{
    pfw_kv_writer *writer = &transaction->table_writers[id];

    pthread_mutex_lock(&transaction->lock);
    if (transaction->status == PFW_OK && writer->table) {
        transaction->status = pfw_kv_writer_finish(writer, &transaction->failure);
        transaction->tables[id] = writer->table;
        pfw_kv_writer_stop(writer);
    }
    *table = transaction->tables[id];
    return unlock(transaction, error);
}

pfw_status pfw_transaction_carry(pfw_transaction *transaction, pfw_kv_id id, const pfw_kv *table,
                                 pfw_readers readers, pfw_error *error)
{
    bool is_borrowed = !pfw_store_holds(transaction->store, transaction->location, table->file);
    pfw_arena storage = {0};
    pfw_status status = PFW_OK;
    pfw_bytes value;

    if (transaction->is_scratch ||
        pfw_store_can_keep(table->file,
                           is_borrowed ? (pfw_readers){.scope = PFW_EVERYONE} : readers)) {
        transaction->tables[id] = table;
        return PFW_OK;
    }
    status = pfw_kv_open(table, error);
    if (status == PFW_END)
        return pfw_fail_segment(error, table->file, "it is gone");
    for (size_t at = 0; at < pfw_kv_count(table) && status == PFW_OK; at++) {
        pfw_arena_clear(&storage);
        status = pfw_kv_read(table, at, &storage, &value, error);
        if (status == PFW_OK)
            status = pfw_transaction_put(transaction, id, pfw_kv_key(table, at), value, error);
    }
    pfw_arena_free(&storage);
    return status;
}

static void admit(const pfw_transaction *transaction, pfw_readers readers)
{
    for (size_t at = 0; at < transaction->files.count; at++)
        pfw_readers_admit(readers, transaction->files.items[at]->descriptor);
}

void pfw_transaction_hand_over(pfw_transaction *transaction, pfw_readers readers)
{
    admit(transaction, readers);
    transaction->is_published = true;
}

pfw_status pfw_transaction_adopt(pfw_transaction *transaction, pfw_segment *segment,
                                 pfw_error *error)
{
    PFW_TRY(open_folder(transaction, error));
    if (!PFW_PUSH(transaction->files, segment) || !PFW_PUSH(transaction->segments, segment))
        return pfw_fail_memory(error);
    return PFW_OK;
}

static pfw_status replace_manifest(pfw_transaction *transaction, const pfw_manifest *manifest,
                                   pfw_readers readers, struct stat *status, pfw_error *error)
{
    const pfw_folder *folder = &transaction->folder;
    pfw_manifest superseded = {0};

    /* It may be another builder's by now. If it cannot be read, its files stay until abandoned. */
    pfw_status found = pfw_manifest_read(&superseded, folder, status, error);
    if (found != PFW_OK && found != PFW_DAMAGED)
        pfw_manifest_free(&superseded);

    pfw_status result = pfw_manifest_write(manifest, folder, readers, error);
    if (result == PFW_OK) {
        transaction->is_published = true;
        pfw_store_sweep(folder, &superseded);
        if (fstatat(folder->descriptor, PFW_MANIFEST_NAME, status, AT_SYMLINK_NOFOLLOW) != 0)
            *status = (struct stat){0};
    }
    pfw_manifest_free(&superseded);
    return result;
}

pfw_status pfw_transaction_publish(pfw_transaction *transaction, const pfw_segments *kept,
                                   pfw_readers readers, pfw_snapshot *snapshot, pfw_error *error)
{
    pfw_manifest manifest = {0};

    for (pfw_kv_id id = 0; id < PFW_KV_COUNT; id++)
        PFW_TRY(pfw_transaction_finish_table(transaction, id, &snapshot->tables[id], error));
    PFW_TRY(pfw_transaction_finish(transaction, error));
    admit(transaction, readers);

    if (pfw_segments_append(&snapshot->segments, kept) &&
        pfw_segments_append(&snapshot->segments, &transaction->segments) &&
        pfw_store_label(transaction->store, transaction->location, snapshot, &manifest))
        transaction->status =
            replace_manifest(transaction, &manifest, readers, &snapshot->status, error);
    else
        transaction->status = pfw_fail_memory(error);
    pfw_manifest_free(&manifest);
    return transaction->status;
}
