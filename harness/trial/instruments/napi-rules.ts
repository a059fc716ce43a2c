// The watcher with Node-API's rules switched on, and the reports that it leaves.

import { RULES_VARIABLE } from '../../cell/watcher.js'
import { callsV8 } from '../../host/elf.js'
import { describeMisuse, describeStep, type Misuse, type MisuseStep } from '../../model/misuse.js'
import { type Notice, withNotices } from '../../model/notices.js'
import type { Line, Step } from '../../model/watcher-protocol.js'
import type { InstrumentEvidence, InstrumentReport } from '../../verdict/evidence.js'
import { readAsyncCalls } from '../async-calls.js'
import { withAdditions } from './additions.js'
import type { Instrument } from './instrument.js'
import { watcher, watcherRecords } from './watcher.js'
import { describePlaces } from './watcher-places.js'

const MAX_REPORTS = 5

export const napiRules: Instrument = {
  ...watcher,

  attach: (setup, folder) => watcher.attach(withAdditions(setup, [{ variable: RULES_VARIABLE, value: '1' }]), folder),

  async collect(folder, binaries, trial): Promise<InstrumentEvidence> {
    const records = watcherRecords(folder, 'misuse')
    // One report for each place. Other processes repeat it, and a handle that was another thread's is later a dead one.
    const keys = records.map(({ stack }) => JSON.stringify(stack[0]))
    const distinct = records.filter((_, index) => keys.indexOf(keys[index] as string) === index)
    const { notices } = await watcher.collect(folder, binaries, trial)
    const reports = await Promise.all(distinct.slice(0, MAX_REPORTS).map((record) => reportOf(record, folder)))
    return withNotices({ reports, notices }, await unseenCalls(binaries))
  },
}

async function reportOf(record: Line & { type: 'misuse' }, folder: string): Promise<InstrumentReport> {
  const { pid, tid, rule, kind, made, ended, status } = record
  const [stack, madeStep, endedStep] = await Promise.all([
    describePlaces(record.stack),
    describeRecorded(made),
    ended && describeRecorded(ended),
  ])
  const used = { function: record.function, place: record.stack[0] ? (stack.frames[0] ?? null) : null }
  const misuse: Misuse = { rule, kind, used, made: madeStep, ended: endedStep }
  const thread = (id: number): string => (id === pid ? 'the main thread' : `thread ${id}`)
  const lines = [
    `Used ${describeStep(used)}, on ${thread(tid)}`,
    `${status === null ? 'Made' : `Left unset, with status ${status},`} ${describeStep(madeStep)}, on ${thread(made.tid)}`,
    ...(ended && endedStep ? [`Given up ${describeStep(endedStep)}, on ${thread(ended.tid)}`] : []),
  ]
  const calls = record.origin === null ? [] : readAsyncCalls(folder, pid)
  const jsFrames = calls.find(({ origin }) => origin === record.origin)?.jsFrames ?? []
  const name = tid === pid ? 'main' : `thread ${tid}`
  return {
    pid,
    summary: `Node-API misuse (${rule}): ${describeMisuse(misuse)}`,
    text: lines.join('\n'),
    stacks: [{ pid, thread: name, state: `calling ${record.function}`, ...stack, jsFrames, fault: null }],
    misuse,
  }
}

async function describeRecorded(step: Step): Promise<MisuseStep> {
  return { function: step.function || null, place: (await describePlaces([step.place])).frames[0] ?? null }
}

/** A pass must not be read as covering an addon's direct calls of V8. */
async function unseenCalls(binaries: string[]): Promise<Notice[]> {
  const usesV8 = await Promise.all(binaries.map(callsV8))
  return binaries
    .filter((_, index) => usesV8[index])
    .map((file) => ({ code: 'uses-v8', data: { binaries: [file], unseenBy: 'rules' } }))
}
