import { resolve } from 'node:path'
import { explain } from '../../diagnose/explain.js'
import { createExtraTrialRunner } from '../../diagnose/extra-trials.js'
import { detectCapacity } from '../../host/capacity.js'
import type { CellWorkload } from '../../model/cell.js'
import type { Overrides, ResolvedConfig } from '../../model/config.js'
import { UsageError } from '../../model/errors.js'
import { counted } from '../../model/quantities.js'
import type { RunResult } from '../../model/result.js'
import { LOAD } from '../../model/target.js'
import { TESTS } from '../../model/tests.js'
import { USE_IDS } from '../../model/uses.js'
import { resolveConfig } from '../../plan/config/resolve.js'
import { type KnownFaults, openKnownFaults, recordKnownFaults, withKnownFaults } from '../../record/known-faults.js'
import type { ResultStep } from '../../run/options.js'
import { runConfigured } from '../../run/run-configured.js'
import { modesFor, type Scope } from '../check/plan.js'
import type { CheckRunOptions } from '../check/run.js'
import { testsWorkload, withOneListing } from '../check/tests.js'
import { readProjectTree } from '../discover/project-tree.js'
import { cacheFolderWith } from '../registry/cache.js'
import { needsYarn } from '../target/refusals/not-installed.js'
import { inParallel } from './in-parallel.js'
import { prepareAndLoad } from './must-load.js'
import type { PreparedPackage, ScanSettings } from './prepare.js'
import { judgedBy, projectUses } from './project-uses.js'
import { findSubjects, type Subject, TOGETHER } from './subjects.js'
import { summarizePackage } from './summarize.js'
import { findClashes, planTogether } from './together.js'

export interface ScanRequest extends Scope {
  folder: string
  /** The command that runs the project's tests, if those are to make the calls. */
  command?: string[] | undefined
  overrides: Overrides
  configFile: string | undefined
  expectFile: string | undefined
  recordFile: string | undefined
  /** Tells the user of a slow step outside the grid. */
  say(message: string): void
}

/** Finds a project's addons, and checks them all in one run. */
export async function runScan(request: ScanRequest, attachments: CheckRunOptions): Promise<RunResult> {
  const { overrides, expectFile, recordFile, say } = request
  if (recordFile !== undefined && overrides.shard)
    throw new UsageError('--record needs the whole project, so it takes no --shard. Record once without shards.')
  const expected = await openKnownFaults(request)
  const config = await baseConfig(request)
  const tree = readProjectTree(request.folder)
  const subjects = await findSubjects(tree, request.configFile, overrides)
  if (tree.isPnp && !process.versions.pnp && subjects.length > 0) throw new UsageError(needsYarn('load its packages'))
  const tests = request.command
    ? testsWorkload(config.workloads[0] as CellWorkload, request.command, resolve(request.folder))
    : null
  if (tests && subjects.some(({ ownWorkloads }) => ownWorkloads.some(({ name }) => name.toLowerCase() === TESTS)))
    throw new UsageError(`The command is the workload named "${TESTS}". Rename the one in the config.`)
  if (subjects.length > 0)
    say(`Found ${counted(subjects.length, 'addon')} among ${counted(tree.packages.size, 'package')}`)

  const runner = createExtraTrialRunner(detectCapacity({ jobs: config.jobs ?? undefined }).jobs, attachments.signal)
  const chosen = {
    modes: overrides.mode !== undefined,
    trials: Boolean(overrides.repeat),
    timeout: Boolean(overrides.timeout),
  }
  const { uses, strict } = request
  const project = uses === null && subjects.length > 0 ? projectUses(tree, request.command ?? []) : null
  const settings: ScanSettings = { uses, strict, config, tests, chosen, runner, isRecording: recordFile !== undefined }
  try {
    const isMine = (index: number) => config.shard === null || index % config.shard.count === config.shard.index - 1
    const mine = subjects.filter((_, index) => isMine(index))
    // The shard that loads them all together must know which of them load alone.
    const loadsAll = isMine(subjects.length)
    const all = await prepareAll(loadsAll ? subjects : mine, mine, settings)
    const prepared = all.filter(({ subject }) => mine.includes(subject))
    const { members, notices: known } = withoutKnownClashes(loadsAll ? all : [], expected, expectFile)
    const { together, notices: unfit } = await planTogether(members, settings)
    const leftOut = [...known, ...unfit]
    const cells = withOneListing([
      // Nothing excuses a broken workload, since it keeps its package from being tested.
      ...prepared.flatMap(({ subject, cells, brokenWorkload }) =>
        cells.map((cell) =>
          cell.workload.name === brokenWorkload
            ? cell
            : withKnownFaults(judgedBy(project, cell), expected, subject.name),
        ),
      ),
      ...together.map(({ cell }) => cell),
      // Reporters know a scan's cells by this field, even if no package could be planned for.
    ]).map((cell) => ({ excuses: {}, ...cell }))
    const explainGrid: ResultStep = async (given, run) => {
      const grid = await explain(given, run, { runner, changes: ['rules'] })
      const context = {
        uses: USE_IDS.filter((id) => uses?.includes(id) ?? true),
        scope: { uses, strict },
        runner,
        faults: run.faults,
      }
      const rows = await inParallel(prepared, runner.jobs, (one) => summarizePackage(one, grid, context))
      const explained = new Map(rows.flatMap((row) => row.cells).map((cell) => [cell.id, cell]))
      // A project with no addons, or a shard with none that load, has not failed, unless skips are forbidden.
      const mayRunNothing = (cells.length === 0 || config.shard) && grid.cells.every(({ ok }) => ok)
      const calledNone = tests && !config.shard && rows.length > 0 && rows.every(({ entry }) => !entry.callsTested)
      return {
        ...grid,
        ...(grid.exitCode === 0 && calledNone && { ok: false, exitCode: 3 }),
        ...(grid.exitCode === 3 && mayRunNothing && { ok: true, exitCode: 0 }),
        cells: grid.cells.map((cell) => explained.get(cell.id) ?? cell),
        scan: rows.map(({ entry }) => ({ ...entry, ...(project && { projectUses: project }) })),
        gaps: [...tree.gaps, ...leftOut],
        clashes: await findClashes(together, grid, settings),
        notices: [...grid.notices, ...rows.flatMap((row) => row.notices)],
      }
    }
    const record: ResultStep = (result) => {
      const broken = recordFile !== undefined && result.scan?.find(({ brokenWorkload }) => brokenWorkload)
      const packageOf = (id: string) => prepared.find((one) => one.cells.some((cell) => cell.id === id))?.subject.name
      // A clash is recorded by its packages' names.
      const findings = result.findings.map((one) => ({ ...one, cells: one.cells.filter(packageOf) }))
      if (!broken)
        return {
          ...recordKnownFaults({ ...result, findings }, request, expected, packageOf),
          findings: result.findings,
        }
      const why = `the workload "${broken.brokenWorkload}" for ${broken.target} cannot be loaded`
      return {
        ...result,
        notices: [...result.notices, `${recordFile} was not written: ${why}. Fix it, and record again.`],
      }
    }
    const notices = [
      ...[...tree.gaps].map((gap) => `The scan may have missed an addon. ${gap}`),
      ...(subjects.length === 0 ? [`No native addons among ${counted(tree.packages.size, 'package')}.`] : []),
      ...leftOut,
    ]
    const allIds = [...subjects.map(({ backend }) => backend), TOGETHER]
    return await runConfigured(cells, config, {
      ...attachments,
      steps: [explainGrid, record],
      notices,
      shard: config.shard && { ...config.shard, allIds, byBackend: true, scope: { uses, strict } },
      ...(cells.length === 0 && config.out === null && config.shard === null && { out: null }),
    })
  } finally {
    await runner.close()
  }
}

async function baseConfig(request: ScanRequest): Promise<ResolvedConfig> {
  const folder = await cacheFolderWith({ 'nothing.cjs': 'module.exports = () => {}\n' })
  const workloads = { [LOAD]: `${folder}/nothing.cjs` }
  return resolveConfig({ modes: modesFor(request) }, { overrides: { ...request.overrides, workloads } })
}

function prepareAll(subjects: Subject[], mine: Subject[], settings: ScanSettings): Promise<PreparedPackage[]> {
  return inParallel(subjects, settings.runner.jobs, (subject) =>
    prepareAndLoad(subject, settings, !mine.includes(subject)),
  )
}

/** A recorded clash would hide a new one, so one of its packages is not loaded with the rest. */
function withoutKnownClashes(
  prepared: PreparedPackage[],
  expected: KnownFaults | null,
  file: string | undefined,
): { members: PreparedPackage[]; notices: string[] } {
  let members = prepared
  const notices: string[] = []
  for (const clash of expected?.clashes ?? []) {
    if (!clash.every((name) => members.some(({ subject }) => subject.name === name))) continue
    const last = members.findLast(({ subject }) => clash.includes(subject.name))
    members = members.filter((one) => one !== last)
    notices.push(
      `${file} has a clash of ${clash.join(' and ')}, so ${last?.subject.key} was not loaded with the others.`,
    )
  }
  return { members, notices }
}
