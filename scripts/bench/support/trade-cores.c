// trade-cores FIRST SECOND COMMAND...
// Confines a command and all that it starts to one core at a time, and moves them to the other four times a second.
// The moves follow the system's clock, so a second command with the cores in the other order always has the other one.
#define _GNU_SOURCE
#include <dirent.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TURN_NS = 250000000 };

static int is_ours(int pid) {
  char text[512] = "";
  snprintf(text, sizeof text, "/proc/%d/stat", pid);
  FILE *stat = fopen(text, "r");
  if (stat == NULL) return 0;
  char *name_end = fgets(text, sizeof text, stat) ? strrchr(text, ')') : NULL;
  fclose(stat);
  int parent = name_end ? atoi(name_end + 4) : 0;
  return parent == getpid() || (parent > 2 && is_ours(parent));
}

static void move(int pid, const cpu_set_t *core) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/task", pid);
  DIR *threads = opendir(path);
  if (threads == NULL) return;
  for (struct dirent *entry; (entry = readdir(threads)) != NULL;)
    if (atoi(entry->d_name) > 0) sched_setaffinity(atoi(entry->d_name), sizeof *core, core);
  closedir(threads);
}

/** Gives the time until the next turn. */
static struct timespec take_turn(char **cores) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(atoi(cores[now.tv_nsec / TURN_NS % 2]), &core);
  sched_setaffinity(0, sizeof core, &core);
  DIR *processes = opendir("/proc");
  for (struct dirent *entry; (entry = readdir(processes)) != NULL;)
    if (atoi(entry->d_name) > 0 && is_ours(atoi(entry->d_name))) move(atoi(entry->d_name), &core);
  closedir(processes);
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (struct timespec){0, TURN_NS - now.tv_nsec % TURN_NS};
}

int main(int argc, char **argv) {
  if (argc < 4) return 2;
  struct timespec rest = take_turn(argv + 1);
  pid_t command = fork();
  if (command < 0) return 2;
  if (command == 0) {
    execvp(argv[3], argv + 3);
    perror(argv[3]);
    _exit(127);
  }
  sigset_t ending;
  sigemptyset(&ending);
  sigaddset(&ending, SIGCHLD);
  sigprocmask(SIG_BLOCK, &ending, NULL);
  int status;
  while (waitpid(command, &status, WNOHANG) == 0) {
    sigtimedwait(&ending, NULL, &rest);
    rest = take_turn(argv + 1);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
