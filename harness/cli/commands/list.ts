import { matchName } from '../../config/names.js'
import { cellsOf } from '../../matrix/build.js'
import type { Cell } from '../../model/cell.js'
import { pad, widthOf } from '../../reporters/text/columns.js'
import { visible } from '../../reporters/text/escape.js'
import { counted } from '../../reporters/text/quantities.js'
import { expectationText } from '../../reporters/view/status.js'
import { chooseConfig } from '../choose-config.js'
import type { Invocation } from '../commands.js'

export default async function list(invocation: Invocation): Promise<number> {
  const format = matchName(String(invocation.flags.reporter ?? 'pretty'), ['pretty', 'json'], 'reporter', '--reporter')
  const config = await chooseConfig(invocation)
  const cells = cellsOf(config)
  if (format === 'json') {
    const listed = cells.map(({ id, backend, mode, workload, runtime, expected, plan, skip }) => {
      return { id, backend: backend.name, mode, workload: workload.name, runtime: runtime.label, expected, plan, skip }
    })
    process.stdout.write(`${JSON.stringify({ seed: config.seed, cells: listed }, null, 2)}\n`)
  } else {
    process.stdout.write(table(cells))
    process.stderr.write(`${counted(cells.length, 'cell')}, seed ${config.seed}\n`)
  }
  return 0
}

function table(cells: Cell[]): string {
  const width = cells.reduce((widest, { id }) => Math.max(widest, widthOf(visible(id))), 0)
  return cells.map((cell) => `${pad(visible(cell.id), width)}  ${visible(describe(cell))}\n`).join('')
}

function describe({ skip, expected, plan }: Cell): string {
  if (skip !== null) return `skipped: ${skip}`
  return plan === null ? expectationText(expected) : `${expectationText(expected)}  [${plan.join(', ')}]`
}
