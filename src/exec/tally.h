/* One measure for every group. Tallies add exactly, so no order of merging can change an answer. */
#ifndef PFW_EXEC_TALLY_H
#define PFW_EXEC_TALLY_H

#include "exec/digest.h"
#include "exec/ledger.h"
#include "exec/request.h"

typedef struct {
    __extension__ pfw_wide sum __attribute__((packed, aligned(8)));
    uint64_t count;
} pfw_sum;

/* Only the arrays that the measure keeps are used, each with an item for every group. */
typedef struct {
    pfw_keeping keeps;
    pfw_type type; /* of its field */
    const pfw_texts *texts;
    PFW_ARRAY(uint64_t) calls;
    PFW_ARRAY(pfw_sum) sums; /* of integer cells; an argument's other cells are in the ledger */
    PFW_ARRAY(pfw_squares) squares;
    PFW_ARRAY(pfw_cell) extremes;
    pfw_ledger ledger;
} pfw_tally;

pfw_tally pfw_tally_start(const pfw_request *request, size_t measure, const pfw_texts *texts);
void pfw_tally_free(pfw_tally *tally);

/* Room for this many groups in all. False if memory is or was short. */
PFW_MUST_USE bool pfw_tally_reserve(pfw_tally *tally, size_t group_count);

/* Events of one call each. Calls need no cells; otherwise a missing cell is skipped. Intervals
 * take their starts as cells, and their durations as more. */
void pfw_tally_add_rows(pfw_tally *tally, const uint32_t *groups, const pfw_cell *cells,
                        const pfw_cell *more, size_t count);

/* What a digest must know to be added, as PFW_KNOWS_* bits. */
unsigned pfw_tally_needs(pfw_keeping keeps);
void pfw_tally_add_digest(pfw_tally *tally, uint32_t group, const pfw_digest *digest);

/* Takes all of from, whose group g is group renumbered[g] of into, where there must be room. */
void pfw_tally_merge(pfw_tally *into, pfw_tally *from, const uint32_t *renumbered);

#endif
