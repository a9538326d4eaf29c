/* What a run and its pfw-import say to each other over a socket. */
#include <errno.h>
#include <sys/socket.h>

#include "base/peers.h"
#include "store/conversions.h"

enum {
    MOST_MESSAGE_BYTES = 256 << 20
};

void pfw_conversion_request_put(pfw_buffer *out, const pfw_conversion_request *request)
{
    pfw_put_string(out, PFW_LITERAL(PFW_CONVERTER_VERSION));
    pfw_put_unsigned(out, request->mode);
    pfw_put_text(out, request->trace_folder);
    pfw_put_text(out, request->location);
    pfw_put_fixed(out, request->key);
    pfw_put_fixed(out, request->fingerprint);
    pfw_put_unsigned(out, request->threads);
    pfw_put_unsigned(out, request->force);
    pfw_put_unsigned(out, request->names.count);
    for (size_t at = 0; at < request->names.count; at++)
        pfw_put_text(out, request->names.items[at]);
}

bool pfw_conversion_request_get(pfw_wire *in, pfw_conversion_request *request)
{
    if (!pfw_bytes_is(pfw_get_string(in), PFW_CONVERTER_VERSION))
        return false;
    request->mode = (pfw_conversion_mode)pfw_get_unsigned(in);
    request->trace_folder = pfw_get_text(in);
    request->location = pfw_get_text(in);
    request->key = pfw_get_fixed(in);
    request->fingerprint = pfw_get_fixed(in);
    request->threads = (unsigned)pfw_get_unsigned(in);
    request->force = pfw_get_unsigned(in);
    for (size_t left = pfw_get_count(in); left; left--) {
        if (!PFW_PUSH(request->names, pfw_get_text(in)))
            return false;
    }
    return !in->failed && request->trace_folder;
}

/* Unlike a write, it raises no SIGPIPE in a program that has loaded the library. */
static bool transfer(int socket, void *bytes, size_t length, bool sends)
{
    for (size_t done = 0; done < length;) {
        char *next = (char *)bytes + done;
        ssize_t step = sends ? send(socket, next, length - done, MSG_NOSIGNAL)
                             : recv(socket, next, length - done, 0);

        if (step == 0 || (step < 0 && errno != EINTR))
            return false;
        done += (size_t)PFW_MAX(step, 0);
    }
    return true;
}

bool pfw_message_send(int socket, const pfw_buffer *message)
{
    uint64_t length = message->length;

    return !message->failed && transfer(socket, &length, sizeof length, true) &&
           transfer(socket, message->data, length, true);
}

bool pfw_message_receive(int socket, pfw_buffer *message)
{
    uint64_t length;

    message->length = 0;
    if (!transfer(socket, &length, sizeof length, false) || length > MOST_MESSAGE_BYTES ||
        !pfw_buffer_room(message, length + 1))
        return false;
    message->length = length;
    return transfer(socket, message->data, length, false);
}
