#include "base/bulk.h"
#include "base/hash.h"
#include "index/format/catalog_layout.h"

typedef struct {
    const pfw_segments *segments;
    pfw_bytes texts;
    pfw_wire processes; /* those of the extents not yet read */
    pfw_matrix traces;
    pfw_matrix extents;
    pfw_bytes *name_sets;
    size_t name_set_count;
} parts;

void pfw_catalog_free(pfw_catalog *catalog)
{
    free(catalog->records);
    free(catalog->bytes);
    *catalog = (pfw_catalog){0};
}

static int compare_with_name(const void *name, const void *record)
{
    return strcmp(name, ((const pfw_trace_record *)record)->name);
}

const pfw_trace_record *pfw_catalog_find(const pfw_catalog *catalog, const char *name)
{
    if (!catalog->record_count)
        return NULL;
    return bsearch(name, catalog->records, catalog->record_count, sizeof *catalog->records,
                   compare_with_name);
}

static inline void get_members(const pfw_matrix *matrix, size_t row, size_t first_column,
                               void *into, const size_t *offsets, size_t count)
{
#pragma GCC unroll 24
    for (size_t at = 0; at < count; at++) {
        uint64_t cell = pfw_matrix_cell(matrix, row, first_column + at);

        memcpy((char *)into + offsets[at], &cell, sizeof cell);
    }
}

static bool get_extent(parts *from, size_t row, pfw_extent *extent)
{
    uint64_t segment = pfw_matrix_cell(&from->extents, row, PFW_EXTENT_SEGMENT);
    uint64_t name_set = pfw_matrix_cell(&from->extents, row, PFW_EXTENT_NAME_SET);

    if (segment >= from->segments->count || name_set >= from->name_set_count)
        return false;
    extent->segment = from->segments->items[segment];
    extent->names = from->name_sets[name_set];
    extent->is_resumable = pfw_matrix_cell(&from->extents, row, PFW_EXTENT_IS_RESUMABLE);
    get_members(&from->extents, row, PFW_EXTENT_FIRST_MEMBER, extent, PFW_EXTENT_MEMBERS,
                PFW_COUNT_OF(PFW_EXTENT_MEMBERS));
    extent->processes = pfw_get_bytes(&from->processes, extent->processes.length);
    if (!extent->segment)
        return true;

    uint64_t room = pfw_segment_length(extent->segment);
    return extent->length <= room && extent->position <= room - extent->length &&
           extent->head_length <= extent->length && extent->chunks <= extent->length;
}

static bool get_trace(const parts *from, size_t row, pfw_trace_record *record)
{
    uint64_t name = pfw_matrix_cell(&from->traces, row, PFW_TRACE_NAME);
    uint64_t failure = pfw_matrix_cell(&from->traces, row, PFW_TRACE_FAILURE);
    uint64_t flags = pfw_matrix_cell(&from->traces, row, PFW_TRACE_FLAGS);

    if (name >= from->texts.length || failure >= from->texts.length)
        return false;
    record->name = from->texts.data + name;
    record->failure = failure ? from->texts.data + failure : NULL;
    record->failure_passes = false;
    record->extent_count = pfw_matrix_cell(&from->traces, row, PFW_TRACE_EXTENTS);
    record->is_cut = flags & PFW_TRACE_IS_CUT;
    record->is_empty = flags & PFW_TRACE_IS_EMPTY;
    record->units = (pfw_bytes){0};
    record->is_settled = flags & PFW_TRACE_IS_SETTLED;
    record->is_private = flags & PFW_TRACE_IS_PRIVATE;
    get_members(&from->traces, row, PFW_TRACE_FIRST_MEMBER, record, PFW_TRACE_MEMBERS,
                PFW_COUNT_OF(PFW_TRACE_MEMBERS));
    return true;
}

static bool get_records(parts *from, pfw_catalog *catalog)
{
    pfw_extent *extents = (pfw_extent *)(catalog->records + from->traces.row_count);
    size_t next = 0;

    for (size_t row = 0; row < from->traces.row_count; row++) {
        pfw_trace_record *record = &catalog->records[catalog->record_count];
        uint64_t covered = 0;
        bool is_present = true;

        if (!get_trace(from, row, record) || record->extent_count > from->extents.row_count - next)
            return false;
        record->extents = &extents[next];
        for (size_t end = next + record->extent_count; next < end; next++) {
            if (!get_extent(from, next, &extents[next]) || extents[next].stretch_end < covered)
                return false;
            covered = extents[next].stretch_end;
            is_present &= extents[next].segment != NULL;
        }
        if (covered != record->stamp.size)
            return false;
        catalog->record_count += is_present;
        catalog->is_whole &= is_present;
    }
    if (catalog->record_count < from->traces.row_count)
        catalog->overview = (pfw_bytes){0};
    return next == from->extents.row_count && !from->processes.failed;
}

static pfw_status fail_damaged(const pfw_segments *segments, const char *cause, pfw_error *error)
{
    return pfw_fail(error, PFW_DAMAGED, "%s is damaged: %s",
                    pfw_segment_path(segments->items[segments->count - 1]), cause);
}

pfw_status pfw_catalog_decode(pfw_catalog *catalog, pfw_bytes bytes, const pfw_segments *segments,
                              pfw_error *error)
{
    pfw_wire in = pfw_wire_over(bytes);
    parts from = {.segments = segments};

    catalog->is_whole = pfw_get_below(&in, 2);
    catalog->overview = pfw_get_string(&in);
    from.texts = pfw_get_string(&in);
    from.processes = pfw_wire_over(pfw_get_string(&in));
    pfw_matrix_get(&in, PFW_TRACE_COLUMNS, &from.traces);
    pfw_matrix_get(&in, PFW_EXTENT_COLUMNS, &from.extents);
    from.name_set_count = pfw_get_below(&in, from.extents.row_count + 1);

    from.name_sets = calloc(from.name_set_count + 1, sizeof *from.name_sets);
    catalog->records = pfw_bulk_array(1, from.traces.row_count * sizeof(pfw_trace_record) +
                                             from.extents.row_count * sizeof(pfw_extent));
    pfw_status status = from.name_sets && catalog->records ? PFW_OK : pfw_fail_memory(error);

    for (size_t at = 0; at < from.name_set_count && status == PFW_OK; at++)
        from.name_sets[at] = pfw_get_string(&in);
    if (status == PFW_OK &&
        (in.failed || in.left || !from.texts.length || from.texts.data[from.texts.length - 1] ||
         !get_records(&from, catalog)))
        status = fail_damaged(segments, "bad catalog", error);
    free(from.name_sets);
    return status;
}

pfw_status pfw_catalog_read(pfw_catalog *catalog, const pfw_snapshot *snapshot, pfw_error *error)
{
    const pfw_segments *segments = &snapshot->segments;
    pfw_catalog_place place = snapshot->catalog;

    catalog->bytes = pfw_bulk_array(1, place.length);
    if (!catalog->bytes)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_segment_read(segments->items[segments->count - 1], place.position, place.length,
                             catalog->bytes, error));

    pfw_bytes bytes = {catalog->bytes, place.length};
    if (pfw_hash(bytes, 0) != place.hash)
        return fail_damaged(segments, "bad checksum of the catalog", error);
    return pfw_catalog_decode(catalog, bytes, segments, error);
}
