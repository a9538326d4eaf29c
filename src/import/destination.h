/* The folder that is imported into. Traces are made in a hidden folder inside it, and move out
 * together. A hidden manifest says which of its traces came from which input, so that an input that
 * is imported again replaces its trace, and no other file is replaced. */
#ifndef PFW_IMPORT_DESTINATION_H
#define PFW_IMPORT_DESTINATION_H

#include "base/dictionary.h"
#include "base/number_map.h"
#include "import/files.h"
#include "import/inputs.h"

typedef struct {
    const char *trace;
    uint64_t source_hash;
    uint64_t hash;
    /* The manifest is written before the traces, so a kill can leave either of these two. */
    uint64_t file_hash;     /* 0 in a manifest of release 0.1.0 */
    uint64_t replaced_hash; /* of the file that had the name before, or 0 */
    uint64_t starts_hash;   /* of the file, once it was needed; else 0 */
    bool is_changed;        /* the file is neither of them */
    const char *staged_by;  /* the input's path, if this import made it */
    size_t staged_number;
    bool is_superseded;
} pfw_import_entry;

typedef struct {
    const char *folder;
    const pfw_import_options *options;
    const pfw_import_inputs *inputs;
    pfw_readers readers; /* of all the inputs */
    pfw_path staging;
    size_t existing_length; /* of the start of folder that was there before */
    int lock;
    PFW_ARRAY(pfw_import_entry) manifest;
    size_t release_0_1_count;   /* no entry past so many is of release 0.1.0 */
    pfw_dictionary names;       /* those in the manifest */
    pfw_number_map name_counts; /* by stem: how many of its numbered names are known to be taken */
    pfw_number_map staged;      /* by hash: the place in the manifest, from 1 */
    /* The stored entry at place N has links 2N + 1, for its hash, and 2N + 2, for its source hash.
     * Those with equal hashes form a chain, which 0 ends. */
    pfw_number_map last_links; /* by either hash */
    PFW_ARRAY(uint32_t) previous_links;
} pfw_destination;

/* Makes the folder if need be. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_destination_open(pfw_destination *destination,
                                             const pfw_import_options *options,
                                             const pfw_import_inputs *inputs, pfw_error *error);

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
