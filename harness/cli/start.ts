#!/usr/bin/env node
// Starts `main.ts` from its bundle, with V8's compiled code from an earlier run. Compiling takes longer than a trial.
// `module.enableCompileCache()` would need Node 22, and keeps only the code that a file runs as it loads.
const fs = process.getBuiltinModule('node:fs')
const { createRequire } = process.getBuiltinModule('node:module')
const { dirname, join } = process.getBuiltinModule('node:path')
const { fileURLToPath } = process.getBuiltinModule('node:url')
const { Script } = process.getBuiltinModule('node:vm')

const bundle = fileURLToPath(new URL('cli/main.cjs', import.meta.url))
/** Each command compiles other functions. */
const command = ['run', 'check', 'scan', 'exec'].find((name) => name === process.argv[2]) ?? 'other'
// It lies beside the bundle, so that only those who may change the one can change the other. V8 refuses code from
// another version of itself, but tells sources apart only by their length.
const name = [command, process.version, process.arch, fs.statSync(bundle).mtimeMs].join('-')
const cache = join(dirname(bundle), 'cache', name)

const cachedData = attempt(() => fs.readFileSync(cache))
const source = `(function (require, __filename) {${fs.readFileSync(bundle, 'utf8')}\n})`
const script = new Script(source, { filename: bundle, cachedData })
if (script.cachedDataRejected !== false) process.once('exit', () => attempt(save))
script.runInThisContext()(createRequire(bundle), bundle)

function save(): void {
  const partial = `${cache}.${process.pid}`
  fs.mkdirSync(dirname(cache), { recursive: true })
  try {
    fs.writeFileSync(partial, script.createCachedData())
    fs.renameSync(partial, cache)
  } finally {
    fs.rmSync(partial, { force: true })
  }
}

/** Without the cache, as in a folder that cannot be written to, the command only starts more slowly. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action()
  } catch {
    return undefined
  }
}
