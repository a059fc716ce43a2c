import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { fixture, isomatrixJson, project } from '../../support/cli.js'
import { exec } from './support.js'

export const requireOf = (addon) => `require(${JSON.stringify(fixture(`build/${addon}.node`))})`

/** Runs a command under the guarded heap, in a folder or in a new project with these files. */
export async function execGuarded(command, where, moreFlags = []) {
  const cwd = typeof where === 'string' ? where : project(where)
  const flags = ['--sanitizer', 'heap', '--reporter', 'pretty', '--reporter', 'json=report.json', ...moreFlags]
  const ran = await exec(command, { cwd, flags, env: { VITEST: '' } })
  return { ...ran, findings: JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')).findings }
}

/** Each function of memory-faults.c: its cause, the C function to blame, and what the report says. */
export const FAULTS = {
  useAfterFree: [
    'memory-error',
    'use_after_free',
    /^Byte 24 of a freed block of 40 bytes was (read|used) .* freed in .* allocated in/,
  ],
  doubleFree: ['memory-error', 'double_free', /^A block of 40 bytes was freed again/],
  invalidFree: ['memory-error', 'invalid_free', /^An address 16 bytes from the start of a block of 40 bytes was freed/],
  overflow: ['memory-error', 'overflow', /^Byte 32 of a block of 32 bytes was (written|used) in/],
  overflowKept: [
    'memory-error',
    'overflow_kept',
    /^Byte 20 of a block of 20 bytes was written, as a later check found/,
  ],
  underflow: ['memory-error', 'underflow', /^Byte -1 of a block of 32 bytes was written/],
  staleLink: [
    'memory-error',
    'stale_link',
    /^A pointer that had been read from a freed block of 16 bytes was followed/,
  ],
  writeFreed: ['memory-error', 'write_freed', /^write\(\) was given a freed block of 40 bytes/],
  overrunBuffer: ['memory-error', '(bytes_of|overrun_buffer)', /^Byte 100 of a Buffer of 100 bytes was written/],
  readLater: [
    'collected-while-in-use',
    'read_bytes',
    /^Byte 0 of a freed Buffer .* on thread \d+.* after a garbage collection/,
  ],
  readMoved: ['collected-while-in-use', 'read_bytes', /^Byte 0 of a freed Buffer .* on thread \d+/],
  loseWork: ['leak-per-call', 'lose_work', /^Nothing points to what \d+ calls made/],
  loseBlock: ['leak-per-call', 'lose_block', /^Nothing points to what \d+ calls made/],
  loseReference: ['leak-per-call', 'lose_reference', /^Nothing points to what \d+ calls made/],
}

/** One line of JavaScript that calls a function of `addon` as often as its fault needs. */
export function callOf(name) {
  const move = name === 'readMoved' ? '; structuredClone(bytes.buffer, { transfer: [bytes.buffer] })' : ''
  const times = /^(lose|keep)/.test(name) ? 300 : 1
  return `for (let i = 0; i < ${times}; i++) { const bytes = Buffer.alloc(100); addon.${name}(bytes)${move} }`
}

/** The calls of every function, for the fixed twin. */
export const EVERY_CALL = [...Object.keys(FAULTS), 'keep', 'ownHeap'].map(callOf).join('\n')

/** What the one finding for a function's fault must hold. */
export function findingFor(name) {
  const [code, blamed, story] = FAULTS[name]
  return {
    signature: expect.stringMatching(new RegExp(`!${blamed}$`)),
    culprit: { binary: fixture('build/memory-faults.node') },
    cause: { code, suspected: false, evidence: expect.stringMatching(story) },
  }
}

/** Declares the tests of every fault and of the fixed twin, under `run`. */
export function testFaults(moreFlags = async () => []) {
  test('each kind of fault is one finding, with its cause, its function and its story', async () => {
    const files = Object.keys(FAULTS).map((name) => [
      `${name}.cjs`,
      `const addon = ${requireOf('memory-faults')}\nmodule.exports = () => { ${callOf(name)} }`,
    ])
    const flags = [
      '--mode',
      'serial',
      '--workers',
      '1',
      '--no-compare',
      '--iterations',
      '1',
      '--sanitizer',
      'heap',
      ...(await moreFlags()),
    ]
    const { result } = await isomatrixJson(['run', ...files.map(([file]) => file), ...flags], {
      cwd: project(Object.fromEntries(files)),
    })
    for (const name of Object.keys(FAULTS)) {
      const findings = result.findings.filter(({ cells }) => cells.includes(`default/serial/${name}`))
      expect(findings, name).toMatchObject([findingFor(name)])
    }
    expect(result.cells.map(({ message }) => message)).toEqual(
      expect.arrayContaining([
        'Each call loses 100 bytes',
        'Each call loses 1 napi_ref',
        'Each call loses 1 napi_async_work',
      ]),
    )
  }, 120_000)

  test("the fixed twins, a growing list and WebAssembly's traps pass, in workers too, and beside the rules", async () => {
    const source = `const addon = ${requireOf('memory-faults-fixed')}
const trap = require(${JSON.stringify(fixture('healthy/wasm-trap-caught.cjs'))})
module.exports = (ctx) => {
  ${EVERY_CALL}
  return trap(ctx)
}`
    const flags = ['--mode', 'serial,threads', '--workers', '2', '--iterations', '1', '--no-compare']
    const sanitizers = ['--sanitizer', 'heap', '--sanitizer', 'napi']
    const { result } = await isomatrixJson(['run', 'calls.cjs', ...flags, ...sanitizers, ...(await moreFlags())], {
      cwd: project({ 'calls.cjs': source }),
    })
    expect(result.cells).toMatchObject([0, 1].map(() => ({ outcome: 'passed', notices: [] })))
  })
}
