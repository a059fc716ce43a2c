// The notices that a decision or a report acts on. Code reads their `code` and `data`, and never their sentence.

import { basename } from 'node:path'
import { describeLoad, type FailedLoad } from './failed-load.js'
import { type Amounts, amountsInWords } from './growth.js'
import { counted } from './quantities.js'

export type CodedNotice =
  | { code: 'failed-loads'; data: { loads: (FailedLoad & { package: string })[] } }
  | { code: 'no-call-met'; data: null }
  | { code: 'growth-per-worker'; data: { amounts: Amounts } }
  | { code: 'growth-not-judged'; data: { isGrowing: boolean } }
  | { code: 'worker-out-of-heap'; data: { count: number } }
  | { code: 'killed'; data: { count: number } }
  | { code: 'runner-lacks-mode'; data: null }
  | { code: 'sweep-cut'; data: null }
  | { code: 'uses-v8'; data: { binaries: string[]; unseenBy: 'sweep' | 'rules' } }
  | { code: 'shipped-calls'; data: { file: string } }

/** One that is only ever shown may be plain text. */
export type Notice = CodedNotice | string

export interface Notices {
  /** Things worth saying that are not faults, such as why values were not compared. */
  notices: string[]
  /** Those of them that a program can act on. */
  codedNotices?: CodedNotice[]
}

/** A copy with more notices. */
export function withNotices<T extends Notices>(result: T, added: Notice[]): T {
  const coded = [...(result.codedNotices ?? []), ...added.filter((notice) => typeof notice !== 'string')]
  const notices = [...result.notices, ...added.map(noticeText)]
  return { ...result, notices, ...(coded.length > 0 && { codedNotices: coded }) }
}

/** The notices of a result, each with its code if it has one. */
export function noticesOf({ notices, codedNotices = [] }: Notices): Notice[] {
  return notices.map((text) => codedNotices.find((coded) => noticeText(coded) === text) ?? text)
}

export const distinctNotices = (notices: Notice[]): Notice[] => [
  ...new Map(notices.map((notice) => [noticeText(notice), notice])).values(),
]

export const hasNotice = ({ codedNotices = [] }: Partial<Notices>, code: CodedNotice['code']): boolean =>
  codedNotices.some((notice) => notice.code === code)

/** Whether a process was still growing when the time for telling a leak from a cache ran out. */
export const mayLeak = ({ cells }: { cells: Partial<Notices>[] }): boolean =>
  cells.some(({ codedNotices = [] }) =>
    codedNotices.some(({ code, data }) => code === 'growth-not-judged' && data.isGrowing),
  )

export function noticeText(notice: Notice): string {
  if (typeof notice === 'string') return notice
  const { code, data } = notice
  switch (code) {
    case 'failed-loads': {
      const [first, ...rest] = data.loads
      const others =
        rest.length > 0 ? ` Nor did ${rest.map((load) => `${load.package} (${load.problem.code})`).join(', ')}.` : ''
      return `${first?.package} did not load its binary (${first?.problem.code}), and no failure was traced to that. ${first && describeLoad(first)}${others}`
    }
    case 'no-call-met':
      return 'No stop met a call in flight, so only stops between calls were tested. Longer, asynchronous calls are easier to meet.'
    case 'growth-per-worker':
      return `Growth per worker: ${amountsInWords(data.amounts)}.`
    case 'growth-not-judged':
      return `A leak was not ruled out. ${tooFewWorkers(data.isGrowing ? 'tell whether the growth is a leak for each worker' : 'measure growth')}`
    case 'worker-out-of-heap':
      return `${counted(data.count, 'worker thread')} ran out of heap (ERR_WORKER_OUT_OF_MEMORY). Look for a leak, or raise the limit in \`resourceLimits\`.`
    case 'killed':
      return `SIGKILL ended ${data.count === 1 ? 'a Node process' : `${data.count} Node processes`} that the command started. That is taken to be meant, but it can hide a hang.`
    case 'runner-lacks-mode':
      return 'The test runner has no way to run in this mode.'
    case 'sweep-cut':
      return 'A worker was not stopped at every place. To try more of them, ask for it by name: --mode stop-sweep.'
    case 'uses-v8':
      return data.unseenBy === 'sweep'
        ? `${usesV8(data.binaries)}, and no worker could be stopped at those calls.`
        : `${usesV8(data.binaries)}. Node-API's rules were not checked for those calls.`
    case 'shipped-calls':
      return `No workload was given, so isomatrix makes its built-in calls for this package: ${data.file}`
  }
}

export const tooFewWorkers = (purpose: string): string =>
  `Too few workers fitted in the time to ${purpose}. Raise --timeout, or lower --iterations.`

export const usesV8 = (binaries: string[]): string =>
  `${binaries.map((file) => basename(file)).join(' and ')} ${binaries.length > 1 ? 'use' : 'uses'} V8 directly`
