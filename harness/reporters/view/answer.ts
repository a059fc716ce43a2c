// The first lines of a failure: who is to blame, and what to do.

import type { Culprit } from '../../model/culprit.js'
import { someOf } from '../../model/quantities.js'
import type { CellResult } from '../../model/result.js'
import { shellWord } from '../text/shell.js'
import { type Block, listed, said } from './blocks.js'
import { packageName } from './names.js'

const MAX_SUSPECTS = 20

export function culpritLine({ culprit, blame }: CellResult): Block[] {
  const suspects = (blame?.suspects ?? []).map(packageName)
  const possible = suspects.length > 0 ? ` Possible: ${someOf(suspects, MAX_SUSPECTS)}.` : ''
  const who = culprit ? `${packageName(culprit)}${chainOf(culprit)}.` : 'none named.'
  return said(blame && `${who} ${blame.reason}${possible}`, 'Culprit')
}

export function nextSteps({ advice, testFile, outcome }: CellResult): Block[] {
  return [
    ...said(outcome === 'crashed' ? null : testFile, 'Test file'),
    ...(advice?.now ? listed(advice.now.text, advice.now.lines).map((block) => ({ ...block, label: 'Do now' })) : []),
    ...(advice?.next ? [{ kind: 'command' as const, label: 'Next', words: advice.next.map(shellWord) }] : []),
  ]
}

/** Null unless a crash is tied to a test file. `when` is such as `after test/css.test.ts had finished`. */
export function crashInTest(cell: CellResult): { signal: string; runner: string; when: string } | null {
  const { outcome, signal, scene, testFile, stacks } = cell
  if (outcome !== 'crashed' || !scene?.test || !testFile) return null
  return {
    signal: `${signal}${stacks[0]?.fault?.stackOverflow ? ' (stack overflow)' : ''}`,
    runner: scene.test.runner,
    when: scene.test.finished ? `after ${testFile} had finished` : `while ${testFile} was running`,
  }
}

/** A cell whose trials had several culprits is shown as one cell for each. */
export function byCulprit(cell: CellResult): CellResult[] {
  const { blame: _, advice: __, scene: ___, ...shared } = cell
  return (
    cell.byCulprit?.map(({ count, metrics: _metrics, ...trial }) => ({
      ...shared,
      testFile: null,
      ...trial,
      trials: { ...cell.trials, unexpected: count },
    })) ?? [cell]
  )
}

function chainOf({ via: [project, ...between] }: Culprit): string {
  if (project === undefined) return ''
  return between.length === 0 ? `, a dependency of ${project}` : `, through ${[project, ...between].join(' > ')}`
}
