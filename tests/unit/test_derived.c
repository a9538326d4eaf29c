#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/hash.h"
#include "index/refresh/derived.h"

#define OK(call) assert_int_equal(call, PFW_OK)

static char folder[32];
static const char *const paths[] = {folder};
static pfw_run_options options;
static pfw_index run;
static pfw_error error;
static unsigned notices;

typedef struct {
    char text[128];
} path;

static path in_folder(const char *name)
{
    path made;

    snprintf(made.text, sizeof made.text, "%s/%s", folder, name);
    return made;
}

static void append_event(const char *name)
{
    FILE *file = fopen(in_folder(name).text, "a");

    fprintf(file,
            "{\"name\":\"read\",\"cat\":\"POSIX\",\"pid\":1,\"ts\":%ld,\"dur\":1,\"ph\":\"X\"}\n",
            ftell(file));
    fclose(file);
}

static void count_notice(void *context, const char *line)
{
    (void)context;
    (void)line;
    notices++;
}

static void reopen(void)
{
    pfw_index_close(&run);
    OK(pfw_index_open(&run, paths, 1, &options, &error));
}

static int make_run(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/pfw-derived-XXXXXX");
    assert_non_null(mkdtemp(folder));
    append_event("a.pfw");
    append_event("b.pfw");
    options = (pfw_run_options){.notice = count_notice, .threads = 1};
    notices = 0;
    reopen();
    return 0;
}

static int remove_run(void **state)
{
    (void)state;
    pfw_index_close(&run);
    OK(pfw_index_clean(paths, 1, &(pfw_run_options){0}, &(uint64_t){0}, &error));
    unlink(in_folder("a.pfw").text);
    unlink(in_folder("b.pfw").text);
    return rmdir(folder);
}

/* The index's files that match, and one of them. */
static size_t count_files(const char *pattern, path *one)
{
    char name[64];
    glob_t found = {0};

    snprintf(name, sizeof name, PFW_INDEX_FOLDER "/%s", pattern);
    if (glob(in_folder(name).text, 0, NULL, &found) == 0 && one)
        snprintf(one->text, sizeof one->text, "%s", found.gl_pathv[0]);

    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static pfw_bytes value_of(uint64_t number)
{
    static const char TEXT[] = "the values are pieces of this text, which differ by their number";

    return (pfw_bytes){TEXT + number % 31, 1 + number % 23};
}

static pfw_derived_set *fill(pfw_index *index, uint64_t count)
{
    pfw_derived_set *set;

    OK(pfw_derived_begin(index, "nesting", &set, &error));
    for (uint64_t number = 0; number < count; number++)
        OK(pfw_derived_put(set, pfw_scatter(number), value_of(number), &error));
    return set;
}

static pfw_status read_back(const pfw_derived_set *set, uint64_t count)
{
    pfw_buffer value = {0};
    pfw_status status = PFW_OK;

    for (uint64_t number = 0; number < 2 * count && status == PFW_OK; number += 1 + count / 999) {
        status = pfw_derived_get(set, pfw_scatter(number), &value, &error);
        assert_true(status != PFW_OK ||
                    pfw_bytes_equal(pfw_buffer_bytes(&value),
                                    number < count ? value_of(number) : PFW_LITERAL("")));
    }
    pfw_buffer_free(&value);
    return status;
}

static void finish(pfw_derived_set *set, uint64_t count)
{
    OK(pfw_derived_finish(set, &error));
    OK(read_back(set, count));
    pfw_derived_close(set);
    assert_int_equal(count_files("*.tmp", NULL), 0);
}

/* PFW_END if there is none. */
static pfw_status find(uint64_t count)
{
    pfw_derived_set *set;
    pfw_status status = pfw_derived_find(&run, "nesting", &set, &error);

    if (status == PFW_OK)
        status = set ? read_back(set, count) : PFW_END;
    pfw_derived_close(set);
    return status;
}

static void a_set_of_any_size_is_found_again(void **state)
{
    const uint64_t counts[] = {0, 1, 64, 65, 140000};

    (void)state;
    assert_int_equal(find(0), PFW_END);
    for (size_t at = 0; at < PFW_COUNT_OF(counts); at++) {
        finish(fill(&run, counts[at]), counts[at]);
        reopen();
        OK(find(counts[at]));
    }
}

static void a_set_lasts_until_the_events_change(void **state)
{
    (void)state;
    finish(fill(&run, 9), 9);
    assert_int_equal(utimensat(AT_FDCWD, in_folder("a.pfw").text, NULL, 0), 0);
    reopen();
    OK(find(9));

    append_event("b.pfw");
    reopen();
    assert_int_equal(find(9), PFW_END);
    assert_int_equal(count_files("*.set", NULL), 0);
}

static void a_slow_writer_leaves_a_newer_index_alone(void **state)
{
    pfw_index slow;

    (void)state;
    OK(pfw_index_open(&slow, paths, 1, &options, &error));

    pfw_derived_set *late = fill(&slow, 5);
    append_event("b.pfw");
    reopen();

    pfw_derived_set *newer = fill(&run, 9);
    OK(pfw_derived_finish(newer, &error));
    pfw_derived_close(newer);
    finish(late, 5);
    pfw_index_close(&slow);

    options.no_refresh = true;
    reopen();
    assert_int_equal(run.facts.events, 3);
    assert_int_equal(count_files("*.set", NULL), 1);
    OK(find(9));
}

static void some_files_of_a_folder_neither_find_nor_keep(void **state)
{
    path named = in_folder("a.pfw");

    (void)state;
    finish(fill(&run, 9), 9);
    pfw_index_close(&run);
    OK(pfw_index_open(&run, (const char *[]){named.text}, 1, &options, &error));
    assert_false(pfw_derived_can_keep(&run));
    assert_int_equal(find(9), PFW_END);
    finish(fill(&run, 5), 5);
    reopen();
    OK(find(9));
}

static void flip(int descriptor, off_t offset)
{
    char byte;

    assert_int_equal(pread(descriptor, &byte, 1, offset), 1);
    byte ^= 4;
    assert_int_equal(pwrite(descriptor, &byte, 1, offset), 1);
}

static void every_flip_and_cut_is_found(void **state)
{
    path file;

    (void)state;
    finish(fill(&run, 5), 5);
    count_files("*.set", &file);

    int descriptor = open(file.text, O_RDWR);
    for (off_t at = lseek(descriptor, 0, SEEK_END); at-- > 0;) {
        flip(descriptor, at);
        assert_int_equal(find(5), PFW_DAMAGED);
        flip(descriptor, at);
    }
    for (off_t at = lseek(descriptor, 0, SEEK_END); at-- > 0;) {
        assert_int_equal(ftruncate(descriptor, at), 0);
        assert_int_equal(find(5), PFW_DAMAGED);
    }
    close(descriptor);
}

static void damage_costs_only_the_set(void **state)
{
    path file;

    (void)state;
    for (unsigned writes = 0; writes < 2; writes++) {
        finish(fill(&run, 5), 5);
        count_files("*.set", &file);
        assert_int_equal(truncate(file.text, 99), 0);
        options.no_refresh = !writes;
        reopen();

        assert_int_equal(find(5), PFW_DAMAGED);
        OK(pfw_index_recover(&run, PFW_DAMAGED, &error));
        assert_int_equal(find(5), PFW_END);
        assert_int_equal(run.facts.indexed_files, 0);
        assert_int_equal(count_files("*.set", NULL), !writes);
        assert_int_equal(pfw_derived_can_keep(&run), writes);
        options.no_refresh = false;
        reopen();
    }
}

static void a_full_disk_leaves_a_set_readable(void **state)
{
    struct rlimit limit;

    (void)state;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, limit.rlim_max});

    pfw_derived_set *set = fill(&run, 50000);
    setrlimit(RLIMIT_FSIZE, &limit);
    finish(set, 50000);
    assert_int_equal(notices, 1);
    assert_int_equal(find(50000), PFW_END);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_run, remove_run)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_set_of_any_size_is_found_again),
        TEST(a_set_lasts_until_the_events_change),
        TEST(a_slow_writer_leaves_a_newer_index_alone),
        TEST(some_files_of_a_folder_neither_find_nor_keep),
        TEST(every_flip_and_cut_is_found),
        TEST(damage_costs_only_the_set),
        TEST(a_full_disk_leaves_a_set_readable),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
