/* What differs between the exported trace formats.
 *
 * Events are written on all threads, in pieces, before it is known which file a piece will go to.
 * So a piece lists what it needs, and whatever its file still lacks is declared just before it. */
#ifndef PFW_WRITE_DIALECT_H
#define PFW_WRITE_DIALECT_H

#include "base/json.h"
#include "pfw/plan.h"
#include "write/hashes.h"
#include "write/process_list.h"

/* The same for all threads. */
typedef struct {
    pfw_run *run;
    pfw_process_list processes;
    bool is_whole_run;
    int64_t highest_pid;
    bool is_in_deferred_pass; /* see plan_deferred */
} pfw_export;

/* A process, or a hash that one of its events uses. */
typedef struct {
    const pfw_export_process *process;
    pfw_hash_kind kind; /* PFW_HASH_NONE for the process, and then the hash is its host's */
    pfw_bytes hash;     /* as JSON; empty for one that is made from the name */
    pfw_bytes name;
    int64_t unit_ns; /* of the process's events in the piece */
} pfw_export_need;

/* One thread's tools. */
typedef struct {
    const pfw_export *export;
    pfw_buffer *out;
    PFW_ARRAY(pfw_export_need) needs;
    uint64_t piece; /* above 0, and different for each of this thread's pieces */
    pfw_hash_names names;
    pfw_json json;
    pfw_buffer scratch;
    bool has_deferred;
} pfw_event_writer;

/* Every export asks for these fields first, then the dialect's own, and file last. */
#define PFW_EXPORT_FIELDS "host", "pid", "rank", "trace", "unit"

enum {
    PFW_EXPORT_HOST,
    PFW_EXPORT_PID,
    PFW_EXPORT_RANK,
    PFW_EXPORT_TRACE,
    PFW_EXPORT_UNIT,
    PFW_EXPORT_OWN_FIELDS
};

typedef struct {
    const pfw_table *batch;
    size_t row;
    pfw_hash_source source;
    const pfw_export_process *process;
    size_t process_need; /* its place among the writer's needs */
} pfw_export_event;

static inline pfw_cell pfw_export_cell(const pfw_export_event *event, size_t column)
{
    return event->batch->columns[column].cells[event->row];
}

/* What one file has declared. Empty when zeroed. */
typedef struct {
    PFW_ARRAY(bool) processes;
    PFW_ARRAY(int64_t) units_ns; /* by first_with_pid; 0 before any */
    pfw_dictionary hashes;
    size_t process_count;
} pfw_declared;

typedef struct {
    const char *const *fields; /* ending in NULL */
    /* Whether the format can tell these processes apart. May be NULL. */
    pfw_status (*check)(const pfw_export *export, pfw_error *error);
    void (*write_head)(const pfw_export *export, pfw_buffer *out);
    void (*write_process)(const pfw_export *export, const pfw_export_need *need,
                          pfw_declared *declared, pfw_buffer *out);
    /* Called for every need, after its process is declared. May be NULL. */
    void (*write_need)(const pfw_export_need *need, pfw_declared *declared, pfw_buffer *out);
    pfw_status (*write_event)(pfw_event_writer *writer, const pfw_export_event *event,
                              pfw_error *error);
    /* write_event may defer an event that needs another order. The plan is then run again with the
     * steps that this adds, and write_event writes only such events. */
    void (*plan_deferred)(pfw_plan *plan);
    /* Ends a file that holds this much text. */
    void (*write_tail)(const pfw_export *export, uint64_t text_bytes, pfw_buffer *out);
    size_t most_tail_bytes;
} pfw_dialect;

extern const pfw_dialect PFW_CHROME_DIALECT;
extern const pfw_dialect PFW_DFTRACER_DIALECT;

/* Takes a line of the answer apart, into the writer's json. */
PFW_MUST_USE pfw_status pfw_event_writer_scan(pfw_event_writer *writer, pfw_bytes line,
                                              pfw_error *error);

#endif
