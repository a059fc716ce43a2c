import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { orElse } from '../or-else.js'
import { upwardsFrom } from '../paths.js'

/** The tightest limits of this process's cgroups and their ancestors, in either version. Infinity where there is none. */
export function cgroupLimits(root: string): { cores: number; memory: number } {
  let cores = Number.POSITIVE_INFINITY
  let memory = Number.POSITIVE_INFINITY
  for (const line of read(root, 'proc/self/cgroup').split('\n')) {
    const [, controllers, path] = /^\d+:([^:]*):(\/.*)$/.exec(line) ?? []
    if (controllers === undefined || path === undefined) continue
    const governs = (name: string): boolean => controllers === '' || controllers.split(',').includes(name)
    // A container may see its own group at the mount point and none of the path, so every level is tried.
    for (const level of upwardsFrom(path)) {
      const folder = join(root, 'sys/fs/cgroup', controllers, level)
      if (governs('cpu')) cores = Math.min(cores, coreQuota(folder, controllers === ''))
      if (governs('memory')) memory = Math.min(memory, memoryLeft(folder, controllers === ''))
    }
  }
  return { cores, memory }
}

/** The kills of the out-of-memory killer in this process's cgroup, or else on the whole machine. */
export function outOfMemoryKills(root: string): number | null {
  const groups = read(root, 'proc/self/cgroup')
  const [first, second] = [/^\d+:memory:(.*)$/m, /^0::(.*)$/m].map((line) => line.exec(groups)?.[1])
  const files = [
    ...(first ? upwardsFrom(first).map((level) => join('sys/fs/cgroup/memory', level, 'memory.oom_control')) : []),
    ...(second ? upwardsFrom(second).map((level) => join('sys/fs/cgroup', level, 'memory.events')) : []),
    'proc/vmstat',
  ]
  for (const file of files) {
    const count = /^oom_kill (\d+)$/m.exec(read(root, file))?.[1]
    if (count !== undefined) return Number(count)
  }
  return null
}

function coreQuota(folder: string, unified: boolean): number {
  const [quota, period] = unified
    ? read(folder, 'cpu.max').split(' ')
    : [read(folder, 'cpu.cfs_quota_us'), read(folder, 'cpu.cfs_period_us')]
  const cores = Number(quota) / Number(period)
  return cores > 0 ? Math.ceil(cores) : Number.POSITIVE_INFINITY
}

function memoryLeft(folder: string, unified: boolean): number {
  const limit = Number(read(folder, unified ? 'memory.max' : 'memory.limit_in_bytes'))
  // Version 1 writes "no limit" as a number close to 2^63.
  if (!(limit > 0 && limit <= Number.MAX_SAFE_INTEGER)) return Number.POSITIVE_INFINITY
  const used = Number(read(folder, unified ? 'memory.current' : 'memory.usage_in_bytes'))
  // Usage includes cached files, which the kernel gives up on demand.
  const cacheLines = unified ? /^(?:in)?active_file (\d+)$/gm : /^total_(?:in)?active_file (\d+)$/gm
  const cached = [...read(folder, 'memory.stat').matchAll(cacheLines)].reduce((sum, [, size]) => sum + Number(size), 0)
  return Math.max(0, limit - Math.max(0, used - cached))
}

const read = (folder: string, name: string): string => orElse('', () => readFileSync(join(folder, name), 'utf8').trim())
