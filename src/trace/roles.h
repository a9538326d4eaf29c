/* What an event is for, from its category and name: a phase of training, or a kind of I/O call. */
#ifndef PFW_TRACE_ROLES_H
#define PFW_TRACE_ROLES_H

#include "base/buffer.h"
#include "pfw/table.h"
#include "trace/torch.h"

/* The categories of computing, and those that DLIO and DFTracer's AI logging write. */
#define PFW_COMPUTE_CATEGORIES "compute,comm,device,ai_framework,collective,p2p,rma"
#define PFW_DLIO_CATEGORIES                                                                        \
    "ai_framework,data_loader,reader,storage,config,checkpoint,dlio_benchmark,"                    \
    "ai_root,pipeline,dataloader,data,compute,comm,device"

/* From 2.2 on, the tracer's MPI calls have categories of their own. Their comm is the bookkeeping
 * of communicators, and not that of AI logging. */
#define PFW_COMMUNICATION_CATEGORY "comm"
#define PFW_MPI_BOOKKEEPING_NAMES "MPI_*"

#define PFW_DLIO_COMPUTE_NAMES "*Framework.compute"

typedef enum {
    PFW_ROLE_NONE,
    PFW_ROLE_ROOT,
    PFW_ROLE_TRAIN,
    PFW_ROLE_EPOCH,
    PFW_ROLE_RESTART,
    PFW_ROLE_CAPTURE,
    PFW_ROLE_STEP, /* fetch.block */
    PFW_ROLE_COMPUTE,
    PFW_ROLE_BACKWARD,
    PFW_ROLE_FORWARD,
    PFW_ROLE_WAIT, /* fetch.iter */
    PFW_ROLE_ITEM,
    PFW_ROLE_PREPROCESS,
    PFW_ROLE_OPTIMIZER, /* AI logging's compute/step */
    PFW_ROLE_EVALUATE,  /* what is inside it is no training */
    PFW_ROLE_COMMUNICATION,
    PFW_ROLE_SWITCH,   /* the kernel's sched_switch */
    PFW_ROLE_OPERATOR, /* PyTorch's, on the CPU */
    PFW_ROLE_MARK,     /* see pfw_is_profiler_mark */
    /* These three are the types of pfw_work_type, in its order. */
    PFW_ROLE_GPU_COMPUTE,
    PFW_ROLE_GPU_COMMUNICATION,
    PFW_ROLE_GPU_MEMORY,
    /* The rest are the kinds of pfw_call_kind, in its order. */
    PFW_ROLE_READ,
    PFW_ROLE_WRITE,
    PFW_ROLE_COPY,
    PFW_ROLE_SYNC,
    PFW_ROLE_ACCESS,    /* open, close, seek and stat */
    PFW_ROLE_NAMESPACE, /* other metadata calls: mkdir, unlink */
    PFW_ROLE_OTHER_CALL,
    PFW_ROLE_LIBRARY,
    PFW_ROLE_COUNT
} pfw_role;

/* A set of roles. */
typedef unsigned pfw_roles;

#define PFW_ROLE(name) (1U << PFW_ROLE_##name)
#define PFW_ROLES_OF_IO                                                                            \
    (PFW_ROLE(READ) | PFW_ROLE(WRITE) | PFW_ROLE(COPY) | PFW_ROLE(SYNC) | PFW_ROLE(ACCESS) |       \
     PFW_ROLE(NAMESPACE))
#define PFW_ROLES_OF_CHECKPOINT (PFW_ROLE(CAPTURE) | PFW_ROLE(RESTART))
#define PFW_ROLES_OF_GPU                                                                           \
    (PFW_ROLE(GPU_COMPUTE) | PFW_ROLE(GPU_COMMUNICATION) | PFW_ROLE(GPU_MEMORY))
/* These may be recorded inside a compute span, or without one. */
#define PFW_ROLES_IN_COMPUTE (PFW_ROLE(FORWARD) | PFW_ROLE(BACKWARD) | PFW_ROLE(OPTIMIZER))
#define PFW_ROLES_OF_COMPUTE (PFW_ROLE(COMPUTE) | PFW_ROLES_IN_COMPUTE)

/* One stretch of work may be recorded under a phase's present name and its older ones at once.
 * Sums must count one generation only: the lowest that is there. */
enum {
    PFW_GENERATIONS = 3,
    PFW_BARE_FETCH = 2, /* the generation of a wait for a batch that has no block after it */
    PFW_PROFILED = 2    /* that of PyTorch's spans, whose step holds its wait for a batch */
};

typedef struct {
    pfw_role role;
    unsigned generation;
} pfw_event_class;

/* By the names that tracers write. pfw_run_classify knows the job's own too. */
pfw_event_class pfw_classify(const pfw_texts *texts, pfw_cell cat, pfw_cell name);

/* The present name of a role before PFW_ROLE_OPERATOR: "fetch.block". */
const char *pfw_phase_name(pfw_role role);

/* Adds each name that these roles have had, as a glob and then a comma. */
void pfw_phase_list_names(pfw_roles roles, pfw_buffer *list);

/* Whether this is the name of the span around a whole training job, in whatever category. */
bool pfw_names_training_root(pfw_bytes name);

/* Whether the cell is this text. */
bool pfw_cell_is(const pfw_texts *texts, pfw_cell cell, const char *text);

#endif
