#include "base/peers.h"

void pfw_peers_broadcast(const pfw_peers *peers, pfw_buffer *message)
{
    /* In each round, the ranks that have the message double. */
    for (unsigned holders = 1; holders < peers->count; holders *= 2) {
        if (peers->rank < holders && peers->rank + holders < peers->count)
            peers->send(peers->rank + holders, message);
        else if (peers->rank >= holders && peers->rank - holders < holders)
            peers->receive(peers->rank - holders, message);
    }
}

void pfw_put_text(pfw_buffer *out, const char *text)
{
    pfw_put_string(out, (pfw_bytes){text, text ? strlen(text) + 1 : 0});
}

const char *pfw_get_text(pfw_wire *in)
{
    pfw_bytes text = pfw_get_string(in);

    if (text.length && text.data[text.length - 1] != '\0')
        pfw_wire_fail(in);
    return text.length && !in->failed ? text.data : NULL;
}

void pfw_put_outcome(pfw_buffer *out, pfw_status status, const pfw_error *error)
{
    bool has_failed = status != PFW_OK && status != PFW_END;

    pfw_put_unsigned(out, has_failed ? status : PFW_OK);
    pfw_put_text(out, has_failed ? error->message : NULL);
}

pfw_status pfw_get_outcome(pfw_wire *in, pfw_error *error)
{
    pfw_status status = (pfw_status)pfw_get_unsigned(in);
    const char *message = pfw_get_text(in);

    return message ? pfw_fail(error, status, "%s", message) : PFW_OK;
}
