/* The members of a Chrome event, and the arguments that it gets. */
#ifndef PFW_IMPORT_CHROME_MEMBERS_H
#define PFW_IMPORT_CHROME_MEMBERS_H

#include "base/json.h"

typedef enum {
    PFW_CHROME_PH,
    PFW_CHROME_NAME,
    PFW_CHROME_CAT,
    PFW_CHROME_PID,
    PFW_CHROME_TID,
    PFW_CHROME_TS,
    PFW_CHROME_DUR,
    PFW_CHROME_ARGS,
    /* The rest move into args. */
    PFW_CHROME_ID,
    PFW_CHROME_ID2,
    PFW_CHROME_SCOPE,
    PFW_CHROME_TDUR,
    PFW_CHROME_BIND_ID,
    PFW_CHROME_FLOW_IN,
    PFW_CHROME_FLOW_OUT,
    PFW_CHROME_BP,
    PFW_CHROME_INSTANT_SCOPE,
    PFW_CHROME_MEMBER_COUNT,
} pfw_chrome_member;

/* Valid until the next scan. A member that is absent or null has no node. */
typedef struct {
    const pfw_json_node *nodes[PFW_CHROME_MEMBER_COUNT];
} pfw_chrome_members;

pfw_chrome_members pfw_chrome_members_find(const pfw_json *json);

/* Appends, on one line, the members of args, and then those of the event that a trace has no other
 * place for. */
void pfw_chrome_write_arguments(pfw_buffer *out, const pfw_json *json,
                                const pfw_chrome_members *members, char phase);

/* Appends one member of a scanned object, after a comma if out is not empty. */
void pfw_chrome_write_member(pfw_buffer *out, const pfw_json_node *node);

#endif
