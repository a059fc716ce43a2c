import { basename } from 'node:path'
import type { CheckSummary } from '../../model/result.js'
import { shellWord } from '../text/shell.js'
import { type Block, said } from './blocks.js'
import type { Status } from './status.js'

type Verdict = CheckSummary['uses'][number]['verdict']

export const USE_VERDICTS: Record<Verdict, { status: Status; label: string }> = {
  faults: { status: 'failed', label: 'faults seen' },
  'no-faults-seen': { status: 'passed', label: 'no faults seen' },
  'not-tested': { status: 'skipped', label: 'not tested' },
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
  return check.callsTested ? binaries : [...binaries, ...workloadToWrite(check)]
}

function workloadToWrite({ target, specifier }: CheckSummary): Block[] {
  // A `.node` file can only be required.
  const [file, load, exported] =
    specifier === null
      ? [
          'workload.cjs',
          `const target = require(${JSON.stringify(target.replace(/^(?!\.*\/)/, './'))})`,
          'module.exports =',
        ]
      : ['workload.mjs', `import * as target from ${JSON.stringify(specifier)}`, 'export default']
  const lines = [
    load,
    '// Call it as your program does, and return the result.',
    `${exported} (ctx) => target.someFunction(ctx.iteration)`,
  ]
  return [
    ...said('Only loading was tested: calls were not tested.'),
    { kind: 'listing', title: `To test them, write ${file}`, lines },
    { kind: 'command', label: 'Then run', words: ['npx', 'isomatrix', 'check', shellWord(target), file] },
  ]
}
