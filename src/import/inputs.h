/* From the paths of a command line to what is to be converted. */
#ifndef PFW_IMPORT_INPUTS_H
#define PFW_IMPORT_INPUTS_H

#include "base/dictionary.h"
#include "import/formats.h"
#include "trace/overwrite.h"

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_import_input) list;
    pfw_input_set files;
    pfw_dictionary sources;
    pfw_dictionary groups;          /* of CTF folders */
    PFW_ARRAY(size_t) group_inputs; /* by group */
    pfw_arena storage;
    bool keeps_repeats; /* each path to a file is an input */
    /* A search passes over what it cannot read, but for a file that is named as an input is. */
    bool passes_unreadable;
} pfw_import_inputs;

/* Adds a file, or all that is under a folder, in order of name. What is there already is not added
 * again. A path that gives nothing is PFW_BAD_INPUT. */
PFW_MUST_USE pfw_status pfw_import_inputs_add(pfw_import_inputs *inputs, const char *path,
                                              pfw_error *error);
void pfw_import_inputs_free(pfw_import_inputs *inputs);

/* Who can read them all. */
pfw_readers pfw_import_inputs_readers(const pfw_import_inputs *inputs);

#endif
