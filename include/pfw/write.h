/* Writes answers in every format of pfw-query(1), to a descriptor or to files that appear whole or
 * not at all. */
#ifndef PFW_WRITE_H
#define PFW_WRITE_H

#include "pfw/plan.h"

typedef enum {
    PFW_FORMAT_TABLE,
    PFW_FORMAT_LINES,
    PFW_FORMAT_JSON,
    PFW_FORMAT_CSV,
    PFW_FORMAT_TSV,
    PFW_FORMAT_CHROME,
    PFW_FORMAT_PFW,
    /* Pictures of an answer by bucket: in characters, and as a file. */
    PFW_FORMAT_CHART,
    PFW_FORMAT_SVG,
} pfw_format;

/* By name, or by a path's ending, before any ".gz". PFW_USAGE lists the right forms. */
PFW_API PFW_MUST_USE pfw_status pfw_format_named(const char *name, pfw_format *format,
                                                 pfw_error *error);
PFW_API PFW_MUST_USE pfw_status pfw_format_of_path(const char *path, pfw_format *format,
                                                   pfw_error *error);

typedef struct {
    pfw_format format;
    const char *path; /* NULL writes to descriptor; ".gz" compresses */
    int descriptor;
    bool force;              /* the path may hold a trace that pfw did not write */
    uint64_t split_bytes;    /* of text in each of NAME-00001.pfw and so on; 0 for one file */
    unsigned terminal_width; /* 0 if the output is not a terminal */
    bool colour;
    bool is_forwarded; /* descriptor counts as a pipe, though a launcher made it a terminal */
    bool is_ascii;     /* a chart is for a locale that is not UTF-8 */
} pfw_output;

/* Finds usage errors without a run. The formats lines, chrome and pfw hold whole events, so their
 * plan neither projects nor aggregates. That of a picture has buckets as its first key. */
PFW_API PFW_MUST_USE pfw_status pfw_output_check(const pfw_output *output, const pfw_plan *plan,
                                                 pfw_error *error);

/* Runs the plan and writes its answer. PFW_END if the reader closed the pipe and SIGPIPE is
 * ignored. stats may be NULL. */
PFW_API PFW_MUST_USE pfw_status pfw_output_plan(const pfw_output *output, pfw_run *run,
                                                const pfw_plan *plan, pfw_query_stats *stats,
                                                pfw_error *error);

/* The same for a query, whose member lines is ignored. */
PFW_API PFW_MUST_USE pfw_status pfw_output_query(const pfw_output *output, pfw_run *run,
                                                 const pfw_query *query, pfw_query_stats *stats,
                                                 pfw_error *error);

/* Prints tables with the same columns as one answer, each at once: those of a follower. The output
 * is a descriptor, in the format table, lines, json, csv or tsv, and must outlive the printer. */
typedef struct pfw_printer pfw_printer;

PFW_API PFW_MUST_USE pfw_status pfw_printer_open(const pfw_output *output, const pfw_run *run,
                                                 pfw_printer **printer, pfw_error *error);

/* PFW_END as for pfw_output_plan. */
PFW_API PFW_MUST_USE pfw_status pfw_printer_add(pfw_printer *printer, const pfw_table *table,
                                                pfw_error *error);

/* Accepts NULL. */
PFW_API void pfw_printer_close(pfw_printer *printer);

#endif
