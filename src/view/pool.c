#include "view/pool.h"

#include <poll.h>

bool pfw_pool_is_abandoned(void *context)
{
    const pfw_pool_slot *slot = context;
    struct pollfd asker = {.fd = slot->asker, .events = POLLRDHUP};

    return slot->pool && (slot->pool->is_stopping || poll(&asker, 1, 0) > 0);
}

/* Each viewer would say the same. */
static void relay_notice(void *context, const char *line)
{
    pfw_pool_slot *slot = context;
    const pfw_run_options *options = slot->pool->options;

    pthread_mutex_lock(&slot->pool->lock);
    if (slot == slot->pool->describer && options->notice)
        options->notice(options->context, line);
    pthread_mutex_unlock(&slot->pool->lock);
}

void pfw_pool_start(pfw_pool *pool, const pfw_viewer *viewer)
{
    /* Without a stored index, each further viewer would read all of the traces again. */
    pool->slot_count = viewer->options->no_index ? 1 : PFW_POOL_SIZE;
    pool->options = viewer->options;
    pool->facts = *pfw_run_describe(viewer->run);
    pool->describer = pool->slots;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_idle_slot, NULL);

    for (pfw_pool_slot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        *slot = (pfw_pool_slot){pool, *viewer, *viewer->options, .asker = -1};
        slot->options.progress = NULL;
        slot->options.notice = relay_notice;
        slot->options.cancelled = pfw_pool_is_abandoned;
        slot->options.context = slot;
        slot->viewer.options = &slot->options;
        slot->viewer.was_described = slot > pool->slots;
        slot->viewer.run = slot > pool->slots ? NULL : viewer->run;
    }
}

void pfw_pool_free(pfw_pool *pool)
{
    for (size_t at = 0; at < pool->slot_count; at++)
        pfw_viewer_close(&pool->slots[at].viewer);
    pthread_cond_destroy(&pool->has_idle_slot);
    pthread_mutex_destroy(&pool->lock);
}

static bool is_current(const pfw_pool_slot *slot)
{
    return slot->viewer.run && slot->generation == slot->pool->generation;
}

/* An open run saves opening one, and main threads that are known save finding them. */
static int fitness(const pfw_pool_slot *slot, const pfw_api_route *route)
{
    return is_current(slot) ? 1 + (slot->viewer.budget && route->answer == pfw_answer_budget) : 0;
}

static pfw_pool_slot *find_idle(pfw_pool *pool, const pfw_api_route *route, bool needs_describer)
{
    pfw_pool_slot *best = NULL;

    for (pfw_pool_slot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        if (!slot->is_busy && (!needs_describer || slot == pool->describer) &&
            (!best || fitness(slot, route) > fitness(best, route)))
            best = slot;
    }
    return best;
}

static pfw_status reopen(pfw_pool_slot *slot, bool trusts_index, pfw_error *error)
{
    slot->options.no_refresh |= trusts_index;

    pfw_status status = pfw_viewer_refresh(&slot->viewer, error);

    slot->options.no_refresh = slot->pool->options->no_refresh;
    if (status == PFW_OK)
        slot->trusts_index = trusts_index;
    return status;
}

/* The index is trusted, since looking at the traces is slow, and would show more than the page
 * knows. But it may not have been stored, or have been removed. */
static pfw_status catch_up(pfw_pool_slot *slot, const pfw_run_facts *described, bool is_live,
                           pfw_error *error)
{
    if (is_live)
        return slot->viewer.run && !slot->trusts_index ? pfw_viewer_grow(&slot->viewer, error)
                                                       : reopen(slot, false, error);

    pfw_status status = reopen(slot, true, error);

    if (status == PFW_CANCELLED ||
        (status == PFW_OK && pfw_run_describe(slot->viewer.run)->events >= described->events))
        return status;
    return reopen(slot, false, error);
}

static void note_description(pfw_pool_slot *slot, bool is_live)
{
    pfw_pool *pool = slot->pool;
    const pfw_run_facts *facts = pfw_run_describe(slot->viewer.run);
    uint32_t fingerprint = pfw_viewer_fingerprint(&slot->viewer);

    pool->generation += (facts->indexed_files && !is_live) || fingerprint != pool->fingerprint;
    pool->fingerprint = fingerprint;
    pool->facts = *facts;
    pool->is_live = is_live;
    pool->describer = slot;
    slot->generation = pool->generation;
    slot->trusts_index = false;
}

/* Called with the lock held, which it gives up while it works. */
static pfw_status answer_with(pfw_pool_slot *slot, const pfw_api_route *route, pfw_call *call,
                              pfw_error *error)
{
    pfw_pool *pool = slot->pool;
    const pfw_run_facts described = pool->facts;
    uint64_t generation = pool->generation;
    bool is_live = pool->is_live;
    bool reopens = route->answer == pfw_answer_run;
    bool is_spare = !reopens && slot != pool->describer;
    bool is_behind = !reopens && !is_current(slot);
    pfw_status status = PFW_OK;

    slot->is_busy = true;
    pthread_mutex_unlock(&pool->lock);

    if (pfw_pool_is_abandoned(slot))
        status = pfw_fail(error, PFW_CANCELLED, "the request was abandoned");
    if (status == PFW_OK && is_behind &&
        (status = catch_up(slot, &described, is_live || !is_spare, error)) == PFW_OK)
        slot->generation = generation;
    call->viewer = &slot->viewer;
    call->is_outdated = status == PFW_OK && is_spare &&
                        pfw_run_describe(slot->viewer.run)->origin_ns != described.origin_ns;
    if (status == PFW_OK && !call->is_outdated)
        status = pfw_route_answer(route, call, error);

    pthread_mutex_lock(&pool->lock);
    if (status == PFW_OK && (reopens || route->answer == pfw_answer_live))
        note_description(slot, !reopens);
    slot->is_busy = false;
    pthread_cond_broadcast(&pool->has_idle_slot);
    return status;
}

pfw_status pfw_pool_answer(pfw_pool *pool, const pfw_api_route *route, pfw_call *call, int asker,
                           pfw_error *error)
{
    pfw_status status;
    bool needs_describer = route->answer == pfw_answer_live;

    /* The run may have grown, so that a viewer has other tracks or another origin than the page.
     * The one that described the run still has the page's. */
    pthread_mutex_lock(&pool->lock);
    for (;; needs_describer = true) {
        pfw_pool_slot *slot;

        while (!(slot = find_idle(pool, route, needs_describer)))
            pthread_cond_wait(&pool->has_idle_slot, &pool->lock);
        slot->asker = asker;
        status = answer_with(slot, route, call, error);
        if (!call->is_outdated || needs_describer)
            break;
        pfw_call_reset(call);
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}
