/* Which of the selected I/O calls fio can repeat, and why not the others. */
#ifndef PFW_REPORT_REPLAY_CALLS_H
#define PFW_REPORT_REPLAY_CALLS_H

#include "report/reporter.h"

/* Every I/O call is of one class. */
typedef enum {
    /* The actions of an iolog. */
    PFW_REPLAY_READ,
    PFW_REPLAY_WRITE,
    PFW_REPLAY_SYNC,
    PFW_REPLAY_DATASYNC,
    PFW_REPLAY_OPEN,
    PFW_REPLAY_CLOSE,
    /* The reasons for leaving a call out. */
    PFW_REPLAY_METADATA,
    PFW_REPLAY_SYSTEM_FILE,
    PFW_REPLAY_FAILED,
    PFW_REPLAY_COPY,
    PFW_REPLAY_OTHER_SYNC,
    PFW_REPLAY_NO_FILE,
    PFW_REPLAY_NO_SIZE,
    PFW_REPLAY_NO_BYTES,
    PFW_REPLAY_NO_OFFSET,
    PFW_REPLAY_AGGREGATED,
    PFW_REPLAY_CLASSES,
    PFW_REPLAY_ACTIONS = PFW_REPLAY_METADATA
} pfw_replay_class;

extern const char *const PFW_REPLAY_CLASS_NAMES[PFW_REPLAY_CLASSES];

typedef struct {
    pfw_cell calls;
    pfw_cell bytes;
    pfw_cell time;
} pfw_replay_total;

typedef struct {
    /* Opens and closes count as metadata, until an iolog takes them. */
    pfw_replay_total totals[PFW_REPLAY_CLASSES];
    size_t process_count; /* of those with a read, a write or a sync to repeat */
    int64_t first_ns;     /* the start of the first of those calls */
} pfw_replay_calls;

PFW_MUST_USE pfw_status pfw_replay_count_calls(pfw_reporter *reporter, pfw_replay_calls *calls,
                                               pfw_error *error);

/* The columns of the next plan. The first three tell processes apart. */
enum {
    PFW_REPLAY_RUN_DIR,
    PFW_REPLAY_RANK,
    PFW_REPLAY_PROCESS,
    PFW_REPLAY_TS,
    PFW_REPLAY_DUR,
    PFW_REPLAY_ACTION,
    PFW_REPLAY_FILE,
    PFW_REPLAY_OFFSET,
    PFW_REPLAY_SIZE,
    PFW_REPLAY_COLUMNS
};

/* The calls whose class is an action, a process at a time and in order of their starts. */
pfw_plan *pfw_replay_plan_actions(pfw_reporter *reporter);

#endif
