/* The folder that is imported into. Traces are made in a hidden folder inside it, and move out
 * together. A hidden ledger says which of its traces came from which input, so that an input that
 * is imported again replaces its trace, and no other file is ever replaced. */
#ifndef PFW_IMPORT_DESTINATION_H
#define PFW_IMPORT_DESTINATION_H

#include "base/dictionary.h"
#include "import/files.h"
#include "import/formats.h"

typedef struct {
    const char *trace;
    uint64_t source_hash;
    uint64_t hash;
    const char *staged_by; /* the input's path, if this import made it */
    size_t staged_number;
    bool is_superseded;
} pfw_ledger_entry;

typedef struct {
    const char *folder;
    pfw_path staging;
    size_t existing_length; /* of the start of folder that was there before */
    int lock;
    PFW_ARRAY(pfw_ledger_entry) ledger;
    pfw_dictionary names; /* those in the ledger */
} pfw_destination;

/* Makes the folder if need be. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_destination_open(pfw_destination *destination, const char *folder,
                                             pfw_error *error);

/* Removes what was not published, and the folder itself if it is new and empty. */
void pfw_destination_close(pfw_destination *destination);

/* Where the input with this number is to be converted to, with ending "", or has room to work. */
pfw_path pfw_destination_staged(const pfw_destination *destination, size_t number,
                                const char *ending);

/* Chooses the name of a converted input, and completes its result. */
PFW_MUST_USE pfw_status pfw_destination_enter(pfw_destination *destination, size_t number,
                                              const pfw_import_input *input,
                                              pfw_import_result *result, pfw_error *error);

PFW_MUST_USE pfw_status pfw_destination_publish(pfw_destination *destination, pfw_error *error);

#endif
