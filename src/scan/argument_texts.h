/* One argument's dictionary in one extent, as a list of texts that all threads can read. */
#ifndef PFW_SCAN_ARGUMENT_TEXTS_H
#define PFW_SCAN_ARGUMENT_TEXTS_H

#include "index/format/head.h"
#include "scan/context.h"

/* For one of the scan's columns. NULL if memory is short. */
pfw_text_list *pfw_argument_texts_open(const pfw_scan_context *context, size_t column,
                                       const pfw_extent *extent, const pfw_key *key);
void pfw_argument_texts_close(pfw_text_list *list);

#endif
