#include "base/parallel.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/cgroup.h"

enum {
    STACK_BYTES = 512 << 10, /* the default of 8 MiB a thread would count against ulimit -v */
    GATE_YIELDS = 200,       /* turns come within microseconds, sooner than a sleeper wakes */
    MOST_CPUS = 8192,        /* Linux can be built for so many, and then refuses a smaller set */
};

struct pfw_team {
    pfw_task_function *function;
    void *context;
    atomic_size_t next;
    atomic_size_t stop; /* the count, or the lowest item that did not return PFW_OK */
    atomic_size_t turns[PFW_GATE_COUNT];
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pfw_status status;
    pfw_error *error;
    cpu_set_t allowed;
};

typedef struct {
    pthread_t thread;
    pfw_task task;
    const cpu_set_t *allowed; /* NULL unless it was started on one CPU */
} member;

unsigned pfw_thread_count(unsigned wanted)
{
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];

    if (wanted)
        return PFW_MIN(wanted, PFW_MAX_THREADS);

    int cpus = sched_getaffinity(0, sizeof allowed, allowed) == 0
                   ? CPU_COUNT_S(sizeof allowed, allowed)
                   : INT_MAX;
    uint64_t quota = pfw_cgroup_cpus("");

    return (unsigned)PFW_MIN(quota, (uint64_t)PFW_MIN(cpus, PFW_MAX_DEFAULT_THREADS));
}

unsigned pfw_thread_share(const int *is_allowed, const int *sharers, size_t cpu_count,
                          uint64_t most)
{
    const double rounding_error = 1e-6; /* six sixths must make one */
    double share = rounding_error;

    for (size_t cpu = 0; cpu < cpu_count; cpu++) {
        if (is_allowed[cpu])
            share += 1.0 / sharers[cpu];
    }
    most = PFW_MIN(most, (uint64_t)PFW_MAX_DEFAULT_THREADS);
    return (unsigned)PFW_MAX(PFW_MIN((uint64_t)share, most), 1U);
}

static void stop_at(const pfw_task *task, pfw_status status, const pfw_error *error)
{
    struct pfw_team *team = task->team;

    pthread_mutex_lock(&team->lock);
    if (task->item < team->stop) {
        team->stop = task->item;
        team->status = status;
        if (status != PFW_END)
            *team->error = *error;
    }
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
}

static void *work(void *argument)
{
    pfw_task *task = argument;
    struct pfw_team *team = task->team;
    pfw_error error;

    error.message[0] = '\0';
    while ((task->item = team->next++) < team->stop) {
        pfw_status status = team->function(team->context, task, &error);

        if (status != PFW_OK)
            stop_at(task, status, &error);
    }
    return NULL;
}

static void *work_as_member(void *argument)
{
    member *self = argument;

    if (self->allowed)
        sched_setaffinity(0, sizeof *self->allowed, self->allowed);
    return work(&self->task);
}

/* The scheduler may queue a new thread behind its creator for longer than a query takes. So each
 * starts on the next allowed CPU, and is then free to move. Returns that CPU. */
static int start_elsewhere(pthread_attr_t *attributes, const cpu_set_t *allowed, int previous)
{
    cpu_set_t one;
    int cpu = previous;

    do
        cpu = (cpu + 1) % CPU_SETSIZE;
    while (!CPU_ISSET(cpu, allowed));

    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    pthread_attr_setaffinity_np(attributes, sizeof one, &one);
    return cpu;
}

static unsigned start_members(struct pfw_team *team, member *members, unsigned count)
{
    bool knows_cpus = sched_getaffinity(0, sizeof team->allowed, &team->allowed) == 0;
    int cpu = sched_getcpu();
    pthread_attr_t attributes;
    unsigned started = 0;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (; started < count; started++) {
        member *next = &members[started];

        next->task = (pfw_task){.worker = started + 1, .team = team};
        if (knows_cpus) {
            next->allowed = &team->allowed;
            cpu = start_elsewhere(&attributes, next->allowed, cpu);
        }
        if (pthread_create(&next->thread, &attributes, work_as_member, next) != 0)
            break;
    }
    pthread_attr_destroy(&attributes);
    return started;
}

pfw_status pfw_parallel(unsigned threads, size_t count, pfw_task_function *function, void *context,
                        pfw_error *error)
{
    struct pfw_team team = {.function = function,
                            .context = context,
                            .stop = count,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER,
                            .error = error};
    unsigned size = (unsigned)PFW_MIN(threads, count);
    member *members = size > 1 ? calloc(size - 1, sizeof *members) : NULL;
    unsigned started = members ? start_members(&team, members, size - 1) : 0;

    work(&(pfw_task){.team = &team});
    for (unsigned at = 0; at < started; at++)
        pthread_join(members[at].thread, NULL);
    free(members);
    return team.status;
}

static bool must_wait(const pfw_task *task, unsigned gate)
{
    return task->team->turns[gate] != task->item && task->item < task->team->stop;
}

pfw_status pfw_gate_enter(const pfw_task *task, unsigned gate)
{
    struct pfw_team *team = task->team;

    for (unsigned yields = 0; yields < GATE_YIELDS && must_wait(task, gate); yields++)
        sched_yield();

    pthread_mutex_lock(&team->lock);
    while (must_wait(task, gate))
        pthread_cond_wait(&team->changed, &team->lock);
    pthread_mutex_unlock(&team->lock);
    return task->item < team->stop ? PFW_OK : PFW_END;
}

void pfw_gate_leave(const pfw_task *task, unsigned gate)
{
    struct pfw_team *team = task->team;

    pthread_mutex_lock(&team->lock);
    team->turns[gate] = task->item + 1;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
}
