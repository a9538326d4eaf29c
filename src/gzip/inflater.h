/* Inflates one deflate block at a time, with ISA-L or zlib. */
#ifndef PFW_GZIP_INFLATER_H
#define PFW_GZIP_INFLATER_H

#include "base/buffer.h"

/* How far back deflate can refer. */
enum {
    PFW_WINDOW_BYTES = 32 << 10
};

typedef enum {
    PFW_INFLATE_GOING, /* the input or the room ran out */
    PFW_INFLATE_BLOCK_END,
    PFW_INFLATE_BROKEN, /* from ISA-L, it means only that zlib must read the block */
    PFW_INFLATE_NO_MEMORY,
} pfw_inflate_result;

typedef struct {
    pfw_bytes input; /* both below 4 GiB */
    char *out;
    size_t room;

    /* The results, which start at 0. */
    size_t consumed;
    size_t made;
    unsigned spare_bits; /* at a block's end: those consumed that lie past it */
} pfw_inflation;

typedef struct {
    const char *name;
    void *(*open)(void); /* NULL if memory is short */
    void (*close)(void *state);
    /* Begins a block whose first bits, 1 to 8 of them, are given. False if memory is short. */
    bool (*start)(void *state, unsigned bits, unsigned bit_count, pfw_bytes window);
    pfw_inflate_result (*run)(void *state, pfw_inflation *step);
} pfw_inflater_methods;

/* Closed when zeroed. */
typedef struct {
    const pfw_inflater_methods *methods;
    void *state;
} pfw_inflater;

/* zlib is the reference: it alone says exactly what text a cut or broken block holds. */
extern const pfw_inflater_methods pfw_zlib_methods;
extern const pfw_inflater_methods pfw_isal_methods;
extern const pfw_inflater_methods pfw_isal_buffered_methods;

/* False if memory is short. */
bool pfw_inflater_open(pfw_inflater *inflater, const pfw_inflater_methods *methods);
void pfw_inflater_close(pfw_inflater *inflater);

/* Opens the one that PFW_INFLATE names, or else the fastest that passes a self-test. */
PFW_MUST_USE pfw_status pfw_inflater_choose(pfw_inflater *inflater, pfw_error *error);

/* Continues gzip's CRC-32, which starts at 0. */
uint32_t pfw_crc32(uint32_t crc, pfw_bytes bytes);

#endif
