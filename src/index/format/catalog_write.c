#include "base/dictionary.h"
#include "index/format/catalog_layout.h"

typedef struct {
    const pfw_segments *segments;
    pfw_bytes overview;
    pfw_buffer texts;
    pfw_buffer processes;
    pfw_dictionary name_sets;
    /* Sets are long and mostly shared, so each is looked up by its address first. */
    pfw_dictionary addresses;
    PFW_ARRAY(uint32_t) sets_by_address;
    PFW_ARRAY(uint64_t) traces;
    PFW_ARRAY(uint64_t) extents;
} draft;

static uint64_t add_text(draft *catalog, const char *text)
{
    size_t offset = catalog->texts.length;

    pfw_buffer_add(&catalog->texts, (pfw_bytes){text, strlen(text) + 1});
    return offset;
}

static uint32_t add_name_set(draft *catalog, pfw_bytes names)
{
    uint32_t id =
        pfw_dictionary_add(&catalog->addresses, (pfw_bytes){(const char *)&names, sizeof names});

    if (id == PFW_NO_ID ||
        (id == catalog->sets_by_address.count &&
         !PFW_PUSH(catalog->sets_by_address, pfw_dictionary_add(&catalog->name_sets, names))))
        return PFW_NO_ID;
    return catalog->sets_by_address.items[id];
}

static void copy_members(uint64_t *cells, const void *from, const size_t *offsets, size_t count)
{
    for (size_t at = 0; at < count; at++)
        memcpy(&cells[at], (const char *)from + offsets[at], sizeof *cells);
}

static bool add_extent(draft *catalog, const pfw_extent *extent)
{
    if (!PFW_RESERVE(catalog->extents, catalog->extents.count + PFW_EXTENT_COLUMNS))
        return false;

    uint64_t *cells = catalog->extents.items + catalog->extents.count;
    catalog->extents.count += PFW_EXTENT_COLUMNS;
    cells[PFW_EXTENT_SEGMENT] = pfw_segments_find(catalog->segments, extent->segment);
    cells[PFW_EXTENT_NAME_SET] = add_name_set(catalog, extent->names);
    pfw_buffer_add(&catalog->processes, extent->processes);
    cells[PFW_EXTENT_IS_RESUMABLE] = extent->is_resumable;
    copy_members(cells + PFW_EXTENT_FIRST_MEMBER, extent, PFW_EXTENT_MEMBERS,
                 PFW_COUNT_OF(PFW_EXTENT_MEMBERS));
    return cells[PFW_EXTENT_NAME_SET] != PFW_NO_ID;
}

static bool add_trace(draft *catalog, const pfw_trace_record *record)
{
    uint64_t *cells = catalog->traces.items + catalog->traces.count;

    catalog->traces.count += PFW_TRACE_COLUMNS;
    cells[PFW_TRACE_NAME] = add_text(catalog, record->name);
    cells[PFW_TRACE_FAILURE] = record->failure ? add_text(catalog, record->failure) : 0;
    cells[PFW_TRACE_EXTENTS] = record->extent_count;
    cells[PFW_TRACE_FLAGS] = (record->is_cut ? PFW_TRACE_IS_CUT : 0) |
                             (record->is_empty ? PFW_TRACE_IS_EMPTY : 0) |
                             (record->is_settled ? PFW_TRACE_IS_SETTLED : 0) |
                             (record->is_private ? PFW_TRACE_IS_PRIVATE : 0);
    copy_members(cells + PFW_TRACE_FIRST_MEMBER, record, PFW_TRACE_MEMBERS,
                 PFW_COUNT_OF(PFW_TRACE_MEMBERS));

    for (size_t at = 0; at < record->extent_count; at++) {
        if (!add_extent(catalog, &record->extents[at]))
            return false;
    }
    return true;
}

static void put_draft(const draft *catalog, bool is_whole, pfw_buffer *out)
{
    pfw_put_unsigned(out, is_whole);
    pfw_put_string(out, catalog->overview);
    pfw_put_string(out, pfw_buffer_bytes(&catalog->texts));
    pfw_put_string(out, pfw_buffer_bytes(&catalog->processes));
    pfw_matrix_put(out, catalog->traces.items, catalog->traces.count / PFW_TRACE_COLUMNS,
                   PFW_TRACE_COLUMNS);
    pfw_matrix_put(out, catalog->extents.items, catalog->extents.count / PFW_EXTENT_COLUMNS,
                   PFW_EXTENT_COLUMNS);
    pfw_put_unsigned(out, catalog->name_sets.keys.count);
    for (size_t at = 0; at < catalog->name_sets.keys.count; at++)
        pfw_put_string(out, catalog->name_sets.keys.items[at]);
}

pfw_status pfw_catalog_encode(const pfw_trace_record *const *records, size_t record_count,
                              bool is_whole, pfw_bytes overview, const pfw_segments *segments,
                              pfw_buffer *out, pfw_error *error)
{
    draft catalog = {.segments = segments, .overview = overview};
    bool has_memory = PFW_RESERVE(catalog.traces, record_count * PFW_TRACE_COLUMNS) &&
                      PFW_RESERVE(catalog.extents, record_count * PFW_EXTENT_COLUMNS);

    add_text(&catalog, "");
    for (size_t at = 0; at < record_count && has_memory; at++)
        has_memory = add_trace(&catalog, records[at]);
    if (has_memory && !catalog.texts.failed && !catalog.processes.failed)
        put_draft(&catalog, is_whole, out);
    else
        out->failed = true;

    pfw_buffer_free(&catalog.texts);
    pfw_buffer_free(&catalog.processes);
    pfw_dictionary_free(&catalog.name_sets);
    pfw_dictionary_free(&catalog.addresses);
    free(catalog.sets_by_address.items);
    free(catalog.traces.items);
    free(catalog.extents.items);
    return pfw_buffer_status(out, error);
}
