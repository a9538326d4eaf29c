/* Reads the catalog's root, and its pages as they are asked for. */
#include "index/format/catalog.h"
#include "base/bulk.h"
#include "index/format/catalog_layout.h"
#include "index/format/overview.h"

#define fail_catalog(error, snapshot)                                                              \
    pfw_fail_segment(error, pfw_kv_file((snapshot)->tables[PFW_KV_CATALOG]), "bad catalog")

typedef struct {
    pfw_matrix pages;
    pfw_matrix zones;
    pfw_bytes *name_sets;
    size_t name_set_count;
} root_parts;

void pfw_catalog_free(pfw_catalog *catalog)
{
    free(catalog->records);
    pfw_arena_free(&catalog->storage);
    *catalog = (pfw_catalog){0};
}

static int compare_with_name(const void *name, const void *record)
{
    return strcmp(name, ((const pfw_trace_record *)record)->name);
}

const pfw_trace_record *pfw_records_find(const void *items, size_t count, size_t item_bytes,
                                         const char *name)
{
    return count ? bsearch(name, items, count, item_bytes, compare_with_name) : NULL;
}

void pfw_facts_add_record(pfw_run_facts *facts, const pfw_trace_record *record)
{
    facts->files++;
    facts->stored_bytes += record->stamp.size;
    facts->cut_files += record->is_cut;
    facts->failed_files += record->failure != NULL;
    facts->empty_files += pfw_trace_lacks_its_records(record);
    for (size_t at = 0; at < record->extent_count; at++) {
        const pfw_extent *extent = &record->extents[at];

        facts->events += extent->events;
        facts->aggregated_calls += extent->aggregated_calls;
        facts->counters += extent->counters;
        facts->text_bytes += extent->text_bytes;
        facts->chunks += extent->chunks;
        facts->skipped_lines += extent->skipped_lines;
        facts->repeated_lines += extent->repeated_lines;
    }
}

void pfw_facts_add_page(pfw_run_facts *facts, const pfw_catalog_page *page)
{
    for (size_t at = 0; at < PFW_COUNT_OF(PFW_PAGE_TOTALS); at++) {
        size_t offset = PFW_PAGE_TOTALS[at];

        *(uint64_t *)((char *)facts + offset) +=
            *(const uint64_t *)((const char *)&page->totals + offset);
    }
}

static bool get_pages(const root_parts *from, pfw_zone *zones, pfw_catalog *catalog)
{
    size_t next_zone = 0;

    for (size_t row = 0; row < from->zones.row_count; row++)
        pfw_matrix_get_members(&from->zones, row, 0, &zones[row], PFW_ZONE_MEMBERS,
                               PFW_ZONE_COLUMNS);
    for (size_t row = 0; row < from->pages.row_count; row++) {
        pfw_catalog_page *page = &catalog->pages[row];
        uint64_t name_set = pfw_matrix_cell(&from->pages, row, PFW_PAGE_NAME_SET);

        page->zone_count = pfw_matrix_cell(&from->pages, row, PFW_PAGE_ZONES);
        pfw_matrix_get_members(&from->pages, row, PFW_PAGE_FIRST_TOTAL, &page->totals,
                               PFW_PAGE_TOTALS, PFW_COUNT_OF(PFW_PAGE_TOTALS));
        if (name_set >= from->name_set_count ||
            page->zone_count > from->zones.row_count - next_zone || !page->totals.files ||
            page->totals.files > PFW_PAGE_TRACES || catalog->record_count != row * PFW_PAGE_TRACES)
            return false;
        page->names = from->name_sets[name_set];
        page->zones = &zones[next_zone];
        next_zone += page->zone_count;
        catalog->record_count += page->totals.files;
    }
    catalog->page_count = from->pages.row_count;
    return next_zone == from->zones.row_count;
}

static pfw_status read_root(pfw_catalog *catalog, const pfw_snapshot *snapshot, pfw_error *error)
{
    const pfw_kv *table = snapshot->tables[PFW_KV_CATALOG];
    pfw_arena *storage = &catalog->storage;
    root_parts from;
    pfw_bytes bytes;

    PFW_TRY(pfw_kv_get(table, PFW_ROOT_KEY, storage, &bytes, error));

    pfw_wire in = pfw_wire_over(bytes);
    catalog->is_whole = pfw_get_below(&in, 2);
    catalog->overview = pfw_get_string(&in);
    pfw_matrix_get(&in, PFW_PAGE_COLUMNS, &from.pages);
    pfw_matrix_get(&in, PFW_ZONE_COLUMNS, &from.zones);
    from.name_set_count = pfw_get_count(&in);

    pfw_zone *zones = pfw_arena_room(storage, from.zones.row_count, sizeof *zones);
    from.name_sets = pfw_arena_room(storage, from.name_set_count, sizeof *from.name_sets);
    catalog->pages = pfw_arena_array(storage, from.pages.row_count, sizeof *catalog->pages);
    if (!zones || !from.name_sets || !catalog->pages)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < from.name_set_count; at++)
        from.name_sets[at] = pfw_get_string(&in);
    if (in.failed || in.left || from.pages.row_count + 1 != pfw_kv_count(table) ||
        !get_pages(&from, zones, catalog))
        return fail_catalog(error, snapshot);

    /* What no page is loaded into takes no memory. */
    catalog->records = reallocarray(NULL, catalog->record_count + 1, sizeof *catalog->records);
    return catalog->records ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_catalog_load_page(pfw_catalog *catalog, const pfw_snapshot *snapshot, size_t number,
                                 pfw_error *error)
{
    pfw_catalog_page *page = &catalog->pages[number];
    pfw_page_key key = pfw_page_key_of(number);
    pfw_bytes bytes;

    if (page->is_loaded)
        return PFW_OK;
    PFW_TRY(pfw_kv_get(snapshot->tables[PFW_KV_CATALOG], PFW_BYTES_OF_VALUE(key), &catalog->storage,
                       &bytes, error));

    pfw_status status = pfw_catalog_decode_page(bytes, &snapshot->segments,
                                                &catalog->records[number * PFW_PAGE_TRACES],
                                                page->totals.files, &catalog->storage, error);
    page->is_loaded = status == PFW_OK;
    return status == PFW_DAMAGED ? fail_catalog(error, snapshot) : status;
}

static bool has_lost_segment(const pfw_snapshot *snapshot)
{
    return pfw_segments_find(&snapshot->segments, NULL) < snapshot->segments.count;
}

static void drop_lost_traces(pfw_catalog *catalog)
{
    size_t count = 0;

    for (size_t at = 0; at < catalog->record_count; at++) {
        const pfw_trace_record *record = &catalog->records[at];
        bool is_present = true;

        for (size_t extent = 0; extent < record->extent_count; extent++)
            is_present &= record->extents[extent].segment != NULL;
        if (is_present)
            catalog->records[count++] = *record;
    }
    if (count < catalog->record_count) {
        catalog->is_whole = false;
        catalog->overview = (pfw_bytes){0};
    }
    catalog->record_count = count;
}

pfw_status pfw_catalog_load_all(pfw_catalog *catalog, const pfw_snapshot *snapshot,
                                pfw_error *error)
{
    if (!catalog->page_count)
        return PFW_OK;
    pfw_bulk_advise(catalog->records, catalog->record_count * sizeof *catalog->records);
    for (size_t number = 0; number < catalog->page_count; number++)
        PFW_TRY(pfw_catalog_load_page(catalog, snapshot, number, error));
    catalog->page_count = 0;
    if (has_lost_segment(snapshot))
        drop_lost_traces(catalog);
    return PFW_OK;
}

pfw_status pfw_catalog_open(pfw_catalog *catalog, const pfw_snapshot *snapshot, pfw_error *error)
{
    pfw_overview overview;

    PFW_TRY(read_root(catalog, snapshot, error));
    if (catalog->page_count <= 1 || has_lost_segment(snapshot) ||
        !pfw_overview_get(catalog->overview, catalog->record_count, &overview))
        return pfw_catalog_load_all(catalog, snapshot, error);

    /* Problems are listed by calls that cannot fail. */
    for (size_t number = 0; number < catalog->page_count; number++) {
        if (pfw_facts_have_problems(&catalog->pages[number].totals))
            PFW_TRY(pfw_catalog_load_page(catalog, snapshot, number, error));
    }
    pfw_wire problems = pfw_wire_over(overview.problems);
    for (pfw_overview_problem found; pfw_overview_next(&problems, &found);) {
        if (!*found.place)
            PFW_TRY(pfw_catalog_load_page(catalog, snapshot, found.trace / PFW_PAGE_TRACES, error));
    }
    return PFW_OK;
}
