/* The derived sets of a store. A manifest names them only by its fingerprint, with which their file
 * names begin. So a set is published without a new manifest, which could undo another writer's. */
#ifndef PFW_STORE_SETS_H
#define PFW_STORE_SETS_H

#include "store/set_file.h"
#include "store/store.h"

/* *file is NULL if the location has no such set, or none that this user can read. */
PFW_MUST_USE pfw_status pfw_store_open_set(pfw_store *store, pfw_location location,
                                           const pfw_file_name *name, pfw_set_file **file,
                                           pfw_error *error);

/* A set that is being written, under a temporary name. Idle when zeroed. */
typedef struct {
    pfw_folder folder;
    pfw_file_name temporary; /* empty when idle */
} pfw_pending_set;

/* Starts a set, in scratch if no file can be made. NULL if memory is short. */
pfw_set_file *pfw_store_create_set(pfw_store *store, pfw_location location,
                                   const pfw_file_name *name, pfw_pending_set *pending);

/* Gives a finished set its name, if the manifest in the index's folder still has its fingerprint.
 * That is another folder where a user's cache adds to an index beside the traces. No more can read
 * it than these readers, and than can read that manifest. */
PFW_MUST_USE pfw_status pfw_pending_set_publish(const pfw_pending_set *pending,
                                                const pfw_set_file *file, const pfw_file_name *name,
                                                const char *index_path, pfw_readers readers,
                                                pfw_error *error);

/* Removes the file unless it has been published. The set stays readable. */
void pfw_pending_set_close(pfw_pending_set *pending);

/* Checks a location's sets of one run, a quick audit only their roots, and adds their sizes to
 * *bytes. */
PFW_MUST_USE pfw_status pfw_store_audit_sets(pfw_store *store, pfw_location location,
                                             uint64_t fingerprint, bool is_quick, uint64_t *bytes,
                                             pfw_error *error);

/* Removes all of a location's sets. False if some stay. */
bool pfw_store_remove_sets(pfw_store *store, pfw_location location);

#endif
