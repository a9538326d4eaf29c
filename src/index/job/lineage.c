/* What a process takes from other traces: from its own other files, its rank, parent and unit;
 * and from its parent, its rank. */
#include "base/clock.h"
#include "base/number.h"
#include "index/job/processes.h"
#include "trace/kernels.h"
#include "trace/time_units.h"

enum {
    MOST_ANCESTORS = 64, /* pids are reused, so parents can form a ring */
    MOST_RANK_DIGITS = 9,
};

typedef enum {
    EXISTS,
    HAS_RANK,
    HAS_PARENT,
    HAS_UNIT,
    TOPIC_COUNT
} topic;

/* Numbers of processes, in order of pid, host, directory or else trace folder, and time. */
typedef PFW_ARRAY(uint32_t) sorted_processes;

/* Each process is listed under each topic that it can speak of. */
typedef struct {
    pfw_processes *processes;
    sorted_processes by_directory[TOPIC_COUNT];
    sorted_processes by_folder[TOPIC_COUNT]; /* empty if there is only one directory */
    const pfw_process *declarer_of_power[PFW_SECOND_POWER + 1];
} process_index;

/* The processes of a host and a pid that began last before another, and first after it. */
typedef struct {
    const pfw_process *before;
    const pfw_process *after;
} neighbours;

bool pfw_rank_in_name(const char *path, int64_t *rank, int64_t *size)
{
    const char *slash = strrchr(path, '/');

    for (const char *at = slash ? slash : path; (at = strstr(at, "trace-"));) {
        at += strlen("trace-");

        size_t digits = strspn(at, "0123456789");
        if (!digits || digits > MOST_RANK_DIGITS ||
            strncmp(at + digits, "-of-", strlen("-of-")) != 0)
            continue;

        const char *rest = at + digits + strlen("-of-");
        if (strspn(rest, "0123456789")) {
            *rank = strtol(at, NULL, 10);
            *size = strtol(rest, NULL, 10);
            return true;
        }
    }
    return false;
}

typedef struct {
    const pfw_process *list;
    const pfw_indexed_trace *traces;
    bool by_directory;
} ordering;

static int compare_keys(ordering order, const pfw_process *first, const pfw_process *second)
{
    if (first->pid != second->pid)
        return PFW_COMPARE(first->pid, second->pid);
    if (first->host != second->host)
        return PFW_COMPARE(first->host, second->host);
    if (order.by_directory)
        return PFW_COMPARE(first->directory, second->directory);
    return PFW_COMPARE(order.traces[first->trace].folder, order.traces[second->trace].folder);
}

static int by_key_then_time(const void *a, const void *b, void *context)
{
    const ordering *order = context;
    const pfw_process *first = &order->list[*(const uint32_t *)a];
    const pfw_process *second = &order->list[*(const uint32_t *)b];
    int by_key = compare_keys(*order, first, second);

    if (by_key || first->first_ns == second->first_ns)
        return by_key ? by_key : PFW_COMPARE(first, second);
    return PFW_COMPARE(first->first_ns, second->first_ns);
}

/* Sorts once: the other topics are parts of the first. False if memory is short. */
static bool list_topics(const pfw_processes *processes, bool by_directory, sorted_processes *topics)
{
    ordering order = {processes->list.items, processes->traces, by_directory};
    sorted_processes *all = &topics[EXISTS];

    if (!PFW_RESERVE(*all, processes->list.count))
        return false;
    for (; all->count < processes->list.count; all->count++)
        all->items[all->count] = (uint32_t)all->count;
    qsort_r(all->items, all->count, sizeof *all->items, by_key_then_time, &order);

    for (size_t at = 0; at < all->count; at++) {
        uint32_t number = all->items[at];
        const pfw_process *process = &order.list[number];

        if ((process->stated_rank != PFW_MISSING && !PFW_PUSH(topics[HAS_RANK], number)) ||
            (process->parent_pid != PFW_MISSING && !PFW_PUSH(topics[HAS_PARENT], number)) ||
            (process->declared_power >= 0 && !PFW_PUSH(topics[HAS_UNIT], number)))
            return false;
    }
    return true;
}

static void find_unit_declarers(process_index *all)
{
    for (size_t at = all->processes->list.count; at--;) {
        const pfw_process *process = &all->processes->list.items[at];

        if (process->declared_power >= 0 && process->has_events)
            all->declarer_of_power[process->declared_power] = process;
    }
}

static neighbours search(const sorted_processes *sorted, ordering order, const pfw_process *key)
{
    size_t low = 0;

    for (size_t high = sorted->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const pfw_process *process = &order.list[sorted->items[middle]];
        int by_key = compare_keys(order, process, key);

        if (by_key < 0 || (!by_key && process->first_ns <= key->first_ns))
            low = middle + 1;
        else
            high = middle;
    }

    const pfw_process *before = low ? &order.list[sorted->items[low - 1]] : NULL;
    const pfw_process *after = low < sorted->count ? &order.list[sorted->items[low]] : NULL;
    return (neighbours){before && !compare_keys(order, before, key) ? before : NULL,
                        after && !compare_keys(order, after, key) ? after : NULL};
}

static bool run_together(const pfw_process *a, const pfw_process *b)
{
    return !a->has_events || !b->has_events ||
           ((pfw_wide)a->first_ns - b->last_ns <= PFW_SECOND_NS &&
            (pfw_wide)b->first_ns - a->last_ns <= PFW_SECOND_NS);
}

static neighbours find_neighbours(const process_index *all, topic about, const pfw_process *asker,
                                  int64_t pid)
{
    ordering order = {all->processes->list.items, all->processes->traces, .by_directory = true};
    pfw_process key = *asker;

    key.pid = pid;

    neighbours near = search(&all->by_directory[about], order, &key);
    if (near.before || near.after)
        return near;
    order.by_directory = false;
    return search(&all->by_folder[about], order, &key);
}

/* The same process in another file. A start event begins a new one, unless it follows an exec. */
static const pfw_process *find_other_file(const process_index *all, topic about,
                                          const pfw_process *process)
{
    neighbours near = find_neighbours(all, about, process, process->pid);

    if (near.before &&
        (!(process->flags & PFW_FACT_HAS_START) || run_together(process, near.before)))
        return near.before;
    if (near.after && (!(near.after->flags & PFW_FACT_HAS_START) ||
                       !(process->flags & PFW_FACT_HAS_START) || run_together(process, near.after)))
        return near.after;
    return NULL;
}

static const pfw_process *find_parent(const process_index *all, const pfw_process *process)
{
    const pfw_process *source =
        process->parent_pid != PFW_MISSING ? process : find_other_file(all, HAS_PARENT, process);

    if (!source)
        return NULL;

    const pfw_process *parent =
        pfw_processes_find(all->processes, source->trace, source->parent_pid, source->host);
    if (parent)
        return parent;

    neighbours near = find_neighbours(all, EXISTS, source, source->parent_pid);
    return near.before ? near.before : near.after;
}

static int64_t find_rank(const process_index *all, const pfw_process *process, unsigned depth)
{
    const pfw_process *source =
        process->stated_rank != PFW_MISSING ? process : find_other_file(all, HAS_RANK, process);

    if (source)
        return source->stated_rank;

    const pfw_process *parent = depth < MOST_ANCESTORS ? find_parent(all, process) : NULL;
    int64_t rank = parent ? find_rank(all, parent, depth + 1) : PFW_MISSING;
    int64_t size;

    if (rank == PFW_MISSING)
        pfw_rank_in_name(all->processes->traces[process->trace].record->name, &rank, &size);
    return rank;
}

/* Takes another's declared unit if that brings the process nearer to it in time. */
static void consider_unit(pfw_process *process, const pfw_process *declarer)
{
    if (!declarer || declarer->trace == process->trace)
        return;

    pfw_wide declared_ns = (pfw_wide)process->stamp * pfw_power_of_ten(declarer->declared_power);
    pfw_wide distance = declared_ns - declarer->first_ns;
    pfw_wide distance_so_far =
        (pfw_wide)process->stamp * pfw_power_of_ten(process->fitting_power) - declarer->first_ns;

    if (declared_ns < PFW_INTEGER_LIMIT &&
        (!declarer->has_events ||
         PFW_MAX(distance, -distance) < PFW_MAX(distance_so_far, -distance_so_far)))
        process->fitting_power = (uint8_t)declarer->declared_power;
}

/* The node service declares no unit, and follows the same setting as the job. */
static void find_unit(const process_index *all, pfw_process *process)
{
    neighbours near = find_neighbours(all, HAS_UNIT, process, process->pid);

    process->fitting_power = (uint8_t)pfw_time_unit_fitting(process->stamp);
    consider_unit(process, near.before ? near.before : near.after);
    for (int power = 0; process->is_stamp_of_counter && power <= PFW_SECOND_POWER; power++)
        consider_unit(process, all->declarer_of_power[power]);
}

bool pfw_processes_relate(pfw_processes *processes)
{
    process_index all = {.processes = processes};
    pfw_process *list = processes->list.items;
    bool is_listed =
        list_topics(processes, true, all.by_directory) &&
        (processes->directories.keys.count <= 1 || list_topics(processes, false, all.by_folder));

    find_unit_declarers(&all);
    for (size_t at = 0; is_listed && at < processes->list.count; at++) {
        const pfw_process *parent = find_parent(&all, &list[at]);

        list[at].rank = find_rank(&all, &list[at], 0);
        list[at].parent = parent ? (uint32_t)(parent - list) : PFW_NO_ID;
        if (list[at].assumed_powers)
            find_unit(&all, &list[at]);
    }
    for (topic about = EXISTS; about < TOPIC_COUNT; about++) {
        free(all.by_directory[about].items);
        free(all.by_folder[about].items);
    }
    return is_listed;
}
