/* Preloaded, to give a rank a file system without locks, and these faults on request:
 *
 *   TEST_NO_FALLOCATE   space cannot be reserved
 *   TEST_NO_STATVFS     nor is the free space known
 *   TEST_FAIL=CALL      pwrite, fsync or rename fails for checkpoints, with EIO
 *   TEST_LOSE_WRITES    large writes to checkpoints report success and do nothing
 *   TEST_KILL_AT=N      SIGKILL before the Nth call that changes a file under the working directory
 *   TEST_DISK_LOG=FILE  each of those calls is appended to FILE, as "RANK CALL PATH" */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LARGE_WRITE = 1 << 14 };

typedef struct {
    char text[PATH_MAX];
} path;

static path path_of_descriptor(int descriptor) {
    path link, target = {""}, here;
    if (snprintf(link.text, sizeof link.text, "/proc/self/fd/%d", descriptor) < 0 ||
        readlink(link.text, target.text, sizeof target.text - 1) < 0 ||
        !getcwd(here.text, sizeof here.text))
        return target;
    size_t length = strlen(here.text);
    if (strncmp(target.text, here.text, length) == 0 && target.text[length] == '/')
        memmove(target.text, target.text + length + 1, strlen(target.text + length));
    return target;
}

static void log_call(const char *call, const char *name) {
    const char *log = getenv("TEST_DISK_LOG");
    int file = log ? open(log, O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;
    if (log && (dprintf(file, "%s %s %s\n", getenv("TEST_RANK"), call, name) < 0 || close(file)))
        abort();
}

static bool may_proceed(const char *call, const char *name) {
    static atomic_long calls;
    const char *kill_at = getenv("TEST_KILL_AT"), *failing = getenv("TEST_FAIL");
    if (name[0] == '/')
        return true;
    if (kill_at && ++calls == strtol(kill_at, NULL, 10))
        kill(getpid(), SIGKILL);
    log_call(call, name);
    if (!failing || strcmp(failing, call) != 0 || !strstr(name, "checkpoint_"))
        return true;
    errno = EIO;
    return false;
}

static int refuse(int code) {
    errno = code;
    return -1;
}

int flock(int fd, int operation) {
    (void)fd;
    (void)operation;
    return refuse(ENOLCK);
}

int fcntl(int fd, int cmd, ...) {
    va_list rest;
    va_start(rest, cmd);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    if ((cmd == F_SETLK || cmd == F_SETLKW) && path_of_descriptor(fd).text[0] != '/')
        return refuse(ENOSYS);
    return (int)syscall(SYS_fcntl, fd, cmd, argument);
}

int fallocate(int fd, int mode, off_t offset, off_t len) {
    if (getenv("TEST_NO_FALLOCATE") || !may_proceed("fallocate", path_of_descriptor(fd).text))
        return refuse(EOPNOTSUPP);
    return (int)syscall(SYS_fallocate, fd, mode, offset, len);
}

int fstatvfs(int fildes, struct statvfs *buf) {
    path link;
    if (getenv("TEST_NO_STATVFS") ||
        snprintf(link.text, sizeof link.text, "/proc/self/fd/%d", fildes) < 0)
        return refuse(ENOSYS);
    return statvfs(link.text, buf);
}

ssize_t pwritev(int fd, const struct iovec *iovec, int count, off_t offset) {
    path name = path_of_descriptor(fd);
    ssize_t total = 0;
    for (int i = 0; i < count; i++)
        total += (ssize_t)iovec[i].iov_len;
    if (getenv("TEST_LOSE_WRITES") && total >= LARGE_WRITE && strstr(name.text, "checkpoint_"))
        return total;
    return may_proceed("pwrite", name.text) ? syscall(SYS_pwritev, fd, iovec, count, offset, 0)
                                            : -1;
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset) {
    return pwritev(fd, &(struct iovec){(void *)buf, n}, 1, offset);
}

int fsync(int fd) {
    return may_proceed("fsync", path_of_descriptor(fd).text) ? (int)syscall(SYS_fsync, fd) : -1;
}

int rename(const char *old, const char *new) {
    return may_proceed("rename", new) ? renameat(AT_FDCWD, old, AT_FDCWD, new) : -1;
}

int unlink(const char *name) {
    return may_proceed("unlink", name) ? unlinkat(AT_FDCWD, name, 0) : -1;
}
