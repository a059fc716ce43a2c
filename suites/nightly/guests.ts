// What every other Linux must show. All of it runs in one start of the guest, since an emulated one is slow.
import { expect, test } from 'vitest'
import { runInGuest } from '../../scripts/guests/index.mjs'
import { callOf, EVERY_CALL, FAULTS } from '../e2e/exec/guarded-heap.js'

const SMALL = '--workers 1 --iterations 1 --no-compare --reporter json'
const faults = (...names) => names.map((name) => `faults/${name}.cjs`).join(' ')
const saying = (pattern) => expect.stringMatching(pattern)
const calling = (addon, call) => `const addon = require('./build/${addon}.node')\nmodule.exports = () => ${call}\n`

const GUARDED_FAULTS = ['useAfterFree', 'staleLink', 'writeFreed', 'overrunBuffer', 'readLater', 'loseReference']

const FILES = {
  ...Object.fromEntries(GUARDED_FAULTS.map((name) => [`${name}.cjs`, calling('memory-faults', `{ ${callOf(name)} }`)])),
  'twin.cjs': calling('memory-faults-fixed', `{ ${EVERY_CALL} }`),
  'unloaded.cjs': calling('unloaded-code', 'null'),
  'held.cjs': calling('held-by-handle', 'null'),
  'misuse.cjs': calling('misuse', 'addon.envOnNativeThread()'),
  'lawful.cjs': calling('lawful', "require('node:assert').equal(addon.closeCalls(), 0.25)"),
  'unchecked.cjs': calling('unchecked-status', 'addon.box(7).value'),
  'sleeps.cjs': calling('faults', 'addon.joinSleeper()'),
  // A script with no `#!` line, whose child has NODE_OPTIONS of its own.
  'script.sh': 'NODE_OPTIONS=--no-warnings node -e "require(\'./faults/segfault.cjs\')()"\ntrue\n',
}

const SERIAL = ['segfault', 'thread-segfault', 'abort', 'stack-overflow', 'native-deadlock', 'never-settles']
const COMMANDS = {
  doctor: 'isomatrix doctor --all',
  serial: `isomatrix run ${faults(...SERIAL, 'grandchild')} held.cjs sleeps.cjs --mode serial ${SMALL}`,
  threads: `isomatrix run ${faults('atomics-wait')} unloaded.cjs --mode threads ${SMALL}`,
  endless: `isomatrix run ${faults('js-loop')} --mode serial --idle-timeout 3s ${SMALL}`,
  forked: `isomatrix run ${faults('segfault')} healthy/healthy.cjs --mode os-fork ${SMALL}`,
  watched: `isomatrix run misuse.cjs lawful.cjs --mode serial --sanitizer napi ${SMALL}`,
  command: 'chmod +x script.sh; isomatrix exec --reporter json=exec.json ./script.sh; cat exec.json',
  left: 'ps',
}

export const GUARDED = {
  guarded: `isomatrix run ${GUARDED_FAULTS.map((name) => `${name}.cjs`).join(' ')} twin.cjs --mode serial --sanitizer heap ${SMALL}`,
}

export const SWEEP = { swept: `isomatrix run unchecked.cjs --mode stop-sweep ${SMALL}` }

/** Starts the guest, and gives each command's `stdout`, and its `cells` by workload. */
export async function tryGuest(name, { crates = [], packages = {}, commands = {} }) {
  const outputs = await runInGuest(name, {
    crates: ['warden', 'watcher', 'process', ...crates],
    addons: [
      'faults',
      'unloaded-code',
      'held-by-handle',
      'misuse',
      'lawful',
      'unchecked-status',
      'memory-faults',
      'memory-faults-fixed',
    ],
    files: FILES,
    packages,
    commands: { ...COMMANDS, ...commands },
  })
  return {
    stdout: (command) => outputs[command].stdout,
    cells(command) {
      const { stdout, stderr } = outputs[command]
      expect(stdout, stderr).toMatch(/^{/)
      return Object.fromEntries(JSON.parse(stdout).cells.map((cell) => [cell.workload, cell]))
    },
  }
}

const framesOf = (cell) => cell.stacks[0].frames.join('\n')

export function testFaults(guest, platform) {
  test('doctor names the platform, and finds the warden, ptrace, fork(2) and the watcher', () => {
    expect(guest.stdout('doctor')).toContain(` on ${platform}\n`)
    for (const name of ['leftovers', 'stacks', 'deadlocks', 'os-fork', 'Node-API'])
      expect(guest.stdout('doctor')).toContain(`✓ ${name} `)
  })

  test('a segfault has its address, source line and callers', () => {
    const { segfault, 'thread-segfault': onThread, 'stack-overflow': overflow } = guest.cells('serial')
    expect(segfault).toMatchObject({ outcome: 'crashed', signal: 'SIGSEGV', notices: [] })
    expect(segfault.stacks[0].fault.address).toBe('0x1234')
    expect(framesOf(segfault)).toMatch(/^faults\.node!write_to_nowhere\+0x\w+ \(faults\.c:\d+\)\nfaults\.node!segfault/)
    expect(framesOf(segfault)).toMatch(/!v8impl::.*Invoke/)
    expect(onThread).toMatchObject({ outcome: 'crashed', message: saying(/native thread/) })
    expect(overflow).toMatchObject({ outcome: 'crashed', message: saying(/stack overflow/) })
  })

  test('the stack of an abort leads out of the C library, through the addon and JavaScript, to Node', () => {
    const { abort } = guest.cells('serial')
    expect(abort).toMatchObject({ outcome: 'crashed', signal: 'SIGABRT' })
    expect(framesOf(abort)).toMatch(/!abort\b.*\nfaults\.node!abortNow.*\n.*!v8impl::[\s\S]*!node::/)
  })

  test('deadlocks are found, with native and JavaScript stacks, and a long wait is not one', () => {
    const { 'native-deadlock': native, 'never-settles': promise, sleeps } = guest.cells('serial')
    const atomics = guest.cells('threads')['atomics-wait']
    expect([native, promise, atomics, sleeps].map(({ outcome }) => outcome)).toEqual([
      ...['deadlocked', 'deadlocked', 'deadlocked'],
      'passed',
    ])
    expect(framesOf(native)).toMatch(/pthread_mutex_lock.*\nfaults\.node!lock_twice/)
    expect(native.stacks[0].jsFrames[0]).toMatch(/native-deadlock\.cjs:3:/)
    expect(framesOf(atomics)).toMatch(/FutexEmulation/)
    expect(atomics.stacks[0].jsFrames[0]).toMatch(/^waitForEver /)
  })

  test('a loop in JavaScript is interrupted for its stack', () => {
    const loop = guest.cells('endless')['js-loop']
    expect(loop.outcome).toBe('timed-out')
    expect(loop.stacks[0].jsFrames[0]).toMatch(/^loopForEver /)
  })

  test('a process that leaves its group is found and ended', () => {
    expect(guest.cells('serial').grandchild).toMatchObject({ outcome: 'leaked', message: saying(/sleep/) })
    expect(guest.stdout('left')).toMatch(/run\.sh/)
    expect(guest.stdout('left')).not.toMatch(/sleep 300|isomatrix/)
  })

  test("an addon's handle is read from libuv's loop", () => {
    const { held } = guest.cells('serial')
    expect(held.outcome).toBe('lingered')
    expect(held.stacks[0].holders).toMatchObject([{ place: saying(/on_wake/) }])
  })

  test('a fork(2) child passes, or crashes with its stack', () => {
    const { healthy, segfault } = guest.cells('forked')
    expect(healthy.outcome).toBe('passed')
    expect(framesOf(segfault)).toMatch(/write_to_nowhere/)
  })

  test('the watcher sees a misuse, and passes on every argument of lawful calls', () => {
    const { misuse, lawful } = guest.cells('watched')
    expect(misuse.faults[0].misuse).toMatchObject({ rule: 'wrong-thread', used: { place: saying(/misuse\.c:\d+/) } })
    expect(lawful).toMatchObject({ outcome: 'passed', notices: [] })
  })

  test("exec sees the crash of a script's child, with its JavaScript stack", () => {
    const [cell] = Object.values(guest.cells('command'))
    expect(cell).toMatchObject({ outcome: 'crashed', signal: 'SIGSEGV' })
    expect(cell.stacks[0].jsFrames[0]).toMatch(/segfault\.cjs:3:/)
  })
}

export function testUnloading(guest) {
  test('a call into an unloaded library is traced to it', () => {
    const { fault } = guest.cells('threads').unloaded.stacks[0]
    expect(fault).toMatchObject({ unloaded: true, library: saying(/unloaded-code\.node$/) })
  })
}

export function testGuardedHeap(guest) {
  test('the guarded heap explains faults in blocks and Buffers, counts a leak, and passes the fixed twin', () => {
    const cells = guest.cells('guarded')
    for (const name of GUARDED_FAULTS) {
      expect(cells[name].faults[0].report.story, name).toMatch(FAULTS[name][2])
      expect(cells[name].faults[0].report.story, name).toMatch(new RegExp(`memory-faults\\.node!${FAULTS[name][1]}`))
    }
    expect(cells.twin).toMatchObject({ outcome: 'passed', notices: [] })
  })
}

export function testSweep(guest) {
  test('a sweep finds the call whose status is not checked', () => {
    const { faults } = guest.cells('swept').unchecked.sweep
    expect(faults).toMatchObject([{ signal: 'SIGABRT', failedCall: { name: 'napi_set_named_property' } }])
  })
}
