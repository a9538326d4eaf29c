/* One index for several processes. Rank 0 alone looks at the traces and decides; the others are
 * sent records, and reach the segments through the file system that all share. */
#ifndef PFW_INDEX_REFRESH_TEAM_H
#define PFW_INDEX_REFRESH_TEAM_H

#include "base/peers.h"
#include "index/refresh/homes.h"

/* As pfw_slots_build into how's edition, which comes to hold the segments of every rank. */
PFW_MUST_USE pfw_status pfw_team_build(pfw_sidecar *sidecar, pfw_slots *slots,
                                       const pfw_compaction *how, const pfw_build_target *target,
                                       pfw_error *error);

/* Makes every rank hold this index, unless that has been tried. If it cannot be, gives one notice
 * and returns false. */
bool pfw_team_share(pfw_index *index);

/* On the other ranks, for the order in hand. The second is their pfw_index_open. */
void pfw_team_serve_build(const pfw_run_options *options);
PFW_MUST_USE pfw_status pfw_team_join(pfw_index *index, const pfw_run_options *options,
                                      pfw_error *error);

/* What both orders are made of. Texts that are read point into the cursor's bytes. */

void pfw_team_put_place(pfw_buffer *out, const pfw_sidecar *sidecar);
pfw_sidecar pfw_team_get_place(pfw_wire *in, pfw_home *home, const pfw_run_options *options);

typedef PFW_ARRAY(pfw_trace_record) pfw_records;

/* Records in any state, with the labels of their segments and of any others that are given. Takes
 * the records' array. A record in scratch is PFW_SYSTEM. */
PFW_MUST_USE pfw_status pfw_team_put_records(pfw_buffer *out, const pfw_sidecar *sidecar,
                                             pfw_records records, const pfw_segments *others,
                                             pfw_error *error);

/* Opens the segments in the sidecar's store. Free the catalog after a failure too. */
PFW_MUST_USE pfw_status pfw_team_get_records(pfw_wire *in, pfw_sidecar *sidecar,
                                             pfw_catalog *catalog, pfw_error *error);

#endif
