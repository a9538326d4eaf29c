/* Writes answers in every format, to a descriptor or to files that appear whole or not at all. */
#ifndef PFW_WRITE_OUTPUT_H
#define PFW_WRITE_OUTPUT_H

#include "pfw/query.h"

typedef enum {
    PFW_FORMAT_TABLE,
    PFW_FORMAT_LINES,
    PFW_FORMAT_JSON,
    PFW_FORMAT_CSV,
    PFW_FORMAT_TSV,
    PFW_FORMAT_CHROME,
    PFW_FORMAT_PFW,
} pfw_format;

/* By name, or by a path's ending, before any ".gz". PFW_USAGE lists the right forms. */
PFW_MUST_USE pfw_status pfw_format_named(const char *name, pfw_format *format, pfw_error *error);
PFW_MUST_USE pfw_status pfw_format_of_path(const char *path, pfw_format *format, pfw_error *error);

typedef struct {
    pfw_format format;
    const char *path; /* NULL writes to descriptor; ".gz" compresses */
    int descriptor;
    bool force;              /* the path may hold a trace that pfw did not write */
    uint64_t split_bytes;    /* of text in each of NAME-00001.pfw and so on; 0 for one file */
    unsigned terminal_width; /* 0 if the output is not a terminal */
    bool colour;
    bool is_forwarded; /* descriptor counts as a pipe, though a launcher made it a terminal */
} pfw_output;

/* Whether a search for traces could take the file for one, by its format or by its name. */
bool pfw_output_is_dftracer(const pfw_output *output);

/* Finds usage errors, such as groups in a format that holds events, before any indexing. */
PFW_MUST_USE pfw_status pfw_output_check(const pfw_output *output, const pfw_query *query,
                                         pfw_error *error);

/* Answers the query and writes it, setting lines and fields as the format needs. PFW_END if the
 * reader closed the pipe. */
PFW_MUST_USE pfw_status pfw_output_query(const pfw_output *output, pfw_run *run,
                                         const pfw_query *query, pfw_query_stats *stats,
                                         pfw_error *error);

#endif
