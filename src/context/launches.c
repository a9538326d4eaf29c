#include "context/launches.h"

#include "base/wire.h"
#include "model/run.h"
#include "trace/torch.h"

enum {
    WORK_AND_LAUNCH = 1U << PFW_GPU_LAUNCH | 1U << PFW_GPU_WORK,
    OPERATOR = 1U << 16
};

struct pfw_launch {
    pfw_heritage heritage;
    pfw_cell trace;
};

static unsigned parts_among(pfw_bytes names)
{
    unsigned parts = 0;

    for (pfw_wire in = pfw_wire_over(names); in.left;) {
        pfw_bytes cat = pfw_get_string(&in);
        pfw_torch_part part = pfw_torch_part_of(cat, pfw_get_string(&in));

        /* No profiler spells its runtime so, but a job may. */
        parts |= pfw_bytes_is(cat, "runtime") ? 0 : 1U << pfw_gpu_part_of(cat);
        parts |= part == PFW_TORCH_OPERATOR || part == PFW_TORCH_BACKWARD ? OPERATOR : 0;
    }
    return parts;
}

static pfw_status has_parts(pfw_run *run, unsigned wanted, bool *has_all, pfw_error *error)
{
    const char *last = NULL; /* extents with equal sets of names mostly share one */

    PFW_TRY(pfw_run_load_all(run, error));
    for (size_t trace = 0; trace < run->index.traces.count && wanted; trace++) {
        const pfw_trace_record *record = pfw_run_record(run, trace);

        for (size_t at = 0; at < record->extent_count; at++) {
            pfw_bytes names = record->extents[at].names;

            wanted &= ~(names.data == last ? 0 : parts_among(names));
            last = names.data;
        }
    }
    *has_all = !wanted;
    return PFW_OK;
}

pfw_status pfw_run_has_launches(pfw_run *run, bool *has_launches, pfw_error *error)
{
    return has_parts(run, WORK_AND_LAUNCH, has_launches, error);
}

pfw_status pfw_run_has_operators(pfw_run *run, bool *has_operators, pfw_error *error)
{
    return has_parts(run, OPERATOR, has_operators, error);
}

void pfw_launches_free(pfw_launches *launches)
{
    pfw_dictionary_free(&launches->numbers);
    free(launches->items.items);
    free(launches->pids.items);
    *launches = (pfw_launches){0};
}

/* The first place whose pid is not lower. */
static size_t place_of(const pfw_launches *launches, pfw_cell pid)
{
    size_t place = 0;

    while (place < launches->pids.count && launches->pids.items[place] < pid)
        place++;
    return place;
}

static bool has_pid(const pfw_launches *launches, size_t place, pfw_cell pid)
{
    return place < launches->pids.count && launches->pids.items[place] == pid;
}

static struct pfw_launch *launch_at(const pfw_launches *launches, pfw_launch_key key)
{
    uint32_t number = pfw_dictionary_find(&launches->numbers, PFW_BYTES_OF_VALUE(key));

    return number == PFW_NO_ID ? NULL : &launches->items.items[number];
}

bool pfw_launches_add(pfw_launches *launches, pfw_launch_key key, pfw_heritage heritage)
{
    const pfw_launch_key first = {key.pid, key.correlation, PFW_MISSING};
    uint32_t number = pfw_dictionary_add(&launches->numbers, PFW_BYTES_OF_VALUE(first));
    pfw_cell pid = key.pid;
    size_t place = place_of(launches, pid);

    if (number < launches->items.count && launches->items.items[number].trace != key.trace)
        number = pfw_dictionary_add(&launches->numbers, PFW_BYTES_OF_VALUE(key));
    if (number == PFW_NO_ID || !PFW_EXTEND(launches->items, (size_t)number + 1) ||
        !PFW_RESERVE(launches->pids, launches->pids.count + 1))
        return false;
    launches->items.items[number] = (struct pfw_launch){heritage, key.trace};
    if (!has_pid(launches, place, pid)) {
        pfw_cell *at = launches->pids.items + place;

        memmove(at + 1, at, (launches->pids.count++ - place) * sizeof *at);
        *at = pid;
    }
    return true;
}

const pfw_heritage *pfw_launches_find(const pfw_launches *launches, pfw_launch_key work)
{
    size_t own = place_of(launches, work.pid);
    bool is_own = has_pid(launches, own, work.pid);
    const pfw_heritage *elsewhere = NULL;

    for (size_t at = is_own ? own : 0; at < (is_own ? own + 1 : launches->pids.count); at++) {
        pfw_launch_key key = {launches->pids.items[at], work.correlation, PFW_MISSING};
        const struct pfw_launch *first = launch_at(launches, key);

        if (!first)
            continue;
        key.trace = work.trace;

        const struct pfw_launch *same =
            first->trace == work.trace ? first : launch_at(launches, key);

        if (same)
            return &same->heritage;
        elsewhere = elsewhere ? elsewhere : &first->heritage;
    }
    return elsewhere;
}
