// Bundles harness/ into dist/.
import { appendFileSync, cpSync, rmSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { bundleOnly, licencesOf, loadAtFirstCall } from './lib/bundled.mjs'

const root = fileURLToPath(new URL('..', import.meta.url))

/**
 * The supervising side: output name to source. Shared code goes to chunks, so a command loads only what it uses.
 * @type {Record<string, string>}
 */
const LIBRARY = {
  // entry points, one a line
  reference: 'harness/reference/index.ts',
  'reference/probes': 'harness/reference/probes.ts',
  'cluster-job': 'harness/run/executors/cluster/job-main.ts',
  'empty-workload': 'harness/run/empty-workload.ts',
  index: 'harness/index.ts',
  keeper: 'harness/host/portable/keeper.ts',
  'npm-guard': 'harness/packages/registry/guard-main.ts',
  vitest: 'harness/vitest.ts',
}

/**
 * Code that runs inside cells and workers. Each is one CommonJS file, which Node starts soonest.
 * @type {Record<string, string>}
 */
const STANDALONE = {
  'cell/command-preload': 'harness/cell/entries/command-preload.ts',
  'cell/fix-preload': 'harness/cell/entries/fix-preload.ts',
  'cell/json-value': 'harness/cell/json-value.ts',
  'cell/main': 'harness/cell/entries/main.ts',
  'cell/plain-main': 'harness/cell/entries/plain-main.ts',
  'cell/pooled': 'harness/cell/entries/pooled.ts',
  'cell/probe-preload': 'harness/cell/entries/probe-preload.ts',
  'cell/program': 'harness/cell/entries/program.ts',
  'cell/spawned': 'harness/cell/entries/spawned.ts',
  'cell/target-hooks': 'harness/cell/entries/target-hooks.ts',
  'cell/target-preload': 'harness/cell/entries/target-preload.ts',
  'cell/test-file': 'harness/cell/test-files/workload.ts',
  'cell/tests-preload': 'harness/cell/entries/tests-preload.ts',
  'cell/thread': 'harness/cell/entries/thread.ts',
  'cell/heap-preload': 'harness/cell/entries/heap-preload.ts',
  'cell/watcher-preload': 'harness/cell/entries/watcher-preload.ts',
  'reference/loop': 'harness/reference/workloads/loop.ts',
  'reference/elementwise': 'harness/reference/workloads/elementwise.ts',
  'reference/rowwise': 'harness/reference/workloads/rowwise.ts',
  'reference/matmul': 'harness/reference/workloads/matmul.ts',
  'reference/mix': 'harness/reference/workloads/mix.ts',
  'map-reduce/worker': 'harness/map-reduce/worker.ts',
  'map-reduce/mixture': 'harness/map-reduce/mixture/map.ts',
}

/**
 * tinypool, which finds its two worker programs beside itself. As single CommonJS files they spare each worker the ES
 * module loader, which would cost as much as the rest of its start.
 * @type {Record<string, string>}
 */
const TINYPOOL = {
  'cell/pool/index': 'node_modules/tinypool/dist/index.js',
  'cell/pool/entry/worker': 'node_modules/tinypool/dist/entry/worker.js',
  'cell/pool/entry/process': 'node_modules/tinypool/dist/entry/process.js',
}

/** @satisfies {import('esbuild').BuildOptions} */
const common = {
  absWorkingDir: root,
  outdir: 'dist',
  bundle: true,
  platform: /** @type {const} */ ('node'),
  target: 'node20.19',
  // execa is over a hundred files, which take longer to import than a cell takes to run.
  plugins: [bundleOnly(['leven', 'which', 'execa', 'fflate'])],
  preserveSymlinks: true,
  metafile: /** @type {const} */ (true),
  logLevel: /** @type {const} */ ('warning'),
}

const commonJs = {
  ...common,
  format: /** @type {const} */ ('cjs'),
  define: { 'import.meta.url': 'ownUrl' },
  banner: { js: "'use strict'; const ownUrl = require('node:url').pathToFileURL(__filename).href;" },
}

rmSync(`${root}dist/chunks`, { recursive: true, force: true })
rmSync(`${root}dist/cli`, { recursive: true, force: true })
const results = await Promise.all([
  build({ ...common, entryPoints: { cli: 'harness/cli/start.ts' }, format: 'esm' }),
  // The command line is one script, which loads sooner than many. What it imports dynamically still runs late.
  // It must not be minified, since reproductions hold the text of its functions.
  build({
    ...commonJs,
    entryPoints: { 'cli/main': 'harness/cli/main.ts' },
    outExtension: { '.js': '.cjs' },
    supported: { 'dynamic-import': false },
    mainFields: ['module', 'main'],
    plugins: [loadAtFirstCall(['execa', 'tinyglobby', 'jsonc-parser', '@exodus/bytes/encoding-lite.js'])],
    external: ['esbuild', 'jiti', 'zod', 'es-module-lexer', 'ini', 'smol-toml', 'yaml'],
  }),
  build({
    ...common,
    entryPoints: LIBRARY,
    format: 'esm',
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    // For the CommonJS among execa's dependencies.
    banner: { js: 'const require = (name) => process.getBuiltinModule(name);' },
  }),
  build({ ...commonJs, entryPoints: STANDALONE, outExtension: { '.js': '.cjs' } }),
  build({
    ...commonJs,
    entryPoints: TINYPOOL,
    supported: { 'dynamic-import': false },
  }),
])
writeFileSync(`${root}dist/cell/pool/package.json`, '{ "type": "commonjs" }\n')
// As PRELOAD_NAME in harness/cell/command/protocol.ts, which says why.
appendFileSync(`${root}dist/cell/command-preload.cjs`, '//# sourceURL=isomatrix:/node_modules/command-preload\n')
appendFileSync(`${root}dist/cell/tests-preload.cjs`, '//# sourceURL=isomatrix:/node_modules/tests-preload\n')
for (const [name, source] of Object.entries({ workloads: 'packages/shipped', templates: 'diagnose/reproduce' })) {
  rmSync(`${root}dist/${name}`, { recursive: true, force: true })
  cpSync(`${root}harness/${source}/${name}`, `${root}dist/${name}`, { recursive: true })
}
const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs))
writeFileSync(`${root}dist/THIRD-PARTY-LICENCES.txt`, licencesOf(root, inputs))
