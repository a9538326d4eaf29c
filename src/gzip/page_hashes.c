#include "gzip/page_hashes.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "base/hash.h"

struct pfw_page_hashes {
    atomic_bool differed;
    _Atomic uint64_t hashes[]; /* 0 until the page is read, and odd from then on */
};

pfw_page_hashes *pfw_page_hashes_open(uint64_t file_size)
{
    return calloc(1, sizeof(pfw_page_hashes) + (file_size / PFW_PAGE_BYTES + 1) * sizeof(uint64_t));
}

void pfw_page_hashes_close(pfw_page_hashes *pages)
{
    free(pages);
}

bool pfw_page_hashes_check(pfw_page_hashes *pages, uint64_t offset, pfw_bytes bytes)
{
    for (size_t at = 0; at < bytes.length; at += PFW_PAGE_BYTES) {
        pfw_bytes page = {bytes.data + at, PFW_MIN(bytes.length - at, (size_t)PFW_PAGE_BYTES)};
        _Atomic uint64_t *stored = &pages->hashes[(offset + at) / PFW_PAGE_BYTES];
        uint64_t hash = pfw_hash(page, 0) | 1;
        uint64_t first = 0;

        if (!atomic_compare_exchange_strong(stored, &first, hash) && first != hash) {
            pages->differed = true;
            return false;
        }
    }
    return true;
}

bool pfw_page_hashes_differed(const pfw_page_hashes *pages)
{
    return pages->differed;
}
