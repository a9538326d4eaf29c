/* Indexes what is pending and stores it, or else keeps it in scratch. */
#include "index/job/checks.h"
#include "index/refresh/team.h"

enum {
    LEAST_SEGMENT_BYTES = 512 << 20,
    MOST_FULL_SEGMENTS = 16,
    STORED_BYTES_AN_INDEX_BYTE = 4,
};

/* One try at an update. It works on a copy of the slots, so a failure leaves them for the next. */
typedef struct {
    pfw_sidecar *sidecar;
    pfw_slots slots;
    pfw_compaction how;
    bool is_scratch;
} attempt;

uint64_t pfw_slot_pending_bytes(const pfw_slot *slot)
{
    const pfw_trace_record *record = &slot->record;
    size_t kept = record->extent_count;

    if (!pfw_slot_is_pending(slot))
        return 0;
    return record->stamp.size - (kept ? record->extents[kept - 1].stretch_end : 0);
}

uint64_t pfw_sidecar_pending_bytes(const pfw_sidecar *sidecar)
{
    uint64_t bytes = 0;

    for (size_t at = 0; at < sidecar->slots.count; at++)
        bytes += pfw_slot_pending_bytes(&sidecar->slots.items[at]);
    return bytes;
}

static size_t count_pending(const pfw_slots *slots)
{
    size_t count = 0;

    for (size_t at = 0; at < slots->count; at++)
        count += pfw_slot_is_pending(&slots->items[at]);
    return count;
}

static void relay_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    const pfw_meter *meter = context;

    meter->outer->progress(meter->outer->context, meter->done_bytes + done_bytes,
                           PFW_MAX(meter->total_bytes, meter->done_bytes + total_bytes));
}

static bool relay_cancelled(void *context)
{
    const pfw_meter *meter = context;

    return meter->outer->cancelled(meter->outer->context);
}

void pfw_meter_start(pfw_meter *meter, const pfw_run_options *options, uint64_t total_bytes)
{
    *meter = (pfw_meter){.options = *options, .outer = options, .total_bytes = total_bytes};
    meter->options.progress = options->progress ? relay_progress : NULL;
    meter->options.cancelled = options->cancelled ? relay_cancelled : NULL;
    meter->options.notice = NULL;
    meter->options.context = meter;
}

static bool list_jobs(pfw_slots *slots, const pfw_home *home, pfw_build_job *jobs, pfw_arena *paths)
{
    pfw_trace_path path;

    for (size_t at = 0; at < slots->count; at++) {
        pfw_trace_record *record = &slots->items[at].record;

        if (!pfw_slot_is_pending(&slots->items[at]))
            continue;
        pfw_trace_path_of(home, record->name, &path);
        *jobs = (pfw_build_job){pfw_arena_copy(paths, pfw_bytes_of(path.text)), record};
        if (!jobs++->path)
            return false;
    }
    return true;
}

pfw_status pfw_slots_build(pfw_slots *slots, const pfw_home *home, const pfw_build_target *target,
                           pfw_error *error)
{
    size_t count = count_pending(slots);
    pfw_arena storage = {0};

    if (!count)
        return PFW_OK;

    pfw_build_job *jobs = pfw_arena_array(&storage, count, sizeof *jobs);
    pfw_status status = jobs && list_jobs(slots, home, jobs, &storage)
                            ? pfw_build(target, jobs, count, error)
                            : pfw_fail_memory(error);
    pfw_arena_free(&storage);
    PFW_TRY(status);

    for (pfw_slot *slot = slots->items; slot < slots->items + slots->count; slot++) {
        if (pfw_slot_is_pending(slot)) {
            slot->state = PFW_SLOT_READY;
            slot->is_news |= !slot->record.failure_passes;
        }
    }
    return PFW_OK;
}

static pfw_status keep_extent(void *context, pfw_bytes bytes, pfw_extent *extent, pfw_error *error)
{
    return pfw_edition_add(context, bytes, &extent->segment, &extent->position, error);
}

pfw_build_target pfw_sidecar_target(pfw_sidecar *sidecar, const pfw_run_options *options,
                                    pfw_edition *edition)
{
    return (pfw_build_target){.options = options,
                              .storage = &sidecar->storage,
                              .without_sketches = options->no_index,
                              .keep = keep_extent,
                              .context = edition};
}

/* A trace that could not be read is left out, so such a catalog cannot stand for a listing. */
static bool is_whole(const pfw_sidecar *sidecar, const pfw_slots *slots)
{
    for (size_t at = 0; at < slots->count; at++) {
        if (slots->items[at].record.failure_passes)
            return false;
    }
    return sidecar->is_whole;
}

static bool has_news(const pfw_sidecar *sidecar, const pfw_slots *slots)
{
    const pfw_shelf *shelf = pfw_sidecar_shelf(sidecar);

    for (size_t at = 0; at < slots->count; at++) {
        if (slots->items[at].is_news)
            return true;
    }
    return sidecar->is_dirty || (sidecar->home->is_whole && shelf->snapshot.segments.count &&
                                 is_whole(sidecar, slots) != shelf->catalog.is_whole);
}

static pfw_status write_overview(const attempt *try, pfw_buffer *out, pfw_error *error)
{
    pfw_indexed_trace *traces = calloc(try->slots.count + 1, sizeof *traces);
    size_t count = 0;

    if (!traces)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < try->slots.count; at++) {
        if (!try->slots.items[at].record.failure_passes)
            traces[count++] = (pfw_indexed_trace){try->sidecar->home, &try->slots.items[at].record};
    }

    pfw_status status = pfw_overview_write(out, traces, count, true, error);
    free(traces);
    return status;
}

static pfw_status encode_catalog(const attempt *try, const pfw_segments *kept, pfw_bytes overview,
                                 pfw_buffer *out, pfw_error *error)
{
    const pfw_segments *fresh = pfw_edition_segments(try->how.edition);
    PFW_ARRAY(const pfw_trace_record *) records = {0};
    pfw_segments all = {0};
    pfw_status status = PFW_OK;

    if (PFW_RESERVE(records, try->slots.count) && PFW_RESERVE(all, kept->count + fresh->count)) {
        for (size_t at = 0; at < try->slots.count; at++) {
            if (!try->slots.items[at].record.failure_passes)
                records.items[records.count++] = &try->slots.items[at].record;
        }
        for (; all.count < kept->count + fresh->count; all.count++)
            all.items[all.count] = all.count < kept->count ? kept->items[all.count]
                                                           : fresh->items[all.count - kept->count];
        status =
            pfw_catalog_encode(records.items, records.count, is_whole(try->sidecar, &try->slots),
                               overview, &all, out, error);
    } else {
        status = pfw_fail_memory(error);
    }
    free((void *)records.items);
    free((void *)all.items);
    return status;
}

static pfw_status publish(attempt *try, pfw_error *error)
{
    pfw_sidecar *sidecar = try->sidecar;
    pfw_segments kept = {0};
    pfw_buffer overview = {0};
    pfw_buffer catalog = {0};
    pfw_snapshot snapshot = {0};
    pfw_status status = pfw_sidecar_compact(sidecar, &try->slots, &try->how, &kept, error);

    if (status == PFW_OK)
        status = write_overview(try, &overview, error);
    if (status == PFW_OK)
        status = encode_catalog(try, &kept, pfw_buffer_bytes(&overview), &catalog, error);
    if (status == PFW_OK)
        status = pfw_edition_publish(try->how.edition, &kept, pfw_buffer_bytes(&catalog),
                                     try->how.audience, &snapshot, error);
    if (status == PFW_OK) {
        pfw_shelf *shelf = &sidecar->shelves[sidecar->site];
        pfw_snapshot replaced = shelf->snapshot;

        snapshot.folder = replaced.folder;
        shelf->snapshot = snapshot;
        snapshot = replaced;
        shelf->catalog.is_whole = is_whole(sidecar, &try->slots);
        shelf->catalog.overview = (pfw_bytes){0};
        sidecar->is_dirty = false;
        for (size_t at = 0; at < try->slots.count; at++)
            try->slots.items[at].is_news = false;
    }
    free((void *)snapshot.segments.items);
    free((void *)kept.items);
    pfw_buffer_free(&overview);
    pfw_buffer_free(&catalog);
    return status;
}

static pfw_status build_and_publish(attempt *try, const pfw_run_options *options, pfw_error *error)
{
    pfw_sidecar *sidecar = try->sidecar;
    pfw_build_target target = pfw_sidecar_target(sidecar, options, try->how.edition);

    if (options->peers && !try->is_scratch)
        PFW_TRY(pfw_team_build(sidecar, &try->slots, &try->how, &target, error));
    else
        PFW_TRY(pfw_slots_build(&try->slots, sidecar->home, &target, error));
    if (!try->is_scratch && has_news(sidecar, &try->slots))
        return publish(try, error);
    return pfw_edition_finish(try->how.edition, error);
}

/* Closes the edition. */
static pfw_status make_attempt(attempt try, const pfw_run_options *options, pfw_error *error)
{
    pfw_slots *slots = &try.sidecar->slots;
    pfw_status status = PFW_OK;

    if (try.how.edition && PFW_RESERVE(try.slots, slots->count)) {
        for (; try.slots.count < slots->count; try.slots.count++)
            try.slots.items[try.slots.count] = slots->items[try.slots.count];
        status = build_and_publish(&try, options, error);
    } else {
        status = pfw_fail_memory(error);
    }
    pfw_edition_close(try.how.edition);

    free(status == PFW_OK ? slots->items : try.slots.items);
    if (status == PFW_OK)
        *slots = try.slots;
    return status;
}

static attempt attempt_to_store(pfw_sidecar *sidecar, pfw_audience audience)
{
    uint64_t stored_bytes = 0;

    for (size_t at = 0; at < sidecar->slots.count; at++)
        stored_bytes += sidecar->slots.items[at].record.stamp.size;

    uint64_t segment_bytes = PFW_MAX(stored_bytes / STORED_BYTES_AN_INDEX_BYTE / MOST_FULL_SEGMENTS,
                                     (uint64_t)LEAST_SEGMENT_BYTES);
    segment_bytes = PFW_MIN(segment_bytes, pfw_segment_most_bytes());
    return (attempt){
        .sidecar = sidecar,
        .how = {.edition = pfw_edition_open(&sidecar->store, sidecar->site, segment_bytes),
                .audience = audience,
                .segment_bytes = segment_bytes}};
}

static attempt attempt_in_scratch(pfw_sidecar *sidecar, uint64_t memory_bytes)
{
    return (attempt){.sidecar = sidecar,
                     .how.edition = pfw_edition_open_scratch(&sidecar->store, memory_bytes),
                     .is_scratch = true};
}

static pfw_status store(pfw_sidecar *sidecar, pfw_meter *meter, pfw_error *error)
{
    const pfw_run_options *options = sidecar->options;
    pfw_audience audience = pfw_sidecar_guard(sidecar);

    /* Private segments are copied, not opened up: they may hold what is left of a private trace. */
    bool moves_all = options->share &&
                     pfw_snapshot_is_hidden(&sidecar->shelves[sidecar->site].snapshot, audience);

    sidecar->is_dirty |= moves_all;
    if (count_pending(&sidecar->slots) || has_news(sidecar, &sidecar->slots)) {
        attempt try = attempt_to_store(sidecar, audience);

        try.how.moves_all = moves_all;
        PFW_TRY(make_attempt(try, &meter->options, error));
    } else if (options->must_store) {
        pfw_store_tidy(&sidecar->store, sidecar->site);
    }
    return options->share ? pfw_sidecar_share(sidecar, audience, error) : PFW_OK;
}

static pfw_status store_or_do_without(pfw_sidecar *sidecar, pfw_meter *meter,
                                      uint64_t scratch_bytes, pfw_error *error)
{
    const pfw_run_options *options = sidecar->options;

    if (!options->no_index) {
        pfw_status status = store(sidecar, meter, error);

        if (status != PFW_SYSTEM)
            return status;
        if (options->must_store)
            return pfw_fail(error, status, "%s; --index-dir DIR keeps the index elsewhere",
                            error->message);
        if (!count_pending(&sidecar->slots)) {
            if (options->share)
                pfw_notice(options, "%s", error->message);
            return PFW_OK;
        }
        pfw_notice(options, "%s; answering without storing the index", error->message);
    }
    return make_attempt(attempt_in_scratch(sidecar, scratch_bytes), &meter->options, error);
}

static pfw_status update_once(pfw_sidecar *sidecar, pfw_meter *meter, uint64_t scratch_bytes,
                              pfw_error *error)
{
    size_t files = count_pending(&sidecar->slots);
    uint64_t bytes = pfw_sidecar_pending_bytes(sidecar);

    /* Damage in an index that this user cannot mend is no news once it has been worked round. */
    if (sidecar->damage && files)
        pfw_notice(sidecar->options, "%s; rebuilding the index", sidecar->damage);
    sidecar->damage = NULL;

    PFW_TRY(store_or_do_without(sidecar, meter, scratch_bytes, error));
    sidecar->indexed_files = PFW_MAX(sidecar->indexed_files, files); /* some may come twice */
    sidecar->indexed_bytes += bytes;
    meter->done_bytes += bytes;
    return PFW_OK;
}

pfw_status pfw_sidecar_update(pfw_sidecar *sidecar, pfw_meter *meter, uint64_t scratch_bytes,
                              pfw_error *error)
{
    pfw_status status = update_once(sidecar, meter, scratch_bytes, error);

    if (status != PFW_DAMAGED)
        return status;

    /* An extent that was to be resumed or moved cannot be read. */
    pfw_notice(sidecar->options, "%s; rebuilding the index", error->message);
    pfw_sidecar_discard(sidecar);
    return update_once(sidecar, meter, scratch_bytes, error);
}

pfw_status pfw_sidecar_rewrite(pfw_sidecar *sidecar, pfw_error *error)
{
    attempt try = attempt_to_store(sidecar, pfw_sidecar_guard(sidecar));

    try.how.moves_all = true;
    sidecar->is_dirty = true;
    return make_attempt(try, sidecar->options, error);
}
