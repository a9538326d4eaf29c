/* The HTTP server of pfw-view. Login nodes are shared, so it listens on loopback only, refuses a
 * foreign Host header, wants a random token for all data, and serves no file by path. */
#ifndef PFW_VIEW_SERVER_H
#define PFW_VIEW_SERVER_H

#include <pthread.h>
#include <stdatomic.h>

#include "view/viewer.h"

enum {
    PFW_TOKEN_DIGITS = 32
};

/* Zero before it starts. It must not move afterwards. */
typedef struct {
    pfw_viewer *viewer;
    unsigned port;
    char token[PFW_TOKEN_DIGITS + 1];

    struct MHD_Daemon *daemon;
    pthread_mutex_t lock; /* of the viewer */
    atomic_int asker;     /* the socket of the request that holds the lock */
    atomic_bool is_stopping;
} pfw_server;

/* Serves on its own threads. Port 0 takes a free one. */
PFW_MUST_USE pfw_status pfw_server_start(pfw_server *server, pfw_viewer *viewer, unsigned port,
                                         pfw_error *error);
void pfw_server_stop(pfw_server *server);

/* Whether nobody waits for the answer that is being computed. Safe on any thread. */
bool pfw_server_is_abandoned(pfw_server *server);

#endif
