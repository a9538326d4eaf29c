/* pfw-import as the child of a program that opens a run. */
#include <poll.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/io.h"
#include "base/peers.h"
#include "cli/import/commands.h"
#include "import/refresh.h"

enum {
    POLL_MS = 100
};

/* The run sends nothing after its request, so whatever comes is the end. */
static bool has_ended(int wait_ms)
{
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, wait_ms) > 0 ||
           pfw_interrupt_is_pending(NULL);
}

static bool is_cancelled(void *context)
{
    (void)context;
    return has_ended(0);
}

static void send_message(pfw_buffer *message)
{
    (void)pfw_message_send(STDIN_FILENO, message);
    pfw_buffer_free(message);
}

static void send_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    pfw_buffer message = {0};

    (void)context;
    pfw_put_unsigned(&message, PFW_MESSAGE_PROGRESS);
    pfw_put_unsigned(&message, done_bytes);
    pfw_put_unsigned(&message, total_bytes);
    send_message(&message);
}

static void send_notice(void *context, const char *name, const char *text)
{
    pfw_buffer message = {0};

    (void)context;
    pfw_put_unsigned(&message, PFW_MESSAGE_NOTICE);
    pfw_put_text(&message, name);
    pfw_put_text(&message, text);
    send_message(&message);
}

static void report(void *context, const pfw_import_result *result)
{
    pfw_import_warnings(result, send_notice, context);
}

/* The folder is absolute, since the conversion leaves the current one. */
static pfw_status find_location(const pfw_conversion_request *request, pfw_path *location,
                                pfw_error *error)
{
    pfw_path scratch = pfw_path_join(pfw_temporary_folder(), "pfw-XXXXXX");
    const char *path = request->location ? request->location : mkdtemp(scratch.text);
    char current[PATH_MAX] = "";

    if (!path)
        return pfw_fail_errno(error, "cannot convert it in %s", pfw_temporary_folder());
    if (path[0] != '/' && !getcwd(current, sizeof current))
        return pfw_fail_errno(error, "cannot find the current folder");
    *location = pfw_path_join(current, path + (path[0] == '/'));
    return PFW_OK;
}

static void answer_request(const pfw_conversion_request *request, pfw_path *location)
{
    pfw_run_options run = {
        .threads = request->threads, .progress = send_progress, .cancelled = is_cancelled};
    pfw_import_options options = {.run = &run, .report = report};
    pfw_conversions answer = {0};
    pfw_arena storage = {0};
    pfw_buffer message = {0};
    pfw_error error;
    pfw_status status = find_location(request, location, &error);
    pfw_path converted = pfw_path_join(location->text, PFW_CONVERTED_FOLDER);

    if (status == PFW_OK)
        status = pfw_import_refresh(request, converted.text, &options, &storage, &answer, &error);

    pfw_put_unsigned(&message, PFW_MESSAGE_ANSWER);
    pfw_put_outcome(&message, status, &error);
    pfw_put_text(&message, converted.text);
    if (status == PFW_OK)
        pfw_conversions_put(&message, &answer);
    send_message(&message);
    pfw_conversions_free(&answer);
    pfw_arena_free(&storage);
}

int pfw_convert_for_run(void)
{
    pfw_conversion_request request = {0};
    pfw_buffer message = {0};
    pfw_path location = {""};
    sigset_t blocked;

    (void)signal(SIGXFSZ, SIG_IGN);
    (void)signal(SIGTTOU, SIG_IGN); /* it is not in the terminal's process group */
    pfw_interrupts_block(&blocked);

    bool has_request = pfw_message_receive(STDIN_FILENO, &message);
    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&message));

    has_request = has_request && pfw_conversion_request_get(&in, &request);
    if (has_request)
        answer_request(&request, &location);
    if (location.text[0] && !request.location) {
        /* The run reads the traces until it hangs up, which it does even if it is killed. */
        while (!has_ended(POLL_MS))
            continue;
        pfw_remove_tree(location.text);
    }
    free((void *)request.names.items);
    pfw_buffer_free(&message);
    return !has_request;
}
