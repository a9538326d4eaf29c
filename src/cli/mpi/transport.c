/* MPI's default handler ends the job when a call fails, so no result is checked. */
#include "cli/mpi/transport.h"

#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/cgroup.h"
#include "base/parallel.h"

enum {
    PIECE_BYTES = 4 << 20, /* MPI counts in ints; a shorter piece is a message's last */
    EAGER_POLLS = 1000,
    NAP_NS = 200000,
    TAG = 0,
    MOST_CPUS = 8192, /* that Linux can be built for */
};

_Noreturn static void abandon(const char *cause)
{
    fprintf(stderr, "pfw-mpi: %s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

/* MPI's own waits spin, which takes a core from the ranks and threads that have work. */
static void pause_after(size_t polls)
{
    if (polls > EAGER_POLLS)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

static void send_piece(int to, const char *bytes, int length)
{
    MPI_Request request;
    int is_done = 0;

    MPI_Isend(bytes, length, MPI_BYTE, to, TAG, MPI_COMM_WORLD, &request);
    for (size_t polls = 0; !is_done; polls++) {
        pause_after(polls);
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
}

static void send_message(unsigned to, const pfw_buffer *message)
{
    const char *bytes = message->data ? message->data : "";
    size_t sent = 0;

    if (message->failed)
        abandon("out of memory");
    for (; message->length - sent >= PIECE_BYTES; sent += PIECE_BYTES)
        send_piece((int)to, bytes + sent, PIECE_BYTES);
    send_piece((int)to, bytes + sent, (int)(message->length - sent));
}

static int await_piece(int from)
{
    MPI_Status status;
    int has_come = 0;
    int length = 0;

    for (size_t polls = 0; !has_come; polls++) {
        pause_after(polls);
        MPI_Iprobe(from, TAG, MPI_COMM_WORLD, &has_come, &status);
    }
    MPI_Get_count(&status, MPI_BYTE, &length);
    return length;
}

static void receive_message(unsigned from, pfw_buffer *message)
{
    message->length = 0;
    for (int length = PIECE_BYTES; length == PIECE_BYTES; message->length += (size_t)length) {
        length = await_piece((int)from);

        char *room = pfw_buffer_room(message, (size_t)length);
        if (!room)
            abandon("out of memory; narrow the selection, or use fewer groups or --approx");
        MPI_Recv(room, length, MPI_BYTE, (int)from, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void find_allowed_cpus(int *is_allowed)
{
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE] = {0};

    sched_getaffinity(0, sizeof allowed, allowed);
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++)
        is_allowed[cpu] = CPU_ISSET_S(cpu, sizeof allowed, allowed);
}

/* A job may have only some of a node's CPUs, and a launcher may bind several ranks to the same
 * ones, or bind none. A quota is taken to be that of all the node's ranks together. */
static unsigned share_of_cpus(MPI_Comm node, unsigned count_on_node)
{
    int is_allowed[MOST_CPUS];
    int sharers[MOST_CPUS];

    find_allowed_cpus(is_allowed);
    MPI_Allreduce(is_allowed, sharers, MOST_CPUS, MPI_INT, MPI_SUM, node);
    return pfw_thread_share(is_allowed, sharers, MOST_CPUS, pfw_cgroup_cpus("") / count_on_node);
}

pfw_peers pfw_mpi_start(unsigned *threads)
{
    int provided = 0;
    int rank = 0;
    int count = 0;
    int count_on_node = 0;
    MPI_Comm node;

    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED)
        abandon("this MPI lacks MPI_THREAD_SERIALIZED; build with one that supports threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &count_on_node);
    *threads = share_of_cpus(node, (unsigned)count_on_node);
    MPI_Comm_free(&node);
    return (pfw_peers){.rank = (unsigned)rank,
                       .count = (unsigned)count,
                       .count_on_node = (unsigned)count_on_node,
                       .send = send_message,
                       .receive = receive_message};
}

void pfw_mpi_finish(void)
{
    MPI_Finalize();
}
