#include "gzip/inflater.h"

#include <stdlib.h>

#ifdef PFW_WITH_ISAL
#include <isa-l/crc.h>
#define CRC32 crc32_gzip_refl
#else
#include <zlib.h>
#define CRC32 crc32_z
#endif

/* The fastest first. */
static const pfw_inflater_methods *const FAST_METHODS[] = {
#ifdef PFW_WITH_ISAL
    &pfw_isal_methods,
    &pfw_isal_buffered_methods,
#endif
    NULL,
};

uint32_t pfw_crc32(uint32_t crc, pfw_bytes bytes)
{
    return (uint32_t)CRC32(crc, (const unsigned char *)bytes.data, bytes.length);
}

bool pfw_inflater_open(pfw_inflater *inflater, const pfw_inflater_methods *methods)
{
    void *state = methods->open();

    *inflater = (pfw_inflater){state ? methods : NULL, state};
    return state != NULL;
}

void pfw_inflater_close(pfw_inflater *inflater)
{
    if (inflater->methods)
        inflater->methods->close(inflater->state);
    *inflater = (pfw_inflater){0};
}

/* Some releases of ISA-L forget how many bits they had read ahead when a block ends. */
static bool finds_block_end(const pfw_inflater *inflater)
{
    /* 30 bits with fixed codes, not final: "d", and then 3 bytes from 4 back. Filler follows. */
    enum {
        FIRST_BYTE = 0x4a,
        BITS_AFTER_IT = 22
    };
    char text[8];
    pfw_inflation step = {.input = PFW_LITERAL("\x01\x62\x00 and filler"), text, sizeof text};

    return inflater->methods->start(inflater->state, FIRST_BYTE, 8, PFW_LITERAL("abc")) &&
           inflater->methods->run(inflater->state, &step) == PFW_INFLATE_BLOCK_END &&
           pfw_bytes_is((pfw_bytes){text, step.made}, "dabc") &&
           step.consumed * 8 - step.spare_bits == BITS_AFTER_IT;
}

pfw_status pfw_inflater_choose(pfw_inflater *inflater, pfw_error *error)
{
    const char *wanted = getenv("PFW_INFLATE");
    bool is_free = !wanted || !*wanted;
    bool wants_zlib = !is_free && strcmp(wanted, "zlib") == 0;

    if (!is_free && !wants_zlib && strcmp(wanted, "isal") != 0)
        return pfw_fail(error, PFW_USAGE, "PFW_INFLATE is '%s'; it can be zlib or isal", wanted);

    for (size_t at = 0; FAST_METHODS[at] && !wants_zlib; at++) {
        if (!pfw_inflater_open(inflater, FAST_METHODS[at]))
            return pfw_fail_memory(error);
        if (finds_block_end(inflater))
            return PFW_OK;
        pfw_inflater_close(inflater);
    }
    if (!is_free && !wants_zlib)
        return pfw_fail(error, PFW_USAGE, "PFW_INFLATE is isal, but %s",
                        FAST_METHODS[0] ? "this ISA-L fails its self-test"
                                        : "pfw was built without ISA-L");
    return pfw_inflater_open(inflater, &pfw_zlib_methods) ? PFW_OK : pfw_fail_memory(error);
}
