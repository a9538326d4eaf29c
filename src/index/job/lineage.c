/* What a process takes from other traces: from its own other files, its rank, parent and unit; and
 * from its parent, its rank. */
#include "base/clock.h"
#include "index/job/processes.h"
#include "trace/kernels.h"
#include "trace/time_units.h"

enum {
    MOST_ANCESTORS = 64, /* pids are reused, so parents can form a ring */
    MOST_RANK_DIGITS = 9,
};

#define ANY_DIRECTORY PFW_NO_ID

typedef enum {
    EXISTS,
    HAS_RANK,
    HAS_PARENT,
    HAS_UNIT,
} topic;

/* Each process is listed under each topic that it can speak of, in its folder and in any. */
typedef struct {
    topic about;
    uint32_t host;
    uint32_t directory;
    int64_t pid;
    const pfw_process *process;
} entry;

typedef struct {
    pfw_processes *processes;
    PFW_ARRAY(entry) entries;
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

static int compare_keys(const entry *first, const entry *second)
{
    if (first->pid != second->pid)
        return PFW_COMPARE(first->pid, second->pid);
    if (first->host != second->host)
        return PFW_COMPARE(first->host, second->host);
    if (first->directory != second->directory)
        return PFW_COMPARE(first->directory, second->directory);
    return PFW_COMPARE(first->about, second->about);
}

static int by_key_then_time(const void *a, const void *b)
{
    const pfw_process *first = ((const entry *)a)->process;
    const pfw_process *second = ((const entry *)b)->process;
    int order = compare_keys(a, b);

    if (order || first->period.first_ns == second->period.first_ns)
        return order ? order : PFW_COMPARE(first, second);
    return PFW_COMPARE(first->period.first_ns, second->period.first_ns);
}

static bool list_process(process_index *all, const pfw_process *process)
{
    const bool speaks_of[] = {[EXISTS] = true,
                              [HAS_RANK] = process->stated_rank != PFW_MISSING,
                              [HAS_PARENT] = process->parent_pid != PFW_MISSING,
                              [HAS_UNIT] = process->declared_power >= 0};

    for (topic about = EXISTS; about <= HAS_UNIT; about++) {
        entry own = {about, process->host, process->directory, process->pid, process};
        entry anywhere = {about, process->host, ANY_DIRECTORY, process->pid, process};

        if (speaks_of[about] &&
            (!PFW_PUSH(all->entries, own) ||
             (all->processes->directories.keys.count > 1 && !PFW_PUSH(all->entries, anywhere))))
            return false;
    }
    if (speaks_of[HAS_UNIT] && process->period.events &&
        !all->declarer_of_power[process->declared_power])
        all->declarer_of_power[process->declared_power] = process;
    return true;
}

static neighbours search(const process_index *all, entry key)
{
    const entry *entries = all->entries.items;
    size_t low = 0;

    for (size_t high = all->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = compare_keys(&entries[middle], &key);

        if (order < 0 ||
            (!order && entries[middle].process->period.first_ns <= key.process->period.first_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return (neighbours){
        low && !compare_keys(&entries[low - 1], &key) ? entries[low - 1].process : NULL,
        low < all->entries.count && !compare_keys(&entries[low], &key) ? entries[low].process
                                                                       : NULL};
}

static bool run_together(const pfw_process *a, const pfw_process *b)
{
    return !a->period.events || !b->period.events ||
           ((pfw_wide)a->period.first_ns - b->period.last_ns <= PFW_SECOND_NS &&
            (pfw_wide)b->period.first_ns - a->period.last_ns <= PFW_SECOND_NS);
}

/* Paths that were named apart are taken for one job only where their processes ran together. */
static const pfw_process *if_of_one_job(const process_index *all, const pfw_process *asker,
                                        const pfw_process *other)
{
    const pfw_indexed_trace *traces = all->processes->traces;

    return other && (traces[asker->trace].folder == traces[other->trace].folder ||
                     run_together(asker, other))
               ? other
               : NULL;
}

static neighbours find_neighbours(const process_index *all, topic about, const pfw_process *asker,
                                  int64_t pid)
{
    neighbours near = search(all, (entry){about, asker->host, asker->directory, pid, asker});

    if (near.before || near.after)
        return near;
    near = search(all, (entry){about, asker->host, ANY_DIRECTORY, pid, asker});
    return (neighbours){if_of_one_job(all, asker, near.before),
                        if_of_one_job(all, asker, near.after)};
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
    const pfw_process *teller =
        process->parent_pid != PFW_MISSING ? process : find_other_file(all, HAS_PARENT, process);

    if (!teller)
        return NULL;

    const pfw_process *parent =
        pfw_processes_find(all->processes, teller->trace, teller->parent_pid, teller->host);
    if (parent)
        return parent;

    neighbours near = find_neighbours(all, EXISTS, teller, teller->parent_pid);
    return near.before ? near.before : near.after;
}

static int64_t find_rank(const process_index *all, const pfw_process *process, unsigned depth)
{
    const pfw_process *teller =
        process->stated_rank != PFW_MISSING ? process : find_other_file(all, HAS_RANK, process);

    if (teller)
        return teller->stated_rank;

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

    pfw_wide declared_ns = (pfw_wide)process->stamp * pfw_time_unit_ns(declarer->declared_power);
    pfw_wide distance = declared_ns - declarer->period.first_ns;
    pfw_wide distance_so_far = (pfw_wide)process->stamp * pfw_time_unit_ns(process->fitting_power) -
                               declarer->period.first_ns;

    if (declared_ns < PFW_INTEGER_LIMIT &&
        (!declarer->period.events ||
         PFW_MAX(distance, -distance) < PFW_MAX(distance_so_far, -distance_so_far)))
        process->fitting_power = declarer->declared_power;
}

/* The node service declares no unit, and follows the same setting as the job. */
static void find_unit(const process_index *all, pfw_process *process)
{
    neighbours near = find_neighbours(all, HAS_UNIT, process, process->pid);

    process->fitting_power = pfw_time_unit_fitting(process->stamp);
    consider_unit(process, near.before ? near.before : near.after);
    for (int power = 0; process->is_stamp_of_counter && power <= PFW_SECOND_POWER; power++)
        consider_unit(process, all->declarer_of_power[power]);
}

bool pfw_processes_relate(pfw_processes *processes)
{
    process_index all = {.processes = processes};
    pfw_process *list = processes->list.items;
    bool is_listed = true;

    for (size_t at = 0; is_listed && at < processes->list.count; at++)
        is_listed = list_process(&all, &list[at]);
    if (is_listed && all.entries.count)
        qsort(all.entries.items, all.entries.count, sizeof(entry), by_key_then_time);

    for (size_t at = 0; is_listed && at < processes->list.count; at++) {
        list[at].rank = find_rank(&all, &list[at], 0);
        list[at].has_parent = find_parent(&all, &list[at]) != NULL;
        if (list[at].assumed_powers)
            find_unit(&all, &list[at]);
    }
    free(all.entries.items);
    return is_listed;
}
