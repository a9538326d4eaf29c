/* Any bytes as a chunk: every fast parser agrees with the general scanner. */
#include <stdlib.h>

#include "../support/parser_agreement.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t rows;

    if (disagreeing_parser((pfw_bytes){(const char *)data, size}, &rows))
        abort();
    return 0;
}
