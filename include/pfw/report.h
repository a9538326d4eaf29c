/* The standard questions about a run, as pfw-report(1) answers them. These calls are in
 * libpfw-report, which needs libpfw, GSL and libyaml. */
#ifndef PFW_REPORT_H
#define PFW_REPORT_H

#include "pfw/common.h"
#include "pfw/run.h"
#include "pfw/selection.h"
#include "pfw/table.h"

/* Members are the options of pfw-report(1), and zero or NULL leaves one out. An option that the
 * report does not take is PFW_USAGE. */
typedef struct {
    const char *name;               /* NULL for "summary" */
    const pfw_selection *selection; /* NULL for every event */
    uint64_t limit;                 /* the most rows of each ranked table */
    bool everything;                /* summary: add every other report that applies */
    const char *field;              /* histogram, fit */
    int64_t bucket_ns;              /* io */
    const char *dialect;            /* dlio */
    uint64_t seed;                  /* dlio */
    const char *from;               /* latency, as are the next four */
    const char *to;
    const char *key;
    const char *from_where;
    const char *to_where;
    bool force;           /* dlio: give a workload that misses the run by more than a tenth */
    const char *callers;  /* tree */
    const char *fail_on;  /* compare: a share, such as "10%" */
    pfw_run *const *runs; /* scaling: those after the first */
    size_t run_count;
    /* Only what a terminal or a page shows is wanted: without a limit a ranked table may stop at
     * 1,000 rows, and tree's paths leave their ancestors' names empty. */
    bool for_people;
    const char *root;   /* replay: where fio is to keep its files */
    const char *folder; /* replay: where the job is written, as by -o */
} pfw_report_options;

typedef struct {
    const char *report; /* the one that made it */
    const char *name;
    const char *title;
    pfw_table *table;
} pfw_report_table;

typedef enum {
    PFW_NOTE_FINDING, /* what the tables come to, in a sentence */
    PFW_NOTE_METHOD,  /* how to read them */
    PFW_NOTE_WARNING, /* what the trace lacks, and how to record it */
    PFW_NOTE_COMMAND, /* a line for a shell, which shows the evidence for the finding before it */
} pfw_note_kind;

typedef struct {
    const char *report;
    pfw_note_kind kind;
    const char *text; /* may quote a trace, so escape it */
} pfw_note;

/* Owns all that it points to. A figure that the trace cannot give is a missing cell. */
typedef struct {
    const pfw_report_table *tables;
    size_t table_count;
    const pfw_note *notes;
    size_t note_count;
    const char *workload; /* dlio's YAML; else NULL */
    bool has_regressed;   /* compare: run B is slower by more than fail_on */
} pfw_report;

/* The names of the reports, from 0; NULL after the last. */
PFW_API const char *pfw_report_name(size_t index);

/* Finds usage errors without a run, so before any indexing. */
PFW_API PFW_MUST_USE pfw_status pfw_report_check(const pfw_report_options *options,
                                                 pfw_error *error);

/* other is run B of "compare", and NULL for every other report. Close the report before run. A
 * trace that lacks what a report needs gives empty tables and a warning, but for "dlio" and
 * "replay", which fail with PFW_BAD_INPUT. */
PFW_API PFW_MUST_USE pfw_status pfw_report_run(pfw_run *run, pfw_run *other,
                                               const pfw_report_options *options,
                                               pfw_report **report, pfw_error *error);

/* Accepts NULL. */
PFW_API void pfw_report_close(pfw_report *report);

#endif
