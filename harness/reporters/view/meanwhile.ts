// What keeps an application clear of a package's faults until it can upgrade.
import type { CheckSummary } from '../../model/result.js'
import { type Block, said } from './blocks.js'

/** A setting is offered only if the run saw no fault with it. */
export function meanwhile({ uses, findings }: CheckSummary): Block[] {
  const answer = (id: string) => uses.find((use) => use.id === id)
  const isFaulty = (id: string) => answer(id)?.verdict === 'faults' && answer(id)?.condition !== 'stopped-while-loading'
  const caveat = (id: string) => (answer(id)?.verdict === 'no-faults-seen' ? '' : ' Calls were not tested that way.')
  const forks = !isFaulty('vitest-forks') && (isFaulty('vitest-threads') || isFaulty('vitest-vm'))
  const awaiting = answer('vitest-threads')?.condition === 'call-in-flight' ? 'await every call, or ' : ''
  const workaround = (mode: RegExp) =>
    findings.find(({ cells, cause }) => cause.workaround && cells.some((id) => mode.test(id)))?.cause.workaround?.text
  const pool =
    answer('worker-pool')?.condition === 'call-in-flight'
      ? 'let its calls finish before a worker is terminated or the process exits.'
      : isFaulty('child-process')
        ? null
        : `use child processes in place of worker threads.${caveat('child-process')}`
  const jest =
    workaround(/\/(realm|reevaluate)\//) &&
    'load it outside the sandbox, or give each test file that uses it a process.'
  return [
    ...said(
      forks ? `${awaiting}set test: { pool: 'forks' } in its config.${caveat('vitest-forks')}` : null,
      'Meanwhile, in Vitest',
    ),
    ...said(isFaulty('jest') ? jest : null, 'Meanwhile, in Jest'),
    ...said(isFaulty('worker-pool') ? pool : null, 'Meanwhile, in a worker pool'),
  ]
}
