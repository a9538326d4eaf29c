/* Who, beside its owner, may read a file of the index. */
#ifndef PFW_STORE_READERS_H
#define PFW_STORE_READERS_H

#include <sys/stat.h>

#include "pfw/common.h"

/* Nobody when zeroed. */
typedef struct {
    enum {
        PFW_NOBODY,
        PFW_ONE_GROUP,
        PFW_EVERYONE
    } scope;
    gid_t group;
} pfw_readers;

/* Leaves those whom the read bits of this mode admit too. */
void pfw_readers_narrow(pfw_readers *readers, mode_t mode, gid_t group);

/* Leaves those who can pass every folder of a real path. */
void pfw_readers_narrow_to_path(pfw_readers *readers, const char *real_path);

/* With an access control list, the mode no longer says who is kept out. */
bool pfw_has_access_list(const char *path);

bool pfw_readers_is_exceeded(pfw_readers readers, const struct stat *status);

/* Whether pfw_readers_admit would let more read it. */
bool pfw_readers_is_unreached(pfw_readers readers, const struct stat *status);

/* All but the owner's bits, if it cannot be known. */
mode_t pfw_umask(void);

/* Opens a private file to the readers, as far as the umask and the file system allow. */
void pfw_readers_admit(pfw_readers readers, int descriptor);

/* Shuts out everyone else. False if that cannot be done, as with another user's file. */
bool pfw_readers_enforce(pfw_readers readers, int descriptor);

#endif
