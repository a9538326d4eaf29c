/* The members of a Chrome event that pfw-import moved into args, and an export puts back. */
#ifndef PFW_WRITE_CHROME_MEMBERS_H
#define PFW_WRITE_CHROME_MEMBERS_H

#include "trace/members.h"

typedef enum {
    PFW_MOVED_PH,
    PFW_MOVED_ID,
    PFW_MOVED_ID2,
    PFW_MOVED_SCOPE,
    PFW_MOVED_BP,
    PFW_MOVED_INSTANT_SCOPE,
    PFW_MOVED_BIND_ID,
    PFW_MOVED_FLOW_IN,
    PFW_MOVED_FLOW_OUT,
    PFW_MOVED_UNCLOSED, /* goes nowhere: the phase says it */
    PFW_MOVED_COUNT
} pfw_moved_member;

/* With only a phase, nothing is put back. */
typedef struct {
    char phase;
    const pfw_json_node *nodes[PFW_MOVED_COUNT];
    uint64_t id_space; /* ids are the file's own in space 0, and made anew in each other */
} pfw_moved_members;

/* On entry the phase is X, i or C. Finds the event's own, and the members that go with it. */
void pfw_moved_members_find(pfw_moved_members *moved, const pfw_members *members);

/* Turns the begin of an async span into its end. */
void pfw_moved_members_end(pfw_moved_members *moved);

/* Whether this argument is to be left out of args. */
bool pfw_moved_members_hold(const pfw_moved_members *moved, const pfw_json_node *argument);

/* Appends the members but for ph, each after a comma. */
void pfw_moved_members_write(const pfw_moved_members *moved, pfw_buffer *out);

#endif
