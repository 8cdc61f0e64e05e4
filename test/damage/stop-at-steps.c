// Loaded into a process with LD_PRELOAD, this stops it before each call that changes what a folder durably holds.
// It writes the call's name to descriptor 3 first. RocksDB's own calls are among them.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

static void stop_before(const char *call, const char *path) {
  const char *watched = getenv("STOP_WITHIN");
  if (!watched || strncmp(path, watched, strlen(watched)) != 0) return;
  pthread_mutex_lock(&one_at_a_time);
  dprintf(3, "%s %s\n", call, path + strlen(watched));
  raise(SIGSTOP);
  pthread_mutex_unlock(&one_at_a_time);
}

static void stop_before_descriptor(const char *call, int descriptor) {
  char link[64], path[4096] = {0};
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) > 0) stop_before(call, path);
}

#define STEP(name, parameters, arguments, stop, subject)            \
  int name parameters {                                             \
    stop(#name, subject);                                           \
    return ((int(*) parameters)dlsym(RTLD_NEXT, #name)) arguments;  \
  }

STEP(fsync, (int file), (file), stop_before_descriptor, file)
STEP(fdatasync, (int file), (file), stop_before_descriptor, file)
STEP(ftruncate, (int file, off_t size), (file, size), stop_before_descriptor, file)
STEP(ftruncate64, (int file, off64_t size), (file, size), stop_before_descriptor, file)
STEP(rename, (const char *from, const char *to), (from, to), stop_before, to)
STEP(link, (const char *from, const char *to), (from, to), stop_before, to)
STEP(mkdir, (const char *path, mode_t mode), (path, mode), stop_before, path)
STEP(unlink, (const char *path), (path), stop_before, path)
STEP(rmdir, (const char *path), (path), stop_before, path)
