/* Compares two fields of each row. Times count in microseconds, as they are printed. */
#ifndef PFW_SCAN_FIELD_COMPARISON_H
#define PFW_SCAN_FIELD_COMPARISON_H

#include "scan/chunk_reader.h"

/* Sets the truth, by row, of a PFW_OP_FIELDS test. */
PFW_MUST_USE pfw_status pfw_compare_fields(pfw_chunk_reader *reader, const pfw_test *test,
                                           pfw_row_set set, unsigned char *truth, pfw_error *error);

#endif
