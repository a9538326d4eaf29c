/* Checks every byte of the stored index, then reads every trace as a build would. */
#include "base/dictionary.h"
#include "index/refresh/homes.h"

#define REMEDY "`pfw-index build --force` mends it"

typedef struct {
    size_t job;
    uint64_t line;
    const char *cause;
} skipped_line;

typedef struct {
    pfw_problem_visitor *visit;
    void *context;
    /* Traces are read side by side, and reported one after another. */
    PFW_ARRAY(skipped_line) skipped;
    pfw_dictionary causes;
    bool lacks_memory;
} verifier;

static pfw_status drop_extent(void *context, pfw_bytes bytes, pfw_extent *extent, pfw_error *error)
{
    (void)context;
    (void)bytes;
    (void)extent;
    (void)error;
    return PFW_OK;
}

static void note_skipped(void *context, size_t job, uint64_t line, const char *cause)
{
    verifier *verify = context;
    uint32_t id = pfw_dictionary_add(&verify->causes, pfw_bytes_of(cause));

    verify->lacks_memory |=
        id == PFW_NO_ID ||
        !PFW_PUSH(verify->skipped, (skipped_line){job, line, verify->causes.keys.items[id].data});
}

static int compare_skipped(const void *a, const void *b)
{
    const skipped_line *first = a;
    const skipped_line *second = b;

    if (first->job != second->job)
        return first->job < second->job ? -1 : 1;
    return PFW_COMPARE(first->line, second->line);
}

static void report_failure(const verifier *verify, const char *path, const char *cause)
{
    pfw_error text;

    pfw_error_format(&text, "%s; " REMEDY, cause);
    verify->visit(verify->context, &(pfw_problem){PFW_PROBLEM_FAILED, path, 0, 1, text.message});
}

static pfw_status verify_index(const verifier *verify, pfw_sidecar *sidecar, pfw_error *error)
{
    pfw_status status = pfw_sidecar_audit(sidecar, false, &(pfw_index_state){0}, error);
    pfw_trace_path path;

    if (status != PFW_OK && status != PFW_DAMAGED)
        return status;
    if (sidecar->damage)
        report_failure(verify, sidecar->home->folder, sidecar->damage);
    if (status == PFW_DAMAGED)
        report_failure(verify, sidecar->home->folder, error->message);

    for (size_t at = 0; at < sidecar->slots.count; at++) {
        const pfw_slot *slot = &sidecar->slots.items[at];

        if (slot->belies_its_stamp)
            report_failure(verify, pfw_trace_path_of(sidecar->home, slot->record.name, &path),
                           "its bytes have changed since it was indexed, and its times have not");
    }
    return PFW_OK;
}

static bool is_read(const pfw_slot *slot)
{
    return slot->file && !slot->file->failure;
}

static void mark_all_pending(pfw_sidecar *sidecar)
{
    for (size_t at = 0; at < sidecar->slots.count; at++) {
        pfw_slot *slot = &sidecar->slots.items[at];

        if (is_read(slot)) {
            slot->state = PFW_SLOT_NEW;
            slot->record.extent_count = 0;
        }
    }
}

static void report_traces(const verifier *verify, const pfw_sidecar *sidecar)
{
    size_t next = 0;
    size_t job = 0;
    pfw_trace_path path;

    for (size_t at = 0; at < sidecar->slots.count; at++) {
        const pfw_slot *slot = &sidecar->slots.items[at];

        if (!slot->file)
            continue;
        pfw_trace_path_of(sidecar->home, slot->record.name, &path);
        job += is_read(slot);
        for (; next < verify->skipped.count && verify->skipped.items[next].job < job; next++) {
            const skipped_line *skipped = &verify->skipped.items[next];

            verify->visit(verify->context, &(pfw_problem){PFW_PROBLEM_SKIPPED, path.text,
                                                          skipped->line, 1, skipped->cause});
        }
        pfw_trace_problems(&(pfw_indexed_trace){sidecar->home, &slot->record}, false, verify->visit,
                           verify->context);
    }
}

static pfw_status verify_traces(verifier *verify, pfw_sidecar *sidecar, pfw_meter *meter,
                                pfw_error *error)
{
    uint64_t bytes = pfw_sidecar_pending_bytes(sidecar);
    pfw_build_target target = {.options = &meter->options,
                               .storage = &sidecar->storage,
                               .without_sketches = true,
                               .keep = drop_extent,
                               .skipped = note_skipped,
                               .context = verify};

    verify->skipped.count = 0;
    PFW_TRY(pfw_slots_build(&sidecar->slots, sidecar->home, &target, error));
    if (verify->lacks_memory)
        return pfw_fail_memory(error);
    meter->done_bytes += bytes;

    if (verify->skipped.count)
        qsort(verify->skipped.items, verify->skipped.count, sizeof(skipped_line), compare_skipped);
    report_traces(verify, sidecar);
    return PFW_OK;
}

static pfw_status verify_all(verifier *verify, pfw_index *index, pfw_error *error)
{
    const struct pfw_index_homes *homes = index->homes;
    pfw_meter meter;

    PFW_TRY(pfw_index_survey(index, PFW_TRUST_NOTHING, error));
    for (size_t at = 0; at < homes->count; at++) {
        PFW_TRY(verify_index(verify, &homes->sidecars[at], error));
        mark_all_pending(&homes->sidecars[at]);
    }

    pfw_index_start_meter(index, &meter);
    for (size_t at = 0; at < homes->count; at++)
        PFW_TRY(verify_traces(verify, &homes->sidecars[at], &meter, error));
    PFW_TRY(pfw_index_gather(index, error));
    pfw_index_run_problems(index, verify->visit, verify->context);
    return PFW_OK;
}

pfw_status pfw_index_verify(const char *const *paths, size_t path_count,
                            const pfw_run_options *options, pfw_problem_visitor *visit,
                            pfw_run_facts *facts, pfw_error *error)
{
    verifier verify = {.visit = visit, .context = options->context};
    pfw_index index;
    pfw_status status = pfw_index_find_homes(&index, paths, path_count, options, error);

    if (status == PFW_OK)
        status = verify_all(&verify, &index, error);
    *facts = index.facts;
    pfw_index_close(&index);
    free(verify.skipped.items);
    pfw_dictionary_free(&verify.causes);
    return status;
}
