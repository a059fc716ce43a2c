// `check --versions`: one whole check finds a fault, and a search then follows it through the range.

import gt from 'semver/functions/gt.js'
import valid from 'semver/functions/valid.js'
import type { ExtraTrialRunner } from '../../diagnose/extra-trials.js'
import { isOwnCode } from '../../installed/folders.js'
import { HarnessError, LoadFaultError, UsageError } from '../../model/errors.js'
import { flawWords } from '../../model/flaw.js'
import { noticeText } from '../../model/notices.js'
import { someOf } from '../../model/quantities.js'
import type { RunResult } from '../../model/result.js'
import { type Judgement, type Trail, VERSION_VERDICTS } from '../../model/versions.js'
import { type CheckRequest, checkFlags, type PreparedCheck, prepareCheck } from '../check/prepare.js'
import { type CheckRunOptions, runPrepared, withRunner } from '../check/run.js'
import { withUntestedExit } from '../check/summarize.js'
import { ONLY_INSTALLED, OTHER_VERSIONS } from '../check/tests.js'
import { type Candidates, candidatesFor } from './candidates.js'
import { sameCheck } from './offer.js'
import { probe } from './probe.js'
import { nextVersion, turnsOf } from './search.js'
import { findTrail } from './trail.js'

interface RangeSearch extends Candidates {
  request: CheckRequest
  range: string
  runner: ExtraTrialRunner
  tried: Map<string, Judgement>
  /** Why versions could not be installed or loaded, in the order in which they were tried. */
  refusals: Error[]
  /** The versions that have had a whole check. */
  checkedWhole: string[]
  /** The fault that the project's own copy has while it loads. */
  ownLoadFault: LoadFaultError | null
}

export function runVersions(request: CheckRequest, range: string, attachments: CheckRunOptions): Promise<RunResult> {
  return withRunner(request, attachments.signal, async (runner) => {
    if ((await checkFlags(request)).workloads.some(({ command }) => command))
      throw new UsageError(`${ONLY_INSTALLED} Leave out --versions. ${OTHER_VERSIONS}`)
    const candidates = await candidatesFor(request, range, runner.signal)
    const search: RangeSearch = {
      ...candidates,
      request,
      range,
      runner,
      tried: new Map(),
      refusals: [],
      checkedWhole: [],
      ownLoadFault: null,
    }
    const first = await prepareFirst(search)
    if (candidates.deprecated.length > 0)
      first.notices.unshift(`Deprecated versions were left out of the search: ${someOf(candidates.deprecated, 10)}.`)
    request.say(`Checking ${first.target.name} ${first.target.version}, for a fault to follow`)
    return runPrepared(first, runner, attachments, (result) => conclude(search, first, result))
  })
}

/** The check that is reported: of the project's own copy, whose fault the user has met, or else of a version in the range. */
async function prepareFirst(search: RangeSearch): Promise<PreparedCheck> {
  const { request, runner, versions, tried, refusals } = search
  if (request.companions.length === 0) {
    const installed = await orRefusal(prepareCheck(request, runner))
    if (!(installed instanceof Error)) return installed
    if (installed instanceof LoadFaultError) search.ownLoadFault = installed
  }
  for (let version = nextVersion(versions, tried); version !== null; version = nextVersion(versions, tried)) {
    const prepared = await prepareVersion(search, version, null)
    if (prepared !== null) return prepared
  }
  if (search.ownLoadFault) throw search.ownLoadFault
  const first = refusals.find((error) => error instanceof LoadFaultError) ?? (refusals[0] as Error)
  first.message = `None of ${[...tried.keys()].join(', ')} could be checked. For one of them: ${first.message}`
  throw first
}

async function conclude(search: RangeSearch, first: PreparedCheck, result: RunResult): Promise<RunResult> {
  const { request, range, runner, versions, tried, targetOf } = search
  if (result.check === null || result.exitCode > 1) return result
  let trail = await judgeWholeCheck(search, first, result)
  for (let version = nextVersion(versions, tried); version !== null; version = nextVersion(versions, tried)) {
    const prepared = await prepareVersion(search, version, trail)
    if (prepared === null) continue
    if (trail !== null) note(search, version, await probe(prepared, trail, runner))
    else {
      request.say(`Checking ${targetOf(version)}, for a fault to follow`)
      const unreported = await runPrepared(prepared, runner, { listeners: [], signal: runner.signal, out: null })
      trail = await judgeWholeCheck(search, prepared, unreported)
    }
  }

  const tested = versions.flatMap((version) => {
    const judgement = tried.get(version)
    return judgement ? [{ version, ...judgement }] : []
  })
  const { firstClean, firstFaulty, lastClean } = turnsOf(tested)
  const shown = firstClean ?? firstFaulty
  const faulty = valid(trail?.version) ?? firstFaulty
  const versionSearch = {
    range,
    published: versions.length + search.deprecated.length,
    following: trail,
    lastClean,
    isUpgrade:
      firstClean !== null &&
      faulty !== null &&
      (gt(firstClean, faulty) || (firstFaulty !== null && gt(firstClean, firstFaulty))),
    wholeCheck: shown === null ? null : [targetOf(shown), ...sameCheck(request, first.cells)],
  }
  const check = { ...result.check, versions: tested, firstClean, firstFaulty, versionSearch }
  if (search.ownLoadFault)
    return {
      ...result,
      check,
      ok: false,
      exitCode: 1,
      notices: [...result.notices, `The installed ${search.ownLoadFault.message}`],
    }
  if (result.ok && tested.every(({ verdict }) => verdict === 'not-tested'))
    return { ...result, check, ok: false, exitCode: 3 }
  if (firstFaulty !== null) return { ...result, check, ok: false, exitCode: 1 }
  return withUntestedExit({ ...result, check }, request.overrides.workload)
}

/** Notes what a whole check says of its version, and gives the finding to follow, if there is one. */
async function judgeWholeCheck(search: RangeSearch, prepared: PreparedCheck, result: RunResult): Promise<Trail | null> {
  const { runner, tried, checkedWhole } = search
  const trail = await findTrail(result, prepared, runner)
  runner.signal.throwIfAborted()
  // A whole check has too few trials of any one cell to clear it of a rare fault, so such versions are tested again.
  // So are those that the workload did not fit, since this fault may need no call.
  if (trail !== null) for (const version of checkedWhole) tried.delete(version)
  const { version, folder } = prepared.target
  // The project's own code says nothing about the published version with the same number.
  if (version !== null && folder !== null && !isOwnCode(folder)) {
    note(search, version, wholeJudgement(prepared, result, trail))
    checkedWhole.push(version)
  }
  return trail
}

function wholeJudgement(
  { untested, notices, misfit }: PreparedCheck,
  { ok, check }: RunResult,
  trail: Trail | null,
): Judgement {
  if (trail !== null) return { verdict: 'faults', detail: `${trail.cause} in a whole check` }
  const [flaw] = check?.flaws ?? []
  if (flaw) return { verdict: 'not-tested', detail: `the workload ${flawWords(flaw).does}` }
  if (misfit !== null) return { verdict: 'not-tested', detail: misfit }
  if (!ok || (untested.size > 0 && !check?.callsTested))
    return { verdict: 'not-tested', detail: noticeText(notices.at(-1) ?? 'its check did not finish') }
  return { verdict: 'no-faults-seen', detail: check?.callsTested ? 'a whole check' : 'loading only; calls not tested' }
}

/** Null, with the reason noted, if the version does not install or load. A `trail` narrows the check to its modes. */
async function prepareVersion(
  search: RangeSearch,
  version: string,
  trail: Trail | null,
): Promise<PreparedCheck | null> {
  const { request, runner, targetOf, refusals } = search
  const overrides = { ...request.overrides, ...(trail && { mode: [...new Set(trail.cells.map(({ mode }) => mode))] }) }
  const prepared = await orRefusal(prepareCheck({ ...request, target: targetOf(version), overrides }, runner))
  runner.signal.throwIfAborted()
  if (!(prepared instanceof Error)) return prepared
  refusals.push(prepared)
  const verdict = prepared instanceof LoadFaultError ? 'faults' : 'not-tested'
  note(search, version, { verdict, detail: prepared.message.split('\n')[0]?.replace(/:$/, '') ?? '' })
  return null
}

function note({ tried, request }: RangeSearch, version: string, judgement: Judgement): void {
  tried.set(version, judgement)
  request.say(`${version}: ${VERSION_VERDICTS[judgement.verdict]}`)
}

async function orRefusal<T>(work: Promise<T>): Promise<T | Error> {
  try {
    return await work
  } catch (error) {
    if (error instanceof UsageError || error instanceof HarnessError || error instanceof LoadFaultError) return error
    throw error
  }
}
