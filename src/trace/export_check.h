/* Knows pfw's exports by their contents, for a file that lacks the mark (base/output_mark.h): a
 * copy, or an export of pfw 0.1.0. */
#ifndef PFW_TRACE_EXPORT_CHECK_H
#define PFW_TRACE_EXPORT_CHECK_H

#include "pfw/common.h"

/* How a Chrome export of nanoseconds begins. */
#define PFW_REBASED_CHROME_HEAD "{\"exportedBy\":\"pfw\",\"baseTimeNanoseconds\":"

/* The last record of an export in DFTracer's format is a CM record of this name. Its value is the
 * length of the text before it. */
#define PFW_EXPORT_BYTES_KEY "pfw_export_bytes"

/* Whether a plain or gzip file is one export from its first line to its last. Only a file that
 * begins as an export is read to its end. */
bool pfw_is_whole_export(const char *path);

/* Whether its first line is a metadata record as trace/writer.h spells it. */
bool pfw_begins_with_written_metadata(const char *path);

#endif
