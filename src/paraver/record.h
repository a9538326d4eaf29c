/* The lines of a .prv after its header. Times are in the header's unit. */
#ifndef PFW_PARAVER_RECORD_H
#define PFW_PARAVER_RECORD_H

#include "base/bytes.h"

/* Times are below this, so that sums and differences of two fit in 63 bits. */
#define PFW_PRV_TIME_LIMIT (UINT64_C(1) << 62)

typedef enum {
    PFW_PRV_NOTE, /* a blank line, a # comment, or a c: or i: definition */
    PFW_PRV_STATE,
    PFW_PRV_EVENT,
    PFW_PRV_COMMUNICATION,
    PFW_PRV_GLOBAL, /* one task's part in a collective, in old traces */
    PFW_PRV_BROKEN,
} pfw_prv_kind;

enum {
    /* The communicator, the bytes sent and received, the operation and the root. */
    PFW_PRV_GLOBAL_FIELDS = 5
};

/* Each counts from 1. A cpu of 0 is unknown. */
typedef struct {
    uint64_t cpu;
    uint64_t application;
    uint64_t task;
    uint64_t thread;
    pfw_bytes text; /* ":cpu:application:task:thread" */
} pfw_prv_actor;

/* Only the members of its kind are set. */
typedef struct {
    pfw_prv_kind kind;
    pfw_bytes line;    /* without blanks around it, or its line break */
    const char *fault; /* if broken, a constant phrase: "too few fields" */

    pfw_prv_actor actor; /* a communication's sender */
    uint64_t time;       /* what records are sorted by: a state's begin, or the physical send */

    uint64_t end; /* of a state; it may be before the begin */
    uint64_t state;

    pfw_bytes pairs; /* of an event: those not yet taken, each with the colon before it */

    pfw_prv_actor receiver;
    uint64_t logical_send;
    uint64_t logical_receive;
    uint64_t physical_receive;
    pfw_wide size;
    pfw_wide tag;

    pfw_wide global[PFW_PRV_GLOBAL_FIELDS];
} pfw_prv_record;

typedef struct {
    uint64_t type;
    pfw_wide value; /* above -2^64 and below 2^64 */
    pfw_bytes text; /* ":type:value" */
} pfw_prv_pair;

/* Takes the first line off the text, which is not empty, and which 32 readable bytes follow, the
 * first of them no digit. An event's pairs are not looked at yet. */
void pfw_prv_record_take(pfw_bytes *text, pfw_prv_record *record);

/* Takes an event's next pair. False after the last, or at a bad one: then the record is broken. */
bool pfw_prv_pair_take(pfw_prv_record *record, pfw_prv_pair *pair);

/* Checks the pairs without taking them. False if the record is, or turns out to be, broken. */
bool pfw_prv_record_is_sound(pfw_prv_record *record);

/* The greatest of the times of a record that is neither a note nor broken. */
uint64_t pfw_prv_latest_time(const pfw_prv_record *record);

#endif
