// Carries out the orders of a trial of tests, in one thread of its command.
import { binaryPath } from '../platform.js'
import { followCalls } from './calls.js'
import { CHANGED_VARIABLE, hostScript, meetAnother, withFlags } from './runner.js'
import { depth, isWatched, mainScript, note, orders } from './state.js'
import { follow, hasBeenStopped, openSweep, runUntilUnstopped } from './sweep.js'

export function watchTests(): void {
  if (depth === 0) changeRunner()
  const isTogether = depth > 0 && orders.changes.some(({ hosted }) => hosted === 'together')
  if (orders.task !== 'run' || isTogether) watchLoads(isTogether)
}

function changeRunner(): void {
  const script = mainScript()
  note({ type: 'process', script, hasChannel: process.send !== undefined })
  const change = orders.changes.find((one) => one.script === script)
  if (change === undefined || process.env[CHANGED_VARIABLE]) return
  if (orders.task === 'sweep' && hasBeenStopped()) process.exit(0)
  process.env[CHANGED_VARIABLE] = '1'
  process.argv.splice(2, Infinity, ...withFlags(process.argv.slice(2), change))
  if (orders.task === 'sweep') openSweep(change.hosted !== undefined)
  if (change.hosted === undefined) return
  hostScript(change.script, (runCopy) => {
    if (orders.task === 'sweep') return runUntilUnstopped(runCopy)
    return change.hosted === 'together' ? Promise.all([runCopy(), runCopy()]) : runCopy().then(runCopy)
  })
}

function watchLoads(isTogether: boolean): void {
  const isSweep = orders.task === 'sweep'
  let hasLoaded = false
  process.dlopen = new Proxy(process.dlopen, {
    apply(dlopen, self, parameters): unknown {
      const binary = binaryPath(parameters[1])
      if (!isWatched(binary)) return Reflect.apply(dlopen, self, parameters)
      const before = isSweep ? follow('init') : ''
      try {
        Reflect.apply(dlopen, self, parameters)
      } finally {
        if (isSweep) follow(before)
        if (isTogether && !hasLoaded) meetAnother(binary)
        hasLoaded = true
      }
      const [module] = parameters
      if (!isTogether) module.exports = followCalls(binary, module.exports, () => isSweep && follow('calls'))
      return undefined
    },
  })
}
