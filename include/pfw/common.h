/* What every part of the API shares. The library neither prints nor exits: a call returns a
 * status and, unless that is PFW_OK or PFW_END, fills the caller's pfw_error. */
#ifndef PFW_COMMON_H
#define PFW_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PFW_VERSION "0.2.0"

#define PFW_API __attribute__((visibility("default")))
#define PFW_MUST_USE __attribute__((warn_unused_result))

typedef enum {
    PFW_OK,
    PFW_END,       /* nothing more to read, or nothing more wanted; not a failure */
    PFW_USAGE,     /* the request is malformed */
    PFW_SYSTEM,    /* the operating system refused */
    PFW_NO_MEMORY, /* an allocation failed */
    PFW_BAD_INPUT, /* a file is not what it must be, or is past a limit */
    PFW_DAMAGED,   /* an index fails its checks */
    PFW_CHANGED,   /* a trace no longer holds the bytes that were indexed */
    PFW_CANCELLED,
} pfw_status;

enum {
    PFW_MESSAGE_SIZE = 2048
};

/* Names the file, the place and the remedy. May quote a trace, so escape it for a terminal. */
typedef struct {
    char message[PFW_MESSAGE_SIZE];
} pfw_error;

/* Borrowed bytes, not terminated. */
typedef struct {
    const char *data;
    size_t length;
} pfw_bytes;

#endif
