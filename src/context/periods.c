#include "context/periods.h"

#include "context/period_spans.h"

enum {
    MOST_ANCESTORS = 64, /* pids are reused, so parents can form a ring */
    LOOP_GENERATION = 1  /* loop.iter and loop.yield */
};

typedef struct {
    pfw_period_list list; /* empty if it has no spans of its own */
    uint32_t parent;      /* of a process without a rank: an owner's id plus 1, or 0 */
} owned_periods;

struct pfw_periods {
    pfw_dictionary owners;
    PFW_ARRAY(owned_periods) owned; /* by the owner's id */
};

/* Gives each span without a number its place. Equal spans are one that was recorded twice. */
static void count_spans(pfw_owned_spans *owned)
{
    pfw_numbered_span *spans = owned->spans.items;
    pfw_cell place = 0;

    if (owned->aggregated_generations & 1U << owned->generation)
        return;
    for (size_t at = 0; at < owned->spans.count; at++) {
        place += at && (spans[at].begin_ns != spans[at - 1].begin_ns ||
                        spans[at].end_ns != spans[at - 1].end_ns);
        if (spans[at].number == PFW_MISSING)
            spans[at].number = place;
    }
}

/* Starts the block with the wait, which is left without a number, unless their numbers differ. */
static void join_wait(pfw_numbered_span *block, pfw_numbered_span *wait)
{
    if (block->number == PFW_MISSING)
        block->number = wait->number;
    if (wait->number != PFW_MISSING && wait->number != block->number)
        return;
    block->begin_ns = wait->begin_ns;
    wait->number = PFW_MISSING;
}

/* Turns blocks into steps. A wait with no block is a step only if it says which, since the last
 * wait of a loop may have found no batch. False if memory is short. */
static bool join_waits(pfw_owned_spans *owned)
{
    pfw_numbered_span *waits = owned->waits.items;

    for (size_t at = 0, passed = 0; at < owned->spans.count; at++) {
        pfw_numbered_span *block = &owned->spans.items[at];
        size_t before = passed;

        while (passed < owned->waits.count && waits[passed].begin_ns <= block->begin_ns)
            passed++;
        if (passed > before)
            join_wait(block, &waits[passed - 1]);
    }
    for (size_t at = 0; at < owned->waits.count; at++) {
        if (waits[at].number != PFW_MISSING && !PFW_PUSH(owned->spans, waits[at]))
            return false;
    }
    return pfw_numbered_spans_sort(&owned->spans);
}

/* DLIO records a loop's spans when it asks for the next batch, so an epoch's last step has none if
 * the loop is left early. That step runs from the end of the one before to the end of the first
 * compute between two steps. False if memory is short. */
static bool add_last_steps(pfw_owned_spans *owned)
{
    const pfw_numbered_spans *computes = &owned->computes;
    size_t count = owned->generation == LOOP_GENERATION ? owned->spans.count : 0;

    for (size_t at = 0, next = 0; at < count; at++) {
        pfw_numbered_span step = owned->spans.items[at];
        int64_t until_ns = at + 1 < count ? owned->spans.items[at + 1].begin_ns : INT64_MAX;
        bool is_numbered = step.number != PFW_MISSING && step.number < INT64_MAX;

        while (next < computes->count && computes->items[next].begin_ns < step.end_ns)
            next++;
        if (next < computes->count && computes->items[next].end_ns <= until_ns &&
            !PFW_PUSH(owned->spans,
                      (pfw_numbered_span){step.end_ns, computes->items[next].end_ns,
                                          is_numbered ? step.number + 1 : PFW_MISSING}))
            return false;
    }
    return pfw_numbered_spans_sort(&owned->spans);
}

/* NULL if memory is short. It moves when the next is added. */
static owned_periods *add_owner(pfw_periods *periods, pfw_bytes owner)
{
    uint32_t id = pfw_dictionary_add(&periods->owners, owner);

    return id != PFW_NO_ID && PFW_EXTEND(periods->owned, (size_t)id + 1) ? &periods->owned.items[id]
                                                                         : NULL;
}

/* In place of any that the owner had. False if memory is short. */
static bool set_spans(pfw_periods *periods, pfw_bytes owner, const pfw_numbered_spans *spans)
{
    if (!spans->count)
        return true;

    owned_periods *owned = add_owner(periods, owner);
    if (!owned)
        return false;
    pfw_period_list_free(&owned->list);
    owned->list = (pfw_period_list){0};
    return pfw_period_list_build(&owned->list, spans);
}

static bool set_counted(pfw_periods *periods, pfw_period_spans *found)
{
    for (size_t at = 0; at < found->owned.count; at++) {
        pfw_owned_spans *owned = &found->owned.items[at];

        if (!join_waits(owned) || !add_last_steps(owned))
            return false;
        count_spans(owned);
        if (!set_spans(periods, found->owners.keys.items[at], &owned->spans))
            return false;
    }
    return true;
}

static pfw_status find_steps(pfw_periods *periods, pfw_run *run, pfw_error *error)
{
    pfw_span_search search = {.marks = PFW_FIELD_STEP, .number = PFW_FIELD_STEP};
    pfw_period_spans steps = {0};
    pfw_status status = pfw_period_spans_find(&steps, run, &search, error);

    if (status == PFW_OK && !set_counted(periods, &steps))
        status = pfw_fail_memory(error);
    pfw_period_spans_free(&steps);
    return status;
}

/* The end of an owner's epoch spans, and their highest number. If one has none, the numbers that
 * steps give may be on another count, and so the end is put out of reach. */
static pfw_numbered_span last_of(const pfw_numbered_spans *epochs)
{
    pfw_numbered_span last = {.end_ns = INT64_MIN, .number = PFW_MISSING};

    for (size_t at = 0; at < epochs->count; at++) {
        pfw_numbered_span span = epochs->items[at];

        last.end_ns = span.number == PFW_MISSING ? INT64_MAX : PFW_MAX(last.end_ns, span.end_ns);
        last.number = PFW_MAX(last.number, span.number);
    }
    return last;
}

/* The run's epoch spans, and last_of those of each owner. */
typedef struct {
    pfw_period_spans found;
    pfw_numbered_spans last;
} epoch_spans;

static int64_t after_epochs(const void *context, pfw_span_owner owner)
{
    const epoch_spans *epochs = context;
    uint32_t id = pfw_dictionary_find(&epochs->found.owners, PFW_BYTES_OF_VALUE(owner));

    return id < epochs->last.count ? epochs->last.items[id].end_ns : INT64_MIN;
}

static int by_number(const void *a, const void *b)
{
    return PFW_COMPARE(((const pfw_numbered_span *)a)->number,
                       ((const pfw_numbered_span *)b)->number);
}

/* Adds a span around the steps of each epoch after a known one. False if memory is short. */
static bool add_unended(pfw_numbered_spans *epochs, pfw_cell known, pfw_owned_spans *steps)
{
    pfw_numbered_spans *all = &steps->spans;

    for (size_t at = 0; at < steps->waits.count; at++) {
        if (!PFW_PUSH(*all, steps->waits.items[at]))
            return false;
    }
    if (all->count)
        qsort(all->items, all->count, sizeof *all->items, by_number);

    for (size_t at = 0; at < all->count;) {
        pfw_numbered_span around = all->items[at];

        for (; at < all->count && all->items[at].number == around.number; at++) {
            around.begin_ns = PFW_MIN(around.begin_ns, all->items[at].begin_ns);
            around.end_ns = PFW_MAX(around.end_ns, all->items[at].end_ns);
        }
        if (around.number > known && !PFW_PUSH(*epochs, around))
            return false;
    }
    return pfw_numbered_spans_sort(epochs);
}

static bool set_unended(pfw_periods *periods, epoch_spans *epochs, pfw_period_spans *steps)
{
    pfw_numbered_spans only_unended = {0};
    bool is_done = true;

    for (size_t at = 0; is_done && at < steps->owned.count; at++) {
        pfw_bytes owner = steps->owners.keys.items[at];
        uint32_t id = pfw_dictionary_find(&epochs->found.owners, owner);
        bool has_ended = id < epochs->last.count;
        pfw_numbered_spans *all = has_ended ? &epochs->found.owned.items[id].spans : &only_unended;

        only_unended.count = 0;
        is_done = add_unended(all, has_ended ? epochs->last.items[id].number : PFW_MISSING,
                              &steps->owned.items[at]) &&
                  set_spans(periods, owner, all);
    }
    free(only_unended.items);
    return is_done;
}

/* A span is recorded when it ends, so a killed job has none for its last epoch. Its steps tell. */
static pfw_status number_epochs(pfw_periods *periods, pfw_run *run, epoch_spans *epochs,
                                pfw_error *error)
{
    pfw_span_search search = {PFW_FIELD_STEP, PFW_FIELD_EPOCH, after_epochs, epochs};
    pfw_period_spans steps = {0};

    for (size_t at = 0; at < epochs->found.owned.count; at++) {
        if (!PFW_PUSH(epochs->last, last_of(&epochs->found.owned.items[at].spans)))
            return pfw_fail_memory(error);
    }

    pfw_status status = pfw_period_spans_find(&steps, run, &search, error);
    if (status == PFW_OK &&
        !(set_counted(periods, &epochs->found) && set_unended(periods, epochs, &steps)))
        status = pfw_fail_memory(error);
    pfw_period_spans_free(&steps);
    return status;
}

static pfw_status find_epochs(pfw_periods *periods, pfw_run *run, pfw_error *error)
{
    pfw_span_search search = {.marks = PFW_FIELD_EPOCH, .number = PFW_FIELD_EPOCH};
    epoch_spans epochs = {0};
    pfw_status status = pfw_period_spans_find(&epochs.found, run, &search, error);

    if (status == PFW_OK)
        status = number_epochs(periods, run, &epochs, error);
    pfw_period_spans_free(&epochs.found);
    free(epochs.last.items);
    return status;
}

static bool has_owner_without_rank(const pfw_periods *periods)
{
    for (size_t at = 0; at < periods->owned.count; at++) {
        pfw_span_owner owner;

        memcpy(&owner, periods->owners.keys.items[at].data, sizeof owner);
        if (owner.rank == PFW_MISSING)
            return true;
    }
    return false;
}

static pfw_status link_child(void *context, const pfw_child *child, pfw_error *error)
{
    pfw_periods *periods = context;
    pfw_span_owner own = {child->run_dir, PFW_MISSING, child->host, child->pid};
    pfw_span_owner above = {child->run_dir, PFW_MISSING, child->host, child->parent_pid};
    const owned_periods *parent = add_owner(periods, PFW_BYTES_OF_VALUE(above));

    if (!parent)
        return pfw_fail_memory(error);

    uint32_t parent_id = (uint32_t)(parent - periods->owned.items);
    owned_periods *owned = add_owner(periods, PFW_BYTES_OF_VALUE(own));
    if (!owned)
        return pfw_fail_memory(error);
    if (!owned->parent)
        owned->parent = parent_id + 1;
    return PFW_OK;
}

static void close_periods(void *value)
{
    pfw_periods *periods = value;

    for (size_t at = 0; at < periods->owned.count; at++)
        pfw_period_list_free(&periods->owned.items[at].list);
    free(periods->owned.items);
    pfw_dictionary_free(&periods->owners);
    free(periods);
}

static pfw_status fill_periods(pfw_periods *periods, pfw_run *run, pfw_field_id field,
                               pfw_error *error)
{
    PFW_TRY(field == PFW_FIELD_EPOCH ? find_epochs(periods, run, error)
                                     : find_steps(periods, run, error));
    return has_owner_without_rank(periods) ? pfw_run_visit_children(run, link_child, periods, error)
                                           : PFW_OK;
}

pfw_status pfw_periods_find(pfw_run *run, pfw_field_id field, const pfw_periods **periods,
                            pfw_error *error)
{
    pfw_cached_id id = field == PFW_FIELD_EPOCH ? PFW_CACHED_EPOCHS : PFW_CACHED_STEPS;

    *periods = pfw_run_cached(run, id);
    if (*periods)
        return PFW_OK;

    pfw_periods *found = calloc(1, sizeof *found);
    if (!found)
        return pfw_fail_memory(error);

    pfw_status status = fill_periods(found, run, field, error);
    if (status == PFW_OK)
        *periods = pfw_run_cache(run, id, (pfw_cached){found, close_periods});
    else
        close_periods(found);
    return status;
}

const pfw_period_list *pfw_periods_of(const pfw_periods *periods, const pfw_resolved_series *series)
{
    pfw_span_owner owner = pfw_span_owner_of(series);
    uint32_t id = pfw_dictionary_find(&periods->owners, PFW_BYTES_OF_VALUE(owner));

    for (unsigned depth = 0; id != PFW_NO_ID && depth <= MOST_ANCESTORS; depth++) {
        const owned_periods *owned = &periods->owned.items[id];

        if (owned->list.changes.count)
            return &owned->list;
        id = owned->parent ? owned->parent - 1 : PFW_NO_ID;
    }
    return NULL;
}
