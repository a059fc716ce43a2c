import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { fixture, isomatrixJson, project } from '../../../support/cli.js'
import { fault, runSource, SMALL } from '../../../support/containment.js'

async function firstStack(name, flags = [], env = {}) {
  const { result } = await isomatrixJson(['run', fault(name), '--mode', 'threads', ...SMALL, ...flags], { env })
  return result.cells[0].stacks[0]
}

test('a crash gives frames, source lines and the address with no tool installed', async () => {
  const stack = await firstStack('segfault', [], { PATH: project() })
  expect(stack).toMatchObject({ state: 'crashed', fault: { address: '0x1234', library: null, stackOverflow: false } })
  expect(stack.frames[0]).toMatch(/^faults\.node!write_to_nowhere\+0x\w+ \(faults\.c:\d+\)$/)
  expect(stack.frames.join('\n')).toMatch(/!v8impl::.*Invoke/)
})

test('a stripped addon gives offsets', async () => {
  const stripped = join(project(), 'stripped.node')
  await execa('strip', ['-o', stripped, fixture('build/faults.node')])
  const { byMode } = await runSource(`module.exports = require(${JSON.stringify(stripped)}).segfault`, [
    '--mode',
    'serial',
    ...SMALL,
  ])
  expect(byMode.serial.stacks[0].frames[0]).toMatch(/^stripped\.node\+0x\w+$/)
})

test('a stack overflow is recognised, and Rust names are demangled', async () => {
  const overflow = await firstStack('stack-overflow')
  expect(overflow.fault).toMatchObject({ stackOverflow: true, library: null })
  expect(overflow.frames[5]).toMatch(/!recurse\+/)
  expect((await firstStack('panic')).frames.join('\n')).toMatch(/panic\.node!fixture::give_up\+/)
})

test('an address in an unloaded library is traced to it', async () => {
  const source = `require(${JSON.stringify(fixture('build/unloaded-code.node'))}); module.exports = () => {}`
  const { byMode } = await runSource(source, ['--mode', 'sequential', ...SMALL])
  expect(byMode.sequential).toMatchObject({ outcome: 'crashed', phase: 'teardown' })
  expect(byMode.sequential.stacks[0].fault).toMatchObject({
    unloaded: true,
    library: expect.stringMatching(/unloaded-code\.node$/),
  })
})

test.for([
  ['native-deadlock', 'waiting on a lock', /lock_twice/, /native-deadlock\.cjs:3:/],
  ['atomics-wait', 'waiting on a lock', /FutexEmulation/, /^waitForEver .*atomics-wait\.cjs:2:/],
  ['js-loop', 'running', /Builtins_|generated code/, /^loopForEver .*js-loop\.cjs:2:/],
  ['spin', 'running', /faults\.node!spin/, /spin\.cjs:3:/],
])('%s has its state, native stack and JavaScript stack', async ([name, state, native, js]) => {
  const stack = await firstStack(name, state === 'running' ? ['--idle-timeout', '500ms', '--workers', '1'] : [])
  expect(stack).toMatchObject({ state, thread: expect.stringMatching(/^worker \d$/) })
  expect(stack.frames.join('\n')).toMatch(native)
  expect(stack.jsFrames[0]).toMatch(js)
})

test('without its guard, the native pool deadlocks after a fork, and its frames are shown', async () => {
  const flags = [
    '--reference',
    '--backend',
    'native',
    '--workload',
    'loop',
    '--mode',
    'fork-after-parallel',
    '--workers',
    '2',
  ]
  const { result, exitCode } = await isomatrixJson(['run', ...flags], { env: { ISOMATRIX_FORK_GUARD: 'off' } })
  expect(result.cells[0]).toMatchObject({ outcome: 'deadlocked', ok: false })
  expect(result.cells[0].stacks[0].frames.join('\n')).toMatch(/native\.node!.*rayon_core/)
  expect(exitCode).toBe(1)
})

// One page of memory, and a function that loads from the address that it is given.
const WASM = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 127, 1, 127, 3, 2, 1, 0, 5, 3, 1, 0, 1, 7, 5, 1, 1, 102, 0, 0, 10, 9, 1,
  7, 0, 32, 0, 40, 2, 0, 11,
]

test('a WebAssembly trap stays an exception', async () => {
  const source = `
    const { f } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(${JSON.stringify(WASM)}))).exports
    module.exports = () => require('node:assert').throws(() => f(1 << 20), WebAssembly.RuntimeError)`
  const { result } = await runSource(source, ['--mode', 'serial,threads', ...SMALL])
  expect(result.cells.map(({ outcome, stacks }) => [outcome, stacks])).toEqual([
    ['passed', []],
    ['passed', []],
  ])
})

test('where ptrace is off, verdicts hold and the report says why there are no stacks', async () => {
  const files = ['segfault', 'native-deadlock', 'grandchild'].map(fault)
  const { result } = await isomatrixJson(['run', ...files, '--mode', 'fork', ...SMALL], {
    env: { ISOMATRIX_TRACE: 'off' },
  })
  expect(result.cells.map(({ outcome }) => outcome).sort()).toEqual(['crashed', 'deadlocked', 'leaked'])
  expect(result.cells.find(({ outcome }) => outcome === 'crashed')).toMatchObject({
    stacks: [],
    notices: [expect.stringMatching(/ptrace/)],
  })
})
