#include "view/server.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "view/page.h"

#define BEARER "Bearer "
#define JSON "application/json"
#define INCLUDE "<!--#include "
#define INCLUDE_END "-->"

enum {
    MAX_CONNECTIONS = 256,
    MAX_REQUEST_BYTES = 64 << 10,
    IDLE_SECONDS = 30
};

static const char *const SAFETY_HEADERS[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
    {"Allow", "GET, HEAD"},
};

static const char *const CONTENT_TYPES[][2] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned code,
                                     const char *type, struct MHD_Response *response)
{
    bool is_ready = response && MHD_add_response_header(response, "Content-Type", type);

    for (size_t i = 0; is_ready && i < PFW_COUNT_OF(SAFETY_HEADERS); i++)
        is_ready = MHD_add_response_header(response, SAFETY_HEADERS[i][0], SAFETY_HEADERS[i][1]);

    enum MHD_Result result = is_ready ? MHD_queue_response(connection, code, response) : MHD_NO;

    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned code, const char *type,
                                 pfw_bytes text)
{
    return send_response(
        connection, code, type,
        MHD_create_response_from_buffer(text.length, (void *)text.data, MHD_RESPMEM_MUST_COPY));
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned code, const char *why)
{
    return send_text(connection, code, "text/plain; charset=utf-8", pfw_bytes_of(why));
}

/* The response closes its own descriptor once it has been sent. */
static enum MHD_Result send_file(struct MHD_Connection *connection, FILE *file)
{
    off_t size = lseek(fileno(file), 0, SEEK_END);
    int descriptor = size < 0 ? -1 : fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
    struct MHD_Response *response =
        descriptor < 0 ? NULL : MHD_create_response_from_fd64((uint64_t)size, descriptor);

    if (!response && descriptor >= 0)
        close(descriptor);
    return send_response(connection, MHD_HTTP_OK, JSON, response);
}

/* Each <!--#include NAME--> in the file is replaced. False if there is no such file. */
static bool append_page_file(pfw_buffer *out, pfw_bytes name)
{
    const pfw_page_file *file = PFW_PAGE_FILES;

    while (file->name && !pfw_bytes_equal(pfw_bytes_of(file->name), name))
        file++;
    if (!file->name)
        return false;

    const char *rest = file->text;

    for (const char *mark; (mark = strstr(rest, INCLUDE));) {
        const char *included = mark + strlen(INCLUDE);
        const char *end = strstr(included, INCLUDE_END);

        pfw_buffer_add(out, (pfw_bytes){rest, (size_t)(mark - rest)});
        if (!append_page_file(out, (pfw_bytes){included, (size_t)(end - included)}))
            return false;
        rest = end + strlen(INCLUDE_END);
    }
    pfw_buffer_add_text(out, rest);
    return true;
}

static enum MHD_Result send_page_file(struct MHD_Connection *connection, const char *path)
{
    const char *name = strcmp(path, "/") == 0 ? "index.html" : path + (path[0] == '/');
    const char *ending = strrchr(name, '.');
    const char *type = NULL;
    pfw_buffer text = {0};

    for (size_t i = 0; ending && i < PFW_COUNT_OF(CONTENT_TYPES); i++) {
        if (strcmp(ending, CONTENT_TYPES[i][0]) == 0)
            type = CONTENT_TYPES[i][1];
    }

    enum MHD_Result result = MHD_NO;

    if (!type || !append_page_file(&text, pfw_bytes_of(name)))
        result = refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such page");
    else if (!text.failed)
        result = send_text(connection, MHD_HTTP_OK, type, pfw_buffer_bytes(&text));
    pfw_buffer_free(&text);
    return result;
}

/* A site whose name has been pointed at this machine sends that name. Any port will do, since a
 * tunnel may have another. */
static bool is_local_host(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};

    for (size_t i = 0; host && i < PFW_COUNT_OF(names); i++) {
        size_t length = strlen(names[i]);

        if (strncasecmp(host, names[i], length) != 0)
            continue;
        host += length;
        return !*host || (*host == ':' && !host[1 + strspn(host + 1, "0123456789")]);
    }
    return false;
}

/* Takes the same time however much of the token is right. */
static bool has_token(const pfw_server *server, const char *authorization)
{
    unsigned difference = 0;

    if (!authorization || strlen(authorization) != strlen(BEARER) + PFW_TOKEN_DIGITS ||
        !pfw_bytes_starts_with(pfw_bytes_of(authorization), BEARER))
        return false;
    for (size_t i = 0; i < PFW_TOKEN_DIGITS; i++)
        difference |= (unsigned char)(authorization[strlen(BEARER) + i] ^ server->token[i]);
    return difference == 0;
}

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                     size_t name_length, const char *value, size_t value_length)
{
    pfw_call *call = context;

    (void)kind;
    value = value ? value : "";
    if (call->parameter_count == PFW_MAX_PARAMETERS || strlen(name) != name_length ||
        strlen(value) != value_length || pfw_call_text(call, name))
        return MHD_NO;
    call->parameters[call->parameter_count].name = name;
    call->parameters[call->parameter_count++].value = value;
    return MHD_YES;
}

static unsigned code_of(pfw_status status, const pfw_call *call)
{
    if (call->is_outdated)
        return MHD_HTTP_CONFLICT;
    if (status == PFW_USAGE)
        return MHD_HTTP_BAD_REQUEST;
    if (status == PFW_BAD_INPUT)
        return MHD_HTTP_UNPROCESSABLE_CONTENT;
    return status == PFW_CANCELLED ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

static enum MHD_Result send_data(pfw_server *server, struct MHD_Connection *connection,
                                 const char *name)
{
    const pfw_api_route *route;
    pfw_call call = {0};
    pfw_error error;

    if (!has_token(server,
                   MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization")))
        return refuse(connection, MHD_HTTP_FORBIDDEN,
                      "the token is missing or wrong: open the whole URL that pfw-view printed");
    if (pfw_route_find(server->own_routes, name, &route, &error) != PFW_OK)
        return refuse(connection, MHD_HTTP_NOT_FOUND, error.message);
    if (MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &call) !=
        (int)call.parameter_count)
        return refuse(connection, MHD_HTTP_BAD_REQUEST,
                      "a parameter is repeated, holds a NUL, or is one too many");

    int asker = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    pfw_status status = pfw_pool_answer(&server->pool, route, &call, asker, &error);
    enum MHD_Result result;

    if (status != PFW_OK)
        result = refuse(connection, code_of(status, &call), error.message);
    else if (call.file)
        result = send_file(connection, call.file);
    else
        result = send_text(connection, MHD_HTTP_OK, JSON, pfw_buffer_bytes(&call.reply));
    pfw_call_reset(&call);
    return result;
}

static bool has_body(struct MHD_Connection *connection)
{
    const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");

    return (length && length[strspn(length, "0")]) ||
           MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Transfer-Encoding");
}

/* Called with the headers, then with each piece of a body, then once more. An answer to the first
 * call would close the connection. */
static enum MHD_Result respond(void *context, struct MHD_Connection *connection, const char *path,
                               const char *method, const char *version, const char *body,
                               size_t *body_length, void **state)
{
    (void)version, (void)body, (void)body_length;
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is served");
    if (!is_local_host(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
        return refuse(connection, MHD_HTTP_FORBIDDEN, "the host must be 127.0.0.1 or localhost");
    if (has_body(connection))
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "a request must have no body");
    if (!*state) {
        *state = context;
        return MHD_YES;
    }
    if (pfw_bytes_starts_with(pfw_bytes_of(path), "/api/"))
        return send_data(context, connection, path + strlen("/api/"));
    return send_page_file(connection, path);
}

static pfw_status make_token(pfw_server *server, pfw_error *error)
{
    unsigned char bytes[PFW_TOKEN_DIGITS / 2];

    if (getentropy(bytes, sizeof bytes) != 0)
        return pfw_fail_errno(error, "random bytes for the token");
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(server->token + 2 * i, 3, "%02x", bytes[i]);
    return PFW_OK;
}

/* libmicrohttpd could open the socket itself, but it does not say why it fails to. */
static pfw_status listen_on(unsigned port, int *listener, pfw_error *error)
{
    struct sockaddr_in loopback = {.sin_family = AF_INET,
                                   .sin_port = htons((uint16_t)port),
                                   .sin_addr = {htonl(INADDR_LOOPBACK)}};

    *listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*listener < 0)
        return pfw_fail_errno(error, "cannot open a socket");

    /* SO_REUSEADDR lets a viewer take the port of one that has just ended. */
    if (setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(*listener, (struct sockaddr *)&loopback, sizeof loopback) == 0 &&
        listen(*listener, SOMAXCONN) == 0)
        return PFW_OK;

    int cause = errno;
    close(*listener);
    return pfw_fail(error, PFW_SYSTEM,
                    "cannot listen on 127.0.0.1:%u: %s; without --port, a free one is chosen", port,
                    strerror(cause));
}

pfw_status pfw_server_start(pfw_server *server, unsigned port, pfw_error *error)
{
    int listener;

    PFW_TRY(make_token(server, error));
    PFW_TRY(listen_on(port, &listener, error));

    /* The daemon owns the socket from here on. */
    server->daemon = MHD_start_daemon(
        MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, 0, NULL, NULL, respond,
        server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_REQUEST_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!server->daemon)
        return pfw_fail(error, PFW_SYSTEM, "libmicrohttpd cannot start the server");

    server->port = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return PFW_OK;
}

void pfw_server_stop(pfw_server *server)
{
    server->pool.is_stopping = true;
    MHD_stop_daemon(server->daemon);
}
