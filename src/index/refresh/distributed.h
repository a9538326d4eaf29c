/* One index for several processes. Rank 0 alone looks at the traces and decides; the others are
 * sent records, and reach the segments through the file system that all share. */
#ifndef PFW_INDEX_REFRESH_DISTRIBUTED_H
#define PFW_INDEX_REFRESH_DISTRIBUTED_H

#include "base/peers.h"
#include "index/refresh/folders.h"

/* As pfw_trace_entries_build into how's transaction, which comes to hold the segments of every
 * rank. */
PFW_MUST_USE pfw_status pfw_distributed_build(pfw_folder_index *folder_index,
                                              pfw_trace_entries *entries, const pfw_compaction *how,
                                              const pfw_build_target *target, pfw_error *error);

/* Makes every rank hold this index, unless that has been tried. If it cannot be, gives one notice
 * and returns false. */
bool pfw_index_broadcast(pfw_index *index);

/* On the other ranks, for the current order. The second is their pfw_index_open. */
void pfw_distributed_serve_build(const pfw_run_options *options);
PFW_MUST_USE pfw_status pfw_index_receive(pfw_index *index, const pfw_run_options *options,
                                          pfw_error *error);

/* What both orders are made of. Texts that are read point into the cursor's bytes. */

void pfw_distributed_put_place(pfw_buffer *out, const pfw_folder_index *folder_index);
pfw_folder_index pfw_distributed_get_place(pfw_wire *in, pfw_trace_folder *folder,
                                           const pfw_run_options *options);

typedef PFW_ARRAY(pfw_trace_record) pfw_records;

/* Records in any state, with the labels of their segments and of any others that are given. Takes
 * the records' array. A record in scratch is PFW_SYSTEM. */
PFW_MUST_USE pfw_status pfw_distributed_put_records(pfw_buffer *out,
                                                    const pfw_folder_index *folder_index,
                                                    pfw_records records, const pfw_segments *others,
                                                    pfw_error *error);

/* Opens the segments in the folder index's store. Free the catalog after a failure too. */
PFW_MUST_USE pfw_status pfw_distributed_get_records(pfw_wire *in, pfw_folder_index *folder_index,
                                                    pfw_catalog *catalog, pfw_error *error);

#endif
