/* Writes one page of the catalog. */
#include "base/dictionary.h"
#include "index/format/catalog.h"
#include "index/format/catalog_layout.h"
#include "index/format/overview.h"

typedef struct {
    const pfw_segments *segments;

    pfw_buffer texts;
    pfw_buffer processes;
    pfw_buffer identities;
    pfw_dictionary name_sets;
    /* Sets are long and mostly shared, so each is looked up by its address first. */
    pfw_dictionary addresses;
    PFW_ARRAY(uint32_t) sets_by_address;
    PFW_ARRAY(uint64_t) traces;
    PFW_ARRAY(uint64_t) extents;
} page_writer;

static uint64_t add_text(page_writer *page, const char *text)
{
    size_t offset = page->texts.length;

    pfw_buffer_add(&page->texts, (pfw_bytes){text, strlen(text) + 1});
    return offset;
}

static uint32_t add_name_set(page_writer *page, pfw_bytes names)
{
    uint32_t id =
        pfw_dictionary_add(&page->addresses, (pfw_bytes){(const char *)&names, sizeof names});

    if (id == PFW_NO_ID ||
        (id == page->sets_by_address.count &&
         !PFW_PUSH(page->sets_by_address, pfw_dictionary_add(&page->name_sets, names))))
        return PFW_NO_ID;
    return page->sets_by_address.items[id];
}

static bool add_extent(page_writer *page, const pfw_extent *extent)
{
    if (!PFW_RESERVE(page->extents, page->extents.count + PFW_EXTENT_COLUMNS))
        return false;

    uint64_t *cells = page->extents.items + page->extents.count;
    page->extents.count += PFW_EXTENT_COLUMNS;
    cells[PFW_EXTENT_SEGMENT] = pfw_segments_find(page->segments, extent->segment);
    cells[PFW_EXTENT_NAME_SET] = add_name_set(page, extent->names);
    pfw_buffer_add(&page->processes, extent->processes);
    cells[PFW_EXTENT_IS_RESUMABLE] = extent->is_resumable;
    pfw_matrix_copy_members(cells + PFW_EXTENT_FIRST_MEMBER, extent, PFW_EXTENT_MEMBERS,
                            PFW_COUNT_OF(PFW_EXTENT_MEMBERS));
    return cells[PFW_EXTENT_NAME_SET] != PFW_NO_ID;
}

static bool add_trace(page_writer *page, const pfw_trace_record *record)
{
    uint64_t *cells = page->traces.items + page->traces.count;

    page->traces.count += PFW_TRACE_COLUMNS;
    cells[PFW_TRACE_NAME] = add_text(page, record->name);
    cells[PFW_TRACE_FAILURE] = record->failure ? add_text(page, record->failure) : 0;
    cells[PFW_TRACE_IDENTITIES] = record->identities_length;
    pfw_buffer_add(&page->identities, pfw_identities_of(record));
    cells[PFW_TRACE_EXTENTS] = record->extent_count;
    cells[PFW_TRACE_FLAGS] = (record->is_cut ? PFW_TRACE_IS_CUT : 0) |
                             (record->is_empty ? PFW_TRACE_IS_EMPTY : 0) |
                             (record->is_settled ? PFW_TRACE_IS_SETTLED : 0) |
                             (record->is_private ? PFW_TRACE_IS_PRIVATE : 0);
    pfw_matrix_copy_members(cells + PFW_TRACE_FIRST_MEMBER, record, PFW_TRACE_MEMBERS,
                            PFW_COUNT_OF(PFW_TRACE_MEMBERS));

    for (size_t at = 0; at < record->extent_count; at++) {
        if (!add_extent(page, &record->extents[at]))
            return false;
    }
    return true;
}

static void put_page(const page_writer *page, pfw_buffer *out)
{
    pfw_put_string(out, pfw_buffer_bytes(&page->texts));
    pfw_put_string(out, pfw_buffer_bytes(&page->processes));
    pfw_put_string(out, pfw_buffer_bytes(&page->identities));
    pfw_matrix_put(out, page->traces.items, page->traces.count / PFW_TRACE_COLUMNS,
                   PFW_TRACE_COLUMNS);
    pfw_matrix_put(out, page->extents.items, page->extents.count / PFW_EXTENT_COLUMNS,
                   PFW_EXTENT_COLUMNS);
    pfw_put_strings(out, page->name_sets.keys.items, page->name_sets.keys.count);
}

pfw_status pfw_catalog_encode_page(const pfw_indexed_trace *traces, size_t trace_count,
                                   const pfw_segments *segments, pfw_buffer *out, pfw_error *error)
{
    page_writer page = {.segments = segments};
    bool has_memory = PFW_RESERVE(page.traces, trace_count * PFW_TRACE_COLUMNS) &&
                      PFW_RESERVE(page.extents, trace_count * PFW_EXTENT_COLUMNS);

    add_text(&page, "");
    for (size_t at = 0; at < trace_count && has_memory; at++)
        has_memory = add_trace(&page, traces[at].record);
    if (has_memory && !page.texts.failed && !page.processes.failed && !page.identities.failed)
        put_page(&page, out);
    else
        out->failed = true;

    pfw_buffer_free(&page.texts);
    pfw_buffer_free(&page.processes);
    pfw_buffer_free(&page.identities);
    pfw_dictionary_free(&page.name_sets);
    pfw_dictionary_free(&page.addresses);
    free(page.sets_by_address.items);
    free(page.traces.items);
    free(page.extents.items);
    return pfw_buffer_status(out, error);
}
