/* One job, as the rules see it: its wall time, its threads, and what has been found so far.
 *
 * The first failure is kept, and later questions get empty answers, so a rule reads as its
 * reasoning. Texts and tables last until the current report returns. Times are nanoseconds. */
#ifndef PFW_REPORT_DIAGNOSE_JOB_H
#define PFW_REPORT_DIAGNOSE_JOB_H

#include "exec/skew.h"
#include "report/clip.h"
#include "report/gpu/usage.h"

/* The share of the wall time that a finding needs. Two runs of one job differ by about as much. */
#define PFW_LEAST_SHARE 0.05

/* A rank that lags by less than a finding needs is still a straggler, if it lags by these shares of
 * a sound rank's work and of the wall time. */
enum {
    PFW_STRAGGLER_PERCENT = 15,
    PFW_NOTICEABLE_PERCENT = 2
};

#define PFW_ROLES_OF_LOADING (PFW_ROLE(ITEM) | PFW_ROLE(PREPROCESS))

/* A loop that loads a sample itself waits for it, as in the budget. */
#define PFW_ROLES_OF_WAITING (PFW_ROLE(WAIT) | PFW_ROLE(ITEM))

/* The keys by which pfw_job_thread_of finds a row's thread. */
#define PFW_THREAD_KEYS "process,rank,tid"

typedef struct pfw_job_thread {
    pfw_cell run_dir;
    pfw_cell process;
    pfw_cell rank;
    pfw_cell host;
    pfw_cell tid;
    pfw_cell owner;    /* its process, or that which a device works for */
    pfw_interval life; /* corrected for skew */
    double traced_ns;  /* at most, since nested events count at every level */
    double loop_ns;    /* in steps, compute and waits for batches */
    double waiting_ns;
    double loading_ns;
    double served_ns; /* the loading of the threads that serve it */
    double communication_ns;
    bool is_main; /* it stands for its rank, or for a process that has a loop and no rank */
    /* The loop beside which it works, and which it holds up only by making it wait; or NULL. */
    struct pfw_job_thread *serves;

    /* What findings have explained. */
    double explained_waiting_ns;
    double explained_io_ns;
    const char *io_caller; /* the name of the span that makes most of those calls, or NULL */
    double blamed_ns;      /* the time of findings that is its rank's own */

    /* Of a main thread, as the ranks are compared. */
    bool is_reference;
    double lag_ns;           /* above 0 for a straggler */
    const char *slower_name; /* may be NULL */
    bool is_on_slow_host;
} pfw_job_thread;

typedef struct {
    const char *kind;
    double time_ns;              /* 0 for a fault of the recording, which comes before all others */
    const pfw_job_thread *place; /* gives the rank and the host; may be NULL */
    /* These are 0 where the finding names none. */
    const pfw_cell *rank;
    const pfw_cell *epoch;
    const pfw_cell *step;
    const char *host;
    const char *name;
    const char *file;
    const char *what;
    const char *advice;
    const char *command;
} pfw_finding;

typedef struct {
    pfw_reporter *reporter;
    pfw_status status;
    pfw_error *error;
    bool has_unasked; /* a test was too long to ask, and got an empty answer too */
    bool is_silent;   /* only its stragglers are wanted, so rules skip what only words a finding */
    const pfw_skew *skew;
    const pfw_gpus *gpus;  /* of all jobs */
    pfw_intervals windows; /* the selection's */

    const char *label; /* NULL if it is the only job */
    const char *scope; /* a test that only its events pass, or NULL */
    double wall_ns;
    pfw_cell run_dir;      /* missing if its nodes have a folder each */
    pfw_interval recorded; /* the wall time's ends, on the clocks as they are */
    bool selects_starts;   /* so a long span may reach far past all else that is selected */
    PFW_ARRAY(pfw_job_thread) threads;
    pfw_dictionary thread_ids;
    pfw_dictionary owner_ids; /* of ranks, and of processes without one */
    pfw_job_thread **mains;   /* by those: the most central thread */
    size_t main_count;
    size_t reference_count;
    bool has_ranks;
    bool has_workers;     /* that load batches */
    bool is_synchronised; /* its ranks spend time in communication */
    pfw_gpu_usages usages;

    /* Rules run from the most specific on, and leave these for the later ones. */
    PFW_ARRAY(pfw_finding) findings;
    pfw_intervals stalls;        /* in which calls of the CPU held the job up */
    const char *claimed;         /* a test of the events that a finding accounts for, or NULL */
    const char *checkpoints;     /* a test of checkpoints and all inside, if they take any time */
    bool has_odd_checkpoint;     /* one of them is far longer than the rest */
    bool has_awaited_checkpoint; /* ranks wait for another rank's */
    bool has_offset_lag;         /* a rank is longer in one name, and as much shorter in others */
    bool has_compared_ranks;
    const char *uneven_work; /* a sentence on ranks that are faster than most, or NULL */
    const char *mentions;    /* sentences for any job, as on what was not checked; or NULL */
    const char *checked;     /* a list for people, or NULL */
    const char *remarks;     /* sentences for a job with no finding, or NULL */
} pfw_job;

#define PFW_SAY(job, ...) pfw_reporter_format((job)->reporter, __VA_ARGS__)

static inline bool pfw_job_matters(const pfw_job *job, double time_ns)
{
    return time_ns > 0 && time_ns >= PFW_LEAST_SHARE * job->wall_ns;
}

/* The key that tells the job's ranks apart. */
static inline const char *pfw_job_owner(const pfw_job *job)
{
    return job->has_ranks ? "rank" : "process";
}

/* A zeroed array. NULL if memory is short. */
void *pfw_for_each_thread(pfw_job *job, size_t size);

/* The thread of a row that has PFW_THREAD_KEYS, or NULL. */
pfw_job_thread *pfw_job_thread_of(const pfw_job *job, const pfw_table *table, size_t row);

/* NULL for a process that has neither a rank nor a loop. */
pfw_job_thread *pfw_job_main_of(const pfw_job *job, pfw_cell rank, pfw_cell process);

/* Adds some of a finding's time to that of a thread's rank. Accepts a NULL thread. */
void pfw_job_blame(const pfw_job *job, const pfw_job_thread *thread, double time_ns);

/* What to add to a host's times. */
int64_t pfw_job_shift(const pfw_job *job, pfw_cell host);

/* How much of an interval lies in the selection's windows. */
double pfw_job_clip(const pfw_job *job, pfw_interval interval);

/* A cell by its column's name; missing if there is no such row. */
pfw_cell pfw_answer_cell(const pfw_table *table, const char *column, size_t row);

/* The same as a number, 0 if it is missing; and as a text, NULL if it is missing. */
double pfw_answer_number(const pfw_job *job, const pfw_table *table, const char *column,
                         size_t row);
const char *pfw_answer_text(const pfw_table *table, const char *column, size_t row);
const char *pfw_job_text(const pfw_job *job, pfw_cell cell);

/* "rank 3" or "process node01:4242". */
const char *pfw_job_who(pfw_job *job, const pfw_job_thread *thread);

/* "1.51 s (36% of the wall time)". */
const char *pfw_job_share(pfw_job *job, double time_ns);

void pfw_job_find(pfw_job *job, pfw_finding finding);
void pfw_job_checked(pfw_job *job, const char *what);
void pfw_job_mention(pfw_job *job, const char *sentence);
void pfw_job_unchecked(pfw_job *job, const char *what, const char *reason);
void pfw_job_remark(pfw_job *job, const char *sentence);

void pfw_job_free(pfw_job *job);

#endif
