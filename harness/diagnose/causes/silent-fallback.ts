import { basename } from 'node:path'
import { type CauseDefinition, type Match, matched } from '../cause.js'
import type { Evidence } from '../evidence.js'

/** Some workers run JavaScript in place of the binary. */
export const silentFallback: CauseDefinition = {
  code: 'silent-fallback',
  match: workerLacksBinary,
  remedy: 'Make the binary load in every thread, and warn or throw when the package falls back to JavaScript.',
  workarounds: ['processes'],
}

function workerLacksBinary({ trial, binaries }: Evidence): Match | null {
  if (trial.outcome !== 'wrong-layer') return null
  for (const { file } of binaries) {
    const without = trial.workers.filter((worker) => worker.calls > 0 && !worker.binaries.includes(file))
    if (without.length === 0) continue
    const refusal = without.flatMap((worker) => worker.loadErrors).find((error) => error.file === file)
    const why = refusal ? ` The package hid this error: ${refusal.message.replace(/: '.*/s, '').split('\n')[0]}` : ''
    return matched(
      `${without.length} of ${trial.workers.length} workers ran without ${basename(file)}, which the serial run used.${why}`,
    )
  }
  return null
}
