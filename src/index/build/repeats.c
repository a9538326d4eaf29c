#include "index/build/repeats.h"

#include "trace/kernels.h"
#include "trace/line.h"

enum {
    HISTORY_MEMORY_BYTES = 1 << 20
};

struct pfw_hashed_line {
    uint32_t offset;
    uint32_t length;
    bool is_repeat;
};

struct pfw_stored_chunk {
    uint64_t offset; /* of its hashes */
    size_t count;
    size_t compared_with; /* the last search that compared it */
};

/* The events of one thread in one chunk. */
struct pfw_thread_visit {
    pfw_bounds ends_ns;
    int64_t latest_end_ns; /* of this and all earlier visits of the thread */
    size_t chunk;
    uint32_t thread;
    size_t earlier; /* as in latest_visits */
};

void pfw_hashed_chunk_free(pfw_hashed_chunk *chunk)
{
    free(chunk->line_ends.items);
    free(chunk->lines.items);
    free(chunk->hashes.items);
    free(chunk->slots.items);
    free(chunk->is_quoted.items);
    pfw_dictionary_free(&chunk->threads);
    free(chunk->ends_ns.items);
}

/* The slot that holds the line with this hash, or the empty one where it belongs. */
static uint32_t *slot_of(const pfw_hashed_chunk *chunk, uint64_t hash)
{
    size_t mask = chunk->slots.count - 1;
    size_t at = hash & mask;

    while (chunk->slots.items[at] && chunk->hashes.items[chunk->slots.items[at] - 1] != hash)
        at = (at + 1) & mask;
    return &chunk->slots.items[at];
}

static void add_line(pfw_hashed_chunk *chunk, pfw_bytes text, pfw_bytes record)
{
    uint64_t hash = pfw_hash(record, 0);
    uint32_t *slot = slot_of(chunk, hash);

    chunk->hashes.items[chunk->lines.count] = hash;
    chunk->lines.items[chunk->lines.count++] = (struct pfw_hashed_line){
        (uint32_t)(record.data - text.data), (uint32_t)record.length, *slot != 0};
    if (*slot)
        chunk->repeat_count++;
    else
        *slot = (uint32_t)chunk->lines.count;
}

static bool add_end(pfw_hashed_chunk *chunk, int64_t tid, int64_t end_ns, uint32_t *thread)
{
    if (*thread == PFW_NO_ID ||
        !pfw_bytes_equal(chunk->threads.keys.items[*thread], PFW_BYTES_OF_VALUE(tid)))
        *thread = pfw_dictionary_add(&chunk->threads, PFW_BYTES_OF_VALUE(tid));
    if (*thread == PFW_NO_ID ||
        (*thread == chunk->ends_ns.count && !PFW_PUSH(chunk->ends_ns, PFW_NO_BOUNDS)))
        return false;

    pfw_bounds *ends_ns = &chunk->ends_ns.items[*thread];
    ends_ns->least = PFW_MIN(ends_ns->least, end_ns);
    ends_ns->most = PFW_MAX(ends_ns->most, end_ns);
    return true;
}

static bool reserve_lines(pfw_hashed_chunk *chunk, size_t count)
{
    size_t slot_count = 1;

    while (slot_count < 4 * count)
        slot_count *= 2;
    chunk->slots.count = 0;
    return PFW_EXTEND(chunk->slots, slot_count) && PFW_RESERVE(chunk->lines, count) &&
           PFW_RESERVE(chunk->hashes, count);
}

static bool make_room(pfw_hashed_chunk *chunk, pfw_bytes text, const pfw_parsed *parsed)
{
    size_t series_count = parsed->series_keys.keys.count;

    if (!reserve_lines(chunk, parsed->rows) || !PFW_RESERVE(chunk->is_quoted, series_count) ||
        !PFW_RESERVE(chunk->line_ends, (size_t)parsed->lines + 1))
        return false;

    for (size_t at = 0; at < series_count; at++)
        chunk->is_quoted.items[at] = pfw_parsed_series(parsed, at).flags & PFW_SERIES_QUOTED;

    uint32_t *ends = chunk->line_ends.items;
    ends[pfw_kernels_choose()->split(text, 0, ends, parsed->lines)] = (uint32_t)text.length;
    return true;
}

pfw_status pfw_hashed_chunk_fill(pfw_hashed_chunk *chunk, pfw_bytes text, const pfw_parsed *parsed,
                                 pfw_error *error)
{
    const pfw_mark *next_mark = parsed->marks.items;
    pfw_mark mark = {0};
    uint32_t thread = PFW_NO_ID;

    chunk->lines.count = chunk->ends_ns.count = chunk->repeat_count = 0;
    if (!parsed->has_quoted)
        return PFW_OK;
    pfw_dictionary_clear(&chunk->threads);
    if (!make_room(chunk, text, parsed))
        return pfw_fail_memory(error);

    for (uint32_t row = 0; row < parsed->rows; row++) {
        if ((size_t)(next_mark - parsed->marks.items) < parsed->marks.count &&
            next_mark->row == row)
            mark = *next_mark++;
        if (!chunk->is_quoted.items[parsed->series[row]])
            continue;

        uint32_t line = mark.line + (row - mark.row);
        uint32_t start = (line ? chunk->line_ends.items[line - 1] : 0) +
                         (row == mark.row && mark.start ? mark.start - 1 : 0);
        pfw_bytes record = {text.data + start, chunk->line_ends.items[line] - start};

        add_line(chunk, text, pfw_line_trim(record));
        if (!add_end(chunk, parsed->tid[row], parsed->ts_ns[row] + parsed->dur_ns[row], &thread))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

void pfw_hashed_chunk_erase(const pfw_hashed_chunk *chunk, char *text)
{
    for (size_t at = 0; at < chunk->lines.count; at++) {
        if (chunk->lines.items[at].is_repeat)
            memset(text + chunk->lines.items[at].offset, ' ', chunk->lines.items[at].length);
    }
}

void pfw_line_history_free(pfw_line_history *history)
{
    pfw_spool_free(&history->hashes);
    free(history->chunks.items);
    pfw_dictionary_free(&history->threads);
    free(history->latest_visits.items);
    free(history->visits.items);
    free(history->scratch.items);
}

static pfw_status compare(pfw_line_history *history, struct pfw_stored_chunk *stored,
                          pfw_hashed_chunk *chunk, pfw_error *error)
{
    if (stored->compared_with == history->searches)
        return PFW_OK;
    stored->compared_with = history->searches;
    if (!PFW_RESERVE(history->scratch, stored->count))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_spool_read(&history->hashes, stored->offset, history->scratch.items,
                           stored->count * sizeof(uint64_t), error));

    for (size_t at = 0; at < stored->count; at++) {
        uint32_t line = *slot_of(chunk, history->scratch.items[at]);

        if (line && !chunk->lines.items[line - 1].is_repeat) {
            chunk->lines.items[line - 1].is_repeat = true;
            chunk->repeat_count++;
        }
    }
    return PFW_OK;
}

static size_t latest_visit(const pfw_line_history *history, pfw_bytes tid)
{
    uint32_t thread = pfw_dictionary_find(&history->threads, tid);

    return thread == PFW_NO_ID ? 0 : history->latest_visits.items[thread];
}

/* From a visit back, the first whose ends overlap these. Both are numbered as in latest_visits. */
static size_t find_overlap(const pfw_line_history *history, size_t at, pfw_bounds ends_ns)
{
    for (; at; at = history->visits.items[at - 1].earlier) {
        const struct pfw_thread_visit *visit = &history->visits.items[at - 1];

        if (visit->latest_end_ns < ends_ns.least)
            break;
        if (visit->ends_ns.most >= ends_ns.least && visit->ends_ns.least <= ends_ns.most)
            return at;
    }
    return 0;
}

/* Compares the chunk with those in which the thread had such ends. */
static pfw_status mark_repeats(pfw_line_history *history, pfw_bytes tid, pfw_bounds ends_ns,
                               pfw_hashed_chunk *chunk, pfw_error *error)
{
    size_t at = latest_visit(history, tid);

    while ((at = find_overlap(history, at, ends_ns)) != 0) {
        const struct pfw_thread_visit *visit = &history->visits.items[at - 1];

        PFW_TRY(compare(history, &history->chunks.items[visit->chunk], chunk, error));
        at = visit->earlier;
    }
    return PFW_OK;
}

static pfw_status add_visit(pfw_line_history *history, pfw_bytes tid, pfw_bounds ends_ns,
                            size_t chunk, pfw_error *error)
{
    uint32_t thread = pfw_dictionary_add(&history->threads, tid);

    if (thread == PFW_NO_ID || !PFW_EXTEND(history->latest_visits, (size_t)thread + 1))
        return pfw_fail_memory(error);

    size_t *latest = &history->latest_visits.items[thread];
    struct pfw_thread_visit added = {ends_ns, ends_ns.most, chunk, thread, *latest};

    if (*latest)
        added.latest_end_ns =
            PFW_MAX(ends_ns.most, history->visits.items[*latest - 1].latest_end_ns);
    if (!PFW_PUSH(history->visits, added))
        return pfw_fail_memory(error);
    *latest = history->visits.count;
    return PFW_OK;
}

static pfw_status store_chunk(pfw_line_history *history, const uint64_t *hashes, size_t count,
                              pfw_error *error)
{
    struct pfw_stored_chunk stored = {pfw_spool_length(&history->hashes), count, 0};

    if (!PFW_PUSH(history->chunks, stored))
        return pfw_fail_memory(error);
    history->hashes.memory_limit = HISTORY_MEMORY_BYTES;
    return pfw_spool_append(&history->hashes,
                            (pfw_bytes){(const char *)hashes, count * sizeof *hashes}, error);
}

pfw_status pfw_line_history_add(pfw_line_history *history, pfw_hashed_chunk *chunk,
                                pfw_error *error)
{
    if (!chunk->lines.count)
        return PFW_OK;

    history->searches++;
    for (size_t thread = 0; thread < chunk->ends_ns.count; thread++) {
        pfw_bytes tid = chunk->threads.keys.items[thread];
        pfw_bounds ends_ns = chunk->ends_ns.items[thread];

        PFW_TRY(mark_repeats(history, tid, ends_ns, chunk, error));
        PFW_TRY(add_visit(history, tid, ends_ns, history->chunks.count, error));
    }
    return store_chunk(history, chunk->hashes.items, chunk->lines.count, error);
}

static pfw_status read_hashes(const pfw_line_history *history, size_t number,
                              pfw_hashed_chunk *chunk, pfw_error *error)
{
    const struct pfw_stored_chunk *stored = &history->chunks.items[number];

    if (!PFW_RESERVE(chunk->hashes, stored->count))
        return pfw_fail_memory(error);
    chunk->lines.count = stored->count;
    return pfw_spool_read(&history->hashes, stored->offset, chunk->hashes.items,
                          stored->count * sizeof(uint64_t), error);
}

/* Makes a stored chunk fit to be compared again. */
static pfw_status load_chunk(const pfw_line_history *history, size_t number,
                             pfw_hashed_chunk *chunk, pfw_error *error)
{
    if (!reserve_lines(chunk, history->chunks.items[number].count))
        return pfw_fail_memory(error);
    PFW_TRY(read_hashes(history, number, chunk, error));

    for (size_t line = 0; line < chunk->lines.count; line++) {
        chunk->lines.items[line].is_repeat = false;
        *slot_of(chunk, chunk->hashes.items[line]) = (uint32_t)line + 1;
    }
    return PFW_OK;
}

/* PFW_END if the later history repeats a line. */
static pfw_status refuse_repeats(pfw_line_history *history, const pfw_line_history *later,
                                 pfw_hashed_chunk *chunk, pfw_error *error)
{
    size_t loaded = SIZE_MAX;

    for (size_t at = 0; at < later->visits.count && !chunk->repeat_count; at++) {
        const struct pfw_thread_visit *visit = &later->visits.items[at];
        pfw_bytes tid = later->threads.keys.items[visit->thread];

        if (!find_overlap(history, latest_visit(history, tid), visit->ends_ns))
            continue;
        if (loaded != visit->chunk) {
            loaded = visit->chunk;
            history->searches++;
            PFW_TRY(load_chunk(later, loaded, chunk, error));
        }
        PFW_TRY(mark_repeats(history, tid, visit->ends_ns, chunk, error));
    }
    return chunk->repeat_count ? PFW_END : PFW_OK;
}

static pfw_status copy_history(pfw_line_history *history, const pfw_line_history *later,
                               pfw_hashed_chunk *chunk, pfw_error *error)
{
    for (size_t at = 0; at < later->visits.count; at++) {
        const struct pfw_thread_visit *visit = &later->visits.items[at];

        PFW_TRY(add_visit(history, later->threads.keys.items[visit->thread], visit->ends_ns,
                          history->chunks.count + visit->chunk, error));
    }
    for (size_t number = 0; number < later->chunks.count; number++) {
        PFW_TRY(read_hashes(later, number, chunk, error));
        PFW_TRY(store_chunk(history, chunk->hashes.items, chunk->lines.count, error));
    }
    return PFW_OK;
}

pfw_status pfw_line_history_append(pfw_line_history *history, const pfw_line_history *later,
                                   pfw_error *error)
{
    pfw_hashed_chunk chunk = {0};
    pfw_status status = refuse_repeats(history, later, &chunk, error);

    if (status == PFW_OK)
        status = copy_history(history, later, &chunk, error);
    pfw_hashed_chunk_free(&chunk);
    return status;
}
