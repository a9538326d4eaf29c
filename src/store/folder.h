/* An index folder and the names of its files. No call follows a symbolic link in or out of it. */
#ifndef PFW_STORE_FOLDER_H
#define PFW_STORE_FOLDER_H

#include <sys/stat.h>

#include "pfw/common.h"

#define PFW_MANIFEST_NAME "manifest.json"
#define PFW_SEGMENT_ENDING ".seg"
#define PFW_KV_ENDING ".mdb"
#define PFW_SET_ENDING ".set"
#define PFW_TEMPORARY_ENDING ".tmp" /* a manifest or a derived set before its rename */

typedef struct {
    const char *path;
    int descriptor; /* -1 when closed */
} pfw_folder;

/* MACHINE-PROCESS-RANDOM and an ending: unique, and it tells whether its writer still runs. But a
 * derived set is FINGERPRINT-NAME.set, so that it is found without being listed. */
typedef struct {
    char text[40];
} pfw_file_name;

/* PFW_END if there is none. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_folder_open(pfw_folder *folder, const char *path, pfw_error *error);
void pfw_folder_close(pfw_folder *folder);

/* Opens a file for reading. PFW_END if there is none; PFW_DAMAGED if it is no regular file. */
PFW_MUST_USE pfw_status pfw_folder_read(const pfw_folder *folder, const char *name, int *descriptor,
                                        struct stat *status, pfw_error *error);

/* Creates a private file under a new name. */
PFW_MUST_USE pfw_status pfw_folder_create(const pfw_folder *folder, const char *ending,
                                          pfw_file_name *name, int *descriptor, pfw_error *error);

/* Visits the manifest, segments, tables, derived sets and temporary files, and nothing else that
 * the folder may hold. */
typedef pfw_status pfw_file_visitor(void *context, const char *name, const struct stat *status,
                                    pfw_error *error);
PFW_MUST_USE pfw_status pfw_folder_visit(const pfw_folder *folder, pfw_file_visitor *visit,
                                         void *context, pfw_error *error);

bool pfw_file_name_is_valid(const char *name, const char *ending);

pfw_file_name pfw_set_file_name(uint64_t fingerprint, const char *set_name);

/* Whether it is the name of a derived set, and of which run. */
bool pfw_file_is_set(const char *name, uint64_t *fingerprint);

/* Whether the writer of a file can no longer publish it. */
bool pfw_file_is_abandoned(const char *name, const struct stat *status);

#endif
