// Settings for the C library's allocator, which some modes need. A library that does not know a variable ignores it.
import { MODES, type ModeName } from '../model/modes.js'

type Env = Record<string, string>

/** Adds to an environment what a mode needs of the allocator. */
export function withAllocatorSettings(mode: ModeName, env: Env): Env {
  const { pressure } = MODES[mode]
  if (process.platform === 'win32') return env
  if (pressure === 'collection') return { ...env, ...poisonFreedMemory(env) }
  // glibc would otherwise keep freed memory, in an amount that grows with the threads and block sizes that it has seen.
  if (pressure === 'turnover') return { ...env, MALLOC_ARENA_MAX: '1', MALLOC_MMAP_THRESHOLD_: '131072' }
  return env
}

function poisonFreedMemory({ GLIBC_TUNABLES }: Env): Env {
  if (process.platform === 'darwin') return { MallocScribble: '1' }
  // Small blocks that go to a thread's cache are not overwritten, so the cache is turned off.
  const tunables = [GLIBC_TUNABLES, 'glibc.malloc.tcache_count=0'].filter(Boolean).join(':')
  return { MALLOC_PERTURB_: '165', GLIBC_TUNABLES: tunables }
}
