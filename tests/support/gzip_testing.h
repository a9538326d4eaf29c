/* What the gzip unit tests share. */
#ifndef PFW_TESTS_GZIP_TESTING_H
#define PFW_TESTS_GZIP_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "gzip_packing.h"
#include "gzip_read_back.h"

#include <cmocka.h>

#define BYTES(buffer) pfw_buffer_bytes(&(buffer))

static inline int with_zlib(void **state)
{
    (void)state;
    return setenv("PFW_INFLATE", "zlib", 1);
}

static inline int with_the_fastest(void **state)
{
    (void)state;
    return unsetenv("PFW_INFLATE");
}

#define RUN_ON_BOTH_INFLATERS(tests)                                                               \
    (cmocka_run_group_tests_name("zlib", tests, with_zlib, NULL) +                                 \
     cmocka_run_group_tests_name("fastest", tests, with_the_fastest, NULL))

#endif
