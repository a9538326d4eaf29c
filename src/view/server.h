/* The HTTP server of pfw-view. Login nodes are shared, so it listens on loopback only, refuses a
 * foreign Host header, wants a random token for all data, and serves no file by path. */
#ifndef PFW_VIEW_SERVER_H
#define PFW_VIEW_SERVER_H

#include "view/pool.h"

enum {
    PFW_TOKEN_DIGITS = 32
};

/* Zero but for its own routes before it starts. It must not move afterwards. */
typedef struct {
    const pfw_api_route *own_routes; /* as in pfw_route_find */
    pfw_pool pool;
    unsigned port;
    char token[PFW_TOKEN_DIGITS + 1];
    struct MHD_Daemon *daemon;
} pfw_server;

/* Serves the pool, which has started, on its own threads. Port 0 takes a free one. */
PFW_MUST_USE pfw_status pfw_server_start(pfw_server *server, unsigned port, pfw_error *error);
void pfw_server_stop(pfw_server *server);

#endif
