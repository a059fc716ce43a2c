import { detectCapacity } from '../../host/capacity.js'
import type { Cell } from '../../model/cell.js'
import { counted, duration } from '../../model/quantities.js'
import { matchName } from '../../plan/config/names.js'
import { estimatesFor } from '../../plan/cost/history.js'
import { estimateRun } from '../../plan/cost/model.js'
import { partOf } from '../../plan/shards.js'
import { pad, widthOf } from '../../reporters/text/columns.js'
import { visible } from '../../reporters/text/escape.js'
import { expectationText } from '../../reporters/view/status.js'
import { chooseConfig } from '../choose-config.js'
import type { Invocation } from '../invocation.js'

export default async function list(invocation: Invocation): Promise<number> {
  const format = matchName(String(invocation.flags.reporter ?? 'pretty'), ['pretty', 'json'], 'reporter', '--reporter')
  const config = await chooseConfig(invocation)
  const { cells } = partOf(config)
  const estimates = estimatesFor(cells, config)
  const estimateMs = estimateRun(cells, estimates, detectCapacity({ jobs: config.jobs ?? undefined }).jobs)
  if (format === 'json') {
    const listed = cells.map(({ id, backend, mode, workload, runtime, expected, plan, skip }) => {
      const axes = { backend: backend.name, mode, workload: workload.name, runtime: runtime.label }
      return { id, ...axes, expected, plan, skip, estimateMs: estimates[id] ?? null }
    })
    process.stdout.write(`${JSON.stringify({ seed: config.seed, estimateMs, cells: listed }, null, 2)}\n`)
  } else {
    process.stdout.write(table(cells, estimates))
    process.stderr.write(
      `${counted(cells.length, 'cell')}, seed ${config.seed}${estimateMs ? `, about ${duration(estimateMs)}` : ''}\n`,
    )
  }
  return 0
}

function table(cells: Cell[], estimates: Record<string, number>): string {
  const width = cells.reduce((widest, { id }) => Math.max(widest, widthOf(visible(id))), 0)
  const cost = ({ id }: Cell) => (estimates[id] ? `  (about ${duration(estimates[id])})` : '')
  return cells.map((cell) => `${pad(visible(cell.id), width)}  ${visible(describe(cell))}${cost(cell)}\n`).join('')
}

function describe({ skip, expected, plan }: Cell): string {
  if (skip !== null) return `skipped: ${skip}`
  return plan === null ? expectationText(expected) : `${expectationText(expected)}  [${plan.join(', ')}]`
}
