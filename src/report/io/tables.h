/* What the tables of io and dataflow share. */
#ifndef PFW_REPORT_IO_TABLES_H
#define PFW_REPORT_IO_TABLES_H

#include "report/clip.h"

#define PFW_IS_IO "has(op)"

/* A test that the file is one through which the kernel talks, and not one that is stored. A literal
 * prefix is a binary search of the run's paths. A hash with several names, as in "/sys/a | data",
 * passes a test if one of them does, so match has the last word. */
#define PFW_IS_SYSTEM_FILE                                                                         \
    "((file ~ '^/proc/' or file ~ '^/sys/' or file ~ '^/dev/' or file in ('/proc', '/sys', "       \
    "'/dev')) and has(match(file, '^(/(proc|sys|dev)(/[^|]*)?( [|] |$))+$')))"

/* The usual columns after the keys, from groups that have op and the sums. */
#define PFW_IO_COLUMNS                                                                             \
    "calls=sum(calls),read=sum(if(op == read, bytes)),written=sum(if(op == write, bytes)),"        \
    "time=sum(time),transfer_time=sum(if(op in (read, write, copy), time)),"                       \
    "bandwidth=sum(bytes)/transfer_time,copied=sum(if(op == copy, bytes))"

typedef struct {
    pfw_reporter *reporter;
    pfw_clip clip;
    const char *sums; /* the aggregates calls, bytes and time, inside the windows */
    bool has_job_in_each_folder;
    bool knows_interval; /* of aggregated rows, if there are any */
} pfw_io_report;

/* Adds the answer of a plan as a section. */
static inline PFW_MUST_USE pfw_status pfw_io_write(pfw_reporter *reporter, pfw_section_spec spec,
                                                   pfw_plan *plan, pfw_error *error)
{
    pfw_table *rows;

    PFW_TRY(pfw_reporter_ask(reporter, plan, &rows, error));
    pfw_reporter_section_of(reporter, spec, rows);
    return PFW_OK;
}

/* A test that the event is one of the calls in a list such as "open,creat", or a variant of one. */
const char *pfw_io_spell_calls(pfw_reporter *reporter, const char *list);

/* Says whether the run or the selection has no I/O. */
PFW_MUST_USE pfw_status pfw_io_warn_of_no_calls(pfw_reporter *reporter, pfw_error *error);

/* The sections files, folders and system. */
PFW_MUST_USE pfw_status pfw_io_write_files(const pfw_io_report *io, pfw_error *error);

PFW_MUST_USE pfw_status pfw_io_write_timeline(const pfw_io_report *io, pfw_error *error);

#endif
