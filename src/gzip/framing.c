#include "gzip/framing.h"

#include "base/wire.h"
#include "gzip/inflater.h"

enum {
    FLAGS_AT = 3,
    EXTRA_FLAGS_AT = 8,
    SYSTEM_AT = 9,

    HAS_CRC = 0x02,
    HAS_EXTRA = 0x04,
    HAS_NAME = 0x08,
    HAS_COMMENT = 0x10,
    RESERVED_FLAGS = 0xe0,

    SLOWEST_LEVEL = 2,
    FASTEST_LEVEL = 4,
    LAST_KNOWN_SYSTEM = 19, /* zlib on macOS */
    UNKNOWN_SYSTEM = 255,
};

static uint32_t get_little_endian(pfw_wire *in, size_t length)
{
    pfw_bytes bytes = pfw_get_bytes(in, length);
    uint32_t value = 0;

    for (size_t i = 0; i < bytes.length; i++)
        value |= (uint32_t)(unsigned char)bytes.data[i] << (8 * i);
    return value;
}

static void skip_string(pfw_wire *in)
{
    pfw_get_bytes(in, strnlen((const char *)in->at, in->left) + 1);
}

static pfw_header parse_header(pfw_bytes bytes, size_t *length)
{
    pfw_wire in = pfw_wire_over(bytes);
    unsigned flags = bytes.length > FLAGS_AT ? (unsigned char)bytes.data[FLAGS_AT] : 0;
    bool crc_differs = false;

    if (memcmp(bytes.data, PFW_GZIP_MAGIC, PFW_MIN(bytes.length, (size_t)PFW_MAGIC_BYTES)) != 0 ||
        flags & RESERVED_FLAGS)
        return PFW_HEADER_INVALID;

    pfw_get_bytes(&in, PFW_FIXED_HEADER_BYTES);
    if (flags & HAS_EXTRA)
        pfw_get_bytes(&in, get_little_endian(&in, 2));
    if (flags & HAS_NAME)
        skip_string(&in);
    if (flags & HAS_COMMENT)
        skip_string(&in);
    if (flags & HAS_CRC && !in.failed) {
        uint16_t crc = (uint16_t)pfw_crc32(0, (pfw_bytes){bytes.data, bytes.length - in.left});

        crc_differs = get_little_endian(&in, 2) != crc;
    }

    *length = bytes.length - in.left;
    if (in.failed)
        return bytes.length < PFW_MAX_HEADER_BYTES ? PFW_HEADER_SHORT : PFW_HEADER_INVALID;
    return crc_differs ? PFW_HEADER_BAD_CRC : PFW_HEADER_WHOLE;
}

pfw_header pfw_header_read(pfw_source *source, uint64_t offset, uint64_t limit, uint64_t *body)
{
    static const size_t amounts[] = {PFW_FIXED_HEADER_BYTES, PFW_MAX_HEADER_BYTES};
    size_t most = PFW_MIN(limit - offset, (size_t)PFW_MAX_HEADER_BYTES);
    pfw_header header = PFW_HEADER_SHORT;
    size_t length = 0;

    for (size_t i = 0; i < PFW_COUNT_OF(amounts) && header == PFW_HEADER_SHORT; i++) {
        pfw_bytes bytes = pfw_source_view(source, offset, PFW_MIN(amounts[i], most));

        bytes.length = PFW_MIN(bytes.length, most);
        header = parse_header(bytes, &length);
    }
    *body = offset + length;
    return header;
}

bool pfw_header_is_usual(pfw_bytes bytes)
{
    unsigned level = bytes.length > EXTRA_FLAGS_AT ? (unsigned char)bytes.data[EXTRA_FLAGS_AT] : 0;
    unsigned system = bytes.length > SYSTEM_AT ? (unsigned char)bytes.data[SYSTEM_AT] : 0;

    return (level == 0 || level == SLOWEST_LEVEL || level == FASTEST_LEVEL) &&
           (system <= LAST_KNOWN_SYSTEM || system == UNKNOWN_SYSTEM);
}

size_t pfw_trailer_match(pfw_source *source, uint64_t offset, uint32_t crc, uint32_t member_text)
{
    pfw_bytes found = pfw_source_view(source, offset, PFW_TRAILER_BYTES);
    char expected[PFW_TRAILER_BYTES];
    size_t count = 0;

    pfw_store_u64(expected, (uint64_t)member_text << 32 | crc);
    while (count < PFW_MIN(found.length, sizeof expected) && found.data[count] == expected[count])
        count++;
    return count;
}

uint32_t pfw_trailer_length(pfw_source *source, uint64_t end)
{
    pfw_wire in = pfw_wire_over(pfw_source_view(source, end - 4, 4));

    return get_little_endian(&in, 4);
}

bool pfw_source_is_gzip(pfw_source *source)
{
    pfw_bytes head = pfw_source_view(source, pfw_source_skip_zeros(source, 0), PFW_MAGIC_BYTES);

    /* No text begins in either way. One that begins with a newline has given a line already. */
    return head.length && head.data[0] != '\n' &&
           (head.data[0] == PFW_GZIP_MAGIC[0] ||
            pfw_bytes_starts_with(pfw_bytes_after(head, 1), &PFW_GZIP_MAGIC[1]));
}
