/* The first line of a .prv:
 *
 *     #Paraver (DATE):END_ns:NODES(CPUS,...):APPLICATIONS:TASKS(THREADS:NODE,...),COMMUNICATORS:...
 */
#ifndef PFW_PARAVER_HEADER_H
#define PFW_PARAVER_HEADER_H

#include "base/array.h"
#include "base/buffer.h"
#include "paraver/record.h"

#define PFW_PRV_NO_TASK SIZE_MAX
#define PFW_PRV_UNKNOWN_TASK "the header has no such task"

typedef struct {
    uint64_t thread_count;
    uint64_t node;         /* from 1; 0 if there are none */
    uint64_t first_thread; /* the threads of all earlier tasks */
} pfw_prv_task;

typedef struct {
    size_t first_task;
    size_t task_count;
} pfw_prv_application;

/* Empty when zeroed. */
typedef struct {
    pfw_buffer line;      /* without its line break */
    pfw_bytes end_digits; /* in line */
    uint64_t end;
    uint64_t unit_ns; /* 1, 1000 or 1000000 */
    uint64_t node_count;
    uint64_t cpu_count; /* 0 if the header does not say */
    PFW_ARRAY(pfw_prv_application) applications;
    PFW_ARRAY(pfw_prv_task) tasks; /* of all applications, in order */
} pfw_prv_header;

/* PFW_BAD_INPUT says what was expected, and where. */
PFW_MUST_USE pfw_status pfw_prv_header_parse(pfw_bytes line, const char *path,
                                             pfw_prv_header *header, pfw_error *error);
void pfw_prv_header_free(pfw_prv_header *header);

/* The actor's place in tasks, or PFW_PRV_NO_TASK if the header has no such application or task. */
static inline size_t pfw_prv_task_of(const pfw_prv_header *header, const pfw_prv_actor *actor)
{
    if (actor->application - 1 >= header->applications.count)
        return PFW_PRV_NO_TASK;

    const pfw_prv_application *application = &header->applications.items[actor->application - 1];
    return actor->task - 1 < application->task_count ? application->first_task + actor->task - 1
                                                     : PFW_PRV_NO_TASK;
}

#endif
