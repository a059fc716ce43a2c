import { HarnessError, UsageError } from '../../model/errors.js'
import type { Fix } from '../../model/finding.js'
import type { Bench } from './bench.js'

/** Prepares a fix. If a registry refuses or fails, the fix is noted as not tried, and the others go on. */
export async function orSkipped<T>(
  bench: Bench,
  kind: Fix['kind'],
  title: string,
  prepare: () => Promise<T>,
): Promise<T | null> {
  try {
    return await prepare()
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof HarnessError)) throw error
    const [first = '', npm = ''] = error.message.split('\n')
    bench.skip(kind, title, `${first} ${npm.replace('│', '').trim()}`.trim())
    return null
  }
}
