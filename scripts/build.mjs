// Bundles harness/ into dist/.
import { rmSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const root = fileURLToPath(new URL('..', import.meta.url))

/**
 * The supervising side: output name to source. Shared code goes to chunks, so a command loads only what it uses.
 * @type {Record<string, string>}
 */
const LIBRARY = {
  // entry points, one a line
  reference: 'harness/reference/index.ts',
  'reference/probes': 'harness/reference/probes.ts',
  'reference/loop': 'harness/reference/workloads/loop.ts',
  'reference/elementwise': 'harness/reference/workloads/elementwise.ts',
  'reference/rowwise': 'harness/reference/workloads/rowwise.ts',
  'reference/matmul': 'harness/reference/workloads/matmul.ts',
  'reference/mix': 'harness/reference/workloads/mix.ts',
  cli: 'harness/cli/main.ts',
  'cluster-job': 'harness/executors/cluster/job-main.ts',
  'empty-workload': 'harness/runtimes/empty-workload.ts',
  index: 'harness/index.ts',
  vitest: 'harness/vitest.ts',
}

/**
 * Code that runs inside cells and workers. Each is one CommonJS file, which Node starts soonest.
 * @type {Record<string, string>}
 */
const STANDALONE = {
  'cell/main': 'harness/cell/entries/main.ts',
  'cell/spawned': 'harness/cell/entries/spawned.ts',
  'cell/thread': 'harness/cell/entries/thread.ts',
  'map-reduce/worker': 'harness/map-reduce/worker.ts',
  'map-reduce/mixture': 'harness/map-reduce/mixture/map.ts',
}

/** @type {import('esbuild').BuildOptions} */
const common = {
  absWorkingDir: root,
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  packages: 'external',
  logLevel: 'warning',
}

rmSync(`${root}dist/chunks`, { recursive: true, force: true })
await Promise.all([
  // tinypool loads its tasks with import(), which for CommonJS would start a parser in every worker.
  build({ ...common, entryPoints: { 'cell/pooled': 'harness/cell/entries/pooled.ts' }, format: 'esm' }),
  build({ ...common, entryPoints: LIBRARY, format: 'esm', splitting: true, chunkNames: 'chunks/[name]-[hash]' }),
  build({ ...common, entryPoints: STANDALONE, format: 'cjs', outExtension: { '.js': '.cjs' } }),
])
