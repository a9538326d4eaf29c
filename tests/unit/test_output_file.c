#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/io.h"
#include "base/output_file.h"

static bool proc_is_hidden;

int __real_access(const char *path, int mode);
int __wrap_access(const char *path, int mode);

int __wrap_access(const char *path, int mode)
{
    return proc_is_hidden && strncmp(path, "/proc", 5) == 0 ? -1 : __real_access(path, mode);
}

static int files_here(void)
{
    DIR *folder = opendir(".");
    int count = -2;

    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static off_t size_of(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_size : -1;
}

static void write_and_close(pfw_bytes text, bool commits)
{
    off_t before = size_of("out");
    pfw_output_file *file;
    pfw_error error;

    assert_int_equal(pfw_output_file_open("out", &file, &error), PFW_OK);
    assert_int_equal(pfw_output_file_write(file, text, &error), PFW_OK);
    assert_int_equal(size_of("out"), before);
    if (commits)
        assert_int_equal(pfw_output_file_commit(file, &error), PFW_OK);
    pfw_output_file_close(file);
    assert_int_equal(size_of("out"), commits ? (off_t)text.length : before);
    assert_int_equal(files_here(), size_of("out") >= 0);
}

static void a_file_appears_only_when_committed(void **state)
{
    (void)state;
    for (int hidden = 0; hidden <= 1; hidden++) {
        proc_is_hidden = hidden;
        write_and_close(PFW_LITERAL("dropped"), false);
        write_and_close(PFW_LITERAL("new"), true);
        write_and_close(PFW_LITERAL("dropped"), false);
        write_and_close(PFW_LITERAL("replaced"), true);
        assert_int_equal(unlink("out"), 0);
    }
}

static void only_old_partial_files_are_removed(void **state)
{
    const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
    pfw_error error;

    (void)state;
    proc_is_hidden = true;
    close(creat(".pfw-partial-old", 0600));
    close(creat(".pfw-partial-new", 0600));
    assert_int_equal(utimensat(AT_FDCWD, ".pfw-partial-old", long_ago, 0), 0);

    assert_int_equal(pfw_output_file_save("out", PFW_LITERAL("x"), &error), PFW_OK);
    assert_int_equal(unlink(".pfw-partial-new"), 0);
    assert_int_equal(unlink("out"), 0);
    assert_int_equal(files_here(), 0);
}

/* A name that was there for an instant would change the folder's time. */
static void a_scratch_file_never_has_a_name(void **state)
{
    const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
    struct stat status;

    (void)state;
    assert_int_equal(utimensat(AT_FDCWD, ".", long_ago, 0), 0);

    int descriptor = pfw_scratch_file(".");
    assert_int_equal(fstat(descriptor, &status), 0);
    assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
    close(descriptor);
    assert_int_equal(stat(".", &status), 0);
    assert_int_equal(status.st_mtime, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_appears_only_when_committed),
        cmocka_unit_test(only_old_partial_files_are_removed),
        cmocka_unit_test(a_scratch_file_never_has_a_name),
    };
    char folder[] = "/tmp/pfw-test-XXXXXX";
    int failures;

    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    failures = cmocka_run_group_tests(tests, NULL, NULL);
    rmdir(folder);
    return failures;
}
