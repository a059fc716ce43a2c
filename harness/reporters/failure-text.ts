import type { CellResult, RunResult } from '../model/result.js'
import { visible, withoutLogCommands } from './text/escape.js'
import { blockLines } from './text/plain.js'
import { byCulprit } from './view/answer.js'
import { evidence, output } from './view/evidence.js'
import { explanation, repetition } from './view/explain.js'
import { BRIEF } from './view/room.js'
import { headline } from './view/status.js'

/** One cell's failure as plain text that is safe to print. Given its run, it has the command that repeats it. */
export function failureText(cell: CellResult, run?: RunResult): string {
  return byCulprit(cell)
    .map((one) => oneFailure(one, run))
    .join('\n\n')
}

function oneFailure(cell: CellResult, run: RunResult | undefined): string {
  const again = run === undefined ? [] : repetition(cell, run)
  const blocks = [...explanation(cell), ...again, ...evidence(cell, BRIEF), ...output(cell, BRIEF)]
  return withoutLogCommands([visible(`${cell.id}   ${headline(cell)}`), ...blockLines(blocks, '  ')].join('\n'))
}
