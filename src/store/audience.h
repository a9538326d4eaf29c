/* Who, beside its owner, may read a file of the index. */
#ifndef PFW_STORE_AUDIENCE_H
#define PFW_STORE_AUDIENCE_H

#include <sys/stat.h>

#include "pfw/common.h"

/* Nobody when zeroed. */
typedef struct {
    enum {
        PFW_NOBODY,
        PFW_ONE_GROUP,
        PFW_EVERYONE
    } reach;
    gid_t group;
} pfw_audience;

/* Leaves those whom the read bits of this mode admit too. */
void pfw_audience_narrow(pfw_audience *audience, mode_t mode, gid_t group);

/* Leaves those who can pass every folder of a real path. */
void pfw_audience_narrow_to_path(pfw_audience *audience, const char *real_path);

/* With an access control list, the mode no longer says who is kept out. */
bool pfw_has_access_list(const char *path);

bool pfw_audience_is_exceeded(pfw_audience audience, const struct stat *status);

/* Whether pfw_audience_admit would let more read it. */
bool pfw_audience_is_unreached(pfw_audience audience, const struct stat *status);

/* All but the owner's bits, if it cannot be known. */
mode_t pfw_umask(void);

/* Opens a private file to the audience, as far as the umask and the file system allow. */
void pfw_audience_admit(pfw_audience audience, int descriptor);

/* Shuts out everyone else. False if that cannot be done, as with another user's file. */
bool pfw_audience_enforce(pfw_audience audience, int descriptor);

#endif
