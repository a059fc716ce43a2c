// Runs a command and adopts every process that it orphans, so that none escapes being counted or cleaned up.
// Writes three lines of JSON to descriptor 3: when the command starts, when it ends, and when all it started has.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { REPORT = 3 };

static double now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static double ms_of(struct timeval time) { return time.tv_sec * 1e3 + time.tv_usec / 1e3; }

int main(int argc, char **argv) {
  if (argc < 2 || fcntl(REPORT, F_SETFD, FD_CLOEXEC) != 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) return 2;
  double started = now_ms();
  pid_t command = fork();
  if (command < 0) return 2;
  if (command == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    _exit(127);
  }
  dprintf(REPORT, "{\"pid\":%d}\n", command);

  int status;
  struct rusage usage;
  for (pid_t ended; (ended = wait4(-1, &status, 0, &usage)) > 0;) {
    if (ended != command) continue;
    dprintf(REPORT, "{\"exitCode\":%d,\"signal\":%d,\"wallMs\":%f,\"peakBytes\":%ld}\n",
            WIFEXITED(status) ? WEXITSTATUS(status) : -1, WIFSIGNALED(status) ? WTERMSIG(status) : 0,
            now_ms() - started, usage.ru_maxrss * 1024);
  }
  getrusage(RUSAGE_CHILDREN, &usage);
  dprintf(REPORT, "{\"cpuMs\":%f}\n", ms_of(usage.ru_utime) + ms_of(usage.ru_stime));
  return 0;
}
