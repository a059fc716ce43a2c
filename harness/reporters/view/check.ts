import { basename } from 'node:path'
import type { CheckSummary } from '../../model/result.js'
import { USES } from '../../model/uses.js'
import { shellWord } from '../text/shell.js'
import { type Block, said } from './blocks.js'
import type { Status } from './status.js'
import { versionBlocks } from './versions.js'

type Answer = CheckSummary['uses'][number]

const USE_VERDICTS: Record<Answer['verdict'], { status: Status; label: string }> = {
  faults: { status: 'failed', label: 'faults seen' },
  'no-faults-seen': { status: 'passed', label: 'no faults seen' },
  'not-tested': { status: 'skipped', label: 'not tested' },
}

/** A use's verdict, with its condition in words. */
export function useVerdict({ id, verdict, condition }: Answer): { status: Status; label: string } {
  const plain = USE_VERDICTS[verdict]
  if (!id || !condition) return plain
  const status = condition === 'stopped-while-loading' ? 'excused' : plain.status
  return { status, label: `faults, ${USES[id].conditions[condition]}` }
}

export function checkTitle({ target, version }: CheckSummary): string {
  return version === null || target.endsWith(`@${version}`) ? target : `${target} ${version}`
}

/** What `check` did and did not look at. */
export function checkScope(check: CheckSummary): Block[] {
  const binaries =
    check.binaries.length === 0
      ? said(`${checkTitle(check)} loaded no native code.`)
      : said(check.binaries.map((file) => basename(file)).join(', '), 'Native code')
  return [...binaries, ...(check.callsTested ? [] : workloadToWrite(check)), ...versionBlocks(check)]
}

function workloadToWrite({ target, specifier, targetArguments = [target], esModule = true }: CheckSummary): Block[] {
  // A `.node` file can only be required, and `import` cannot see the names that a CommonJS package takes from one.
  const request = JSON.stringify(specifier ?? target.replace(/^(?!\.*\/)/, './'))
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
    {
      kind: 'command',
      label: 'Then run',
      words: ['npx', 'isomatrix', 'check', ...[typed, file, ...flags].map(shellWord)],
    },
  ]
}
