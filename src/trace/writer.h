/* Writes DFTracer records into a buffer, a line each, in the form that old and new readers take. */
#ifndef PFW_TRACE_WRITER_H
#define PFW_TRACE_WRITER_H

#include "base/buffer.h"

/* Whose record it is. */
typedef struct {
    int64_t pid; /* PFW_MISSING leaves it out, and so for tid */
    int64_t tid;
    pfw_bytes host_hash; /* the hhash argument, as JSON; empty for none */
} pfw_author;

/* A hash for a name, as JSON: 16 hex digits in quotes, which never spell a number. */
typedef struct {
    char json[18];
} pfw_name_hash;

pfw_name_hash pfw_name_hash_of(pfw_bytes name);

static inline pfw_bytes pfw_name_hash_json(const pfw_name_hash *hash)
{
    return (pfw_bytes){hash->json, sizeof hash->json};
}

/* Ranks on one node can share pids, so an import declares a host for each: "node1//rank3". The
 * field host is what stands before this mark. */
#define PFW_RANK_MARK "//rank"

pfw_bytes pfw_host_without_rank(pfw_bytes declared);

/* pfw-import moves a Chrome event's id and the like into args, after this if the name is taken. */
#define PFW_CLASH_PREFIX "event_"

/* pfw-import numbers each pid and tid that is a label, such as "stream 7", from here on. */
enum {
    PFW_FIRST_INVENTED_ID = 1000000000,
    PFW_INVENTED_IDS = 1000000
};

/* A metadata record with two texts: ("CM", "time_metric", "NS"), ("PR", "rank", "3"). A label goes
 * as ("thread_name", "worker", "thread_name"). */
void pfw_write_metadata(pfw_buffer *out, const pfw_author *author, pfw_bytes record, pfw_bytes name,
                        pfw_bytes value);

/* Declares the name of a hash, given as JSON. The record is "HH", "FH" or "SH". */
void pfw_write_declaration(pfw_buffer *out, const pfw_author *author, const char *record,
                           pfw_bytes name, pfw_bytes hash);

/* Sets the unit of ts and dur for the author's later events: 1 ns, 1 us, 1 ms or 1 s. */
void pfw_write_time_unit(pfw_buffer *out, const pfw_author *author, int64_t unit_ns);

typedef struct {
    pfw_bytes name;
    pfw_bytes cat;
    int64_t ts;
    int64_t dur; /* PFW_MISSING for an instant or a counter sample */
    bool is_counter;
    pfw_bytes size;      /* the digits of the bytes that it moved; may be empty */
    pfw_bytes arguments; /* JSON members without the braces; may be empty */
} pfw_written_event;

void pfw_write_event(pfw_buffer *out, const pfw_author *author, const pfw_written_event *event);

#endif
