/* Runs pfw-import as a child, so that no other program links or loads the readers of other
 * formats. */
#ifndef PFW_INDEX_REFRESH_CONVERTER_H
#define PFW_INDEX_REFRESH_CONVERTER_H

#include "store/conversions.h"
#include "trace/listing.h"

/* Gives the answer, and in *converted the folder that holds its traces; both lie in answer->bytes.
 * A child that has converted in scratch is added to the listing, and lives as long. */
PFW_MUST_USE pfw_status pfw_converter_ask(const pfw_conversion_request *request,
                                          const pfw_trace_folder *folder, pfw_listing *listing,
                                          const pfw_run_options *options, pfw_conversions *answer,
                                          const char **converted, pfw_error *error);

#endif
