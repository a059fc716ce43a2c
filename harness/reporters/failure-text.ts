import type { CellResult, RunResult } from '../model/result.js'
import { visible, withoutLogCommands } from './text/escape.js'
import { blockLines } from './text/plain.js'
import { evidence, output } from './view/evidence.js'
import { explanation, repetition } from './view/explain.js'
import { BRIEF } from './view/room.js'
import { headline } from './view/status.js'

/** One cell's failure as plain text that is safe to print. Given its run, it has the command that repeats it. */
export function failureText(cell: CellResult, run?: RunResult): string {
  const again = run === undefined ? [] : repetition(cell, run)
  const blocks = [...explanation(cell), ...again, ...evidence(cell, BRIEF), ...output(cell, BRIEF)]
  return withoutLogCommands([visible(`${cell.id}   ${headline(cell)}`), ...blockLines(blocks, '  ')].join('\n'))
}
