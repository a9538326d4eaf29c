/* The reports, and what each tells of itself. The tools' help, completion and options, Python's
 * keywords and the page of every report all come from here. */
#ifndef PFW_REPORT_KINDS_H
#define PFW_REPORT_KINDS_H

#include "report/reporter.h"

/* Each has its definition, which ends the report's own file, its name, and its line of --help. So
 * `pfw` lists them without linking them. The page keeps this order, and the first is the default.
 */
/* clang-format off */
#define PFW_REPORT_KINDS(kind)                                                                     \
    kind(PFW_SUMMARY_REPORT, "summary", "what slowed the run most, and whether it is whole")       \
    kind(PFW_DIAGNOSE_REPORT, "diagnose", "why the job was slow, what to do, and the evidence")    \
    kind(PFW_BUDGET_REPORT, "budget", "where each rank's wall time went")                          \
    kind(PFW_STEPS_REPORT, "steps", "the same by epoch and step, and who was waited for")          \
    kind(PFW_PHASES_REPORT, "phases", "the time in each phase of training")                        \
    kind(PFW_RANKS_REPORT, "ranks", "which rank is slow, and from what")                           \
    kind(PFW_OVERLAP_REPORT, "overlap", "how much loading and I/O compute did not hide")           \
    kind(PFW_GPU_REPORT, "gpu", "kernels, launches, copies, and why the GPUs were idle")           \
    kind(PFW_IO_REPORT, "io", "calls, bytes and bandwidth by rank, file and time")                 \
    kind(PFW_DATAFLOW_REPORT, "dataflow", "which program wrote the files that another read")       \
    kind(PFW_TREE_REPORT, "tree", "time by call path, and flame graphs")                           \
    kind(PFW_HISTOGRAM_REPORT, "histogram", "a field's values in powers of two")                   \
    kind(PFW_FIT_REPORT, "fit", "the distribution that describes a field best")                    \
    kind(PFW_DLIO_REPORT, "dlio", "a DLIO workload that behaves like the run")                     \
    kind(PFW_IDLE_REPORT, "idle", "idle CPUs and running tasks, in a kernel trace")                \
    kind(PFW_COMPARE_REPORT, "compare", "what got slower from run A to run B")                     \
    kind(PFW_SCALING_REPORT, "scaling", "speedup and efficiency over runs of several sizes")       \
    kind(PFW_LATENCY_REPORT, "latency", "the time from sends to their receives")                   \
    kind(PFW_REPLAY_REPORT, "replay", "a job for fio that repeats the I/O")
/* clang-format on */

/* With the type of the member that holds it. */
typedef enum {
    PFW_REPORT_FLAG,     /* bool */
    PFW_REPORT_TEXT,     /* const char * */
    PFW_REPORT_COUNT,    /* uint64_t */
    PFW_REPORT_DURATION, /* int64_t: nanoseconds above 0 */
} pfw_report_value;

/* An option that only some reports take. Those that share one share its list. */
typedef struct {
    const char *name;       /* without dashes; NULL ends a list */
    const char *value_name; /* "TIME"; NULL for a flag */
    pfw_report_value value;
    size_t offset; /* by PFW_REPORT_MEMBER */
    const char *help;
} pfw_report_option;

#define PFW_REPORT_MEMBER(member) offsetof(pfw_report_options, member)

/* Beside the roles, for applies_to: some selected event has a duration, and no condition. */
#define PFW_WITH_DURATIONS (1U << PFW_ROLE_COUNT)
#define PFW_ALWAYS (PFW_WITH_DURATIONS << 1)

typedef struct {
    const char *heading; /* in a page */
    pfw_report_maker *make;

    /* The rest may be left out. */
    const char *example; /* the arguments after its name, where "run/" is not enough */
    const pfw_report_option *options;
    pfw_status (*check)(const pfw_report_options *options, pfw_error *error); /* usage errors */
    pfw_roles applies_to;           /* a page of every report has it if any of these is selected */
    pfw_report_maker *make_in_page; /* where that differs from make */
} pfw_report_kind;

#define PFW_DECLARE_KIND(definition, name, help) extern const pfw_report_kind definition;
PFW_REPORT_KINDS(PFW_DECLARE_KIND)

/* By the index of pfw_report_name; NULL after the last. */
const pfw_report_kind *pfw_report_kind_at(size_t index);

/* The same for the options of all reports, each once. */
const pfw_report_option *pfw_report_option_at(size_t index);

/* Sets an option from its text, which must outlive options. */
PFW_MUST_USE pfw_status pfw_report_option_set(pfw_report_options *options,
                                              const pfw_report_option *option, const char *text,
                                              pfw_error *error);

/* Gives the index of the report that options name, if they have no usage error. */
PFW_MUST_USE pfw_status pfw_report_choose(const pfw_report_options *options, size_t *index,
                                          pfw_error *error);

/* What only a page of every report holds. */
pfw_report_maker pfw_make_budget_with_heat_maps;
pfw_report_maker pfw_make_slowest_calls;

#endif
