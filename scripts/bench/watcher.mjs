// What the watcher adds to one Node-API call, with its rules on. The figures are CPU times of the loop alone.
import { fileURLToPath } from 'node:url'
import { interleave } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { NODE } from './support/workspace.mjs'

/** @param {string} path */
const file = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url))

const WATCHER = file(`dist/native/linux-${process.arch}/isomatrix-watcher.so`)
const LOOP = `const [name, rounds, watcher] = process.argv.slice(1)
if (watcher) process.dlopen({ exports: {} }, watcher)
const loop = require(${JSON.stringify(file('fixtures/build/lawful.node'))})[name]
const before = process.cpuUsage()
loop(Number(rounds))
const { user, system } = process.cpuUsage(before)
console.log((user + system) * 1000)`

const LOOPS = [
  { name: 'useValues', what: 'values', callsInRound: 4 },
  { name: 'useReferences', what: 'references', callsInRound: 2 },
]

/** @type {import('./support/figures.mjs').Section} */
export default async function watcher({ smoke }) {
  const calls = smoke ? 10_000 : 2_000_000
  const rows = []
  for (const { name, what, callsInRound } of LOOPS) {
    const command = ['env', 'ISOMATRIX_NAPI_RULES=1', NODE, '-e', LOOP, name, `${calls / callsInRound}`]
    /** @param {string[]} more */
    const perCall = async (...more) => Number((await succeed([...command, ...more])).stdout) / calls
    const ns = await interleave(smoke ? 1 : 3, { bare: () => perCall(), watched: () => perCall(WATCHER) })
    const added = ns.watched - ns.bare
    rows.push({
      measure: `what watching adds to a call on ${what}`,
      figure: `${added.toFixed(0)} ns, to ${ns.bare.toFixed(0)} ns`,
      target: 'at most 150 ns',
      met: added <= 150,
    })
  }
  return rows
}
