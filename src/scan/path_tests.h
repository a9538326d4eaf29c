/* Runs a filter's tests of the field file on the run's paths, each path once, before a scan. */
#ifndef PFW_SCAN_PATH_TESTS_H
#define PFW_SCAN_PATH_TESTS_H

#include "expr/text_test.h"
#include "scan/run_paths.h"

/* Sets the filter's passing_paths, in its storage. */
PFW_MUST_USE pfw_status pfw_test_paths(pfw_filter *filter, const pfw_path_dictionary *dictionary,
                                       const pfw_run *run, pfw_error *error);

#endif
