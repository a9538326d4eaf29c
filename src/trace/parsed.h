/* One chunk of a trace, parsed: its events as columns, and all else that its lines say.
 * Empty when zeroed, and reusable. A failed allocation is remembered: see pfw_parsed_status. */
#ifndef PFW_TRACE_PARSED_H
#define PFW_TRACE_PARSED_H

#include "pfw/table.h"
#include "trace/arguments.h"
#include "trace/series.h"
#include "trace/time_units.h"

/* The CM records that carry a run's origin, and the interval of its aggregated rows, into an
 * export.
 */
#define PFW_ORIGIN_KEY "pfw_origin_ns"
#define PFW_INTERVAL_KEY "pfw_interval_ns"

/* Rows follow lines one to one, except where a mark says which line a row is on. */
typedef struct {
    uint32_t row;
    uint32_t line; /* from 0, in the chunk */
    /* 0 if the line is just the row's record, valid, with blanks around it. Otherwise 1 more than
     * the offset of the record in the line. */
    uint32_t start;
} pfw_mark;

typedef struct {
    uint32_t line;
    const char *cause;
} pfw_skipped_line;

/* A metadata record other than FH, SH and HH. */
typedef struct {
    pfw_bytes record; /* "CM", "thread_name" */
    int64_t pid;      /* or PFW_MISSING */
    int64_t tid;
    pfw_bytes host; /* a reference */
    pfw_bytes name;
    pfw_bytes value;
    pfw_bytes json; /* the whole record, if it is of a kind that pfw does not know; else empty */
} pfw_fact;

void pfw_fact_put(pfw_buffer *out, const pfw_fact *fact);
void pfw_fact_get(pfw_wire *in, pfw_fact *fact);

enum {
    PFW_RECENT_FILES = 1024
};

typedef struct {
    size_t rows;
    size_t capacity;
    uint32_t *series; /* ids of series_keys */
    uint32_t *places; /* among the rows of its series */
    int64_t *tid;     /* 0 where the series has none; likewise dur_ns and sizes */
    int64_t *ts_ns;
    int64_t *dur_ns; /* of an aggregated row, the mean; likewise its size */
    int64_t *sizes;
    uint32_t *files; /* positions in file_references, for the rows that have a file */
    uint32_t file;   /* the one last turned to */
    PFW_ARRAY(pfw_aggregated) aggregated;

    pfw_dictionary series_keys;           /* as pfw_series_put writes them */
    PFW_ARRAY(uint32_t) series_rows;      /* by id */
    PFW_ARRAY(pfw_bytes) file_references; /* with few repeats */
    uint32_t recent_files[PFW_RECENT_FILES];
    pfw_arena file_storage;
    pfw_arguments arguments;
    PFW_ARRAY(pfw_mark) marks;

    pfw_buffer declared_hashes; /* wire strings, pair by pair with declared_names */
    pfw_buffer declared_names;
    pfw_buffer facts;
    pfw_buffer process_facts;
    pfw_time_units units; /* those that the chunk sets, over the earlier ones */
    bool changed_units;

    uint32_t lines; /* an open last line included */
    bool has_records;
    bool has_quoted; /* some series is PFW_SERIES_QUOTED */
    PFW_ARRAY(pfw_skipped_line) skipped;
    bool open_line_is_cut;  /* it stops inside a record */
    bool open_line_counted; /* it gave a record, or counts as skipped */
    bool failed;
} pfw_parsed;

/* Keeps units.earlier. */
void pfw_parsed_clear(pfw_parsed *parsed);
void pfw_parsed_free(pfw_parsed *parsed);
pfw_status pfw_parsed_status(const pfw_parsed *parsed, pfw_error *error);

pfw_series pfw_parsed_series(const pfw_parsed *parsed, size_t id);

/* Makes the file with this reference, which is a mark and a text, that of the next rows. */
void pfw_parsed_turn_to_file(pfw_parsed *parsed, char mark, pfw_bytes text);

/* Room for at least one more row, or false. */
bool pfw_parsed_grow(pfw_parsed *parsed);

typedef struct {
    uint32_t series;
    unsigned flags; /* of the series */
    int64_t tid;
    int64_t ts_ns;
    int64_t dur_ns;
    int64_t size;
} pfw_row;

/* A row that has a file gets the one last turned to. */
static inline void pfw_parsed_add(pfw_parsed *parsed, const pfw_row *row)
{
    size_t at = parsed->rows;

    if (parsed->failed || (at == parsed->capacity && !pfw_parsed_grow(parsed)))
        return;
    parsed->rows = at + 1;
    parsed->series[at] = row->series;
    parsed->places[at] = parsed->series_rows.items[row->series]++;
    parsed->tid[at] = row->tid;
    parsed->ts_ns[at] = row->ts_ns;
    parsed->dur_ns[at] = row->dur_ns;
    parsed->sizes[at] = row->size;
    parsed->files[at] = parsed->file;
}

#endif
