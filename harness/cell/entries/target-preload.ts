// Preloaded, through NODE_OPTIONS, into each thread and process of a cell that `check` watches.
import { binaryPath } from '../platform.js'
import { redirectPackages } from '../redirect.js'
import { ON_BUN } from '../runtime.js'
import { note, resolveImport, watch } from '../target-watch.js'

const Module = process.getBuiltinModule('node:module')
const { isMainThread, parentPort } = process.getBuiltinModule('node:worker_threads')

function hookImports(): void {
  const { registerHooks } = Module as { registerHooks?: (hooks: object) => void }
  if (registerHooks) registerHooks({ resolve: resolveImport })
  else Module.register('./target-hooks.cjs', import.meta.url)
}

function noteLoads(): void {
  const prototype = Module.prototype as unknown as { load(file: string): void }
  const { load } = prototype
  prototype.load = function (file: string): void {
    note({ type: 'module', file })
    load.call(this, file)
  }
  // Bun never calls that method, but its cache lists ES modules as well.
  if (ON_BUN)
    process.on('exit', () => {
      for (const file of Object.keys(require.cache)) note({ type: 'module', file })
    })
  const { dlopen } = process
  process.dlopen = (...parameters: Parameters<typeof dlopen>): void => {
    dlopen.apply(process, parameters)
    note({ type: 'binary', file: binaryPath(parameters[1]) })
  }
}

// Node preloads this on its thread for hooks too, which is the only worker without a port.
if (isMainThread || parentPort !== null) {
  redirectPackages(watch.resolveFrom, () => note({ type: 'redirect' }))
  // Bun has no hooks for `import`.
  if (!ON_BUN) hookImports()
  if (watch.log !== null) noteLoads()
}
