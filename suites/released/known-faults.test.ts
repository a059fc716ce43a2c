// A file of known faults that a release wrote stays green for the faults that it holds, and for no others.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { outcomes, PACKAGES, sample } from './support.js'

const CHECK = 'check addon calls.cjs --mode serial,sequential --workers 2 --iterations 1 --repeat 1'
const SCAN = 'scan --mode main-first,sequential --repeat 1'
const UNLOADED = { 'default/sequential/load': 'crashed', 'default/sequential/calls': 'crashed' }
const ABORTS_IN_A_WORKER = `const addon = require('./addon.node')
  if (!require('node:worker_threads').isMainThread) addon.abortNow()`

const FILES = [
  { format: 'format 1', folder: 'release-0.1', line: CHECK, faults: UNLOADED },
  { format: 'format 2', folder: 'release-a7eba0c', line: CHECK, faults: UNLOADED },
  {
    format: "a scan's format 1",
    folder: 'release-a7eba0c',
    file: 'scan-faults.json',
    line: SCAN,
    faults: { 'addon/sequential/load': 'crashed', 'once/main-first/load': 'failed' },
  },
]

describe.for(FILES)('a file of $format', ({ folder, file = 'known-faults.json', line, faults }) => {
  test('excuses its faults, and still does once it is recorded again', async () => {
    const { json } = sample(folder)
    // 1 would mean a fault. The sample's addon has no function to call, for which a check gives 3.
    const code = line === CHECK ? 3 : 0
    for (const flags of [`--expect ${file} --record ${file}`, `--expect ${file}`]) {
      const { exitCode, result } = await json(`${line} ${flags}`)
      expect(outcomes(result), flags).toMatchObject(faults)
      expect([exitCode, result.cells.filter(({ ok }) => !ok)], flags).toEqual([code, []])
    }
    if (line === CHECK) expect((await json(`${line} --workload load --expect ${file}`)).exitCode).toBe(0)
  })

  test('does not excuse a new fault', async () => {
    const { cwd, json } = sample(folder, { ...PACKAGES, addon: 'faults' })
    writeFileSync(join(cwd, 'node_modules/addon/index.js'), ABORTS_IN_A_WORKER)
    const { exitCode, cells } = await json(`${line} --expect ${file}`)
    expect([exitCode, cells[Object.keys(faults)[0]]]).toMatchObject([1, { ok: false, signal: 'SIGABRT' }])
  })
})

test("a scan's file does not excuse one package with the fault of another", async () => {
  const { json } = sample('release-a7eba0c', { ...PACKAGES, faults: 'unloaded-code' })
  const { exitCode, result } = await json('scan --mode sequential --repeat 1 --expect scan-faults.json')
  expect([exitCode, result.cells.filter(({ ok }) => !ok).map(({ id }) => id)]).toEqual([1, ['faults/sequential/load']])
})

test.for([
  [{ one: 'clash', two: 'clash' }, 0],
  [{ one: 'clash', two: 'clash', three: 'clash' }, 1],
])("a scan's file excuses its clash and no other: %j", async ([packages, code]) => {
  const { text } = sample('release-a7eba0c', packages)
  const { exitCode, stdout } = await text('scan --mode serial --repeat 1 --expect scan-clash.json')
  expect(exitCode, stdout).toBe(code)
})
