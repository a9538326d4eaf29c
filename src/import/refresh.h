/* Brings up to date the traces that an index location keeps for inputs of other formats. */
#ifndef PFW_IMPORT_REFRESH_H
#define PFW_IMPORT_REFRESH_H

#include "base/arena.h"
#include "import/options.h"
#include "store/conversions.h"

/* Converts the request's inputs that are new or changed into the absolute folder converted, and
 * lists them all in order of name. An input that cannot be converted is listed with the cause. The
 * texts go into storage. It makes the request's trace folder the current one, and may fork. */
PFW_MUST_USE pfw_status pfw_import_refresh(const pfw_conversion_request *request,
                                           const char *converted, const pfw_import_options *options,
                                           pfw_arena *storage, pfw_conversions *answer,
                                           pfw_error *error);

#endif
