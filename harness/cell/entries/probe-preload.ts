// Preloaded, through NODE_OPTIONS, into each thread and process of a probe.
import type { WorkloadContext } from '../../model/workload.js'
import { type Call, PROBE_KEY, type ProbeHooks } from '../probe/hooks.js'
import { onFile, withLeftovers } from '../probe/leftovers.js'
import { followNativeCalls } from '../probe/native-calls.js'
import { followHandles, holdHandles, releaseHandles } from '../probe/open-handles.js'
import { withOwnState } from '../probe/own-state.js'
import { contextFolder, followChildren, followFiles, followPorts, noteHandedFiles } from '../probe/resources.js'
import { current, does } from '../probe/state.js'
import { actAsThread, followMainOnly, shiftSurroundings } from '../probe/surroundings.js'

const followsUses = does('observe') || does('leave-behind') || does('own-state')

function followContext(call: Call): Call {
  return (given) => {
    const context = given as WorkloadContext
    Object.assign(current, { worker: context.worker, iteration: context.iteration })
    return call(Object.assign(context, { tmpDir: contextFolder() }))
  }
}

const hooks: ProbeHooks = {
  loading() {
    current.isLoading = true
    if (followsUses) process.getBuiltinModule('node:fs').mkdirSync(contextFolder(), { recursive: true })
    if (does('shift')) shiftSurroundings()
    if (does('as-threads')) actAsThread()
    process.getBuiltinModule('node:module').syncBuiltinESMExports()
  },
  async wrap(plain, file, iterations, callOf) {
    const call = does('own-state') ? await withOwnState(file, iterations, callOf) : plain
    return followsUses ? followContext(does('leave-behind') ? withLeftovers(call) : call) : call
  },
  calling() {
    current.isLoading = false
    holdHandles()
  },
  called() {
    noteHandedFiles()
    releaseHandles()
  },
}

if (does('observe') || does('queue')) followNativeCalls()
if (followsUses || does('widen')) {
  followFiles(does('leave-behind') ? onFile : undefined)
  followPorts()
}
if (does('observe')) for (const follow of [followMainOnly, followChildren]) follow()
if (does('release')) followHandles()
Object.defineProperty(globalThis, PROBE_KEY, { value: hooks })
