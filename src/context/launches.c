#include "context/launches.h"

#include "expr/known_values.h"
#include "trace/torch.h"

enum {
    WORK_AND_LAUNCH = 1U << PFW_GPU_LAUNCH | 1U << PFW_GPU_WORK,
    OPERATOR = 1U << 16
};

struct pfw_launch {
    pfw_inheritance inheritance;
    pfw_cell trace;
};

static bool note_name(void *context, pfw_bytes cat, pfw_bytes name)
{
    unsigned *lacking = context;
    pfw_torch_part part = pfw_torch_part_of(cat, name);

    /* No profiler calls the category of its launches "runtime", but a job may have one. */
    if (!pfw_bytes_is(cat, "runtime"))
        *lacking &= ~(1U << pfw_gpu_part_of(cat));
    if (part == PFW_TORCH_OPERATOR || part == PFW_TORCH_BACKWARD)
        *lacking &= ~(unsigned)OPERATOR;
    return !*lacking;
}

pfw_gpu_content pfw_run_gpu_content(const pfw_run *run)
{
    unsigned lacking = WORK_AND_LAUNCH | OPERATOR;

    pfw_run_visit_names(run, note_name, &lacking);
    return (pfw_gpu_content){!(lacking & WORK_AND_LAUNCH), !(lacking & OPERATOR)};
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

bool pfw_launches_add(pfw_launches *launches, pfw_launch_key key, pfw_inheritance inheritance)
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
    launches->items.items[number] = (struct pfw_launch){inheritance, key.trace};
    if (!has_pid(launches, place, pid)) {
        pfw_cell *at = launches->pids.items + place;

        memmove(at + 1, at, (launches->pids.count++ - place) * sizeof *at);
        *at = pid;
    }
    return true;
}

const pfw_inheritance *pfw_launches_find(const pfw_launches *launches, pfw_launch_key work)
{
    size_t own = place_of(launches, work.pid);
    bool is_own = has_pid(launches, own, work.pid);
    const pfw_inheritance *elsewhere = NULL;

    for (size_t at = is_own ? own : 0; at < (is_own ? own + 1 : launches->pids.count); at++) {
        pfw_launch_key key = {launches->pids.items[at], work.correlation, PFW_MISSING};
        const struct pfw_launch *first = launch_at(launches, key);

        if (!first)
            continue;
        key.trace = work.trace;

        const struct pfw_launch *same =
            first->trace == work.trace ? first : launch_at(launches, key);

        if (same)
            return &same->inheritance;
        elsewhere = elsewhere ? elsewhere : &first->inheritance;
    }
    return elsewhere;
}
