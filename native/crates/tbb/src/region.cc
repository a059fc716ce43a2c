// oneTBB survives a fork only if its threads have ended first, so a fork handler stops an idle pool, and the next
// region starts it again, in the parent and in the child.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <mutex>
#include <thread>

namespace {

struct Runtime {
  tbb::task_scheduler_handle handle{tbb::attach{}};
  tbb::global_control size;
  explicit Runtime(size_t threads) : size{tbb::global_control::max_allowed_parallelism, threads} {}
};

// Guards all that follows. It is never held during a region, so a fork does not wait for one.
std::mutex state;
Runtime *runtime = nullptr;
std::thread::id starter;
size_t open_regions = 0;
// Threads of TBB's were alive at the fork in progress.
bool left_running = false;
// They were alive at a fork that made this process, so TBB's own locks and lists cannot be trusted here.
bool unusable = false;

// Spawning a program runs these three handlers too. They therefore print nothing, and leave a busy pool alone.
void before_fork() {
  state.lock();
  left_running = runtime != nullptr;
  if (!left_running || unusable || open_regions > 0 || starter != std::this_thread::get_id()) return;
  left_running = !tbb::finalize(runtime->handle, std::nothrow);
  delete runtime;
  runtime = nullptr;
}

void after_fork_in_parent() { state.unlock(); }

// Just after the fork, on the child's only thread.
void after_fork_in_child() {
  unusable |= left_running;
  starter = {};
  state.unlock();
}

}  // namespace

extern "C" void isomatrix_tbb_watch_forks() noexcept {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

extern "C" void isomatrix_tbb_note_caller() noexcept {
  std::lock_guard lock{state};
  if (starter == std::thread::id{}) starter = std::this_thread::get_id();
}

// Returns false, having run no task, if TBB cannot be used in this process.
extern "C" bool isomatrix_tbb_for_each(size_t pool_size, int threads, size_t count, void (*task)(const void *, size_t),
                                       const void *context) noexcept {
  {
    std::lock_guard lock{state};
    if (unusable) return false;
    if (runtime == nullptr) runtime = new Runtime{pool_size};
    open_regions++;
  }
  // tbb::finalize fails while any other thread that has used TBB is alive, and libuv's threads never end.
  // So each region is entered from a thread that ends with it.
  std::thread{[&] {
    tbb::task_arena{threads}.execute(
        [&] { tbb::parallel_for(size_t{0}, count, [&](size_t index) { task(context, index); }); });
  }}.join();
  std::lock_guard lock{state};
  open_regions--;
  return true;
}
