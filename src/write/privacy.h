/* A file or folder whose name pfw chooses is as private as the inputs that it is made from. As for
 * cp and gzip, it is the inputs' own modes that count. */
#ifndef PFW_WRITE_PRIVACY_H
#define PFW_WRITE_PRIVACY_H

#include "base/output_file.h"
#include "pfw/run.h"
#include "store/readers.h"

/* Before any input has narrowed it. */
#define PFW_PUBLIC ((pfw_readers){.scope = PFW_EVERYONE})

/* Leaves those who can read this input too, if it exists. */
void pfw_privacy_inherit(pfw_readers *readers, const char *input);

/* Those who can read all of the run's traces. */
PFW_MUST_USE pfw_status pfw_privacy_of_run(const pfw_run *run, pfw_readers *readers,
                                           pfw_error *error);

/* As pfw_output_file_open_limited. */
PFW_MUST_USE pfw_status pfw_privacy_open_file(pfw_readers readers, const char *path,
                                              pfw_output_file **file, pfw_error *error);

/* As mkdir. */
int pfw_privacy_make_folder(pfw_readers readers, const char *path);

#endif
