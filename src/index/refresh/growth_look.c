/* Finds what has become of each trace since the last poll. A trace that has grown is trusted but
 * for its tail, and the rest of it is hashed in the background. */
#include "base/clock.h"
#include "base/parallel.h"
#include "index/refresh/growth_poll.h"

enum {
    /* A hole further back than either is left to the background. */
    TAIL_BYTES = 1 << 20,
    TAIL_EXTENTS = 32,
    MOST_TOUCHED_BYTES = 16 << 20, /* so is a larger trace whose stamp alone has changed */
    BACKGROUND_BYTES_A_SECOND = 4 << 20,
    BYTES_A_FILE = 16 << 10, /* what opening one counts as */
    CHECKS_A_THREAD = 256,
};

typedef struct {
    pfw_index *index;
    pfw_poll *poll;
    PFW_ARRAY(pfw_polled_file *) unsure;
} checker;

static size_t first_of_tail(const pfw_trace_record *record, const pfw_tail *tail)
{
    size_t first = record->extent_count - (record->extent_count > 0);

    while (first && record->extent_count - first < TAIL_EXTENTS &&
           pfw_stretch_begin(record, first) > tail->checked_bytes &&
           pfw_stretch_begin(record, first - 1) + TAIL_BYTES >= record->stamp.size)
        first--;
    return first;
}

static pfw_status check_tail(const char *path, const pfw_trace_record *record, pfw_tail *tail,
                             pfw_error *error)
{
    size_t holed;

    tail->kept_extents = first_of_tail(record, tail);
    PFW_TRY(pfw_stretches_check(path, record, &tail->kept_extents, record->extent_count, &holed,
                                error));
    tail->has_hole = holed < record->extent_count;
    tail->checked_bytes = pfw_stretch_begin(record, PFW_MIN(holed, tail->kept_extents));
    return PFW_OK;
}

/* Sets the kept extents to those whose bytes are as they were. */
static pfw_status check_bytes(const char *path, const pfw_trace_record *record, pfw_tail *tail,
                              pfw_polled_file *seen, pfw_error *error)
{
    const pfw_stamp *now = &seen->file->stamp;
    bool had_hole = tail->has_hole;
    bool is_in_place = now->inode == record->stamp.inode && now->size >= record->stamp.size;
    bool is_touched = now->size == record->stamp.size && now->size <= MOST_TOUCHED_BYTES &&
                      !pfw_stamp_equal(now, &record->stamp);

    PFW_TRY(check_tail(path, record, tail, error));

    bool is_intact = tail->kept_extents == record->extent_count;
    if (!is_in_place || tail->is_suspect || (is_intact ? is_touched : !had_hole)) {
        tail->kept_extents = 0;
        PFW_TRY(pfw_stretches_check(path, record, &tail->kept_extents, record->extent_count, NULL,
                                    error));
    }

    /* The zeros of a hole in plain text count as a broken line. */
    is_intact = tail->kept_extents == record->extent_count;
    seen->is_rewritten =
        !is_intact && !record->is_failure_transient &&
        !(is_in_place && (had_hole || record->extents[tail->kept_extents].skipped_lines));
    seen->has_changed =
        !is_intact || now->size != record->stamp.size || record->is_failure_transient;
    return PFW_OK;
}

static pfw_status check_trace(void *context, const pfw_task *task, pfw_error *error)
{
    const checker *check = context;
    pfw_polled_file *seen = check->unsure.items[task->item];
    const pfw_indexed_trace *trace = &check->index->traces.items[seen->trace];
    pfw_trace_record *record = trace->record;
    pfw_tail *tail = &check->index->tails[seen->trace];
    pfw_trace_path path;

    PFW_TRY(check_bytes(pfw_trace_path_of(trace->folder, record->name, &path), record, tail, seen,
                        error));
    tail->is_suspect = false;
    if (!seen->has_changed) {
        record->stamp = seen->file->stamp;
        record->is_settled = pfw_stamp_is_settled(&record->stamp, check->poll->listed_ns);
    }
    while (seen->has_changed && tail->kept_extents &&
           !record->extents[tail->kept_extents - 1].is_resumable)
        tail->kept_extents--;
    return PFW_OK;
}

/* A write within a tick of the one before leaves the stamp as it was. So the tail is read once more
 * when the stamp has settled, and until then at each poll if it may have a hole. */
static bool is_unsure(const pfw_trace_record *record, const pfw_tail *tail,
                      const pfw_listed_file *file, int64_t listed_ns)
{
    if (tail->is_suspect || !pfw_stamp_equal(&record->stamp, &file->stamp))
        return true;
    return !record->is_settled &&
           (pfw_stamp_is_settled(&file->stamp, listed_ns) ||
            (tail->checked_bytes < record->stamp.size && !record->is_failure_transient));
}

static pfw_status check_files(checker *check, pfw_error *error)
{
    pfw_index *index = check->index;

    for (size_t at = 0; at < check->poll->files.count; at++) {
        pfw_polled_file *seen = &check->poll->files.items[at];

        seen->has_changed = seen->trace == PFW_NEW_TRACE || index->tails[seen->trace].must_restart;
        if (seen->has_changed)
            continue;

        const pfw_trace_record *record = index->traces.items[seen->trace].record;
        pfw_tail *tail = &index->tails[seen->trace];

        if (seen->file->failure)
            seen->has_changed = !record->is_failure_transient || record->extent_count;
        else if (!is_unsure(record, tail, seen->file, check->poll->listed_ns))
            tail->kept_extents = record->extent_count;
        else if (!PFW_PUSH(check->unsure, seen))
            return pfw_fail_memory(error);
    }

    size_t threads = PFW_MIN(check->unsure.count / CHECKS_A_THREAD + 1, index->facts.threads);
    return pfw_parallel((unsigned)threads, check->unsure.count, check_trace, check, error);
}

/* Traces of which one thing is to be said. */
typedef struct {
    size_t count;
    const pfw_indexed_trace *first;
} trace_count;

static void count_trace(trace_count *traces, const pfw_indexed_trace *trace)
{
    if (!traces->count++)
        traces->first = trace;
}

static void tell(const pfw_index *index, trace_count traces, const char *what)
{
    const pfw_run_options *options = index->folders->options;
    pfw_trace_path path;

    if (!traces.count)
        return;
    pfw_trace_path_of(traces.first->folder, traces.first->record->name, &path);
    if (traces.count == 1)
        pfw_notice(options, "%s was %s", path.text, what);
    else
        pfw_notice(options, "%s and %zu more were %s", path.text, traces.count - 1, what);
}

/* Pairs a folder's files with its traces, which start at *next. Both are in order of name. */
static bool pair_files(pfw_poll *poll, const pfw_index *index, size_t folder, size_t *next,
                       trace_count *removed)
{
    const pfw_trace_folder *own = index->folders->indexes[folder].folder;
    const pfw_trace_folder *listed = &poll->listing.folders.items[folder];
    const pfw_indexed_trace *traces = index->traces.items;

    for (size_t at = 0;;) {
        bool has_trace = *next < index->traces.count && traces[*next].folder == own;
        const pfw_listed_file *file = at < listed->files.count ? &listed->files.items[at] : NULL;

        if (!file && !has_trace)
            return true;

        int order = !file ? -1 : !has_trace ? 1 : strcmp(traces[*next].record->name, file->name);
        bool is_gone = order < 0 || (order == 0 && file->is_repeat);

        poll->has_changed |= is_gone;
        if (is_gone && traces[*next].record->stamp.size) /* the tracer removes its empty ones */
            count_trace(removed, &traces[*next]);
        if (order >= 0 && !file->is_repeat && !pfw_index_has_left_out(index, own, file->name) &&
            !PFW_PUSH(poll->files,
                      (pfw_polled_file){folder, file, .trace = order ? PFW_NEW_TRACE : *next}))
            return false;
        at += order >= 0;
        *next += order <= 0;
    }
}

static uint64_t find_twin_key(const void *context, size_t folder, const char *name)
{
    const pfw_index *index = context;
    const pfw_trace_entries *entries = &index->folders->indexes[folder].entries;
    const pfw_trace_record *record =
        pfw_records_find(entries->items, entries->count, sizeof *entries->items, name);

    return record ? record->twin_key : 0;
}

static pfw_status list_run(pfw_poll *poll, const pfw_index *index, pfw_error *error)
{
    const struct pfw_index_folders *folders = index->folders;
    pfw_run_options quiet = {.threads = index->facts.threads, .may_be_empty = true};
    const char *chosen = index->listing.folders.items[0].path;

    poll->listed_ns = pfw_wall_clock_ns();
    PFW_TRY(pfw_listing_open(&poll->listing, folders->path_count ? folders->paths : &chosen,
                             PFW_MAX(folders->path_count, 1U), error));
    if (poll->listing.folders.count != folders->count)
        return pfw_fail(error, PFW_CHANGED, "a folder of the run has come or gone; start again");
    PFW_TRY(pfw_listing_walk_folders(&poll->listing, &quiet, error));
    return pfw_index_finish_listing(
        &poll->listing, &quiet, &(pfw_twin_cache){find_twin_key, index, poll->listed_ns}, error);
}

static void note_changes(pfw_poll *poll, pfw_index *index)
{
    trace_count rewritten = {0};

    for (size_t at = 0; at < poll->files.count; at++) {
        const pfw_polled_file *seen = &poll->files.items[at];

        poll->has_changed |= seen->has_changed;
        if (seen->trace != PFW_NEW_TRACE)
            index->traces.items[seen->trace].record->twin_key = seen->file->twin_key;
        if (seen->is_rewritten)
            count_trace(&rewritten, &index->traces.items[seen->trace]);
    }
    tell(index, rewritten, "rewritten; no event counts twice");
}

pfw_status pfw_poll_look(pfw_poll *poll, pfw_index *index, pfw_error *error)
{
    checker check = {.index = index, .poll = poll};
    trace_count removed = {0};

    PFW_TRY(list_run(poll, index, error));
    for (size_t folder = 0, next = 0; folder < index->folders->count; folder++) {
        if (!pair_files(poll, index, folder, &next, &removed))
            return pfw_fail_memory(error);
    }
    for (size_t trace = 0; trace < index->traces.count; trace++)
        index->tails[trace].kept_extents = 0;
    tell(index, removed, "removed or renamed");

    pfw_status status = check_files(&check, error);

    free((void *)check.unsure.items);
    if (status == PFW_OK)
        note_changes(poll, index);
    return status;
}

/* Spends credit on the trace whose turn it is. False if that has no more to check. */
static bool check_in_turn(pfw_index *index, pfw_background_check *turn)
{
    const pfw_indexed_trace *trace = &index->traces.items[turn->trace];
    const pfw_trace_record *record = trace->record;
    size_t end = turn->extent;
    pfw_trace_path path;
    pfw_error ignored;

    if (record->is_failure_transient || end >= record->extent_count)
        return false;
    while (end < record->extent_count && turn->credit_bytes > 0)
        turn->credit_bytes -= (int64_t)pfw_stretch_bytes(record, end++);
    turn->credit_bytes -= BYTES_A_FILE;

    pfw_status status = pfw_stretches_check(pfw_trace_path_of(trace->folder, record->name, &path),
                                            record, &turn->extent, end, NULL, &ignored);
    index->tails[turn->trace].is_suspect |= status == PFW_OK && turn->extent < end;
    return turn->extent == end && end < record->extent_count;
}

void pfw_index_check_old_bytes(pfw_index *index)
{
    pfw_background_check *turn = &index->folders->background;
    int64_t now_ns = pfw_clock_ns();
    int64_t passed_ns = PFW_MIN(now_ns - turn->credited_ns, (int64_t)PFW_SECOND_NS);

    turn->credited_ns = now_ns;
    turn->credit_bytes =
        PFW_MIN(turn->credit_bytes, 0) + passed_ns * BACKGROUND_BYTES_A_SECOND / PFW_SECOND_NS;
    for (size_t left = index->traces.count; left && turn->credit_bytes > 0; left--) {
        turn->trace %= index->traces.count;
        if (check_in_turn(index, turn))
            break;
        turn->trace++;
        turn->extent = 0;
    }
}
