/* Which rows of a growing run a follower has given. They are the first chunks of each trace, and
 * the rows that equal one which was given from bytes that have since changed or gone. So a hole
 * that is filled, and a trace that is rewritten, renamed or compressed, give no event twice. */
#ifndef PFW_EXEC_FOLLOW_ROWS_H
#define PFW_EXEC_FOLLOW_ROWS_H

#include "base/sort.h"
#include "index/refresh/growth.h"
#include "pfw/selection.h"
#include "scan/consumer.h"

/* Empty when zeroed. */
typedef struct {
    pfw_run *run;
    const pfw_selection *kind; /* all events, or all counter samples */
    PFW_ARRAY(pfw_pair) lost;  /* by the hash of each such row; value is 1 once the offer has it */

    /* The offer in hand. */
    pfw_address_ranges offered;
    PFW_ARRAY(uint64_t) offered_chunks; /* by trace */
    uint64_t offered_bytes;             /* of text, roughly */
    bool has_matches;                   /* among the lost */
    bool has_backlog;                   /* more could have been offered */
} pfw_given_rows;

void pfw_given_rows_free(pfw_given_rows *rows);

/* For the growth's before_loss. Rows that start at this time or later have been in no answer yet,
 * so they are new if they come back. */
PFW_MUST_USE pfw_status pfw_given_rows_note_loss(pfw_given_rows *rows, int64_t unanswered_ns,
                                                 pfw_error *error);

/* Offers the rows that are neither given nor held, up to about this much text. */
PFW_MUST_USE pfw_status pfw_given_rows_offer(pfw_given_rows *rows, uint64_t most_bytes,
                                             pfw_error *error);

/* Counts the offer as given. Another offer, or a poll, withdraws one that was not accepted. */
void pfw_given_rows_accept(pfw_given_rows *rows);

typedef enum {
    PFW_CHUNKS_NEW,     /* not given */
    PFW_CHUNKS_UNSPENT, /* given or offered, and not in a spent extent */
    PFW_CHUNKS_OFFERED,
    PFW_CHUNKS_LOST, /* given, and about to go */
} pfw_chunk_set;

/* Replaces the ranges. */
PFW_MUST_USE pfw_status pfw_given_rows_list(const pfw_given_rows *rows, pfw_chunk_set set,
                                            pfw_address_ranges *ranges, pfw_error *error);

/* Spends the first extents of each trace that are given, and end before this time. */
void pfw_given_rows_spend(const pfw_given_rows *rows, int64_t before_ns);

#endif
