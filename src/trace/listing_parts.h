/* The steps behind listing.h. */
#ifndef PFW_TRACE_LISTING_PARTS_H
#define PFW_TRACE_LISTING_PARTS_H

#include "base/dictionary.h"
#include "trace/listing.h"

static inline pfw_identity pfw_identity_of(const struct stat *status)
{
    return (pfw_identity){status->st_dev, status->st_ino};
}

/* Adds to a set, and says whether it was new there. False if memory is short. */
bool pfw_identity_add(pfw_dictionary *set, pfw_identity identity, bool *is_new);

/* The folder to use when no path is given. It lives in storage, or longer. */
PFW_MUST_USE pfw_status pfw_listing_default(pfw_arena *storage, const char **path,
                                            pfw_error *error);

/* Adds the traces under a trace folder, in any order. */
PFW_MUST_USE pfw_status pfw_listing_walk(pfw_listing *listing, pfw_trace_folder *folder,
                                         const pfw_run_options *options, pfw_error *error);

/* index-format/catalog.md has the first three values. */
typedef enum {
    PFW_PLAIN_HOLDS_GZIP,
    PFW_GZIP_HOLDS_PLAIN,
    PFW_TWINS_DIFFER,
    PFW_TWIN_UNREADABLE,
} pfw_twin_relation;

typedef struct {
    const pfw_trace_folder *folder;
    pfw_listed_file *file;
} pfw_twin;

typedef struct {
    pfw_twin plain;
    pfw_twin gzip;

    pfw_twin_relation relation;
    bool reads_gzip;
    int cause;    /* errno of the other one, if it is unreadable; 0 if it shrank meanwhile */
    uint64_t key; /* for the one that is read */
} pfw_twins;

/* Fills in all but the first two members of each pair. */
PFW_MUST_USE pfw_status pfw_twins_compare(pfw_twins *pairs, size_t count,
                                          const pfw_listing *listing,
                                          const pfw_run_options *options,
                                          const pfw_twin_cache *cache, pfw_error *error);

/* Sorts each trace folder's files, and sees to it that no event counts twice. */
PFW_MUST_USE pfw_status pfw_listing_deduplicate(pfw_listing *listing,
                                                const pfw_run_options *options,
                                                const pfw_twin_cache *cache, pfw_error *error);

#endif
