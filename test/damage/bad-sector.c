// Loaded into a process with LD_PRELOAD, this makes the first sector of the file BAD_FILE unreadable.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_bad(int descriptor, off64_t offset) {
  char link[64], path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return offset < 512 && readlink(link, path, sizeof path - 1) > 0 && strcmp(path, getenv("BAD_FILE")) == 0;
}

#define READ(name, offset_type)                                                                              \
  ssize_t name(int file, void *bytes, size_t count, offset_type offset) {                                    \
    if (is_bad(file, offset)) return errno = EIO, -1;                                                        \
    return ((ssize_t(*)(int, void *, size_t, offset_type))dlsym(RTLD_NEXT, #name))(file, bytes, count, offset); \
  }

READ(pread, off_t)
READ(pread64, off64_t)
