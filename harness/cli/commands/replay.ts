import { MAX } from '../../plan/config/defaults.js'
import { parseDuration, parseInteger } from '../../plan/config/units.js'
import { readRecord } from '../../record/read.js'
import { planReplay } from '../../run/replay.js'
import { runCells } from '../../run/run-cells.js'
import { EXEC_FRONTEND } from '../exec-frontend.js'
import type { Invocation } from '../invocation.js'
import { reportedRun } from '../reported-run.js'

export default async function replay({ args: [folder = '', id], overrides }: Invocation): Promise<number> {
  const { repeat, jobs, timeout, out, keep, coreDumps, reporters = [] } = overrides
  const record = readRecord(folder)
  const plan = planReplay(
    record,
    id,
    repeat === undefined ? undefined : parseInteger(repeat, '--repeat', 1, MAX.repeat),
  )
  const limits = {
    ...(timeout !== undefined && { timeoutMs: parseDuration(timeout, '--timeout') }),
    ...(coreDumps && { coreDumps }),
  }
  const cells = plan.cells.map((cell) => ({ ...cell, limits: { ...cell.limits, ...limits } }))
  const { seed, noSkips, config } = record.header
  const isExec = cells.every(({ command }) => command?.attached)
  const options = {
    seed,
    noSkips,
    config,
    jobs: jobs === undefined ? (isExec ? 1 : undefined) : parseInteger(jobs, '--jobs', 1, MAX.jobs),
    out,
    keep,
    aside: true,
    notices: plan.notices,
  }
  return reportedRun(
    reporters,
    (attachments) => runCells(cells, { ...options, ...attachments }),
    isExec ? EXEC_FRONTEND : undefined,
  )
}
