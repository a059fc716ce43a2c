// Calls that a test file left running. Each explains the fault that followed it, or else is a finding that fails nothing.

import { placeOfFrame } from '../installed/makers.js'
import { asCulprit, ownerOf } from '../installed/owner.js'
import { groupBy } from '../model/collections.js'
import type { Cause, Finding, Fix } from '../model/finding.js'
import { untried } from '../model/finding.js'
import type { LeftRunning } from '../record/fault-log.js'
import { isEnding } from '../verdict/facts.js'
import { callSiteIn, isOwnFrame } from './call-site.js'

const AWAIT: Fix = untried('code', 'Await that call.')
const CLOSE: Fix = untried('code', "Await the package's work, or close it, before the file ends.")

export function withUnawaitedCalls(findings: Finding[], left: LeftRunning[]): Finding[] {
  // A package may make several native calls for one of the user's, and lose the user's line on the way.
  const isPlaced = ({ call }: LeftRunning): boolean => call.jsFrames.some(isOwnFrame)
  const placed = new Set(left.filter(isPlaced).map(packageInFile))
  const calls = left.filter((one) => isPlaced(one) || !placed.has(packageInFile(one)))
  const told = new Set<string>()
  const faults = findings.map((finding) => {
    const cause = calls.find((one) => follows(finding, one))
    if (cause === undefined) return finding
    told.add(signatureOf(cause))
    const { testFile, callSite, unawaited, fixes, cause: itsCause } = findingOf([cause])
    const others = finding.fixes.filter(({ change }) => change !== 'uninterrupted')
    return { ...finding, testFile, callSite, unawaited, cause: finding.cause ?? itsCause, fixes: [...fixes, ...others] }
  })
  const alone = [...groupBy(calls, signatureOf)].filter(([signature]) => !told.has(signature))
  return [...faults, ...alone.map(([, same]) => findingOf(same))]
}

const folderOf = ({ cell }: LeftRunning): string => cell.workload.file
const packageOf = (one: LeftRunning): string => ownerOf(one.call.binary, folderOf(one)).package
const packageInFile = (one: LeftRunning): string => `${packageOf(one)} in ${one.call.testFile}`

function signatureOf(one: LeftRunning): string {
  const site = callSiteIn(one.call.jsFrames, folderOf(one))
  return `unawaited-call ${packageInFile(one)}${site ? ` at ${site.file}:${site.line}` : ''}`
}

/** The fault struck the call's own package, in its process, as that file's worker or process was ending. */
function follows({ outcome, culprit, example, cells, testFile, callSite }: Finding, one: LeftRunning): boolean {
  const { cell, trial, call } = one
  const site = callSiteIn(call.jsFrames, folderOf(one))
  return (
    outcome !== null &&
    cells[0] === cell.id &&
    example.trial === trial &&
    example.faults.some((fault) => fault.pid === call.pid && isEnding(fault)) &&
    culprit?.package === packageOf(one) &&
    (testFile ?? call.testFile) === call.testFile &&
    (callSite === null || (callSite.file === site?.file && callSite.line === site.line))
  )
}

function findingOf(same: [LeftRunning, ...LeftRunning[]]): Finding {
  const [first] = same
  const { call, trial } = first
  const culprit = asCulprit(ownerOf(call.binary, folderOf(first)))
  const callSite = callSiteIn(call.jsFrames, folderOf(first))
  const fix = callSite ? AWAIT : CLOSE
  const byCell = [...groupBy(same, ({ cell }) => cell.id)]
  const counts = byCell.map(([id, own]) => [id, new Set(own.map((one) => one.trial)).size] as const)
  const evidence = `${call.testFile} ended while a call of ${culprit.package} was running.`
  const cause: Cause = {
    code: 'unawaited-call',
    evidence,
    suspected: false,
    condition: null,
    remedy: fix.text,
    workaround: null,
  }
  return {
    ...{ signature: signatureOf(first), symptoms: [], outcome: null, fails: false, needs: 'nothing' },
    ...{ standing: 'excused', excuse: 'No fault was traced to it.' },
    count: counts.reduce((sum, [, count]) => sum + count, 0),
    cells: byCell.map(([id]) => id),
    counts: Object.fromEntries(counts),
    culprit,
    blame: { on: callSite ? 'your-code' : 'unknown', reason: '', suspects: [] },
    ...{ cause, testFile: call.testFile, callSite, unawaited: noteOf(first), fixes: [fix] },
    ...{ next: null, reproduction: null, example: exampleOf(trial, call.testFile) },
  }
}

/** The function is the one just inside the user's line. */
function noteOf({ call: { jsFrames, runner } }: LeftRunning): Finding['unawaited'] {
  const called = jsFrames[jsFrames.findIndex(isOwnFrame) - 1] ?? ''
  const isOfPackage = placeOfFrame(called) !== null && !called.includes('isomatrix:')
  return { name: (isOfPackage && /^(\S+) \(/.exec(called)?.[1]) || null, runner }
}

const exampleOf = (trial: number, testFile: string): Finding['example'] => ({
  ...{ trial, testFile, outcome: 'passed', signal: null, exitCode: null, phase: null, worker: null, message: null },
  ...{ faults: [], stacks: [], stdout: '', stderr: '', keptFolder: null },
})
