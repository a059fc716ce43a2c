import { groupBy } from '../../model/collections.js'
import type { CheckSummary, UseAnswer } from '../../model/result.js'
import { USES } from '../../model/uses.js'
import { type Block, checkCommand, said } from './blocks.js'
import type { Status } from './status.js'
import { goneBlocks } from './tests.js'

const USE_VERDICTS: Record<UseAnswer['verdict'], { status: Status; label: string }> = {
  faults: { status: 'failed', label: 'faults seen' },
  'no-faults-seen': { status: 'passed', label: 'no faults seen' },
  'not-tested': { status: 'skipped', label: 'not tested' },
}

/** A use's verdict, with its condition in words. */
export function useVerdict({ id, verdict, condition }: UseAnswer): { status: Status; label: string } {
  const plain = USE_VERDICTS[verdict]
  if (!condition) return plain
  const status = condition === 'stopped-while-loading' ? 'excused' : plain.status
  return { status, label: `faults, ${USES[id].conditions[condition]}` }
}

export const useName = ({ id, use }: UseAnswer): string => USES[id].shortTitle ?? use

/** What the uses' details add to their verdicts, each said once. Their rates and skips are in the findings and the coverage. */
export function useNotes(check: CheckSummary): Block[] {
  const { uses } = check
  const notes = uses.flatMap((answer) => {
    const text = (answer.notes ?? (answer.verdict === 'not-tested' ? [answer.detail] : [])).join('; ')
    return text === '' ? [] : { name: useName(answer), text }
  })
  const blocks = [...groupBy(notes, ({ text }) => text)].flatMap(([text, same]) =>
    said(
      `${text}.`,
      same.length === uses.length && same.length > 1 ? 'Every use' : same.map(({ name }) => name).join(', '),
    ),
  )
  return [...blocks, ...goneBlocks(check)]
}

export function checkTitle({ target, version }: CheckSummary): string {
  return version === null ? target : `${target.replace(`@${version}`, '')} ${version}`
}

export function workloadToWrite({ target, specifier, targetArguments, esModule }: CheckSummary): Block[] {
  // A `.node` file can only be required, and `import` cannot see the names that a CommonJS package takes from one.
  const request = JSON.stringify(specifier ?? target.replace(/^(?!\.*[\\/]|\w:)/, './'))
  const [file, load, exported] =
    specifier !== null && esModule
      ? ['workload.mjs', `import * as target from ${request}`, 'export default']
      : ['workload.cjs', `const target = require(${request})`, 'module.exports =']
  const [typed = target, ...flags] = targetArguments
  const lines = [
    load,
    '// Call it as your program does, and return the result.',
    `${exported} (ctx) => target.someFunction(ctx.iteration)`,
  ]
  return [
    ...said('Only loading was tested: calls were not tested.'),
    { kind: 'listing', title: `To test them, write ${file}`, lines },
    ...checkCommand('Then run', [typed, file, ...flags]),
  ]
}
