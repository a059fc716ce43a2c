#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

void isomatrix_openmp_for_each(int threads, size_t count, void (*task)(const void *, size_t), const void *context) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (size_t index = 0; index < count; index++) task(context, index);
}

// Asks the loaded runtime, not the compiler: LLVM's can stand in for GNU's, and only it has the kmp_ functions.
bool isomatrix_openmp_is_gnu(void) { return dlsym(RTLD_DEFAULT, "kmp_get_blocktime") == NULL; }
