// What a run found, in one sentence: the first line of a check, and the title of a page.
import { flawWords } from '../../model/flaw.js'
import { MODES } from '../../model/modes.js'
import { counted, someOf } from '../../model/quantities.js'
import type { CheckSummary, RunResult, ScanEntry } from '../../model/result.js'
import { IN_A_WORKER } from '../../model/uses.js'
import { truncate } from '../text/columns.js'
import { visible } from '../text/escape.js'
import { type CellCard, failureCards } from './cards.js'
import { checkTitle } from './check.js'
import { packageName } from './names.js'
import { asForeseen, inWords, type Status, statusOf } from './status.js'
import { isUntestedCheck, summaryOf } from './summary.js'

const MAX_MESSAGE = 80

export interface Conclusion {
  status: Status
  text: string
}

export function conclusionOf(run: RunResult): Conclusion {
  const { green, verdict, problem } = summaryOf(run)
  const found = run.scan ? inScan(run.scan, run) : inFailures(failureCards(run), run)
  if (verdict === 'INCOMPLETE') return { status: 'unfinished', text: `Incomplete run${found ? `: ${found.text}` : ''}` }
  if (!green && !isUntestedCheck(run))
    return { status: 'failed', text: found?.status === 'failed' ? found.text : (problem ?? 'The run failed') }
  const [flaw] = run.check?.flaws ?? []
  if (run.check && flaw)
    return {
      status: 'skipped',
      text: `${checkTitle(run.check)} was not fully tested: your workload ${visible(flawWords(flaw).does)}`,
    }
  if (found) return found
  const status = verdict === 'OK' ? 'passed' : 'skipped'
  if (run.check) return { status, text: `${checkTitle(run.check)}: ${healthOf(run.check)}` }
  const scope = run.scan ? counted(run.scan.length, 'native addon') : counted(run.cells.length, 'cell')
  const faults = run.cells.some((cell) => statusOf(cell) === 'expected') ? 'unexpected faults' : 'faults'
  const isPartial = verdict !== 'OK' || (!run.scan && run.cells.some(({ outcome }) => outcome === 'skipped'))
  return { status, text: `No ${faults} seen in ${scope}${isPartial ? ', but not all was tested' : ''}` }
}

function healthOf({ callsTested, uses }: CheckSummary): string {
  if (!callsTested) return 'no faults seen in loading, and calls were not tested'
  return `no faults seen${uses.some(({ verdict }) => verdict === 'not-tested') ? ', but not every use was tested' : ''}`
}

function inFailures([first, ...rest]: CellCard[], { check }: RunResult): Conclusion | null {
  if (first === undefined) return null
  const {
    status,
    finding,
    cells: [lead],
  } = first
  const { culprit = null, cause = null } = finding ?? {}
  const { outcome, signal, message: told, scene } = finding?.example ?? lead
  const command = MODES[lead.mode].runsCommand ? ` in ${scene?.test?.runner ?? lead.workload}` : ''
  const who = culprit ? packageName(culprit) : check ? checkTitle(check) : command ? lead.workload : lead.id
  const how = outcome === 'passed' ? 'lacked its expected fault' : check || command ? inWords(outcome) : outcome
  const message = cause || !told ? '' : `: ${truncate(visible(told), MAX_MESSAGE)}`
  const what = `${how}${signal ? ` with ${signal}` : ''}${culprit ? command : ''}${signal ? '' : message}`
  // A workload can fail by itself, so without a culprit the target is not accused.
  const sentence = check && !culprit ? `${who}: the test with ${MODES[lead.mode].summary} ${what}` : `${who} ${what}`
  const why = cause ? ` (${cause.suspected ? 'likely ' : ''}${cause.code})` : ''
  const peers = rest.filter((other) => other.status === status)
  const isPlain = finding?.needs === 'nothing' || finding?.needs === 'worker-thread'
  const plain = check && isPlain && (signal || !message) ? ' in plain use' : ''
  const when = cause?.condition && peers.length === 0 ? `, ${IN_A_WORKER[cause.condition]}` : plain
  const more = peers.length > 0 ? `, and ${counted(peers.length, 'more finding')}` : ''
  const fixed =
    check?.firstClean && check.versionSearch?.isUpgrade ? `; ${check.firstClean} does not show that fault` : ''
  const untested = check?.callsTested === false ? '; calls were not tested' : ''
  return {
    status,
    text: `${sentence}${asForeseen(finding?.standing ?? 'new')}${when}${why}${more}${untested}${fixed}`,
  }
}

function inScan(scan: ScanEntry[], { cells, clashes = [] }: RunResult): Conclusion | null {
  const having = (status: Status) =>
    scan.filter(({ backend, brokenWorkload }) =>
      cells.some((cell) => cell.backend === backend && cell.workload !== brokenWorkload && statusOf(cell) === status),
    )
  const uncalled = scan.filter(({ callsTested }) => !callsTested).length
  const rest = uncalled > 0 ? `; the calls of ${uncalled} were not tested` : ''
  const share = (some: ScanEntry[], what: string) =>
    `${what} in ${some.length} of ${counted(scan.length, 'native addon')}: ${someOf(some.map(checkTitle), 5)}${rest}`
  const [failed, recorded, excused] = [having('failed'), having('expected'), having('excused')]
  const clashing = clashes[0]?.packages.map(({ target }) => target).join(' and ')
  if (failed.length > 0) return { status: 'failed', text: share(failed, 'Faults') }
  if (clashing) return { status: 'failed', text: `${clashing} fail when they are loaded together` }
  const broken = scan.filter(({ brokenWorkload }) => brokenWorkload).map(checkTitle)
  if (broken.length > 0) return { status: 'failed', text: `Your workload for ${someOf(broken, 5)} cannot be loaded` }
  if (recorded.length > 0) return { status: 'expected', text: share(recorded, 'Recorded faults') }
  return excused.length > 0 ? { status: 'excused', text: share(excused, 'Faults that do not fail the scan') } : null
}
