/* The loops that run over every value of a column, in one version for each instruction set. The
 * portable one is the reference. */
#ifndef PFW_BASE_INTEGERS_H
#define PFW_BASE_INTEGERS_H

#include "base/bytes.h"

enum {
    PFW_INTEGER_STEP = 8,  /* unpack writes whole steps of this many values */
    PFW_WIDEST_UNPACK = 25 /* so that a value at any bit lies in four bytes */
};

/* For a function of plain loops: the compiler makes a second version with AVX2, and the loader
 * chooses. ThreadSanitizer is not ready that early. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define PFW_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define PFW_VECTORISED
#endif

/* Both ends included. Empty when least > most. */
typedef struct {
    int64_t least;
    int64_t most;
} pfw_bounds;

#define PFW_NO_BOUNDS ((pfw_bounds){INT64_MAX, INT64_MIN})

static inline void pfw_bounds_add(pfw_bounds *into, pfw_bounds more)
{
    into->least = PFW_MIN(into->least, more.least);
    into->most = PFW_MAX(into->most, more.most);
}

/* Sums and products wrap. A range is not empty. */
typedef struct {
    /* Sets each value to base + factor * its width bits, which are packed from the lowest bit of
     * the first byte on. May read 32 bytes past them. */
    void (*unpack)(const unsigned char *bits, unsigned width, size_t count, uint32_t factor,
                   int64_t base, int64_t *values);
    pfw_bounds (*bounds)(const int64_t *values, size_t count);
    bool (*are_within)(const int64_t *values, size_t count, pfw_bounds range);
    /* Sets each mark to inside if its value is in the range, and else to outside. */
    void (*mark)(const int64_t *values, size_t count, pfw_bounds range, unsigned char inside,
                 unsigned char outside, unsigned char *marks);
} pfw_integer_kernels;

/* The best for this processor, unless $PFW_PARSER asks for portable code. */
const pfw_integer_kernels *pfw_integer_kernels_choose(void);

extern const pfw_integer_kernels PFW_PORTABLE_INTEGERS;

/* NULL if this processor lacks them. */
const pfw_integer_kernels *pfw_integer_kernels_avx2(void);
const pfw_integer_kernels *pfw_integer_kernels_neon(void);

#endif
