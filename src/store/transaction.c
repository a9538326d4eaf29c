#include "store/transaction.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "base/hash.h"
#include "store/segment_writer.h"

struct pfw_transaction {
    pfw_store *store;
    pfw_location location;
    bool is_scratch;
    uint64_t segment_bytes;
    bool is_published;

    pthread_mutex_t lock; /* guards the rest */
    pfw_folder folder;
    pfw_segments segments;
    pfw_segment_writer writer;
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
        transaction->writer.memory_left = memory_bytes;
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
    for (size_t at = 0; at < transaction->segments.count && !transaction->is_scratch; at++) {
        if (transaction->is_published)
            pfw_segment_spare_descriptor(transaction->segments.items[at]);
        else
            withdraw(transaction, transaction->segments.items[at]);
    }
    pfw_folder_close(&transaction->folder);
    free((void *)transaction->segments.items);
    free(transaction);
}

const pfw_segments *pfw_transaction_segments(const pfw_transaction *transaction)
{
    return &transaction->segments;
}

static pfw_status create_file(pfw_transaction *transaction, pfw_file_name *name, int *descriptor,
                              pfw_error *error)
{
    if (transaction->folder.descriptor < 0)
        PFW_TRY(pfw_store_make_folder(transaction->store, transaction->location,
                                      &transaction->folder, error));
    return pfw_folder_create(&transaction->folder, PFW_SEGMENT_ENDING, name, descriptor, error);
}

static pfw_status start_segment(pfw_transaction *transaction, pfw_error *error)
{
    pfw_segments *owner = &transaction->store->segments;
    pfw_file_name name = {0};
    int descriptor = -1;

    if (!PFW_RESERVE(*owner, owner->count + 1) ||
        !PFW_RESERVE(transaction->segments, transaction->segments.count + 1))
        return pfw_fail_memory(error);
    if (!transaction->is_scratch)
        PFW_TRY(create_file(transaction, &name, &descriptor, error));

    pfw_segment *segment = pfw_segment_new(transaction->folder.path, &name);
    if (!segment) {
        if (descriptor >= 0) {
            close(descriptor);
            unlinkat(transaction->folder.descriptor, name.text, 0);
        }
        return pfw_fail_memory(error);
    }
    segment->descriptor = descriptor;
    owner->items[owner->count++] = segment;
    transaction->segments.items[transaction->segments.count++] = segment;
    return pfw_segment_writer_start(&transaction->writer, segment, error);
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

    if (writer->segment && writer->segment->label.stream_bytes >= transaction->segment_bytes)
        PFW_TRY(pfw_transaction_finish(transaction, error));
    if (!writer->segment)
        PFW_TRY(start_segment(transaction, error));

    *segment = writer->segment;
    *position = writer->segment->label.stream_bytes;
    return pfw_segment_writer_add(writer, bytes, error);
}

pfw_status pfw_transaction_add(pfw_transaction *transaction, pfw_bytes bytes, pfw_segment **segment,
                               uint64_t *position, pfw_error *error)
{
    pthread_mutex_lock(&transaction->lock);
    if (transaction->status == PFW_OK)
        transaction->status = append(transaction, bytes, segment, position, &transaction->failure);

    pfw_status status = transaction->status;
    if (status != PFW_OK)
        *error = transaction->failure;
    pthread_mutex_unlock(&transaction->lock);
    return status;
}

static bool name_segments(const pfw_transaction *transaction, const pfw_segments *segments,
                          pfw_manifest *manifest, pfw_snapshot *snapshot)
{
    for (size_t at = 0; at < segments->count; at++) {
        if (!PFW_PUSH(snapshot->segments, segments->items[at]))
            return false;
    }
    return pfw_store_label(transaction->store, transaction->location, segments, manifest);
}

static void admit(const pfw_transaction *transaction, pfw_readers readers)
{
    for (size_t at = 0; at < transaction->segments.count; at++)
        pfw_readers_admit(readers, transaction->segments.items[at]->descriptor);
}

void pfw_transaction_hand_over(pfw_transaction *transaction, pfw_readers readers)
{
    admit(transaction, readers);
    transaction->is_published = true;
}

pfw_status pfw_transaction_adopt(pfw_transaction *transaction, pfw_segment *segment,
                                 pfw_error *error)
{
    pfw_segments *segments = &transaction->segments;

    if (transaction->folder.descriptor < 0)
        PFW_TRY(pfw_store_make_folder(transaction->store, transaction->location,
                                      &transaction->folder, error));
    if (!PFW_PUSH(*segments, segment))
        return pfw_fail_memory(error);

    /* The one being written stays last, since the catalog will go there. */
    if (transaction->writer.segment) {
        segments->items[segments->count - 2] = segment;
        segments->items[segments->count - 1] = transaction->writer.segment;
    }
    return PFW_OK;
}

static pfw_status replace_manifest(pfw_transaction *transaction, const pfw_manifest *manifest,
                                   pfw_readers readers, struct stat *status, pfw_error *error)
{
    const pfw_folder *folder = &transaction->folder;
    pfw_manifest superseded = {0};

    /* It may be another builder's by now. Without one, what it named is left until abandoned. */
    if (pfw_manifest_read(&superseded, folder, status, error) != PFW_OK)
        superseded.segments.count = 0;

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
                                   pfw_bytes catalog, pfw_readers readers, pfw_snapshot *snapshot,
                                   pfw_error *error)
{
    pfw_manifest manifest = {.catalog = {.length = catalog.length, .hash = pfw_hash(catalog, 0)}};
    pfw_segment *last;

    PFW_TRY(pfw_transaction_add(transaction, catalog, &last, &manifest.catalog.position, error));
    PFW_TRY(pfw_transaction_finish(transaction, error));
    admit(transaction, readers);

    snapshot->catalog = manifest.catalog;
    if (name_segments(transaction, kept, &manifest, snapshot) &&
        name_segments(transaction, &transaction->segments, &manifest, snapshot))
        transaction->status =
            replace_manifest(transaction, &manifest, readers, &snapshot->status, error);
    else
        transaction->status = pfw_fail_memory(error);
    pfw_manifest_free(&manifest);
    return transaction->status;
}
