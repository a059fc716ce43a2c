// What a cluster job runs: the local executor, with its events sent through the shared folder.

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { detectCapacity } from '../../../host/capacity.js'
import type { Cell } from '../../../model/cell.js'
import { messageOf } from '../../../model/errors.js'
import { inheritAgain } from '../../../record/inherited.js'
import { createMask } from '../../../record/secrets/mask.js'
import { TrialTotals } from '../../../record/trial-totals.js'
import { checkCells } from '../../open-run.js'
import type { ExecutorEvent } from '../executor.js'
import { localExecutor } from '../local.js'
import { putSecretsBack } from './job-secrets.js'
import { type ClusterJobEnd, jobFolder, ORDER_FILE, type Order, post } from './mailbox.js'

/**
 * A scheduler ends a job by signalling all its processes, in any order. A trial that it hits first looks like a crash.
 * So events are sent only once this process has outlived them by this long.
 */
const HOLD_BACK_MS = 500

/** Gives no new trial the number of one that ran in an earlier job. */
class ContinuedTotals extends TrialTotals {
  readonly #earlier: Set<number>

  constructor(cell: Cell, earlier: number[] = []) {
    super(cell)
    this.#earlier = new Set(earlier)
  }

  override has(trial: number): boolean {
    return this.#earlier.has(trial) || super.has(trial)
  }
}

const [submissionFolder = '', number = ''] = process.argv.slice(2)
const folder = jobFolder(submissionFolder, number)
const order: Order = JSON.parse(readFileSync(join(folder, ORDER_FILE), 'utf8'))
// A job that the scheduler starts a second time fails here. The runner knows what is left, and submits that.
writeFileSync(join(folder, 'started'), '', { flag: 'wx' })

const stopper = new AbortController()
const { signal } = stopper
for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(name, () => stopper.abort(`was stopped by ${name}`))
const unsent: ExecutorEvent[] = []
let ending: ClusterJobEnd | null = null
let mask = createMask()

const working = work().then(
  () => {
    ending = { state: 'done' }
  },
  (error: unknown) => {
    ending = { state: 'failed', reason: `failed: ${messageOf(error)}` }
  },
)
try {
  await send()
} finally {
  stopper.abort('could not write to the shared folder')
  await working
}

async function work(): Promise<void> {
  const restored = putSecretsBack(order).cells.map(inheritAgain)
  const [unset] = restored.flatMap(({ unset }) => unset)
  if (unset) throw new Error(`The scheduler did not pass on the variable ${unset}, which a backend needs.`)
  const cells = restored.map(({ cell }) => cell)
  mask = createMask({ cells })
  checkCells(cells, detectCapacity())
  await localExecutor(cells, {
    emit: (event) => unsent.push(event),
    signal,
    // The signal that ended this trial may be on its way to the job too, which must then start no other.
    async afterTrial(result) {
      if (result.signal === 'SIGTERM' || result.outcome === 'harness-error') await sleep(HOLD_BACK_MS)
    },
    windDown: AbortSignal.timeout(Math.min(order.workMs, 2 ** 31 - 1)),
    folder: order.runFolder,
    jobs: order.lanes,
    durationMs: order.repeatUntil === null ? null : Math.max(0, order.repeatUntil - Date.now()),
    keep: order.keep,
    totalsOf: (cell) => new ContinuedTotals(cell, order.earlierTrials[cell.id]),
  })
}

async function send(): Promise<void> {
  for (let sent = 0; ; ) {
    const message = { job: order.job, events: unsent.splice(0), ending }
    await sleep(HOLD_BACK_MS)
    if (signal.aborted) {
      await working
      return post(folder, sent, { job: order.job, events: [], ending: { state: 'failed', reason: signal.reason } })
    }
    if (message.events.length > 0 || message.ending) post(folder, sent++, mask.output(message))
    if (message.ending) return
  }
}
