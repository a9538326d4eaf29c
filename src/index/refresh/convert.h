/* Puts traces in the place of a run's inputs of other formats. Where none has changed, that costs
 * a stat for each file and the reading of one record. */
#ifndef PFW_INDEX_REFRESH_CONVERT_H
#define PFW_INDEX_REFRESH_CONVERT_H

#include "store/conversions.h"
#include "trace/listing.h"

/* For a listing that has been walked. It converts the files named outright, and the contents of a
 * folder that holds no trace. If it sets *has_converted, the trace folders have changed and may
 * have moved; new ones come last. */
PFW_MUST_USE pfw_status pfw_listing_convert(pfw_listing *listing, const pfw_run_options *options,
                                            pfw_conversion_mode mode, bool *has_converted,
                                            pfw_error *error);

#endif
