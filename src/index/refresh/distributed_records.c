/* Records travel as a page of a catalog, and their segments as a manifest. */
#include "index/refresh/distributed.h"

void pfw_distributed_put_place(pfw_buffer *out, const pfw_folder_index *folder_index)
{
    pfw_put_text(out, folder_index->folder->path);
    pfw_put_text(out, folder_index->folder->prefix);
    pfw_put_text(out, folder_index->folder->converted);
    pfw_put_unsigned(out, folder_index->folder->is_whole);
    pfw_put_unsigned(out, folder_index->location);
    pfw_put_text(out,
                 folder_index->store.paths[PFW_LOCATION_EXTERNAL]); /* the environment may differ */
}

pfw_folder_index pfw_distributed_get_place(pfw_wire *in, pfw_trace_folder *folder,
                                           const pfw_run_options *options)
{
    *folder = (pfw_trace_folder){.path = pfw_get_text(in)};
    folder->prefix = pfw_get_text(in);
    folder->converted = pfw_get_text(in);
    folder->is_whole = pfw_get_unsigned(in);

    pfw_folder_index folder_index = pfw_folder_index_of(folder, options);

    folder_index.location = (pfw_location)pfw_get_below(in, PFW_LOCATION_COUNT);
    folder_index.store.paths[PFW_LOCATION_EXTERNAL] = pfw_get_text(in);
    return folder_index;
}

static bool include(pfw_segments *segments, pfw_segment *segment)
{
    return pfw_segments_find(segments, segment) < segments->count || PFW_PUSH(*segments, segment);
}

static bool list_segments(pfw_records records, const pfw_segments *others, pfw_segments *segments)
{
    for (size_t at = 0; others && at < others->count; at++)
        if (!include(segments, others->items[at]))
            return false;
    for (size_t at = 0; at < records.count; at++)
        for (size_t extent = 0; extent < records.items[at].extent_count; extent++)
            if (!include(segments, records.items[at].extents[extent].segment))
                return false;
    return true;
}

/* A catalog holds only finished records, so what else a record says goes before it. */
static pfw_status put_catalog(pfw_buffer *out, pfw_records records, const pfw_segments *segments,
                              pfw_error *error)
{
    pfw_indexed_trace *listed = calloc(records.count + 1, sizeof *listed);
    pfw_buffer rest = {0};
    pfw_buffer catalog = {0};

    for (size_t at = 0; listed && at < records.count; at++) {
        pfw_trace_record *record = &records.items[at];

        pfw_put_unsigned(&rest, record->stamp.size << 1 | record->is_failure_transient);
        record->stamp.size = pfw_record_indexed_bytes(record);
        listed[at].record = record;
    }

    pfw_status status = listed && !rest.failed ? pfw_catalog_encode_page(listed, records.count,
                                                                         segments, &catalog, error)
                                               : pfw_fail_memory(error);
    pfw_put_unsigned(out, records.count);
    pfw_put_string(out, pfw_buffer_bytes(&rest));
    pfw_put_string(out, pfw_buffer_bytes(&catalog));

    pfw_buffer_free(&rest);
    pfw_buffer_free(&catalog);
    free(listed);
    return status == PFW_OK ? pfw_buffer_status(out, error) : status;
}

pfw_status pfw_distributed_put_records(pfw_buffer *out, const pfw_folder_index *folder_index,
                                       pfw_records records, const pfw_segments *others,
                                       pfw_error *error)
{
    pfw_segments segments = {0};
    pfw_buffer labels = {0};
    pfw_status status = list_segments(records, others, &segments)
                            ? pfw_store_describe(&folder_index->store, folder_index->location,
                                                 &segments, &labels, error)
                            : pfw_fail_memory(error);

    pfw_put_string(out, pfw_buffer_bytes(&labels));
    if (status == PFW_OK)
        status = put_catalog(out, records, &segments, error);

    pfw_buffer_free(&labels);
    free((void *)segments.items);
    free(records.items);
    return status;
}

static pfw_status get_catalog(pfw_catalog *catalog, size_t count, pfw_bytes page,
                              const pfw_segments *segments, pfw_error *error)
{
    catalog->records = calloc(count + 1, sizeof *catalog->records);
    if (!catalog->records)
        return pfw_fail_memory(error);

    pfw_status status =
        pfw_catalog_decode_page(page, segments, catalog->records, count, &catalog->storage, error);
    if (status == PFW_OK)
        catalog->record_count = count;
    return status == PFW_DAMAGED ? pfw_fail(error, status, "another rank sent a bad catalog")
                                 : status;
}

pfw_status pfw_distributed_get_records(pfw_wire *in, pfw_folder_index *folder_index,
                                       pfw_catalog *catalog, pfw_error *error)
{
    pfw_bytes labels = pfw_get_string(in);
    size_t count = pfw_get_count(in);
    pfw_wire rest = pfw_wire_over(pfw_get_string(in));
    pfw_bytes encoded = pfw_get_string(in);
    pfw_segments segments = {0};
    pfw_status status = pfw_store_open_described(&folder_index->store, folder_index->location,
                                                 labels, &segments, error);

    if (status == PFW_OK)
        status = get_catalog(catalog, count, encoded, &segments, error);
    free((void *)segments.items);

    for (size_t at = 0; status == PFW_OK && at < catalog->record_count; at++) {
        uint64_t packed = pfw_get_unsigned(&rest);

        catalog->records[at].stamp.size = packed >> 1;
        catalog->records[at].is_failure_transient = packed & 1;
    }
    return status;
}
