/* Cuts the catalog into pages, and sums each up for the root. */
#include "base/dictionary.h"
#include "index/format/catalog.h"
#include "index/format/catalog_layout.h"

enum {
    MOST_ZONES = 8
};

typedef struct {
    pfw_buffer bytes;
    PFW_ARRAY(uint64_t) page_cells;
    PFW_ARRAY(uint64_t) zone_cells;
    pfw_dictionary name_sets;

    /* Of the current page. */
    PFW_ARRAY(pfw_zone) extents;
    pfw_dictionary seen_sets; /* by address */
    pfw_dictionary pairs;
} catalog_writer;

static bool add_names(catalog_writer *writer, pfw_bytes names)
{
    size_t seen = writer->seen_sets.keys.count;
    uint32_t id = pfw_dictionary_add(&writer->seen_sets, PFW_BYTES_OF_VALUE(names));

    for (pfw_wire in = pfw_wire_over(names); id == seen && in.left;) {
        pfw_bytes pair = {(const char *)in.at, in.left};

        pfw_get_string(&in);
        pfw_get_string(&in);
        pair.length -= in.left;
        if (pfw_dictionary_add(&writer->pairs, pair) == PFW_NO_ID)
            return false;
    }
    return id != PFW_NO_ID;
}

static int in_byte_order(const void *a, const void *b)
{
    return pfw_bytes_compare(*(const pfw_bytes *)a, *(const pfw_bytes *)b);
}

/* Sorted, so that pages with the same names share a set. PFW_NO_ID if memory is short. */
static uint32_t add_name_set(catalog_writer *writer)
{
    pfw_dictionary *pairs = &writer->pairs;

    if (pairs->keys.count)
        qsort(pairs->keys.items, pairs->keys.count, sizeof(pfw_bytes), in_byte_order);
    writer->bytes.length = 0;
    for (size_t at = 0; at < pairs->keys.count; at++)
        pfw_buffer_add(&writer->bytes, pairs->keys.items[at]);
    pfw_dictionary_clear(pairs);
    pfw_dictionary_clear(&writer->seen_sets);
    return writer->bytes.failed
               ? PFW_NO_ID
               : pfw_dictionary_add(&writer->name_sets, pfw_buffer_bytes(&writer->bytes));
}

static int by_pid(const void *a, const void *b)
{
    return PFW_COMPARE(((const pfw_zone *)a)->pid.least, ((const pfw_zone *)b)->pid.least);
}

/* Traces are in order of name, so a page often holds runs of pids that lie far apart: after
 * "t-1000" come "t-10000" to "t-10009", and then "t-1001". One pair of bounds would span them all,
 * so a zone ends at each wide gap. Fewer than MOST_ZONES gaps can be that wide. */
static bool add_zones(catalog_writer *writer)
{
    pfw_zone *extents = writer->extents.items;
    size_t count = writer->extents.count;
    pfw_bounds pids = PFW_NO_BOUNDS;

    for (size_t at = 0; at < count; at++)
        pfw_bounds_add(&pids, extents[at].pid);
    if (count)
        qsort(extents, count, sizeof *extents, by_pid);

    pfw_wide wide_gap = ((pfw_wide)pids.most - pids.least) / MOST_ZONES;
    for (size_t next = 0; next < count; writer->zone_cells.count += PFW_ZONE_COLUMNS) {
        pfw_zone zone = extents[next];

        /* Extents without a pid come last, and stay together. */
        for (; next < count && (zone.pid.least > zone.pid.most ||
                                (pfw_wide)extents[next].pid.least - zone.pid.most <= wide_gap);
             next++) {
            pfw_bounds_add(&zone.time_ns, extents[next].time_ns);
            pfw_bounds_add(&zone.pid, extents[next].pid);
            zone.longest_ns = PFW_MAX(zone.longest_ns, extents[next].longest_ns);
        }
        if (!PFW_RESERVE(writer->zone_cells, writer->zone_cells.count + PFW_ZONE_COLUMNS))
            return false;
        pfw_matrix_copy_members(&writer->zone_cells.items[writer->zone_cells.count], &zone,
                                PFW_ZONE_MEMBERS, PFW_ZONE_COLUMNS);
    }
    return true;
}

static bool add_extents(catalog_writer *writer, const pfw_trace_record *record)
{
    for (size_t at = 0; at < record->extent_count; at++) {
        const pfw_extent *extent = &record->extents[at];

        if (!add_names(writer, extent->names) ||
            ((extent->events || extent->counters) &&
             !PFW_PUSH(writer->extents,
                       (pfw_zone){extent->time_ns, extent->pid, extent->longest_ns})))
            return false;
    }
    return true;
}

/* False if memory is short. */
static bool summarize_page(catalog_writer *writer, const pfw_indexed_trace *traces, size_t count)
{
    size_t earlier_zone_cells = writer->zone_cells.count;
    pfw_run_facts totals = {0};

    writer->extents.count = 0;
    for (size_t at = 0; at < count; at++) {
        pfw_facts_add_record(&totals, traces[at].record);
        if (!add_extents(writer, traces[at].record))
            return false;
    }
    if (!add_zones(writer) ||
        !PFW_RESERVE(writer->page_cells, writer->page_cells.count + PFW_PAGE_COLUMNS))
        return false;

    uint64_t *cells = &writer->page_cells.items[writer->page_cells.count];
    writer->page_cells.count += PFW_PAGE_COLUMNS;
    cells[PFW_PAGE_NAME_SET] = add_name_set(writer);
    cells[PFW_PAGE_ZONES] = (writer->zone_cells.count - earlier_zone_cells) / PFW_ZONE_COLUMNS;
    pfw_matrix_copy_members(cells + PFW_PAGE_FIRST_TOTAL, &totals, PFW_PAGE_TOTALS,
                            PFW_COUNT_OF(PFW_PAGE_TOTALS));
    return cells[PFW_PAGE_NAME_SET] != PFW_NO_ID;
}

static void put_root(catalog_writer *writer, const pfw_catalog_source *source)
{
    pfw_buffer *out = &writer->bytes;

    out->length = 0;
    pfw_put_unsigned(out, source->is_whole);
    pfw_put_string(out, source->overview);
    pfw_matrix_put(out, writer->page_cells.items, writer->page_cells.count / PFW_PAGE_COLUMNS,
                   PFW_PAGE_COLUMNS);
    pfw_matrix_put(out, writer->zone_cells.items, writer->zone_cells.count / PFW_ZONE_COLUMNS,
                   PFW_ZONE_COLUMNS);
    pfw_put_strings(out, writer->name_sets.keys.items, writer->name_sets.keys.count);
}

static pfw_status write_table(catalog_writer *writer, const pfw_catalog_source *source,
                              pfw_transaction *transaction, pfw_error *error)
{
    for (size_t first = 0; first < source->trace_count; first += PFW_PAGE_TRACES) {
        size_t count = PFW_MIN(source->trace_count - first, (size_t)PFW_PAGE_TRACES);
        pfw_page_key key = pfw_page_key_of(first / PFW_PAGE_TRACES);

        writer->bytes.length = 0;
        PFW_TRY(pfw_catalog_encode_page(source->traces + first, count, source->segments,
                                        &writer->bytes, error));
        PFW_TRY(pfw_transaction_put(transaction, PFW_KV_CATALOG, PFW_BYTES_OF_VALUE(key),
                                    pfw_buffer_bytes(&writer->bytes), error));
        if (!summarize_page(writer, source->traces + first, count))
            return pfw_fail_memory(error);
    }
    put_root(writer, source);
    PFW_TRY(pfw_buffer_status(&writer->bytes, error));
    return pfw_transaction_put(transaction, PFW_KV_CATALOG, PFW_ROOT_KEY,
                               pfw_buffer_bytes(&writer->bytes), error);
}

pfw_status pfw_catalog_write(const pfw_catalog_source *source, pfw_transaction *transaction,
                             pfw_error *error)
{
    catalog_writer writer = {0};
    pfw_status status = write_table(&writer, source, transaction, error);

    pfw_buffer_free(&writer.bytes);
    free(writer.page_cells.items);
    free(writer.zone_cells.items);
    free(writer.extents.items);
    pfw_dictionary_free(&writer.name_sets);
    pfw_dictionary_free(&writer.seen_sets);
    pfw_dictionary_free(&writer.pairs);
    return status;
}
