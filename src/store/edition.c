#include "store/edition.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "base/hash.h"
#include "store/segment_writer.h"

struct pfw_edition {
    pfw_store *store;
    pfw_site site;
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

pfw_edition *pfw_edition_open(pfw_store *store, pfw_site site, uint64_t segment_bytes)
{
    pfw_edition *edition = malloc(sizeof *edition);

    if (edition)
        *edition = (pfw_edition){.store = store,
                                 .site = site,
                                 .segment_bytes = segment_bytes,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .folder.descriptor = -1};
    return edition;
}

pfw_edition *pfw_edition_open_scratch(pfw_store *store, uint64_t memory_bytes)
{
    pfw_edition *edition = pfw_edition_open(store, PFW_SITE_COUNT, UINT64_MAX);

    if (edition) {
        edition->is_scratch = true;
        edition->writer.memory_left = memory_bytes;
    }
    return edition;
}

static void withdraw(const pfw_edition *edition, pfw_segment *segment)
{
    unlinkat(edition->folder.descriptor, segment->label.name.text, 0);
    if (edition->status != PFW_OK) { /* gives the space back, which a full disk needs */
        close(segment->descriptor);
        segment->descriptor = -1;
    }
}

void pfw_edition_close(pfw_edition *edition)
{
    if (!edition)
        return;
    pfw_segment_writer_stop(&edition->writer);
    for (size_t at = 0; at < edition->segments.count && !edition->is_scratch; at++) {
        if (edition->is_published)
            pfw_segment_spare_descriptor(edition->segments.items[at]);
        else
            withdraw(edition, edition->segments.items[at]);
    }
    pfw_folder_close(&edition->folder);
    free((void *)edition->segments.items);
    free(edition);
}

const pfw_segments *pfw_edition_segments(const pfw_edition *edition)
{
    return &edition->segments;
}

static pfw_status create_file(pfw_edition *edition, pfw_file_name *name, int *descriptor,
                              pfw_error *error)
{
    if (edition->folder.descriptor < 0)
        PFW_TRY(pfw_store_make_folder(edition->store, edition->site, &edition->folder, error));
    return pfw_folder_create(&edition->folder, PFW_SEGMENT_ENDING, name, descriptor, error);
}

static pfw_status start_segment(pfw_edition *edition, pfw_error *error)
{
    pfw_segments *owner = &edition->store->segments;
    pfw_file_name name = {0};
    int descriptor = -1;

    if (!PFW_RESERVE(*owner, owner->count + 1) ||
        !PFW_RESERVE(edition->segments, edition->segments.count + 1))
        return pfw_fail_memory(error);
    if (!edition->is_scratch)
        PFW_TRY(create_file(edition, &name, &descriptor, error));

    pfw_segment *segment = pfw_segment_new(edition->folder.path, &name);
    if (!segment) {
        if (descriptor >= 0) {
            close(descriptor);
            unlinkat(edition->folder.descriptor, name.text, 0);
        }
        return pfw_fail_memory(error);
    }
    segment->descriptor = descriptor;
    owner->items[owner->count++] = segment;
    edition->segments.items[edition->segments.count++] = segment;
    return pfw_segment_writer_start(&edition->writer, segment, error);
}

pfw_status pfw_edition_finish(pfw_edition *edition, pfw_error *error)
{
    if (!edition->writer.segment)
        return PFW_OK;
    edition->status = pfw_segment_writer_finish(&edition->writer, error);
    pfw_segment_writer_stop(&edition->writer);
    return edition->status;
}

static pfw_status append(pfw_edition *edition, pfw_bytes bytes, pfw_segment **segment,
                         uint64_t *position, pfw_error *error)
{
    pfw_segment_writer *writer = &edition->writer;

    if (writer->segment && writer->segment->label.stream_bytes >= edition->segment_bytes)
        PFW_TRY(pfw_edition_finish(edition, error));
    if (!writer->segment)
        PFW_TRY(start_segment(edition, error));

    *segment = writer->segment;
    *position = writer->segment->label.stream_bytes;
    return pfw_segment_writer_add(writer, bytes, error);
}

pfw_status pfw_edition_add(pfw_edition *edition, pfw_bytes bytes, pfw_segment **segment,
                           uint64_t *position, pfw_error *error)
{
    pthread_mutex_lock(&edition->lock);
    if (edition->status == PFW_OK)
        edition->status = append(edition, bytes, segment, position, &edition->failure);

    pfw_status status = edition->status;
    if (status != PFW_OK)
        *error = edition->failure;
    pthread_mutex_unlock(&edition->lock);
    return status;
}

static bool name_segments(const pfw_edition *edition, const pfw_segments *segments,
                          pfw_manifest *manifest, pfw_snapshot *snapshot)
{
    for (size_t at = 0; at < segments->count; at++) {
        if (!PFW_PUSH(snapshot->segments, segments->items[at]))
            return false;
    }
    return pfw_store_label(edition->store, edition->site, segments, manifest);
}

static void admit(const pfw_edition *edition, pfw_audience audience)
{
    for (size_t at = 0; at < edition->segments.count; at++)
        pfw_audience_admit(audience, edition->segments.items[at]->descriptor);
}

void pfw_edition_hand_over(pfw_edition *edition, pfw_audience audience)
{
    admit(edition, audience);
    edition->is_published = true;
}

pfw_status pfw_edition_adopt(pfw_edition *edition, pfw_segment *segment, pfw_error *error)
{
    pfw_segments *segments = &edition->segments;

    if (edition->folder.descriptor < 0)
        PFW_TRY(pfw_store_make_folder(edition->store, edition->site, &edition->folder, error));
    if (!PFW_PUSH(*segments, segment))
        return pfw_fail_memory(error);

    /* The one being written stays last, since the catalog will go there. */
    if (edition->writer.segment) {
        segments->items[segments->count - 2] = segment;
        segments->items[segments->count - 1] = edition->writer.segment;
    }
    return PFW_OK;
}

static pfw_status replace_manifest(pfw_edition *edition, const pfw_manifest *manifest,
                                   pfw_audience audience, struct stat *status, pfw_error *error)
{
    const pfw_folder *folder = &edition->folder;
    pfw_manifest superseded = {0};

    /* It may be another builder's by now. Without one, what it named is left until abandoned. */
    if (pfw_manifest_read(&superseded, folder, status, error) != PFW_OK)
        superseded.segments.count = 0;

    pfw_status result = pfw_manifest_write(manifest, folder, audience, error);
    if (result == PFW_OK) {
        edition->is_published = true;
        pfw_store_sweep(folder, &superseded);
        if (fstatat(folder->descriptor, PFW_MANIFEST_NAME, status, AT_SYMLINK_NOFOLLOW) != 0)
            *status = (struct stat){0};
    }
    pfw_manifest_free(&superseded);
    return result;
}

pfw_status pfw_edition_publish(pfw_edition *edition, const pfw_segments *kept, pfw_bytes catalog,
                               pfw_audience audience, pfw_snapshot *snapshot, pfw_error *error)
{
    pfw_manifest manifest = {.catalog = {.length = catalog.length, .hash = pfw_hash(catalog, 0)}};
    pfw_segment *last;

    PFW_TRY(pfw_edition_add(edition, catalog, &last, &manifest.catalog.position, error));
    PFW_TRY(pfw_edition_finish(edition, error));
    admit(edition, audience);

    snapshot->catalog = manifest.catalog;
    if (name_segments(edition, kept, &manifest, snapshot) &&
        name_segments(edition, &edition->segments, &manifest, snapshot))
        edition->status = replace_manifest(edition, &manifest, audience, &snapshot->status, error);
    else
        edition->status = pfw_fail_memory(error);
    pfw_manifest_free(&manifest);
    return edition->status;
}
