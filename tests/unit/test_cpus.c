/* How many threads are used by default: cgroup quotas, and CPUs that ranks share. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/cgroup.h"
#include "base/parallel.h"

#define MEMBERSHIP "proc/self/cgroup"
#define V1 "sys/fs/cgroup/cpu/"
#define V2 "sys/fs/cgroup/"
#define TEST(name) cmocka_unit_test_setup_teardown(name, make_root, remove_root)

static char root[64];

static int make_root(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "/tmp/pfw-cpus-XXXXXX");
    return !mkdtemp(root);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **state)
{
    (void)state;
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }

    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void the_tightest_quota_above_a_process_counts(void **state)
{
    (void)state;
    put(MEMBERSHIP, "0::/job:7/step/task\n");
    put(V2 "job:7/step/task/cpu.max", "max 100000\n");
    put(V2 "other/cpu.max", "100000 100000\n");
    assert_int_equal(pfw_cgroup_cpus(root), UINT64_MAX);
    put(V2 "job:7/step/task/cpu.max", "800000 100000\n");
    assert_int_equal(pfw_cgroup_cpus(root), 8);
    put(V2 "job:7/cpu.max", "125000 50000\n");
    assert_int_equal(pfw_cgroup_cpus(root), 3);
    put(V2 "cpu.max", "1000 100000\n");
    assert_int_equal(pfw_cgroup_cpus(root), 1);
}

static void version_1_wins_where_it_has_the_controller(void **state)
{
    (void)state;
    put(MEMBERSHIP, "0::/\n5:cpuset:/other\n4:cpuacct,cpu:/job/step\n1:name=systemd:/\n");
    put(V1 "other/cpu.cfs_quota_us", "100000\n");
    put(V1 "other/cpu.cfs_period_us", "100000\n");
    put(V1 "job/step/cpu.cfs_quota_us", "-1\n");
    put(V1 "job/step/cpu.cfs_period_us", "100000\n");
    assert_int_equal(pfw_cgroup_cpus(root), UINT64_MAX);
    put(V1 "job/cpu.cfs_quota_us", "200000\n");
    put(V1 "job/cpu.cfs_period_us", "50000\n");
    assert_int_equal(pfw_cgroup_cpus(root), 4);
}

static void a_container_sees_only_the_end_of_its_path(void **state)
{
    (void)state;
    put(V1 "cpu.cfs_quota_us", "600000\n");
    put(V1 "cpu.cfs_period_us", "100000\n");
    put(V1 "inner/cpu.cfs_quota_us", "200000\n");
    put(V1 "inner/cpu.cfs_period_us", "100000\n");
    put(MEMBERSHIP, "4:cpu,cpuacct:/docker/abc\n");
    assert_int_equal(pfw_cgroup_cpus(root), 6);
    put(MEMBERSHIP, "4:cpu,cpuacct:/docker/abc/inner\n");
    assert_int_equal(pfw_cgroup_cpus(root), 2);
}

static void without_proc_the_top_group_counts(void **state)
{
    (void)state;
    assert_int_equal(pfw_cgroup_cpus(root), UINT64_MAX);
    put(V1 "cpu.cfs_quota_us", "600000\n");
    put(V1 "cpu.cfs_period_us", "100000\n");
    assert_int_equal(pfw_cgroup_cpus(root), 6);
    put(V2 "cgroup.controllers", "cpu memory\n");
    put(V2 "cpu.max", "200000 100000\n");
    assert_int_equal(pfw_cgroup_cpus(root), 2);
}

static void text_that_makes_no_sense_is_no_quota(void **state)
{
    (void)state;
    put(MEMBERSHIP, "\n:\nwords\n0::/\n");
    put(V2 "cpu.max", "100000 0\n");
    assert_int_equal(pfw_cgroup_cpus(root), UINT64_MAX);
}

enum {
    NODE_CPUS = 64
};

static unsigned share_of(int cpus, int ranks, uint64_t most)
{
    int is_allowed[NODE_CPUS] = {0};
    int sharers[NODE_CPUS] = {[NODE_CPUS - 1] = 1}; /* another rank's own */

    for (int cpu = 0; cpu < cpus; cpu++) {
        is_allowed[cpu] = 1;
        sharers[cpu] = ranks;
    }
    return pfw_thread_share(is_allowed, sharers, NODE_CPUS, most);
}

static void ranks_share_out_the_cpus_of_their_job(void **state)
{
    (void)state;
    assert_int_equal(share_of(8, 4, UINT64_MAX), 2);
    assert_int_equal(share_of(12, 6, UINT64_MAX), 2);
    assert_int_equal(share_of(8, 1, UINT64_MAX), 8);
    assert_int_equal(share_of(2, 5, UINT64_MAX), 1);
    assert_int_equal(share_of(64, 1, UINT64_MAX), PFW_MAX_DEFAULT_THREADS);
    assert_int_equal(share_of(64, 2, 3), 3);
    assert_int_equal(share_of(64, 2, 0), 1);
}

static void memory_is_the_least_limit_of_the_groups_above(void **state)
{
    (void)state;
    put(MEMBERSHIP, "0::/job/step\n");
    put(V2 "job/step/memory.max", "max\n");
    assert_int_equal(pfw_cgroup_memory(root), UINT64_MAX);
    put(V2 "job/memory.max", "8192\n");
    assert_int_equal(pfw_cgroup_memory(root), 8192);
    put(V2 "job/step/memory.high", "4096\n");
    assert_int_equal(pfw_cgroup_memory(root), 4096);

    put(MEMBERSHIP, "4:memory:/job\n");
    put(V2 "memory/job/memory.limit_in_bytes", "12288\n");
    assert_int_equal(pfw_cgroup_memory(root), 12288);
}

/* Stands for a kernel with 2,048 CPUs, of which this process may use only the last. */
int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
    const size_t cpus = 2048;

    (void)pid;
    if (size < CPU_ALLOC_SIZE(cpus)) {
        errno = EINVAL;
        return -1;
    }
    CPU_ZERO_S(size, set);
    CPU_SET_S(cpus - 1, size, set);
    return 0;
}

static void affinity_counts_on_a_machine_of_many_cpus(void **state)
{
    (void)state;
    assert_int_equal(pfw_thread_count(0), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(memory_is_the_least_limit_of_the_groups_above),
        TEST(the_tightest_quota_above_a_process_counts),
        TEST(version_1_wins_where_it_has_the_controller),
        TEST(a_container_sees_only_the_end_of_its_path),
        TEST(without_proc_the_top_group_counts),
        TEST(text_that_makes_no_sense_is_no_quota),
        cmocka_unit_test(affinity_counts_on_a_machine_of_many_cpus),
        cmocka_unit_test(ranks_share_out_the_cpus_of_their_job),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
