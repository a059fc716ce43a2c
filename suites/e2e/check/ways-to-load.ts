const measure = (version) => `module.exports = async (ctx) => ctx.metric('version', Number(await ${version}))`
const inWorker = (source, options) =>
  `new Promise((resolve, reject) => new (require('worker_threads').Worker)(${source}, ${options}).on('message', resolve).on('error', reject))`

/** Workloads that each reach the package `kite` another way, and report its `version` as a metric. */
export const WAYS_TO_LOAD = {
  'ways/required.cjs': measure("require('kite').version"),
  'ways/dynamic.cjs': measure("import('ki' + 'te').then((kite) => kite.default.version)"),
  'ways/created.mjs': `import { createRequire } from 'node:module'
    export default (ctx) => ctx.metric('version', createRequire(import.meta.url)('kite').version)`,
  'ways/worker.cjs': measure(inWorker("__dirname + '/../thread.mjs'", '{ execArgv: [] }')),
  'ways/child.cjs': measure("require('child_process').execFileSync(process.execPath, [__dirname + '/../print.cjs'])"),
  'thread.mjs':
    "import kite from 'kite'\nimport { parentPort } from 'worker_threads'\nparentPort.postMessage(kite.version)",
  'print.cjs': "process.stdout.write(String(require('kite').version))",
}

export const versionsSeen = ({ cells }) =>
  Object.fromEntries(
    cells.filter(({ workload }) => workload !== 'load').map(({ id, metrics }) => [id, metrics.version?.min]),
  )

export const everyWayGets = (version, modes) =>
  Object.fromEntries(
    modes.flatMap((mode) =>
      ['required', 'dynamic', 'created', 'worker', 'child'].map((way) => [`default/${mode}/${way}`, version]),
    ),
  )
