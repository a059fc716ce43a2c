// A check that the machine forbids is named on the passing cell. Each denial here is real, and binds only the run.
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { isomatrix, project } from '../../../support/cli.js'
import { asUser, HEALTHY, runUnder, SMALL } from '../../../support/containment.js'

const SERIAL = ['--mode', 'serial', ...SMALL]
const MEMORY = ['--max-memory', '1GB']
const passedWith = (...patterns) => [
  { outcome: 'passed', notices: patterns.map((pattern) => expect.stringMatching(pattern)) },
]

test('where every check can be made, there is no notice', async () => {
  expect((await runUnder(asUser, [HEALTHY, ...SERIAL, ...MEMORY])).cells).toMatchObject(passedWith())
})

test('seccomp denies ptrace and personality', async () => {
  const deny = join(project(), 'deny')
  await execa('cc', [fileURLToPath(new URL('deny.c', import.meta.url)), '-o', deny])
  expect((await runUnder([deny], [HEALTHY, ...SERIAL])).cells).toMatchObject(passedWith(/ptrace/))
  // Whether a sanitizer starts with random addresses depends on the kernel, so only the notice is certain.
  const sanitized = [HEALTHY, ...SERIAL, '--sanitizer', 'thread']
  const noticed = expect.stringMatching(/ADDR_NO_RANDOMIZE/)
  expect((await runUnder([deny], sanitized)).cells[0].notices).toContainEqual(noticed)
  expect((await runUnder(['env'], sanitized)).cells[0].notices).not.toContainEqual(noticed)
})

test('the kernel hides waits and shared memory, as Yama and gVisor do', async () => {
  const cwd = project({
    'hide.c': '#include <sys/prctl.h>\n__attribute__((constructor)) void hide(void) { prctl(PR_SET_DUMPABLE, 0); }',
    'a.cjs': 'module.exports = () => new Promise((resolve) => setTimeout(resolve, 1000))',
    'b.cjs': 'module.exports = () => { globalThis.kept = Buffer.alloc(250 << 20, 1); for (;;); }',
  })
  await execa('cc', ['-shared', '-fPIC', 'hide.c', '-o', 'hide.so'], { cwd })
  const hidden = [...asUser, 'env', `LD_PRELOAD=${cwd}/hide.so`]
  const { cells } = await runUnder(hidden, ['a.cjs', 'b.cjs', ...SERIAL, '--max-memory', '200MB'], cwd)
  expect(cells[0].outcome).toBe('passed')
  expect(cells[0].notices).toContainEqual(expect.stringMatching(/^Deadlocks were not looked for/))
  expect(cells[0].notices).toContainEqual(expect.stringMatching(/each process, not to their sum/))
  expect(cells[1].faults.map(({ outcome }) => outcome)).toEqual(['out-of-memory'])
})

test('there is no /proc', async ({ skip }) => {
  skip((await execa('unshare', ['-rm', 'true'], { reject: false })).failed, 'user namespaces are not allowed here')
  const withoutProc = ['unshare', '-rm', 'sh', '-c', 'mount -t tmpfs none /proc && exec "$@"', 'sh']
  const { cells } = await runUnder(withoutProc, [HEALTHY, ...SERIAL, ...MEMORY])
  expect(cells).toMatchObject(passedWith(/^Deadlocks/, /^--max-memory was not enforced/))
})

test('a report says it once', async () => {
  const { stdout } = await isomatrix(['run', HEALTHY, '--mode', 'serial,threads,fork', ...SMALL], {
    env: { ISOMATRIX_TRACE: 'off' },
  })
  expect(stdout.match(/No stacks were taken/g)).toHaveLength(1)
})
