/* The table follows posix.cpp and stdio.cpp in core/brahma of DFTracer 2.2. */
#include "context/offsets_calls.h"

#include "base/bytes.h"
#include "base/error.h"
#include "trace/calls.h"

static const struct {
    pfw_effect effect;
    const char *names;
} EFFECTS[] = {
    {PFW_EFFECT_TRANSFER_AT, "pread,pwrite,preadv,pwritev"},
    {PFW_EFFECT_OPEN, "open,openat,creat,opendir,fopen"},
    {PFW_EFFECT_CLOSE, "close,closedir,fclose"},
    {PFW_EFFECT_TELL, "lseek,ftell,ftello"},
    {PFW_EFFECT_SEEK, "fseek,fseeko"},
    {PFW_EFFECT_REWIND, "rewind"},
    {PFW_EFFECT_MOVE, "fsetpos,ungetc"},
    {PFW_EFFECT_OPEN_STREAM_OF_DESCRIPTOR, "fdopen"},
    {PFW_EFFECT_SHARE, "fileno"},
    {PFW_EFFECT_LOSE, "dup,dup2,dup3,freopen"},
    {PFW_EFFECT_CONTROL, "fcntl"},
    {PFW_EFFECT_FORK, "fork,vfork"},
};

static pfw_effect effect_of(pfw_bytes name, pfw_call_kind kind)
{
    for (size_t at = 0; at < PFW_COUNT_OF(EFFECTS); at++) {
        if (pfw_call_is_among(name, EFFECTS[at].names))
            return EFFECTS[at].effect;
    }
    if (kind == PFW_CALL_COPY)
        return PFW_EFFECT_COPY;
    return kind == PFW_CALL_READ || kind == PFW_CALL_WRITE ? PFW_EFFECT_TRANSFER : PFW_EFFECT_NONE;
}

pfw_file_call pfw_file_call_of(pfw_bytes cat, pfw_bytes name, bool is_aggregated)
{
    if (pfw_bytes_is(cat, "dftracer") && pfw_bytes_is(name, "start") && !is_aggregated)
        return (pfw_file_call){.effect = PFW_EFFECT_START};
    if (!pfw_bytes_is(cat, "POSIX") && !pfw_bytes_is(cat, "STDIO"))
        return (pfw_file_call){.effect = PFW_EFFECT_NONE};

    pfw_call_type type = pfw_call_type_of(cat, name);
    pfw_effect effect = effect_of(name, type.kind);

    /* Nearly every fcntl takes a lock or reads a flag. */
    if (is_aggregated && effect != PFW_EFFECT_NONE)
        effect = effect == PFW_EFFECT_CONTROL ? PFW_EFFECT_NONE : PFW_EFFECT_HIDE;
    return (pfw_file_call){effect, pfw_bytes_is(cat, "STDIO"), type.kind == PFW_CALL_WRITE,
                           type.transfer == PFW_TRANSFER_ITEMS};
}
