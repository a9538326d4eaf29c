/* The columns of the tables of budget/tables.h. */
#ifndef PFW_REPORT_BUDGET_COLUMNS_H
#define PFW_REPORT_BUDGET_COLUMNS_H

/* Every table starts with these columns, named in lower case. */
enum {
    PFW_BUDGET_SPAN,
    PFW_BUDGET_COMPUTE,
    PFW_BUDGET_COMMUNICATION,
    PFW_BUDGET_WAITING,
    PFW_BUDGET_CHECKPOINT,
    PFW_BUDGET_IO,
    PFW_BUDGET_OTHER,
    PFW_BUDGET_TIMES
};

#define PFW_BUDGET_PARTS "compute", "communication", "waiting", "checkpoint", "io", "other"

/* Then, by rank. A process without a rank has a row, as has each where a folder holds several jobs.
 * Rows are in the order of run_dir, rank and process. Other tables name a rank by its row here. */
enum {
    PFW_BUDGET_RUN_DIR = PFW_BUDGET_TIMES, /* these six are its main thread, as in exec/threads.h */
    PFW_BUDGET_PROCESS,
    PFW_BUDGET_RANK,
    PFW_BUDGET_HOST,
    PFW_BUDGET_PID,
    PFW_BUDGET_TID,
    /* The same number, from 0, for the ranks that work together, and so can be compared or added.
     * Missing for a helper or a worker without a rank, and where a folder holds several jobs. */
    PFW_BUDGET_JOB,
    PFW_BUDGET_BEGIN, /* timestamps of its first and last moment that count */
    PFW_BUDGET_END,
    PFW_BUDGET_COLUMNS
};

/* By job and epoch, or by job, epoch and step, in order of time. The times are means over the ranks
 * that have the period. Time outside all epochs, or all steps, has a row in which that is missing.
 * Both are empty if the run has neither, or those spans are in aggregated rows. */
enum {
    PFW_PERIOD_JOB = PFW_BUDGET_TIMES,
    PFW_PERIOD_EPOCH,
    PFW_PERIOD_STEP,
    PFW_PERIOD_START, /* the earliest of its ranks, from the run's origin */
    PFW_PERIOD_RANKS,
    /* The row of the rank that the others waited for: in a job that communicates, the one that
     * spent least time on that, and otherwise the busiest. Missing if delay is 0. No clocks are
     * compared. */
    PFW_PERIOD_WAITED_FOR,
    PFW_PERIOD_DELAY, /* by how much it differs from the mean of the others */
    PFW_PERIOD_COLUMNS
};

/* By rank and bucket, in that order. */
enum {
    PFW_PIECE_ROW = PFW_BUDGET_TIMES, /* the rank's */
    PFW_PIECE_START,                  /* of the bucket, from the run's origin */
    PFW_PIECE_COLUMNS
};

#endif
