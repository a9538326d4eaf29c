#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "index/refresh/homes.h"

typedef struct {
    pfw_problem_visitor *visit;
    pfw_index_state *state;
} inspection;

static void report_stale(const inspection *job, const pfw_sidecar *sidecar, const char *name,
                         const char *cause)
{
    pfw_trace_path path;

    job->state->stale_files++;
    job->visit(sidecar->options->context,
               &(pfw_problem){PFW_PROBLEM_STALE, pfw_trace_path_of(sidecar->home, name, &path), 0,
                              1, cause});
}

/* No build catches up with a trace that cannot be opened, so it has failed and is not stale. */
static pfw_status mark_if_unreadable(pfw_sidecar *sidecar, pfw_slot *slot, pfw_error *error)
{
    const char *name = slot->record.name;
    pfw_trace_path path;

    if (!slot->file || slot->file->failure)
        return PFW_OK;

    int descriptor =
        open(pfw_trace_path_of(sidecar->home, name, &path), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0) {
        close(descriptor);
        return PFW_OK;
    }

    const char *cause = pfw_arena_copy(&sidecar->storage, pfw_bytes_of(strerror(errno)));
    slot->state = PFW_SLOT_READY;
    slot->record = (pfw_trace_record){.name = name, .failure = cause, .failure_passes = true};
    return cause ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status inspect(const inspection *job, pfw_sidecar *sidecar, pfw_error *error)
{
    const pfw_segments *segments = &pfw_sidecar_shelf(sidecar)->snapshot.segments;

    for (size_t at = 0; at < sidecar->slots.count; at++)
        PFW_TRY(mark_if_unreadable(sidecar, &sidecar->slots.items[at], error));

    pfw_status status = pfw_sidecar_audit(sidecar, true, job->state, error);
    if (status != PFW_OK && status != PFW_DAMAGED)
        return status;
    if (status == PFW_DAMAGED || sidecar->damage)
        pfw_notice(sidecar->options, "%s", sidecar->damage ? sidecar->damage : error->message);

    for (size_t at = 0; at < segments->count; at++)
        job->state->segments += segments->items[at] != NULL;
    for (size_t at = 0; at < sidecar->slots.count; at++) {
        const pfw_slot *slot = &sidecar->slots.items[at];

        if (pfw_slot_is_pending(slot))
            report_stale(job, sidecar, slot->record.name,
                         slot->state == PFW_SLOT_NEW ? "not indexed" : "changed");
    }
    for (size_t at = 0; at < sidecar->gone.count; at++)
        report_stale(job, sidecar, sidecar->gone.items[at]->name, "gone");
    return PFW_OK;
}

pfw_status pfw_index_status(const char *const *paths, size_t path_count,
                            const pfw_run_options *options, pfw_problem_visitor *visit,
                            pfw_index_state *state, pfw_error *error)
{
    inspection job = {visit, state};
    pfw_index index;
    pfw_status status = pfw_index_find_homes(&index, paths, path_count, options, error);

    *state = (pfw_index_state){0};
    if (status == PFW_OK)
        status = pfw_index_survey(&index, PFW_TRUST_STAMPS, error);
    for (size_t at = 0; status == PFW_OK && at < index.homes->count; at++)
        status = inspect(&job, &index.homes->sidecars[at], error);
    if (status == PFW_OK)
        status = pfw_index_gather(&index, error);
    if (status == PFW_OK) {
        state->facts = index.facts;
        pfw_index_problems(&index, job.visit, options->context);
    }
    pfw_index_close(&index);
    return status;
}
