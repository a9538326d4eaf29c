/* A poll that finds a change copies the records that it keeps to new storage, and frees the old, so
 * memory follows the extents and not the polls. */
#include "index/refresh/growth.h"

#include "base/clock.h"
#include "index/refresh/growth_poll.h"

enum {
    MOST_PASSES =
        3 /* a trace may have to start again once for its bookmark, and once for its unit */
};

static pfw_status audit(pfw_index *index, pfw_error *error)
{
    for (size_t at = 0; at < index->folders->count; at++)
        PFW_TRY(pfw_folder_index_audit(&index->folders->indexes[at], false, &(pfw_index_state){0},
                                       error));
    return PFW_OK;
}

pfw_status pfw_index_start_growth(pfw_index *index, const pfw_growth_reader *reader,
                                  pfw_error *error)
{
    if (index->folders->options->no_refresh || index->folders->options->peers)
        return pfw_fail(error, PFW_USAGE, "a run that trusts its index cannot be followed");
    for (size_t at = 0; at < index->folders->count; at++) {
        if (index->listing.folders.items[at].converted)
            return pfw_fail(error, PFW_USAGE, "%s: only DFTracer traces can be followed",
                            index->listing.folders.items[at].path);
    }
    if (index->has_failed)
        return pfw_fail(error, PFW_CHANGED, "the index could not be rebuilt");
    if (reader && !index->tails)
        PFW_TRY(audit(index, error));
    if (!index->tails && !(index->tails = calloc(index->traces.count + 1, sizeof(pfw_tail))))
        return pfw_fail_memory(error);

    for (pfw_tail *tail = index->tails; tail < index->tails + index->traces.count; tail++)
        *tail = (pfw_tail){.changed_ns = pfw_clock_ns(), .is_suspect = tail->is_suspect};
    index->reader = reader;
    return PFW_OK;
}

/* These copy into the folder's storage, and are false if memory is short. */
static bool keep_bytes(pfw_folder_index *into, pfw_bytes *bytes)
{
    return !bytes->length || (bytes->data = pfw_arena_copy(&into->storage, *bytes));
}

static bool keep_text(pfw_folder_index *into, const char **text)
{
    return !*text || (*text = pfw_arena_copy(&into->storage, pfw_bytes_of(*text)));
}

static bool keep_record(pfw_folder_index *into, pfw_trace_record *record)
{
    pfw_extent *extents = pfw_arena_room(&into->storage, record->extent_count + 1, sizeof *extents);

    for (size_t at = 0; extents && at < record->extent_count; at++) {
        uint32_t id = pfw_dictionary_add(&into->name_sets, record->extents[at].names);

        extents[at] = record->extents[at];
        if (id == PFW_NO_ID || !keep_bytes(into, &extents[at].processes))
            return false;
        extents[at].names = into->name_sets.keys.items[id];
    }
    record->extents = extents;
    record->identities = NULL;
    record->identities_length = 0;
    return extents && keep_text(into, &record->name) && keep_text(into, &record->failure) &&
           keep_bytes(into, &record->units);
}

/* Makes the entry and the tail of a file from those that it had. */
static pfw_trace_entry enter(const pfw_index *index, const pfw_poll *poll,
                             const pfw_polled_file *seen, pfw_tail *tail)
{
    pfw_trace_entry entry = {.record.name = seen->file->name, .state = PFW_ENTRY_READY};
    pfw_trace_record *record = &entry.record;

    if (seen->trace != PFW_NEW_TRACE) {
        *record = *index->traces.items[seen->trace].record;
        *tail = index->tails[seen->trace];
    }
    tail->spent_extents = 0;
    if (!seen->has_changed)
        return entry;

    entry.state = seen->file->failure ? PFW_ENTRY_READY : PFW_ENTRY_CHANGED;
    record->extent_count = tail->kept_extents;
    record->stamp = seen->file->stamp;
    record->is_settled = pfw_stamp_is_settled(&record->stamp, poll->listed_ns);
    record->failure = seen->file->failure;
    record->is_failure_transient = record->failure;
    tail->changed_ns = pfw_clock_ns();
    tail->must_restart = false;
    tail->given_chunks = PFW_MIN(tail->given_chunks, pfw_record_chunks(record, tail->kept_extents));
    tail->checked_bytes =
        PFW_MIN(tail->checked_bytes, pfw_stretch_begin(record, tail->kept_extents));
    return entry;
}

/* Replaces a folder's entries by those of its files, which start at *next. */
static pfw_status grow_folder(pfw_index *index, const pfw_poll *poll, size_t folder, size_t *next,
                              pfw_tail *tails, pfw_error *error)
{
    pfw_folder_index *self = &index->folders->indexes[folder];
    pfw_folder_index old = *self;
    size_t first = *next;
    bool has_memory = true;

    self->entries = (pfw_trace_entries){0};
    self->name_sets = (pfw_dictionary){0};
    self->storage = (pfw_arena){0};
    self->damage = NULL;
    self->is_dirty = true; /* so the stored overview no longer counts */

    for (; *next < poll->files.count && poll->files.items[*next].folder == folder; ++*next) {
        pfw_trace_entry entry = enter(index, poll, &poll->files.items[*next], &tails[*next]);

        has_memory =
            has_memory && keep_record(self, &entry.record) && PFW_PUSH(self->entries, entry);
    }
    free(old.entries.items);
    pfw_dictionary_free(&old.name_sets);
    pfw_arena_free(&old.storage);

    if (!has_memory)
        return pfw_fail_memory(error);
    return self->entries.count ? pfw_folder_index_grow(self, tails + first, index->reader, error)
                               : PFW_OK;
}

static pfw_status take_in(pfw_index *index, const pfw_poll *poll, pfw_error *error)
{
    pfw_tail *tails = calloc(poll->files.count + 1, sizeof *tails);
    pfw_status status = tails ? PFW_OK : pfw_fail_memory(error);

    for (size_t folder = 0, next = 0; status == PFW_OK && folder < index->folders->count; folder++)
        status = grow_folder(index, poll, folder, &next, tails, error);
    free(index->tails);
    index->tails = tails;
    pfw_arena_clear(&index->folders->overviews);

    if (status == PFW_OK)
        status = pfw_index_summarize(index, error);
    if (status == PFW_OK && index->overview.has_wrong_units)
        status = pfw_index_correct_units(index, error);
    if (status != PFW_OK)
        index->traces.count = 0; /* they point at entries, which have moved */
    index->has_failed = status != PFW_OK;
    return status;
}

static pfw_status poll_once(pfw_index *index, bool *has_changed, pfw_error *error)
{
    pfw_poll poll = {0};
    pfw_status status = pfw_poll_look(&poll, index, error);

    if (status == PFW_OK && poll.has_changed && index->reader)
        status = index->reader->before_loss(index->reader->context, error);
    if (status == PFW_OK && poll.has_changed) {
        *has_changed = true;
        status = take_in(index, &poll, error);
    }
    pfw_listing_close(&poll.listing);
    free(poll.files.items);
    return status;
}

static bool must_restart_any(const pfw_index *index)
{
    for (size_t trace = 0; trace < index->traces.count; trace++) {
        if (index->tails[trace].must_restart)
            return true;
    }
    return false;
}

pfw_status pfw_index_grow(pfw_index *index, bool *has_changed, pfw_error *error)
{
    *has_changed = false;
    if (!index->tails || index->has_failed)
        PFW_TRY(pfw_index_start_growth(index, index->reader, error));
    index->keeps_origin |= index->facts.origin_ns != PFW_MISSING;
    index->origin_ns = index->facts.origin_ns;
    pfw_index_check_old_bytes(index);

    int passes = 0;
    do {
        PFW_TRY(poll_once(index, has_changed, error));
    } while (++passes < MOST_PASSES && must_restart_any(index));
    return PFW_OK;
}
