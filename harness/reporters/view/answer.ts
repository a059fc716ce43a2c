// The first lines of a failure: who is to blame, and what to do.
import type { Culprit } from '../../model/culprit.js'
import { someOf } from '../../model/quantities.js'
import type { CellResult } from '../../model/result.js'
import { shellWord } from '../text/shell.js'
import { type Block, listed, said } from './blocks.js'

const MAX_SUSPECTS = 20

export function answer({ culprit, blame, advice, testFile, outcome }: CellResult): Block[] {
  const suspects = (blame?.suspects ?? []).map(nameOf)
  const possible = suspects.length > 0 ? ` Possible: ${someOf(suspects, MAX_SUSPECTS)}.` : ''
  const who = culprit ? `${nameOf(culprit)}${chainOf(culprit)}.` : 'none named.'
  return [
    ...said(blame && `${who} ${blame.reason}${possible}`, 'Culprit'),
    ...said(outcome === 'crashed' ? null : testFile, 'Test file'),
    ...(advice?.now ? listed(`Do now: ${advice.now.text}`, advice.now.lines) : []),
    ...(advice?.next ? [{ kind: 'command' as const, label: 'Next', words: advice.next.map(shellWord) }] : []),
  ]
}

/** Such as `SIGSEGV in vitest, after test/css.test.ts had finished`. Null unless a crash is tied to a test file. */
export function crashInTest({ outcome, signal, scene, testFile, stacks }: CellResult): string | null {
  if (outcome !== 'crashed' || !scene?.test || !testFile) return null
  const when = scene.test.finished ? `after ${testFile} had finished` : `while ${testFile} was running`
  return `${signal}${stacks[0]?.fault?.stackOverflow ? ' (stack overflow)' : ''} in ${scene.test.runner}, ${when}`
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

const nameOf = ({ package: name, version }: Culprit): string => (version === null ? name : `${name} ${version}`)

function chainOf({ via: [project, ...between] }: Culprit): string {
  if (project === undefined) return ''
  return between.length === 0 ? `, a dependency of ${project}` : `, through ${[project, ...between].join(' > ')}`
}
