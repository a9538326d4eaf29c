/* The numbered files of a split export: NAME-00001.pfw and so on. They replace an earlier series of
 * that name all at once, and are as private as the run's traces. */
#ifndef PFW_WRITE_SPLIT_H
#define PFW_WRITE_SPLIT_H

#include "base/output_file.h"
#include "pfw/write.h"

typedef struct pfw_split pfw_split;

/* Refuses if a file of that series is an input or, unless forced, is not pfw's own. The output must
 * outlive the split. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_split_open(const pfw_output *output, const pfw_run *run,
                                       pfw_split **split, pfw_error *error);

/* Discards the parts unless they were committed. Accepts NULL. */
void pfw_split_close(pfw_split *split);

/* The caller writes the next part, adds it, and closes it. */
PFW_MUST_USE pfw_status pfw_split_open_part(pfw_split *split, pfw_output_file **part,
                                            pfw_error *error);
PFW_MUST_USE pfw_status pfw_split_add_part(pfw_split *split, pfw_output_file *part,
                                           pfw_error *error);

PFW_MUST_USE pfw_status pfw_split_commit(pfw_split *split, pfw_error *error);

#endif
