import { expect, test } from 'vitest'
import { fixture, isomatrix, isomatrixJson, project } from '../../support/cli.js'
import { execGuarded, requireOf } from './guarded-heap.js'
import { exec } from './support.js'

const ONE_WORKER = ['--mode', 'serial', '--workers', '1', '--no-compare']
/** Each function of memory-faults.c: its cause, the C function to blame, and what the report says. */
const FAULTS = {
  useAfterFree: [
    'memory-error',
    'use_after_free',
    /^Byte 24 of a freed block of 40 bytes was read .* freed in .* allocated in/,
  ],
  doubleFree: ['memory-error', 'double_free', /^A block of 40 bytes was freed again/],
  invalidFree: ['memory-error', 'invalid_free', /^An address 16 bytes from the start of a block of 40 bytes was freed/],
  overflow: ['memory-error', 'overflow', /^Byte 32 of a block of 32 bytes was (written|used) in/],
  underflow: ['memory-error', 'underflow', /^Byte -1 of a block of 32 bytes was written/],
  staleLink: [
    'memory-error',
    'stale_link',
    /^A pointer that had been read from a freed block of 16 bytes was followed/,
  ],
  writeFreed: ['memory-error', 'write_freed', /^write\(\) was given a freed block of 40 bytes/],
  overrunBuffer: ['memory-error', 'bytes_of', /^Byte 100 of a Buffer of 100 bytes was written/],
  readLater: [
    'collected-while-in-use',
    'read_bytes',
    /^Byte 0 of a freed Buffer .* on thread \d+.* after a garbage collection/,
  ],
  loseBlock: ['leak-per-call', 'lose_block', /^Nothing points to what \d+ calls made/],
  loseReference: ['leak-per-call', 'lose_reference', /^Nothing points to what \d+ calls made/],
}

const calling = (addon, name, times = 1) => `const addon = ${requireOf(addon)}
module.exports = () => { for (let i = 0; i < ${times}; i++) addon.${name}(Buffer.alloc(100)) }`

test('each kind of fault is one finding, with its cause, its function and its story', async () => {
  const files = Object.keys(FAULTS).map((name) => [
    `${name}.cjs`,
    calling('memory-faults', name, /^lose/.test(name) ? 300 : 1),
  ])
  const flags = [...ONE_WORKER, '--iterations', '1', '--sanitizer', 'heap']
  const { result } = await isomatrixJson(['run', ...files.map(([file]) => file), ...flags], {
    cwd: project(Object.fromEntries(files)),
  })
  for (const [name, [code, blamed, story]] of Object.entries(FAULTS)) {
    const findings = result.findings.filter(({ cells }) => cells.includes(`default/serial/${name}`))
    expect(findings, name).toMatchObject([
      {
        signature: expect.stringMatching(
          new RegExp(`!(${blamed}${name === 'overrunBuffer' ? '|overrun_buffer' : ''})$`),
        ),
        culprit: { binary: fixture('build/memory-faults.node') },
        cause: { code, suspected: false, evidence: expect.stringMatching(story) },
      },
    ])
  }
  expect(result.cells.map(({ message }) => message)).toEqual(
    expect.arrayContaining(['Each call loses 100 bytes', 'Each call loses 1 napi_ref']),
  )
}, 120_000)

test("the fixed twins, a growing list and WebAssembly's traps pass, in workers too, and beside the rules", async () => {
  const source = `const addon = ${requireOf('memory-faults-fixed')}
const trap = require(${JSON.stringify(fixture('healthy/wasm-trap-caught.cjs'))})
module.exports = (ctx) => {
  for (const name in addon) for (let i = 0; i < (name === 'staleLink' ? 1 : 300); i++) addon[name](Buffer.alloc(100))
  return trap(ctx)
}`
  const flags = ['--mode', 'serial,threads', '--workers', '2', '--iterations', '1', '--no-compare']
  const sanitizers = ['--sanitizer', 'heap', '--sanitizer', 'napi']
  const { result } = await isomatrixJson(['run', 'calls.cjs', ...flags, ...sanitizers], {
    cwd: project({ 'calls.cjs': source }),
  })
  expect(result.cells).toMatchObject([0, 1].map(() => ({ outcome: 'passed', notices: [] })))
})

test('the addon that did the damage is named, and not the one that trips over it', async () => {
  const program = (damager) => ({
    'app.cjs': `const [a, b] = [${requireOf(damager)}, ${requireOf('damaged-by-another')}]
a.borrow(); b.open()
a.clear()
b.lookUp()`,
  })
  const plain = await exec(['node', 'app.cjs'], { cwd: project(program('damages-another')) })
  expect(plain.cell.culprit.binary).toBe(fixture('build/damaged-by-another.node'))
  const { findings } = await execGuarded(['node', 'app.cjs'], program('damages-another'))
  expect(findings).toMatchObject([
    { culprit: { binary: fixture('build/damages-another.node') }, callSite: { file: 'app.cjs', line: 3 } },
  ])
  expect((await execGuarded(['node', 'app.cjs'], program('damages-another-fixed'))).exitCode).toBe(0)
})

test("Node-API's async work waits for a collection, and the report has the line that queued it", async () => {
  const program = (addon) => ({ 'app.cjs': `const { sum } = ${requireOf(addon)}\nsum(Buffer.alloc(10, 1))` })
  const { findings, exitCode } = await execGuarded(['node', 'app.cjs'], program('collected-while-in-use'))
  expect(exitCode).not.toBe(0)
  expect(findings).toMatchObject([
    { cause: { code: 'collected-while-in-use' }, callSite: { file: 'app.cjs', line: 2 } },
  ])
  expect((await execGuarded(['node', 'app.cjs'], program('collected-while-in-use-fixed'))).exitCode).toBe(0)
})

test('a process in which the guard cannot start is said to be unchecked', async () => {
  const command = ['sh', '-c', 'ulimit -v 20000000 && node app.cjs']
  const { stderr } = await execGuarded(command, { 'app.cjs': requireOf('memory-faults') })
  expect(stderr.replace(/\s+/g, ' ')).toMatch(/its memory was not checked: its address space could not be reserved/)
})

test('two sanitizers that each replace the allocator are refused', async () => {
  const { exitCode, stderr } = await isomatrix(['exec', '--sanitizer', 'heap,address', '--', 'node', '-v'], {
    cwd: project(),
  })
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('address and heap')])
})
