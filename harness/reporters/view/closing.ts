// The sentence with which a report of `check`, `scan` or `exec` ends. It is the line that stays on the screen.
import type { Finding } from '../../model/finding.js'
import { counted, someOf } from '../../model/quantities.js'
import type { CellResult, CheckSummary, RunResult, ScanEntry } from '../../model/result.js'
import { checkTitle, useName } from './check.js'
import { packageName } from './names.js'
import { summaryOf } from './summary.js'

const MAX_NAMES = 4

const joined = (names: string[], type: Intl.ListFormatType = 'conjunction'): string =>
  new Intl.ListFormat('en-GB', { type }).format(names)

/** Null for a run of the user's own matrix, which ends with the count of its cells. */
export function closingOf(run: RunResult): string | null {
  const { check, scan } = run
  if (!check && !scan) return null
  const { verdict } = summaryOf(run)
  const name = check ? 'check' : 'scan'
  if (verdict === 'INCOMPLETE') return `The ${name} did not finish, so it clears nothing.`
  if (run.exitCode > 3) return `The ${name} failed for a reason of its own, so it clears nothing.`
  return check ? ofCheck(check, run) : ofScan(scan ?? [], run)
}

function ofCheck(check: CheckSummary, run: RunResult): string {
  const { green, verdict } = summaryOf(run)
  const title = checkTitle(check)
  const untested = check.uses.filter((use) => use.verdict === 'not-tested').map(useName)
  if (verdict === 'FAILED') {
    const failing = run.findings.filter(({ fails }) => fails).length

    return `The check of ${title} failed${failing > 0 ? `, with ${counted(failing, 'fault')}` : ''}.`
  }
  if (!green) return `The check could not test ${check.callsTested ? 'all' : 'the calls'} of ${title}.`
  const seen =
    run.findings.length > 0
      ? `${title} showed ${counted(run.findings.length, 'fault')} that ${run.findings.length === 1 ? 'does' : 'do'} not fail it`
      : `${title} showed no fault in ${effortOf(run.cells)}`
  const gap = !check.callsTested
    ? ' Its calls were not tested.'
    : untested.length === check.uses.length
      ? ' No way of running it was tested in full.'
      : untested.length > 0
        ? ` It was not tested with ${joined(untested, 'disjunction')}.`
        : ''
  return `The check passed: ${seen}.${gap}`
}

/** Such as `12 trials and 58 stops of a worker`. */
function effortOf(cells: CellResult[]): string {
  const ran = cells.filter(({ outcome }) => outcome !== 'skipped')
  const stops = ran.reduce((total, { sweep }) => total + (sweep?.sites.stopped ?? 0), 0)
  const trials = ran.reduce((total, { sweep, trials }) => total + (sweep ? 0 : trials.total), 0)
  if (stops === 0) return counted(trials, 'trial')
  return `${trials > 0 ? `${counted(trials, 'trial')} and ` : ''}${counted(stops, 'stop')} of a worker`
}

function ofScan(scan: ScanEntry[], run: RunResult): string {
  const { green, verdict } = summaryOf(run)
  const failed = scan.filter(({ backend }) => run.cells.some((cell) => cell.backend === backend && !cell.ok))
  const partly = scan
    .filter((entry) => !failed.includes(entry))
    .filter(({ callsTested, uses }) => !callsTested || uses.some((use) => use.verdict === 'not-tested'))
  const gap =
    partly.length > 0
      ? ` It could not fully test ${someOf(partly.map(checkTitle), MAX_NAMES)}.`
      : run.gaps?.length
        ? ' It could not test everything: see the notes.'
        : ''
  if (!green) {
    const names =
      failed.length > 0 ? failed.map(checkTitle) : (run.clashes?.[0]?.packages.map(({ target }) => target) ?? [])
    return `The scan failed${names.length > 0 ? `, because of ${someOf(names, MAX_NAMES)}` : ''}.${gap}`
  }
  if (scan.length === 0) return `The scan had no native addon to test.${gap}`
  const addons = counted(scan.length, 'native addon')
  const seen =
    verdict === 'OK, BUT FAULTS SEEN'
      ? `, but saw ${counted(run.findings.length, 'fault')} that ${run.findings.length === 1 ? 'does' : 'do'} not fail it`
      : `: it saw no fault in ${addons}`
  return `The scan passed${seen}.${gap}`
}

/** For a command in which something was found. */
export function closingOfExec({ findings }: RunResult): string {
  const faults = findings.filter(({ outcome }) => outcome !== null)
  const failing = faults.filter(({ fails }) => fails)
  const others = faults.length - failing.length
  const rest = `${others} that ${others === 1 ? 'does' : 'do'} not fail the run`
  if (failing.length > 0) {
    const found = `Found ${counted(failing.length, others > 0 ? 'new fault' : 'fault')}${ownersOf(failing, ', in')}`
    return `${found}${others > 0 ? `, and ${rest}` : ''}.${cureOf(failing)}`
  }
  if (others > 0) return `Found no new fault, and ${rest}.`
  const unloaded = findings.filter(({ example }) => example.faults[0]?.load)
  if (unloaded.length > 0)
    return `The command failed, and a binary${ownersOf(unloaded, ' of')} did not load.${cureOf(unloaded)}`
  return findings.length > 0
    ? `Found ${counted(findings.length, 'call')} that nothing awaits, and no fault that followed.`
    : 'The command could not be judged.'
}

/** Empty unless the owner of every fault is known. */
function ownersOf(findings: Finding[], lead: string): string {
  const owners = findings.map(({ culprit, blame }) =>
    culprit ? packageName(culprit) : blame.on === 'runtime' && blame.suspects.length === 0 ? 'Node itself' : '',
  )
  return owners.includes('') ? '' : `${lead} ${someOf([...new Set(owners)], MAX_NAMES)}`
}

function cureOf(findings: Finding[]): string {
  const searches = findings.flatMap(({ fixSearch }) => fixSearch ?? [])
  const cured = searches.filter(({ attempts }) => attempts.some(({ verdict }) => verdict === 'works')).length
  if (searches.length === 0) return ''
  if (cured === 0) return ' No fix was shown to work.'
  return ` A fix was shown to work${cured < findings.length ? ` for ${cured} of them` : ''}.`
}
