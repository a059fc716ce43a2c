import type { Finding } from '../model/finding.js'
import type { CellResult, RunResult } from '../model/result.js'
import { visible, withoutLogCommands } from './text/escape.js'
import { blockLines } from './text/plain.js'
import { adviceOn } from './view/advice.js'
import { repetition } from './view/again.js'
import { type Block, said } from './view/blocks.js'
import { expectationOf, findingsIn, headlineIn, unexplained } from './view/cards.js'
import { evidence } from './view/evidence.js'
import { BRIEF } from './view/room.js'
import { headline } from './view/status.js'

/**
 * What went wrong in one cell, as plain text that is safe to print. `findings` are those of its run. Given the run itself,
 * it has the commands that repeat them.
 */
export function failureText(cell: CellResult, findings: Finding[], run?: RunResult): string {
  const part = (title: string, blocks: Block[]): string =>
    [visible(`${cell.id}   ${title}`), ...blockLines(blocks, '  ')].join('\n')
  const again = (finding?: Finding): Block[] => [...expectationOf(cell), ...(run ? repetition(cell, run, finding) : [])]
  const own = findingsIn(cell, findings)
  const parts = own.map((finding) => {
    const [source] = finding.cells
    // With several findings, the cell's own trial may be of another one.
    const isOwnTrial = source !== cell.id && own.length === 1 && cell.faults.length > 0
    return part(isOwnTrial ? headline(cell) : headlineIn(finding, cell), [
      ...adviceOn(finding),
      ...again(finding),
      ...said(isOwnTrial || source === cell.id ? null : source, 'Evidence from'),
      ...evidence(isOwnTrial ? cell : finding.example, BRIEF, finding.cause),
    ])
  })
  if (own.length === 0 || unexplained([cell], own).length > 0)
    parts.unshift(part(headline(cell), [...again(), ...evidence(cell, BRIEF)]))
  return withoutLogCommands(parts.join('\n\n'))
}
