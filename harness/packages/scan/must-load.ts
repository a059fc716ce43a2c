// Loads the binaries that a package's own code left alone, and has a scan fail for an addon that is needed and cannot load.
import { basename, relative } from 'node:path'
import type { Cell, CellWorkload } from '../../model/cell.js'
import { groupBy } from '../../model/collections.js'
import { LOAD } from '../../model/target.js'
import type { TrialResult } from '../../model/trial.js'
import { cellsOf } from '../../plan/matrix/build.js'
import { isFault, loadedIn, threadsOf } from '../../verdict/facts.js'
import { TEST_DATA } from '../discover/layout.js'
import { fromInstalled } from '../target/resolve-target.js'
import { workloadLoading, workloadWithoutBinary } from './load-scripts.js'
import { type OnRuntime, type PreparedPackage, prepare, type ScanSettings } from './prepare.js'
import type { Subject } from './subjects.js'

interface TriedLoad {
  cell: Cell
  trial: TrialResult
}

interface LoadContext {
  subject: Subject
  /** The trials that preparing the package took on this runtime. */
  attempts: TriedLoad[]
  /** Runs a file as the `load` workload, on a main thread. */
  attempt(file: string): Promise<TriedLoad>
}

/** As `prepare`. Where an addon that is needed cannot load, its one cell is a trial that shows that. */
export async function prepareAndLoad(
  subject: Subject,
  settings: ScanSettings,
  onlyLoad: boolean,
): Promise<PreparedPackage> {
  const { config, runner } = settings
  const all: TriedLoad[] = []
  const run: typeof runner.run = async (cell, number) => {
    const trial = await runner.run(cell, number)
    all.push({ cell, trial })
    return trial
  }
  const prepared = await prepare(subject, { ...settings, runner: { ...runner, run } }, onlyLoad)
  const runtimes: OnRuntime[] = []
  for (const one of prepared.runtimes) {
    const isHere = ({ runtime }: Cell): boolean => runtime.label === one.runtime.label
    const attempt: LoadContext['attempt'] = async (file) => {
      const workloads = [{ ...(config.workloads[0] as CellWorkload), file, compare: false }]
      const backends = config.backends.map((backend) => ({ ...backend, name: subject.backend }))
      const cell = cellsOf({ ...config, modes: ['serial'], workloads, backends }).find(isHere) as Cell
      return { cell, trial: await runner.run(cell, 0) }
    }
    const context = { subject, attempt, attempts: all.filter(({ cell }) => isHere(cell)) }
    runtimes.push(await (one.loaded ? withBinaries(one, context) : withoutExcuse(one, context)))
  }
  const loaded = runtimes.flatMap((one) => one.loaded ?? [])
  const both = (key: 'binaries' | 'notices') => [...new Set(loaded.flatMap((one) => one[key]))]
  return {
    ...prepared,
    runtimes,
    cells: runtimes.flatMap(({ cells }) => cells),
    loaded:
      prepared.loaded && loaded[0]
        ? { ...prepared.loaded, binaries: both('binaries'), notices: both('notices') }
        : null,
    problem: loaded[0] ? null : [...new Set(runtimes.map(({ problem }) => problem))].join('\n'),
  }
}

/** For a package that could not be checked, and whose cell would be skipped. */
async function withoutExcuse(outcome: OnRuntime, context: LoadContext): Promise<OnRuntime> {
  const { subject, attempts, attempt } = context
  if (!subject.isRequired || outcome.cells.some(({ skip }) => skip === null)) return outcome
  const failing = ({ cell, trial }: TriedLoad): OnRuntime => (isFault(trial) ? { ...outcome, cells: [cell] } : outcome)
  if (subject.missing) {
    const entry = await fromInstalled(subject.installed).then(
      ({ entry }) => entry,
      () => null,
    )
    // An optional dependency for one platform may hold a program, which the package can do without or can download.
    const isSure = subject.missing.has === 'sources'
    return entry || isSure ? failing(await attempt(await workloadWithoutBinary(subject.name, entry, isSure))) : outcome
  }
  const thrown = attempts.find(({ cell, trial }) => cell.workload.name === LOAD && isFault(trial))
  if (thrown) return failing(await attempt(thrown.cell.workload.file))
  const { isAnyUsable, failed } = await loadDirectly(context)
  return !isAnyUsable && failed[0] ? refused(outcome, failed[0]) : outcome
}

/** For a package that loads. Its binary may load only at a call. */
async function withBinaries(outcome: OnRuntime, context: LoadContext): Promise<OnRuntime> {
  const { loaded } = outcome
  if (loaded === null) return outcome
  const { binaries, isAnyUsable, failed } = await loadDirectly(context)
  if (failed[0] && !isAnyUsable && loaded.binariesOfLoad.length === 0 && context.subject.isRequired)
    return refused(outcome, failed[0])
  const notices = [...loaded.notices, ...failed.map(whyNot)]
  return { ...outcome, loaded: { ...loaded, binaries: [...loaded.binaries, ...binaries], notices } }
}

type Failure = TriedLoad & { binary: string }

const refused = (outcome: OnRuntime, failure: Failure): OnRuntime => ({
  ...outcome,
  loaded: null,
  cells: [failure.cell],
  problem: whyNot(failure),
})

function whyNot({ binary, cell, trial }: Failure): string {
  const said = trial.main?.loadErrors[0]?.message.replace(/\s*\n/g, ' ') ?? trial.message
  return `${basename(binary)} cannot be loaded on ${cell.runtime.label}: ${said}`
}

/** Loads each of a package's addons that its own code has neither loaded nor done without. One build of each is enough. */
async function loadDirectly({ subject, attempts, attempt }: LoadContext) {
  const trials = attempts.map(({ trial }) => trial)
  const survived = trials
    .filter((trial) => !isFault(trial))
    .flatMap(threadsOf)
    .flatMap(({ loadErrors }) => loadErrors)
  const settled = new Set([...trials.flatMap(loadedIn), ...survived.map(({ file }) => file)].map(addonName))
  const own = subject.binaries.filter((file) => !TEST_DATA.test(`/${relative(subject.installed.folder, file)}`))
  const [binaries, failed]: [string[], Failure[]] = [[], []]
  for (const [name, builds] of groupBy(
    own.toSorted((a, b) => unlikeliness(a) - unlikeliness(b)),
    addonName,
  )) {
    if (settled.has(name)) continue
    const failures: Failure[] = []
    for (const binary of builds) {
      const made = await attempt(await workloadLoading(binary))
      if (!isFault(made.trial)) break
      failures.push({ ...made, binary })
    }
    const working = builds[failures.length]
    if (working === undefined) failed.push(failures[0] as Failure)
    else binaries.push(working)
  }
  return { binaries, failed, isAnyUsable: binaries.length > 0 || own.some((file) => settled.has(addonName(file))) }
}

const BUILD_WORD =
  /^(node|electron|napi|abi|uv|v|armv|x|ia|arm|aarch|amd|linux(musl)?|android|darwin|win|glibc|musl|gnu|msvc|libc|)\d*$/

/** What the builds of one addon share: their file's name, without the words for a system or a version of Node. */
function addonName(file: string): string {
  const words = basename(file).toLowerCase().split(/[-_.]/)
  return words.filter((word) => !BUILD_WORD.test(word)).join('-')
}

const unlikeliness = (file: string): number => file.match(/electron|android|musl|obj\.target|Debug/g)?.length ?? 0
