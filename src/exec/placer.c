#include "exec/placer.h"

#include "exec/digest.h"

enum {
    ROWS_A_LOOKUP = 4 /* with more lookups than this allows, hashing whole columns is faster */
};

void pfw_placer_free(pfw_placer *placer)
{
    free(placer->part_keys.items);
    free(placer->part_groups.items);
    free(placer->buckets.items);
    free((void *)placer->columns.items);
}

static inline bool is_in_bucket(int64_t start_ns, pfw_cell bucket, int64_t width_ns)
{
    return start_ns >= bucket && (uint64_t)start_ns - (uint64_t)bucket < (uint64_t)width_ns;
}

static pfw_cell bucket_of(int64_t start_ns, int64_t width_ns)
{
    int64_t past_ns = start_ns % width_ns;
    pfw_wide floor_ns = (pfw_wide)start_ns - past_ns - (past_ns < 0 ? width_ns : 0);

    return (pfw_cell)PFW_MAX(floor_ns, PFW_LEAST_INTEGER);
}

/* Whether every event of the part has the same cell for a key. */
static bool constant_cell(const pfw_placer *self, const pfw_part *part, size_t key, pfw_cell *cell)
{
    const pfw_request *request = self->request;
    pfw_field_id field = request->fields.items[request->keys.items[key]].id;
    pfw_digest digest = pfw_digest_of_part(part, field, self->origin_ns);
    int64_t width_ns = request->query->bucket_ns;

    if (key == 0 && width_ns) {
        *cell = bucket_of(digest.least, width_ns);
        return *cell == bucket_of(digest.most, width_ns);
    }
    *cell = digest.value;
    return digest.known & PFW_KNOWS_VALUE;
}

/* Whether the part's keys are constant from the first on. key, if not NULL, gets those cells. */
static bool constant_key(const pfw_placer *self, const pfw_part *part, size_t first, pfw_cell *key)
{
    pfw_cell unused;

    for (size_t at = first; at < self->request->keys.count; at++)
        if (!constant_cell(self, part, at, key ? &key[at] : &unused))
            return false;
    return true;
}

bool pfw_part_has_one_group(const pfw_placer *placer, const pfw_part *part)
{
    return constant_key(placer, part, 0, NULL);
}

uint32_t pfw_place_part(pfw_placer *placer, pfw_keys *keys, const pfw_part *part)
{
    if (!PFW_RESERVE(placer->part_keys, keys->width))
        return PFW_NO_ID;
    constant_key(placer, part, 0, placer->part_keys.items);
    return pfw_keys_add(keys, placer->part_keys.items);
}

/* One lookup a part. PFW_END if some part spans several groups. */
static pfw_status place_by_part(pfw_placer *self, pfw_keys *keys, pfw_batch *rows, uint32_t *groups,
                                pfw_error *error)
{
    uint32_t *part_groups = self->part_groups.items;
    const uint32_t *parts = NULL;

    PFW_TRY(pfw_batch_parts(rows, &parts, error));
    for (size_t row = 0, count = rows->count; row < count; row++) {
        uint32_t part = parts[row];

        if (part_groups[part] == PFW_NO_ID) {
            if (!constant_key(self, &rows->parts[part], 0, self->part_keys.items))
                return PFW_END;
            part_groups[part] = pfw_keys_add(keys, self->part_keys.items);
            if (part_groups[part] == PFW_NO_ID)
                return pfw_fail_memory(error);
        }
        groups[row] = part_groups[part];
    }
    return PFW_OK;
}

/* One lookup each time a part enters a bucket. PFW_END if the other keys are not constant over
 * parts, or buckets hold too few rows. */
static pfw_status place_by_bucket(pfw_placer *self, pfw_keys *keys, pfw_batch *rows,
                                  uint32_t *groups, pfw_error *error)
{
    int64_t width_ns = self->request->query->bucket_ns;
    uint32_t *part_groups = self->part_groups.items;
    size_t key_width = keys->width;
    size_t lookups = 0;
    const uint32_t *parts = NULL; /* with no other key, all rows count as one part */
    const pfw_cell *starts_ns = NULL;

    if (key_width > 1)
        PFW_TRY(pfw_batch_parts(rows, &parts, error));
    PFW_TRY(pfw_batch_cells(rows, self->request->keys.items[0], rows->pool, &starts_ns, error));

    for (size_t row = 0, count = rows->count; row < count; row++) {
        uint32_t part = parts ? parts[row] : 0;
        pfw_cell *key = self->part_keys.items + part * key_width;
        bool is_new = part_groups[part] == PFW_NO_ID;

        if (is_new || !is_in_bucket(starts_ns[row], key[0], width_ns)) {
            if (is_new ? !constant_key(self, &rows->parts[part], 1, key)
                       : ++lookups > row / ROWS_A_LOOKUP + rows->part_count)
                return PFW_END;
            key[0] = bucket_of(starts_ns[row], width_ns);
            part_groups[part] = pfw_keys_add(keys, key);
            if (part_groups[part] == PFW_NO_ID)
                return pfw_fail_memory(error);
        }
        groups[row] = part_groups[part];
    }
    return PFW_OK;
}

static void fill_buckets(const pfw_cell *starts_ns, size_t count, int64_t width_ns,
                         pfw_cell *buckets)
{
    pfw_cell bucket = 0;

    for (size_t row = 0; row < count; row++) {
        if (!is_in_bucket(starts_ns[row], bucket, width_ns))
            bucket = bucket_of(starts_ns[row], width_ns);
        buckets[row] = bucket;
    }
}

static pfw_status place_by_columns(pfw_placer *self, pfw_keys *keys, pfw_batch *rows,
                                   uint32_t *groups, pfw_error *error)
{
    const pfw_request *request = self->request;
    const pfw_cell **columns = self->columns.items;

    for (size_t at = 0; at < keys->width; at++)
        PFW_TRY(pfw_batch_cells(rows, request->keys.items[at], rows->pool, &columns[at], error));
    if (request->query->bucket_ns) {
        if (!PFW_RESERVE(self->buckets, rows->count))
            return pfw_fail_memory(error);
        fill_buckets(columns[0], rows->count, request->query->bucket_ns, self->buckets.items);
        columns[0] = self->buckets.items;
    }
    return pfw_keys_add_many(keys, columns, 1, rows->count, groups) ? PFW_OK
                                                                    : pfw_fail_memory(error);
}

pfw_status pfw_place_rows(pfw_placer *placer, pfw_keys *keys, pfw_batch *rows, uint32_t *groups,
                          pfw_error *error)
{
    if (!keys->width) {
        memset(groups, 0, rows->count * sizeof *groups);
        return PFW_OK;
    }
    if (!PFW_RESERVE(placer->part_keys, rows->part_count * keys->width) ||
        !PFW_RESERVE(placer->part_groups, rows->part_count) ||
        !PFW_RESERVE(placer->columns, keys->width))
        return pfw_fail_memory(error);
    for (size_t part = 0; part < rows->part_count; part++)
        placer->part_groups.items[part] = PFW_NO_ID;

    pfw_status status = placer->request->query->bucket_ns
                            ? place_by_bucket(placer, keys, rows, groups, error)
                            : place_by_part(placer, keys, rows, groups, error);
    return status == PFW_END ? place_by_columns(placer, keys, rows, groups, error) : status;
}
