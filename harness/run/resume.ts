import { realpathSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { followPointer } from '../host/pointer.js'
import type { Cell } from '../model/cell.js'
import { UsageError } from '../model/errors.js'
import { INHERITED } from '../record/inherited.js'
import { LATEST, type RecordHeader, RUNS_FOLDER } from '../record/layout.js'
import { checkIdle } from '../record/lock.js'
import { withUnrecorded } from '../record/migrate.js'
import { changedFiles, currentProvenance } from '../record/provenance.js'
import { readHeader, readRunState } from '../record/read.js'
import type { RunState } from '../record/run-state.js'
import { createMask, type Mask } from '../record/secrets/mask.js'
import { restoreSecrets, withoutSecretNames } from '../record/secrets/restore.js'
import { RecordWriter } from '../record/write.js'
import type { RunOptions } from './options.js'

/** Opens the record that `--resume` names. Results of different code or settings are never mixed in one run. */
export function reopenRun(cells: Cell[], options: RunOptions): { state: RunState; writer: RecordWriter } {
  const path = options.out ?? join(RUNS_FOLDER, LATEST)
  const recorded = readHeader(path)
  const folder = realpathSync(followPointer(path))
  checkIdle(folder)
  const refuse = (why: string, fix: string): never => {
    throw new UsageError(`Cannot resume ${path}: ${why}. ${fix}, or leave out --resume to start a new run.`)
  }
  const asked = new Map(cells.map((cell) => [cell.id, cell]))
  const mask = createMask({ cells, config: options.config })
  const difference = differenceOf(recorded.cells, asked, mask) ?? otherFlag(recorded, options)
  if (difference) {
    const { unset } = restoreSecrets(recorded.cells)
    const needed = unset.filter((name) => !restoreSecrets(mask.input(cells)).unset.includes(name))
    refuse(
      difference,
      `Repeat the command that started it${needed.length > 0 ? `, with ${needed.join(', ')} set` : ''}`,
    )
  }

  const resumed = recorded.cells.map((before) => continuing(asked.get(before.id) as Cell, before))
  const { state, bytes } = readRunState(folder, { ...recorded, cells: resumed })
  const [change] = changedFiles(state.provenance.checksums)
  if (change) refuse(`${change} since it ran`, 'Restore the file')

  const writer = RecordWriter.reopen(folder, bytes, mask)
  const line = { type: 'resume', provenance: currentProvenance() } as const
  writer.append(line)
  state.apply(line)
  return { state, writer }
}

/** The cell with all that the same command may choose otherwise this time, as it was recorded. */
function continuing(cell: Cell, before: Cell): Cell {
  const { timeout, trials } = cell.chosenForUser ?? {}
  return {
    ...reseeded(cell, before),
    ...(timeout && { limits: { ...cell.limits, timeoutMs: before.limits.timeoutMs } }),
    ...(trials && { repeat: before.repeat, stopAfter: before.stopAfter }),
  }
}

/** A cell with the recorded seed and what follows from it, since `--seed random` draws a new one each time. */
function reseeded(cell: Cell, { seed, plan, expected }: Cell): Cell {
  return isDeepStrictEqual(cell.plan, plan) ? { ...cell, seed } : { ...cell, seed, plan, expected }
}

function differenceOf(recorded: Cell[], asked: Map<string, Cell>, mask: Mask): string | null {
  // A record cannot tell whether a secret has changed. One from an earlier release has its secrets unmasked.
  const masked = (cell: Cell): Cell => withoutSecretNames(mask.input(cell))
  const ids = new Set(recorded.map(({ id }) => id))
  for (const id of asked.keys()) if (!ids.has(id)) return `it has no cell ${id}`
  for (const before of recorded) {
    const cell = asked.get(before.id)
    if (!cell) return `its cell ${before.id} is not selected now`
    const env = Object.entries(cell.backend.env).map(([name, value]) => [
      name,
      before.backend.env[name] === INHERITED ? INHERITED : value,
    ])
    const backend = { ...cell.backend, env: Object.fromEntries(env) }
    const now = JSON.parse(JSON.stringify({ ...continuing(cell, before), backend, skip: before.skip }))
    const keys = Object.keys({ ...before, ...now }) as (keyof Cell)[]
    const [was, is] = [masked(withUnrecorded(before, now)), masked(now)]
    const key = keys.find((name) => !isDeepStrictEqual(was[name], is[name]))
    if (key) return `"${key}" of ${before.id} is not what it was`
  }
  return null
}

function otherFlag(recorded: RecordHeader, { noSkips = false, durationMs = null }: RunOptions): string | null {
  if (recorded.noSkips !== noSkips) return '--no-skips is not what it was'
  return recorded.durationMs === durationMs ? null : '--duration is not what it was'
}
