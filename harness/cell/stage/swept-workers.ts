// One process of a sweep. Workers run one after another. The watcher holds each at a site, and the main thread stops it.
import { loadOwnAddon } from '../binaries.js'
import { makeCalls } from '../calls.js'
import { report } from '../channel.js'
import type { MainStage, WorkerStage } from '../modes/mode.js'
import {
  type CellSpec,
  monotonicNow,
  SWEEP_PLAN_FILE,
  type SweepPlan,
  type SweepStage,
  TMP_FOLDER,
} from '../protocol.js'
import { type SweepControls, WATCHER_VARIABLE } from '../watcher.js'
import type { ThreadHandle } from '../workers/thread.js'

const { mkdirSync, readFileSync } = process.getBuiltinModule('node:fs')
const tmpFolderOf = (worker: number): string => `${TMP_FOLDER}/${worker}`

const loadWatcher = (): SweepControls => loadOwnAddon(process.env[WATCHER_VARIABLE] as string)

export async function sweepWorkers(spec: CellSpec, stage: MainStage): Promise<void> {
  const plan: SweepPlan = JSON.parse(readFileSync(`${spec.folder}/${SWEEP_PLAN_FILE}`, 'utf8'))
  const watcher = loadWatcher()
  const start = monotonicNow()
  let thread: ThreadHandle
  let lastHeld = -1

  const wanted = plan.wanted.map((site) => `${site}\0`).join('')
  watcher.sweepOpen(wanted, plan.by, () => {
    lastHeld = thread.worker
    report({ type: 'interrupted' }, thread.worker)
    // `process.exit()` does not return, so the watcher itself lets the worker go on once Node has stopped it.
    if (plan.by === 'exit') stage.exit()
    thread.terminate()
    watcher.sweepRelease()
  })

  // A worker follows each stop, and so meets any damage that it left. One follows the first in any case, since some
  // sites are reached only once another worker has run.
  const isWorthStarting = (id: number): boolean =>
    (id === 1 || lastHeld === id - 1) && monotonicNow() - start < plan.patienceMs
  for (let id = 0; id < plan.workers.least || (id < plan.workers.most && isWorthStarting(id)); id++) {
    mkdirSync(`${spec.folder}/${tmpFolderOf(id)}`)
    thread = stage.startThread(id)
    await stage.runTogether([thread])
  }
}

/** Every worker gets the inputs of worker 0, so that it takes the same path, and a folder free of others' leftovers. */
export async function runFollowed(spec: CellSpec, worker: number, stage: WorkerStage): Promise<void> {
  const watcher = loadWatcher()
  let current: SweepStage | '' = ''
  const follow = (next: SweepStage | ''): void => {
    current = next
    watcher.sweepFollow(String(worker), next)
  }
  // A package may load its binary in its first call. A stop there is still a stop while loading.
  process.dlopen = new Proxy(process.dlopen, {
    apply(dlopen, self, parameters): void {
      const before = current
      follow(before && 'init')
      try {
        Reflect.apply(dlopen, self, parameters)
      } finally {
        follow(before)
      }
    },
  })

  follow('loading')
  const workload = await stage.load()
  follow('calls')
  if (workload) await makeCalls({ ...spec, tmpFolder: tmpFolderOf(worker) }, workload, 0)
  follow('')
}
