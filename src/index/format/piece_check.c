/* Stands alone so that a fuzzer can link its own, and reach the decoders with damaged bytes. */
#include "base/hash.h"
#include "index/format/piece.h"

pfw_status pfw_piece_check(const pfw_extent *extent, pfw_piece piece, const char *data,
                           pfw_error *error)
{
    if (piece.length && pfw_hash((pfw_bytes){data, piece.length}, 0) != piece.hash)
        return pfw_fail_extent(error, extent, "checksum");
    return PFW_OK;
}
