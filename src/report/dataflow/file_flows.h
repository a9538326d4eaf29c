/* The operator that follows what is written to files until it is read. */
#ifndef PFW_REPORT_DATAFLOW_FILE_FLOWS_H
#define PFW_REPORT_DATAFLOW_FILE_FLOWS_H

#include "report/reporter.h"

/* The calls that it needs beside reads, writes and copies. */
#define PFW_OPENING_CALLS "open,openat,creat,fopen,freopen"
#define PFW_RENAMING_CALLS "rename,renameat"
#define PFW_LINKING_CALLS "link,symlink"
#define PFW_REMOVING_CALLS "unlink,remove"

/* The second path of a call: a new name, or what openat opens in the folder that is its file. Old
 * releases record no hashes. */
#define PFW_OTHER_PATH                                                                             \
    "coalesce(args.newpath_hash, args.path2_hash, args.pathname_hash, args.newpath, args.path2, "  \
    "args.pathname)"

/* Of the single events that pass the test and the expression. The table has file, writer, reader,
 * bytes and delay, in the order of the first reads, and lasts until the current report returns. */
PFW_MUST_USE pfw_status pfw_follow_files(pfw_reporter *reporter, const pfw_expression *test,
                                         const char *where, pfw_table **flows, pfw_error *error);

#endif
