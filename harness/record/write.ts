import { closeSync, fsyncSync, ftruncateSync, openSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { codeOf, HarnessError, messageOf, UsageError } from '../model/errors.js'
import type { RunResult } from '../model/result.js'
import type { TrialResult } from '../model/trial.js'
import { occurrenceKey } from './fault-log.js'
import { claimFolder, makeDefaultFolder } from './folders.js'
import { withoutInherited } from './inherited.js'
import { EVENTS_FILE, HEADER_FILE, RESULT_FILE, type RecordHeader, type RecordLine } from './layout.js'
import { lock, unlock } from './lock.js'
import { createMask, type Mask } from './secrets/mask.js'
import { writeAtomically } from './write-atomically.js'

/** Lines reach the kernel at once, which outlives a kill. This bounds what a power cut can lose from a busy run. */
const SYNC_EVERY_MS = 30_000

/** Writes one run folder, with every secret masked. Every failure is a `HarnessError`, or a `UsageError` about the folder. */
export class RecordWriter {
  readonly folder: string
  readonly #events: number
  readonly #mask: Mask
  /** By cell and set of faults, the lowest trial number that was stored whole. */
  readonly #firsts = new Map<string, number>()
  #syncedAt = performance.now()
  #torn = false

  private constructor(folder: string, events: number, mask: Mask) {
    this.#mask = mask
    this.folder = folder
    this.#events = events
  }

  /** Starts a record in `out`, or else in a new default folder. */
  static create(out: string | undefined, header: RecordHeader): RecordWriter {
    return recording(out ?? 'a new run folder', () => {
      const folder = out === undefined ? makeDefaultFolder(header.startedAt) : claimFolder(out)
      const mask = createMask(header)
      // Of two runs given one folder, only the one that creates this file goes on.
      const events = openSync(join(folder, EVENTS_FILE), 'ax')
      try {
        lock(folder)
        const defaultName = out === undefined ? basename(folder) : undefined
        const stored = mask.input(withoutInherited({ ...header, defaultName }))
        writeAtomically(join(folder, HEADER_FILE), `${JSON.stringify(stored)}\n`)
        // Pruning takes the last write to the events file for the harness's last write to the folder.
        ftruncateSync(events, 0)
      } catch (error) {
        closeSync(events)
        rmSync(join(folder, EVENTS_FILE))
        unlock(folder)
        throw error
      }
      return new RecordWriter(folder, events, mask)
    })
  }

  /** Goes on with a record, after the first `bytes` of its events: what follows them is a torn line. */
  static reopen(folder: string, bytes: number, mask: Mask): RecordWriter {
    return recording(folder, () => {
      lock(folder)
      const events = openSync(join(folder, EVENTS_FILE), 'a')
      ftruncateSync(events, bytes)
      rmSync(join(folder, RESULT_FILE), { force: true })
      return new RecordWriter(folder, events, mask)
    })
  }

  /** After one failure it writes no more, so that a torn line can only be the last. */
  append(line: RecordLine): void {
    if (this.#torn) return
    const stored = line.type === 'trial-end' ? { ...line, result: this.#abridge(line.cell, line.result) } : line
    this.#torn = true
    recording(this.folder, () => {
      writeFileSync(this.#events, `${JSON.stringify(this.#mask.output(stored))}\n`)
      if (performance.now() - this.#syncedAt < SYNC_EVERY_MS) return
      fsyncSync(this.#events)
      this.#syncedAt = performance.now()
    })
    this.#torn = false
  }

  saveResult(result: RunResult): void {
    const text = `${JSON.stringify(this.#mask.output(result))}\n`
    recording(this.folder, () => writeAtomically(join(this.folder, RESULT_FILE), text))
  }

  close(): void {
    recording(this.folder, () => {
      unlock(this.folder)
      closeSync(this.#events)
    })
  }

  /** Of a cell's trials with the same faults, only the first keeps its bulky evidence. */
  #abridge(cell: string, trial: TrialResult): TrialResult {
    const kind = JSON.stringify([
      cell,
      trial.ok,
      trial.counts,
      trial.outcome,
      [...new Set(trial.faults.map(occurrenceKey))].sort(),
    ])
    if (trial.trial <= (this.#firsts.get(kind) ?? trial.trial)) {
      this.#firsts.set(kind, trial.trial)
      return trial
    }
    const faults = trial.faults.map((fault) => ({ ...fault, detail: null }))
    return { ...trial, faults, workers: [], main: null, stacks: [], stdout: '', stderr: '' }
  }
}

const REMEDIES: Record<string, string> = {
  ENOSPC: 'Free some space, or name a folder on another disk with --out.',
  EDQUOT: 'Free some space, or name a folder on another disk with --out.',
  EMFILE: 'Raise the limit on open files (ulimit -n), or lower --jobs.',
  ENFILE: 'Close some programs, or lower --jobs.',
  EFBIG: 'Raise the limit on file size (ulimit -f).',
}

/** Runs `write`, and turns a system error into one that names the folder and the remedy. */
export function recording<T>(folder: string, write: () => T): T {
  try {
    return write()
  } catch (error) {
    if (error instanceof UsageError || error instanceof HarnessError) throw error
    const remedy = REMEDIES[codeOf(error) ?? ''] ?? 'Name a folder that you can write to with --out.'
    throw new HarnessError(`Could not record the run in ${folder}: ${messageOf(error)}. ${remedy}`, { cause: error })
  }
}
