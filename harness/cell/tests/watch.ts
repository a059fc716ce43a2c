// Carries out the orders of a trial of tests, in one thread of its command.
import { binaryPath } from '../platform.js'
import { followCalls } from './calls.js'
import {
  CHANGED_VARIABLE,
  HALF_VARIABLE,
  hostInProcesses,
  hostScript,
  loadCopy,
  meetAnother,
  withFlags,
} from './runner.js'
import { depth, isWatched, loadOwnAddon, mainScript, note, orders } from './state.js'
import { follow, hasBeenStopped, openSweep, runUntilUnstopped } from './sweep.js'
import { receiveVisitor } from './visitor.js'

const { contrast } = orders

export function watchTests(): void {
  if (depth === 0) changeRunner()
  const isTogether = depth > 0 && orders.changes.some(({ hosted }) => hosted === 'together')
  if (orders.task === 'visit') afterFirstLoads(receiveVisitor)
  else if (orders.task !== 'run') followLoads()
  else if (isTogether && contrast?.change !== 'in-turn') {
    if (contrast?.change === 'own-binary')
      aroundLoads((binary, load, module) => {
        // The original brings in the libraries that lie beside it.
        load()
        module.exports = loadCopy(binary)
      })
    afterFirstLoads(meetAnother)
  }
}

function changeRunner(): void {
  const script = mainScript()
  note({ type: 'process', script, hasChannel: process.send !== undefined })
  const change = orders.changes.find((one) => one.script === script)
  if (change && process.env[HALF_VARIABLE] === String(process.ppid)) hostScript(change.script, (runCopy) => runCopy())
  if (change === undefined || process.env[CHANGED_VARIABLE]) return
  if (orders.task === 'sweep' && hasBeenStopped()) process.exit(0)
  process.env[CHANGED_VARIABLE] = String(process.pid)
  process.argv.splice(2, Infinity, ...withFlags(process.argv.slice(2), change))
  if (orders.task === 'sweep') openSweep(change.hosted !== undefined)
  if (change.hosted === undefined) return
  if (contrast?.change === 'in-turn') loadOwnAddon(contrast.binary)
  if (contrast?.change === 'own-process') hostInProcesses()
  else
    hostScript(change.script, (runCopy) => {
      if (orders.task === 'sweep') return runUntilUnstopped(runCopy)
      if (orders.task === 'visit') return runCopy()
      const isAtOnce = change.hosted === 'together' && contrast?.change !== 'in-turn'
      return isAtOnce ? Promise.all([runCopy(), runCopy()]) : runCopy().then(runCopy)
    })
}

/** Calls `listener` when a worker thread has tried to load a watched binary for the first time. */
function afterFirstLoads(listener: (binary: string) => void): void {
  const tried = new Set<string>()
  aroundLoads((binary, load) => {
    try {
      load()
    } finally {
      if (depth > 0 && !tried.has(binary)) listener(binary)
      tried.add(binary)
    }
  })
}

function followLoads(): void {
  const isSweep = orders.task === 'sweep'
  aroundLoads((binary, load, module) => {
    const before = isSweep ? follow('init') : ''
    try {
      load()
    } finally {
      if (isSweep) follow(before)
    }
    module.exports = followCalls(binary, module.exports, () => isSweep && follow('calls'))
  })
}

function aroundLoads(instead: (binary: string, load: () => void, module: { exports: unknown }) => void): void {
  process.dlopen = new Proxy(process.dlopen, {
    apply(dlopen, self, parameters): void {
      const [binary, load] = [binaryPath(parameters[1]), () => Reflect.apply(dlopen, self, parameters)]
      if (isWatched(binary)) instead(binary, load, parameters[0])
      else load()
    },
  })
}
