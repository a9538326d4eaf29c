#include "exec/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/peers.h"
#include "exec/steps.h"

enum {
    /* Outside the operators: the program and the catalog, and each thread's chunk and output. */
    PROCESS_BYTES = 16 << 20,
    THREAD_BYTES = 8 << 20,
    /* The operators keep this part of a size that is too small for all of that. */
    LEAST_PART = 4,
    /* The default leaves the rest to the page cache and to the program that called. */
    DEFAULT_PART = 2,
    FEW_ROWS = 1000, /* a sort that keeps no more has nothing worth spilling */
};

static uint64_t resource_limit(int resource)
{
    struct rlimit limit;

    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

/* The ranks of a node share its memory and, as they do its CPUs, their cgroup's. */
static uint64_t usable_bytes(const pfw_peers *peers)
{
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t cgroup = pfw_cgroup_memory("");
    uint64_t share = PFW_MIN(machine, cgroup) / (peers ? PFW_MAX(peers->count_on_node, 1U) : 1);
    uint64_t address_space = resource_limit(RLIMIT_AS);
    uint64_t data = resource_limit(RLIMIT_DATA);

    return PFW_MIN(share, PFW_MIN(address_space, data));
}

static bool keeps_values(const pfw_step *step)
{
    for (size_t at = 0; at < step->aggregations.count; at++) {
        pfw_aggregate_function function = step->aggregations.items[at].function;

        if (pfw_aggregate_is_over_time(function) || pfw_aggregate_definition_of(function)->fold)
            return true;
    }
    return false;
}

static bool is_followed_by(const pfw_plan *plan, size_t step, pfw_step_kind kind)
{
    return step + 1 < plan->steps.count && plan->steps.items[step + 1].kind == kind;
}

/* The operators of a step whose memory grows with the input. Groups are always sorted. */
static unsigned count_growing(const pfw_plan *plan, size_t place)
{
    const pfw_step *step = &plan->steps.items[place];

    if (step->kind == PFW_STEP_AGGREGATE && step->values.count)
        return is_followed_by(plan, place, PFW_STEP_SORT) ? 1 : 2;
    if (step->kind == PFW_STEP_SORT)
        return !is_followed_by(plan, place, PFW_STEP_LIMIT) || step[1].limit > FEW_ROWS;
    return step->kind == PFW_STEP_APPLY || keeps_values(step);
}

/* Groups by one field of a series, and perhaps cat, are about as many as the names that the run
 * holds anyway. */
static bool starts_with_few_groups(const pfw_plan *plan)
{
    const pfw_step *step = plan->steps.items;
    size_t wide_keys = 0;

    if (plan->table || !plan->steps.count || step->kind != PFW_STEP_AGGREGATE || keeps_values(step))
        return false;
    for (size_t at = 0; at < step->values.count; at++) {
        const pfw_expression *key = step->values.items[at].value;

        if (key->op != PFW_OP_COLUMN || key->field.id >= PFW_FIELD_TID)
            return false;
        wide_keys += key->field.id != PFW_FIELD_CAT;
    }
    return wide_keys <= 1;
}

uint64_t pfw_operator_memory(const pfw_run *run, const pfw_plan *plan)
{
    unsigned growing = 0;

    for (size_t at = 0; at < plan->steps.count; at++)
        growing += count_growing(plan, at);
    if ((!growing || starts_with_few_groups(plan)) && !run->options.memory_bytes)
        return UINT64_MAX / 2; /* finding the default reads a few files */

    uint64_t total = run->options.memory_bytes ? run->options.memory_bytes
                                               : usable_bytes(run->options.peers) / DEFAULT_PART;
    uint64_t others = PROCESS_BYTES + (uint64_t)THREAD_BYTES * run->options.threads;

    /* Only neighbours are full at once: one is emptied as the next is filled. */
    return PFW_MAX(total - PFW_MIN(total, others), total / LEAST_PART) / (growing > 1 ? 2 : 1);
}
