/* Makes sure that all reads of a file see the same bytes. Some bytes are read twice, such as to be
 * decoded and to be hashed, and a writer may fill a hole in between. The index would then describe
 * the old bytes under the hash of the new, and never be found stale. */
#ifndef PFW_GZIP_PAGE_HASHES_H
#define PFW_GZIP_PAGE_HASHES_H

#include "pfw/common.h"

/* Few calls to read, and still in the cache when it is inflated. */
enum {
    PFW_PAGE_BYTES = 256 << 10
};

/* Safe on any thread. */
typedef struct pfw_page_hashes pfw_page_hashes;

/* NULL if memory is short. */
pfw_page_hashes *pfw_page_hashes_open(uint64_t file_size);
void pfw_page_hashes_close(pfw_page_hashes *pages);

/* Whether these whole pages are as they were when first read. The file's last may be short. */
bool pfw_page_hashes_check(pfw_page_hashes *pages, uint64_t offset, pfw_bytes bytes);

/* Whether any check has failed. */
bool pfw_page_hashes_differed(const pfw_page_hashes *pages);

#endif
