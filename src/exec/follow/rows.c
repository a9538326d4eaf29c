#include "exec/follow/rows.h"

#include "base/hash.h"
#include "scan/scan.h"

enum {
    MOST_LOST_ROWS = 1 << 25
};

/* A row is known by these. The unit makes the times as recorded, since it can be declared late. */
enum {
    UNIT,
    TS,
    DUR
};
static const pfw_field_id IDENTITY[] = {
    [UNIT] = PFW_FIELD_UNIT, [TS] = PFW_FIELD_TS, [DUR] = PFW_FIELD_DUR, PFW_FIELD_NAME,
    PFW_FIELD_CAT,           PFW_FIELD_PID,       PFW_FIELD_TID,         PFW_FIELD_SIZE};

typedef struct {
    int64_t before_ns; /* rows that start later are passed over */
    pthread_mutex_t lock;
    PFW_ARRAY(pfw_pair) found; /* each row's hash and address */
} identities;

void pfw_given_rows_free(pfw_given_rows *rows)
{
    free(rows->lost.items);
    free(rows->offered.items);
    free(rows->offered_chunks.items);
}

static pfw_status take_batch(void *context, const pfw_task *task, pfw_batch *batch,
                             pfw_error *error)
{
    identities *self = context;
    const pfw_cell *cells[PFW_COUNT_OF(IDENTITY)];
    const uint64_t *addresses;
    bool has_memory = true;

    (void)task;
    PFW_TRY(pfw_batch_addresses(batch, &addresses, error));
    for (size_t at = 0; at < PFW_COUNT_OF(IDENTITY); at++)
        PFW_TRY(pfw_batch_cells(batch, at, batch->pool, &cells[at], error));

    pthread_mutex_lock(&self->lock);
    for (size_t row = 0; has_memory && row < batch->count; row++) {
        pfw_cell values[PFW_COUNT_OF(IDENTITY)] = {0};

        if (cells[TS][row] >= self->before_ns)
            continue;
        for (size_t at = TS; at < PFW_COUNT_OF(IDENTITY); at++) {
            values[at] = cells[at][row];
            if (at <= DUR && pfw_cell_is_integer(values[at]))
                values[at] /= PFW_MAX(cells[UNIT][row], 1);
        }

        uint64_t hash = pfw_hash((pfw_bytes){(const char *)values, sizeof values}, 0);
        has_memory = PFW_PUSH(self->found,
                              (pfw_pair){.key = (int64_t)hash, .value = (int64_t)addresses[row]});
    }
    pthread_mutex_unlock(&self->lock);
    return has_memory ? PFW_OK : pfw_fail_memory(error);
}

/* The caller frees what is found, after a failure too. */
static pfw_status identify(const pfw_given_rows *rows, const pfw_address_ranges *ranges,
                           identities *into, pfw_error *error)
{
    pfw_field fields[PFW_COUNT_OF(IDENTITY)];
    pfw_consumer consumer = {fields, PFW_COUNT_OF(fields), .rows = ranges, .take_batch = take_batch,
                             .context = into};

    for (size_t at = 0; at < PFW_COUNT_OF(IDENTITY); at++)
        fields[at] = pfw_field_of(IDENTITY[at]);
    return ranges->count ? pfw_scan(rows->run, rows->kind, &consumer, &(pfw_query_stats){0}, error)
                         : PFW_OK;
}

/* Of one trace, as its first and its end. */
static pfw_bounds chunks_of(const pfw_given_rows *rows, pfw_chunk_set set, size_t trace)
{
    const pfw_trace_record *record = pfw_run_record(rows->run, trace);
    const pfw_tail *tail = &rows->run->index.tails[trace];
    int64_t given = (int64_t)tail->given_chunks;

    if (set == PFW_CHUNKS_NEW)
        return (pfw_bounds){given, (int64_t)pfw_record_chunks(record, record->extent_count)};
    if (set == PFW_CHUNKS_LOST)
        return (pfw_bounds){(int64_t)pfw_record_chunks(record, tail->kept_extents), given};
    return (pfw_bounds){
        set == PFW_CHUNKS_OFFERED ? given : (int64_t)pfw_record_chunks(record, tail->spent_extents),
        given + (int64_t)rows->offered_chunks.items[trace]};
}

static bool add_range(pfw_address_ranges *ranges, pfw_bounds range)
{
    pfw_bounds *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;

    if (range.least > range.most)
        return true;
    if (!last || last->most + 1 != range.least)
        return PFW_PUSH(*ranges, range);
    last->most = range.most;
    return true;
}

pfw_status pfw_given_rows_list(const pfw_given_rows *rows, pfw_chunk_set set,
                               pfw_address_ranges *ranges, pfw_error *error)
{
    uint64_t before = 0;

    ranges->count = 0;
    for (size_t trace = 0; trace < rows->run->index.traces.count; trace++) {
        const pfw_trace_record *record = pfw_run_record(rows->run, trace);
        pfw_bounds own = chunks_of(rows, set, trace);

        if (own.least < own.most &&
            !add_range(ranges, pfw_chunks_addresses(before + (uint64_t)own.least,
                                                    (uint64_t)(own.most - own.least))))
            return pfw_fail_memory(error);
        before += pfw_record_chunks(record, record->extent_count);
    }
    return PFW_OK;
}

static pfw_status check_loss(const pfw_given_rows *rows, pfw_error *error)
{
    uint64_t count = rows->lost.count;

    for (size_t trace = 0; trace < rows->run->index.traces.count; trace++) {
        const pfw_trace_record *record = pfw_run_record(rows->run, trace);

        for (size_t at = rows->run->index.tails[trace].kept_extents; at < record->extent_count;
             at++)
            count += record->extents[at].events - record->extents[at].aggregated_calls;
    }
    if (count <= MOST_LOST_ROWS)
        return PFW_OK;
    return pfw_fail(error, PFW_BAD_INPUT,
                    "over 33 million events were rewritten or removed, too many to tell from new "
                    "ones; start again");
}

pfw_status pfw_given_rows_note_loss(pfw_given_rows *rows, int64_t unanswered_ns, pfw_error *error)
{
    identities gone = {unanswered_ns, .lock = PTHREAD_MUTEX_INITIALIZER};

    PFW_TRY(check_loss(rows, error));
    PFW_TRY(pfw_given_rows_list(rows, PFW_CHUNKS_LOST, &rows->offered, error));

    pfw_status status = identify(rows, &rows->offered, &gone, error);

    for (size_t at = 0; status == PFW_OK && at < gone.found.count; at++)
        status = PFW_PUSH(rows->lost, (pfw_pair){.key = gone.found.items[at].key})
                     ? PFW_OK
                     : pfw_fail_memory(error);
    if (status == PFW_OK && gone.found.count && !pfw_sort_pairs(rows->lost.items, rows->lost.count))
        status = pfw_fail_memory(error);
    free(gone.found.items);
    return status;
}

/* Leaves, as keys, the addresses of the rows that equal a lost one. Both are in order of hash. */
static void match_lost(pfw_given_rows *rows, identities *offered)
{
    pfw_pair *lost = rows->lost.items;
    const pfw_pair *end = lost + rows->lost.count;
    size_t count = 0;

    for (size_t at = 0; at < offered->found.count; at++) {
        pfw_pair row = offered->found.items[at];

        while (lost < end && lost->key < row.key)
            lost++;
        if (lost < end && lost->key == row.key) {
            lost++->value = 1;
            offered->found.items[count++].key = row.value;
        }
    }
    offered->found.count = count;
    rows->has_matches = count;
}

static bool leave_out(pfw_address_ranges *ranges, const pfw_pair *addresses, size_t count)
{
    pfw_address_ranges all = *ranges;
    bool has_memory = true;
    size_t next = 0;

    *ranges = (pfw_address_ranges){0};
    for (size_t at = 0; at < all.count; at++) {
        pfw_bounds rest = all.items[at];

        for (; next < count && addresses[next].key <= rest.most; next++) {
            has_memory &= add_range(ranges, (pfw_bounds){rest.least, addresses[next].key - 1});
            rest.least = addresses[next].key + 1;
        }
        has_memory &= add_range(ranges, rest);
    }
    free(all.items);
    return has_memory;
}

static pfw_status leave_out_lost(pfw_given_rows *rows, identities *offered, pfw_error *error)
{
    PFW_TRY(identify(rows, &rows->offered, offered, error));
    if (!offered->found.count)
        return PFW_OK;
    if (!pfw_sort_pairs(offered->found.items, offered->found.count))
        return pfw_fail_memory(error);
    match_lost(rows, offered);
    return pfw_sort_pairs(offered->found.items, offered->found.count) &&
                   leave_out(&rows->offered, offered->found.items, offered->found.count)
               ? PFW_OK
               : pfw_fail_memory(error);
}

/* Takes the chunks' bytes from what is left. The last may overdraw it. */
static uint64_t choose_chunks(pfw_given_rows *rows, size_t trace, uint64_t *bytes_left)
{
    const pfw_trace_record *record = pfw_run_record(rows->run, trace);
    uint64_t given = rows->run->index.tails[trace].given_chunks;
    uint64_t chosen = 0;

    for (size_t at = 0; at < record->extent_count; at++) {
        const pfw_extent *extent = &record->extents[at];
        uint64_t fresh = extent->chunks - PFW_MIN(given, extent->chunks);
        uint64_t chunk_bytes = extent->text_bytes / PFW_MAX(extent->chunks, 1U) + 1;
        uint64_t taken = *bytes_left ? PFW_MIN(fresh, *bytes_left / chunk_bytes + 1) : 0;

        given -= extent->chunks - fresh;
        chosen += taken;
        *bytes_left -= PFW_MIN(*bytes_left, taken * chunk_bytes);
        rows->has_backlog |= taken < fresh;
    }
    return chosen;
}

pfw_status pfw_given_rows_offer(pfw_given_rows *rows, uint64_t most_bytes, pfw_error *error)
{
    const pfw_index *index = &rows->run->index;
    identities offered = {INT64_MAX, .lock = PTHREAD_MUTEX_INITIALIZER};
    uint64_t bytes_left = most_bytes;

    rows->has_backlog = false;
    rows->offered_chunks.count = 0;
    if (!PFW_EXTEND(rows->offered_chunks, index->traces.count))
        return pfw_fail_memory(error);
    for (size_t trace = 0; trace < index->traces.count; trace++) {
        if (!index->tails[trace].held_ns)
            rows->offered_chunks.items[trace] = choose_chunks(rows, trace, &bytes_left);
    }
    rows->offered_bytes = most_bytes - bytes_left;
    PFW_TRY(pfw_given_rows_list(rows, PFW_CHUNKS_OFFERED, &rows->offered, error));
    for (size_t at = 0; rows->has_matches && at < rows->lost.count; at++)
        rows->lost.items[at].value = 0;
    rows->has_matches = false;

    pfw_status status = rows->lost.count ? leave_out_lost(rows, &offered, error) : PFW_OK;

    free(offered.found.items);
    return status;
}

void pfw_given_rows_accept(pfw_given_rows *rows)
{
    size_t count = 0;

    for (size_t trace = 0; trace < rows->offered_chunks.count; trace++)
        rows->run->index.tails[trace].given_chunks += rows->offered_chunks.items[trace];
    rows->offered_chunks.count = 0;
    if (!rows->has_matches)
        return;

    for (size_t at = 0; at < rows->lost.count; at++) {
        if (!rows->lost.items[at].value)
            rows->lost.items[count++] = rows->lost.items[at];
    }
    rows->lost.count = count;
    rows->has_matches = false;
}

void pfw_given_rows_spend(const pfw_given_rows *rows, int64_t before_ns)
{
    const pfw_run *run = rows->run;

    for (size_t trace = 0; trace < run->index.traces.count; trace++) {
        const pfw_trace_record *record = pfw_run_record(run, trace);
        pfw_tail *tail = &run->index.tails[trace];
        uint64_t chunks = 0;

        for (tail->spent_extents = 0; tail->spent_extents < record->extent_count;
             tail->spent_extents++) {
            pfw_extent shifted;
            const pfw_extent *extent =
                pfw_run_outline(run, trace, &record->extents[tail->spent_extents], &shifted);

            chunks += extent->chunks;
            if (chunks > tail->given_chunks ||
                (extent->chunks && extent->time_ns.most >= before_ns))
                break;
        }
    }
}
