// What the guarded heap costs on published addons, beside plain Node and valgrind. The figures are CPU times of the whole
// process, start-up included. The first run downloads the addons.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CACHE } from '../lib/cache.mjs'
import { ask } from '../setup/commands.mjs'
import { interleave, megabytes, time } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { folderWith, NODE, ROOT } from './support/workspace.mjs'

/** Each package, its version, and how often its shipped workload is called. @type {[string, string, number][]} */
const ADDONS = [
  ['bcrypt', '6.0.0', 100],
  ['bufferutil', '4.0.9', 8000],
  ['classic-level', '3.0.0', 100],
  ['libsql', '0.5.22', 200],
  ['lightningcss', '1.30.1', 10_000],
  ['lmdb', '3.2.2', 200],
  ['@napi-rs/canvas', '1.0.6', 20],
  ['sharp', '0.34.3', 40],
]
const HEAP = join(ROOT, `dist/native/linux-${process.arch}/isomatrix-heap.so`)
const GUARDED = [
  `LD_PRELOAD=${HEAP}`,
  `ISOMATRIX_HEAP=${HEAP.replace(/so$/, 'entry.so')}`,
  NODE,
  '-r',
  join(ROOT, 'dist/cell/heap-preload.cjs'),
]
const DRIVER = `const [file, calls, tmpDir] = process.argv.slice(2)
const call = require(file)
async function main() {
  for (let iteration = 0; iteration < calls; iteration++)
    await call({ worker: 0, workers: 1, iteration, seed: 1, tmpDir, random: () => (iteration % 10) / 10 })
}
main()`

/** @type {import('./support/figures.mjs').Section} */
export default async function heap({ smoke }) {
  if (smoke) return [{ measure: 'the guarded heap', figure: 'left out, since it downloads addons' }]
  const cwd = await install()
  const hasValgrind = ask(['valgrind', '--version']) !== null
  const rows = []
  for (const [name, , calls] of ADDONS) {
    const file = `./workloads/${name.replace('@', '').replace('/', '-')}.cjs`
    /** @type {Record<string, number>} */
    const peaks = {}
    /** @param {string} way @param {string[]} start */
    const measure = (way, start) => async () => {
      const run = await succeed(['env', ...start, 'driver.cjs', file, `${calls}`, folderWith()], { cwd })
      peaks[way] = Math.max(peaks[way] ?? 0, run.peakBytes)
      return run.cpuMs
    }
    const ms = await interleave(3, {
      plain: measure('plain', [NODE]),
      guard: measure('guard', ['ISOMATRIX_HEAP_COLLECTIONS=0', ...GUARDED]),
      collecting: measure('collecting', GUARDED),
    })
    const valgrind = hasValgrind ? await measure('valgrind', ['valgrind', '-q', NODE])().catch(() => null) : null
    const more = Math.max(0, Math.max(peaks.guard ?? 0, peaks.collecting ?? 0) - (peaks.plain ?? 0))
    /** @param {number | null} cpuMs */
    const ratio = (cpuMs) => (cpuMs === null ? 'not run' : `${(cpuMs / ms.plain).toFixed(1)}×`)
    rows.push({
      measure: `${name} under the guarded heap, against ${time(ms.plain)}`,
      figure: `${ratio(ms.guard)}, ${ratio(ms.collecting)} with collections, ${megabytes(more)} more; valgrind ${ratio(valgrind)}`,
      target: 'at most 2×, 3× and 100 MB',
      met: ms.guard <= 2 * ms.plain && ms.collecting <= 3 * ms.plain && more <= 100e6,
    })
  }
  return rows
}

async function install() {
  const cwd = join(CACHE, 'bench-heap')
  const dependencies = Object.fromEntries(ADDONS.map(([name, version]) => [name, version]))
  mkdirSync(cwd, { recursive: true })
  writeFileSync(join(cwd, 'package.json'), JSON.stringify({ dependencies }))
  writeFileSync(join(cwd, 'driver.cjs'), DRIVER)
  cpSync(join(ROOT, 'harness/packages/shipped/workloads'), join(cwd, 'workloads'), { recursive: true })
  await succeed(['npm', 'install', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd })
  return cwd
}
