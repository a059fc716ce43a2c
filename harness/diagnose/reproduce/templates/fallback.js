// For a thread that runs without a binary which a serial run loads.
import { basename } from 'node:path'

export const missing = new Set(BINARIES)

export function watchBinaries() {
  const { dlopen } = process
  process.dlopen = (module, file, ...flags) => {
    dlopen(module, file, ...flags)
    missing.delete(basename(file))
  }
}

export async function callOnce(workload, id, count) {
  await workload(contextOf(id, count))
  if (missing.size > 0) fail('wrong-layer', `This thread runs without ${[...missing]}`)
}

export function run() {
  watchBinaries()
  return isMain ? main().then(finished) : work()
}
