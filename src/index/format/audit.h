/* Checks a stored extent without answering anything from it. */
#ifndef PFW_INDEX_FORMAT_AUDIT_H
#define PFW_INDEX_FORMAT_AUDIT_H

#include "index/format/record.h"

/* Reads and checks every byte of an extent, and adds the sizes of its parts to state. With
 * is_quick, reads only enough for the sizes. */
PFW_MUST_USE pfw_status pfw_extent_audit(const pfw_extent *extent, bool is_quick,
                                         pfw_index_state *state, pfw_error *error);

#endif
