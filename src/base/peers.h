/* Processes that share one job, as the ranks of pfw-mpi do. Rank 0 leads: it alone lists traces,
 * publishes an index and writes an answer. The others wait for its orders. */
#ifndef PFW_BASE_PEERS_H
#define PFW_BASE_PEERS_H

#include "base/wire.h"

/* The first number of an order. */
typedef enum {
    PFW_ORDER_LEAVE,
    PFW_ORDER_BUILD,
    PFW_ORDER_OPEN,
    PFW_ORDER_QUERY,
} pfw_order;

/* Messages between two ranks arrive whole and in order. Both calls wait, and come one at a time
 * from any thread. They do not fail: a transport that loses a rank or a message, or is handed a
 * buffer that has failed, ends the whole job. */
typedef struct pfw_peers {
    unsigned rank;
    unsigned count;
    unsigned count_on_node; /* the ranks that share this one's memory, itself included */
    void (*send)(unsigned to, const pfw_buffer *message);
    void (*receive)(unsigned from, pfw_buffer *message); /* replaces its contents */
    const void **held_run; /* on rank 0: where it notes which of its runs the others have open */
    pfw_bytes order;       /* on a rank that follows: the one in hand, after its first number */
} pfw_peers;

/* Every rank calls this, and comes to hold rank 0's message. */
void pfw_peers_broadcast(const pfw_peers *peers, pfw_buffer *message);

/* How a rank's work ended. A failure that is read fills error. */
void pfw_put_outcome(pfw_buffer *out, pfw_status status, const pfw_error *error);
PFW_MUST_USE pfw_status pfw_get_outcome(pfw_wire *in, pfw_error *error);

/* A string that may be NULL. What is read points into the cursor's bytes. */
void pfw_put_text(pfw_buffer *out, const char *text);
const char *pfw_get_text(pfw_wire *in);

#endif
