/* Reads one page of the catalog. A refresh reads them all, so they decode without a varint a cell.
 */
#include "index/format/catalog.h"
#include "index/format/catalog_layout.h"

typedef struct {
    const pfw_segments *segments;
    pfw_bytes texts;
    pfw_wire processes;  /* those of the extents not yet read */
    pfw_wire identities; /* those of the traces not yet read */
    pfw_matrix traces;
    pfw_matrix extents;
    pfw_bytes *name_sets;
    size_t name_set_count;
} parts;

static bool get_extent(parts *from, size_t row, pfw_extent *extent)
{
    uint64_t segment = pfw_matrix_cell(&from->extents, row, PFW_EXTENT_SEGMENT);
    uint64_t name_set = pfw_matrix_cell(&from->extents, row, PFW_EXTENT_NAME_SET);

    if (segment >= from->segments->count || name_set >= from->name_set_count)
        return false;
    extent->segment = from->segments->items[segment];
    extent->names = from->name_sets[name_set];
    extent->is_resumable = pfw_matrix_cell(&from->extents, row, PFW_EXTENT_IS_RESUMABLE);
    pfw_matrix_get_members(&from->extents, row, PFW_EXTENT_FIRST_MEMBER, extent, PFW_EXTENT_MEMBERS,
                           PFW_COUNT_OF(PFW_EXTENT_MEMBERS));
    extent->processes = pfw_get_bytes(&from->processes, extent->processes.length);
    if (!extent->segment)
        return true;

    uint64_t room = pfw_segment_length(extent->segment);
    return extent->length <= room && extent->position <= room - extent->length &&
           extent->head_length <= extent->length && extent->chunks <= extent->length;
}

static bool get_trace(parts *from, size_t row, pfw_trace_record *record)
{
    uint64_t name = pfw_matrix_cell(&from->traces, row, PFW_TRACE_NAME);
    uint64_t failure = pfw_matrix_cell(&from->traces, row, PFW_TRACE_FAILURE);
    uint64_t flags = pfw_matrix_cell(&from->traces, row, PFW_TRACE_FLAGS);
    pfw_bytes identities =
        pfw_get_bytes(&from->identities, pfw_matrix_cell(&from->traces, row, PFW_TRACE_IDENTITIES));

    if (name >= from->texts.length || failure >= from->texts.length ||
        identities.length > UINT16_MAX)
        return false;
    record->identities = identities.data;
    record->identities_length = (uint16_t)identities.length;
    record->name = from->texts.data + name;
    record->failure = failure ? from->texts.data + failure : NULL;
    record->is_failure_transient = false;
    record->extent_count = pfw_matrix_cell(&from->traces, row, PFW_TRACE_EXTENTS);
    record->is_cut = flags & PFW_TRACE_IS_CUT;
    record->is_empty = flags & PFW_TRACE_IS_EMPTY;
    record->units = (pfw_bytes){0};
    record->is_settled = flags & PFW_TRACE_IS_SETTLED;
    record->is_private = flags & PFW_TRACE_IS_PRIVATE;
    pfw_matrix_get_members(&from->traces, row, PFW_TRACE_FIRST_MEMBER, record, PFW_TRACE_MEMBERS,
                           PFW_COUNT_OF(PFW_TRACE_MEMBERS));
    return true;
}

static bool get_records(parts *from, pfw_trace_record *records, pfw_extent *extents)
{
    size_t next = 0;

    for (size_t row = 0; row < from->traces.row_count; row++) {
        pfw_trace_record *record = &records[row];
        uint64_t covered = 0;

        if (!get_trace(from, row, record) || record->extent_count > from->extents.row_count - next)
            return false;
        record->extents = &extents[next];
        for (size_t end = next + record->extent_count; next < end; next++) {
            if (!get_extent(from, next, &extents[next]) || extents[next].stretch_end < covered)
                return false;
            covered = extents[next].stretch_end;
        }
        if (covered != record->stamp.size)
            return false;
    }
    return next == from->extents.row_count && !from->processes.failed && !from->identities.failed;
}

pfw_status pfw_catalog_decode_page(pfw_bytes bytes, const pfw_segments *segments,
                                   pfw_trace_record *records, size_t record_count,
                                   pfw_arena *storage, pfw_error *error)
{
    pfw_wire in = pfw_wire_over(bytes);
    parts from = {.segments = segments};

    from.texts = pfw_get_string(&in);
    from.processes = pfw_wire_over(pfw_get_string(&in));
    from.identities = pfw_wire_over(pfw_get_string(&in));
    pfw_matrix_get(&in, PFW_TRACE_COLUMNS, &from.traces);
    pfw_matrix_get(&in, PFW_EXTENT_COLUMNS, &from.extents);
    from.name_set_count = pfw_get_below(&in, from.extents.row_count + 1);
    from.name_sets = pfw_arena_room(storage, from.name_set_count, sizeof *from.name_sets);

    pfw_extent *extents = pfw_arena_room(storage, from.extents.row_count, sizeof *extents);
    if (!from.name_sets || !extents)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < from.name_set_count; at++)
        from.name_sets[at] = pfw_get_string(&in);

    bool is_sound = !in.failed && !in.left && from.traces.row_count == record_count &&
                    from.texts.length && !from.texts.data[from.texts.length - 1];
    return is_sound && get_records(&from, records, extents) ? PFW_OK : PFW_DAMAGED;
}
