#include "index/paths/dictionary.h"

#include "base/hash.h"
#include "index/paths/resolver.h"

/* A base is written again once the delta's extents, or its own that are gone, come to this share of
 * those that it still serves. */
enum {
    BASE_BYTES_A_CHANGED_BYTE = 3
};

static const pfw_kv_id TABLE_IDS[PFW_PATH_TABLES] = {PFW_KV_PATHS, PFW_KV_PATH_DELTA};

pfw_status pfw_path_dictionary_open(pfw_path_dictionary *dictionary, const pfw_snapshot *snapshot,
                                    pfw_error *error)
{
    uint64_t count = 0;

    for (size_t at = 0; at < PFW_PATH_TABLES && snapshot->tables[TABLE_IDS[at]]; at++) {
        pfw_path_table *table = &dictionary->tables[at];
        pfw_status status = pfw_kv_open(snapshot->tables[TABLE_IDS[at]], error);

        if (status == PFW_END) { /* a later index has replaced it */
            pfw_path_dictionary_close(dictionary);
            return PFW_OK;
        }
        PFW_TRY(status);
        PFW_TRY(pfw_path_table_open(table, snapshot->tables[TABLE_IDS[at]], error));
        if (table->root.first_number != count)
            return pfw_fail_paths(error, table);
        count = table->root.path_count;
    }
    return PFW_OK;
}

void pfw_path_dictionary_close(pfw_path_dictionary *dictionary)
{
    for (size_t at = 0; at < PFW_PATH_TABLES; at++)
        pfw_path_table_close(&dictionary->tables[at]);
}

static uint64_t first_key(pfw_trace_list traces, size_t trace)
{
    const pfw_indexed_trace *own = &traces.items[trace];

    return pfw_hash(pfw_bytes_of(own->record->name), (uint64_t)(own->folder - traces.folders));
}

static uint64_t next_key(uint64_t before, const pfw_extent *extent)
{
    return pfw_hash_integer((int64_t)extent->head_hash, before);
}

uint64_t pfw_extent_key(pfw_trace_list traces, size_t trace, const pfw_extent *extent)
{
    uint64_t key = first_key(traces, trace);

    for (const pfw_extent *at = traces.items[trace].record->extents; at <= extent; at++)
        key = next_key(key, at);
    return key;
}

static uint64_t run_key(pfw_trace_list traces)
{
    uint64_t all = 0;

    for (size_t trace = 0; trace < traces.count; trace++) {
        const pfw_trace_record *record = traces.items[trace].record;
        uint64_t key = first_key(traces, trace);

        for (size_t at = 0; at < record->extent_count; at++)
            key = next_key(key, &record->extents[at]);
        if (record->extent_count)
            all = pfw_hash_integer((int64_t)key, all);
    }
    return all;
}

static const pfw_path_table *newest(const pfw_path_dictionary *dictionary)
{
    return &dictionary->tables[dictionary->tables[PFW_PATHS_DELTA].values != NULL];
}

bool pfw_path_dictionary_fits(const pfw_path_dictionary *dictionary, pfw_trace_list traces)
{
    return newest(dictionary)->values && newest(dictionary)->root.run_key == run_key(traces);
}

typedef struct {
    pfw_unmapped_extents unmapped;
    uint64_t unmapped_bytes;
    uint64_t mapped_bytes;
} survey;

static pfw_status survey_extent(survey *found, const pfw_path_table *base,
                                pfw_unmapped_extent extent, uint64_t bytes, pfw_error *error)
{
    pfw_map_place place = {0};
    pfw_status status =
        base->values ? pfw_path_table_find_map(base, extent.key, &place, error) : PFW_END;

    if (status != PFW_OK && status != PFW_END)
        return status;
    *(place.is_settled ? &found->mapped_bytes : &found->unmapped_bytes) += bytes;
    return place.is_settled || PFW_PUSH(found->unmapped, extent) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status survey_run(survey *found, const pfw_path_table *base,
                             const pfw_path_update *update, pfw_error *error)
{
    pfw_trace_list traces = update->traces;

    found->unmapped.count = found->unmapped_bytes = found->mapped_bytes = 0;
    for (uint32_t trace = 0; trace < traces.count; trace++) {
        const pfw_trace_record *record = traces.items[trace].record;
        uint64_t key = first_key(traces, trace);
        size_t first = update->count_unneeded ? update->count_unneeded(update->context, trace) : 0;

        for (uint32_t at = 0; at < record->extent_count; at++) {
            key = next_key(key, &record->extents[at]);
            if (at < first)
                continue;
            PFW_TRY(survey_extent(found, base, (pfw_unmapped_extent){key, trace, at},
                                  record->extents[at].length, error));
        }
    }
    return PFW_OK;
}

static pfw_status choose_extents(survey *found, pfw_path_table *base, const pfw_path_update *update,
                                 pfw_error *error)
{
    PFW_TRY(survey_run(found, base, update, error));

    uint64_t changed =
        PFW_MAX(found->unmapped_bytes, base->root.extent_bytes - found->mapped_bytes);
    if (!base->values || (found->mapped_bytes && update->keeps_base) ||
        changed * BASE_BYTES_A_CHANGED_BYTE < found->mapped_bytes)
        return PFW_OK;
    pfw_path_table_close(base);
    return survey_run(found, base, update, error);
}

static pfw_status write_table(pfw_path_dictionary *dictionary, const pfw_path_update *update,
                              survey *found, pfw_error *error)
{
    const pfw_path_table *base = &dictionary->tables[PFW_PATHS_BASE];
    size_t written = base->values ? PFW_PATHS_DELTA : PFW_PATHS_BASE;
    pfw_path_writer writer = {
        update->transaction, TABLE_IDS[written],
        .root = {run_key(update->traces), .extent_bytes = found->unmapped_bytes}};
    pfw_path_sorter sorter = pfw_path_sorter_new();
    const pfw_kv *values;
    pfw_status status =
        pfw_resolve_files(update->traces, &found->unmapped, update->options, &sorter, error);

    free(found->unmapped.items);
    found->unmapped = (pfw_unmapped_extents){0};
    if (status == PFW_OK)
        status = pfw_path_sorter_write(&sorter, base, &writer, error);
    pfw_path_sorter_free(&sorter);
    pfw_path_writer_free(&writer);
    PFW_TRY(status);
    PFW_TRY(pfw_transaction_finish_table(update->transaction, writer.id, &values, error));
    return pfw_path_table_open(&dictionary->tables[written], values, error);
}

pfw_status pfw_path_dictionary_update(pfw_path_dictionary *dictionary,
                                      const pfw_path_update *update, pfw_error *error)
{
    survey found = {0};

    pfw_path_table_close(&dictionary->tables[PFW_PATHS_DELTA]);
    if (pfw_path_dictionary_fits(dictionary, update->traces))
        return PFW_OK;

    pfw_status status = choose_extents(&found, &dictionary->tables[PFW_PATHS_BASE], update, error);
    if (status == PFW_OK)
        status = write_table(dictionary, update, &found, error);
    free(found.unmapped.items);
    return status;
}

pfw_status pfw_path_dictionary_find_map(const pfw_path_dictionary *dictionary, uint64_t extent_key,
                                        const pfw_path_table **table, pfw_map_place *place,
                                        pfw_error *error)
{
    for (*table = newest(dictionary);; --*table) {
        pfw_status status = pfw_path_table_find_map(*table, extent_key, place, error);

        if (status != PFW_END)
            return status;
        if (*table == dictionary->tables)
            return pfw_fail_paths(error, *table);
    }
}

pfw_status pfw_path_dictionary_audit(const pfw_snapshot *snapshot, bool is_quick, uint64_t *bytes,
                                     pfw_error *error)
{
    pfw_arena storage = {0};
    pfw_status status = PFW_OK;
    pfw_bytes value;

    for (size_t table = 0; status == PFW_OK && table < PFW_PATH_TABLES; table++) {
        const pfw_kv *values = snapshot->tables[TABLE_IDS[table]];

        if (!values)
            continue;
        *bytes += pfw_segment_file_bytes(pfw_kv_file(values));
        status = pfw_kv_open(values, error);
        for (size_t at = 0; !is_quick && status == PFW_OK && at < pfw_kv_count(values); at++) {
            pfw_arena_clear(&storage);
            status = pfw_kv_read(values, at, &storage, &value, error);
        }
    }
    pfw_arena_free(&storage);
    return status == PFW_END ? PFW_OK : status;
}
