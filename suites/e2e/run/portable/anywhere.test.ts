// What must work on every system. It needs no fixture addon and no shell, so CI runs it on macOS and Windows too.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { asSignal } from '../../../../harness/model/ending.js'
import { isomatrix, isomatrixJson, project } from '../../../support/cli.js'
import { withoutBinaries } from './support.js'

const LONG_WAIT = { timeout: 120_000 }
const SMALL = ['--workers', '2', '--iterations', '1', '--no-compare']
const STUCK = `const descend = (depth) => {
    if (depth < 1) require('node:child_process').spawn(process.execPath, [__filename, 1], { stdio: 'ignore' })
    process.on('SIGTERM', () => {})
    require('node:fs').writeFileSync(process.env.MARKS + '/draft' + depth, JSON.stringify([process.pid, require('node:os').tmpdir()]))
    require('node:fs').renameSync(process.env.MARKS + '/draft' + depth, process.env.MARKS + '/ready' + depth)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)
  }
  if (require.main === module) descend(Number(process.argv[2]))
  module.exports = () => descend(0)`

/** A zombie, which a container's first process may never collect, does not count. */
function isRunning(pid) {
  try {
    return (
      process.kill(pid, 0) && !(process.platform === 'linux' && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8')))
    )
  } catch {
    return false
  }
}

test('a TypeScript workload passes, an abort is a crash, and the run can be read back', async () => {
  const cwd = project({
    'fine.ts': 'export default (): number => 1',
    'abort.cjs': 'module.exports = () => process.abort()',
  })
  const options = { cwd, cli: withoutBinaries() }
  const { cells, result } = await isomatrixJson(['run', 'fine.ts', 'abort.cjs', '--mode', 'fork', ...SMALL], options)
  expect(cells['default/fork/fine']).toMatchObject({
    outcome: 'passed',
    notices: expect.arrayContaining([expect.stringMatching(/^No stacks/)]),
  })
  expect([cells['default/fork/abort'].outcome, asSignal(cells['default/fork/abort'].signal)]).toEqual([
    'crashed',
    'SIGABRT',
  ])
  expect((await isomatrixJson(['report', '.isomatrix/runs/latest'], options)).result.folder).toBe(result.folder)
})

test.for([
  ['run', 'stuck.cjs', '--mode', 'serial', ...SMALL],
  ['exec', '--', 'node', 'stuck.cjs', '0'],
])('a killed runner leaves nothing of %s running', async (words) => {
  const cwd = project({ 'stuck.cjs': STUCK })
  const MARKS = project()
  const runner = isomatrix(words, { cwd, env: { MARKS }, cli: withoutBinaries(), stdio: 'ignore' })
  const files = ['ready0', 'ready1'].map((name) => join(MARKS, name))
  await vi.waitUntil(() => files.every(existsSync), LONG_WAIT)
  const [[first, tmp], [second]] = files.map((file) => JSON.parse(readFileSync(file, 'utf8')))
  const running = () => [first, second].filter(isRunning)
  onTestFinished(() => {
    for (const pid of running()) process.kill(pid, 'SIGKILL')
  })
  expect(running()).toHaveLength(2)
  runner.kill('SIGKILL')
  await expect.poll(running, LONG_WAIT).toEqual([])
  if (words[0] === 'run') await expect.poll(() => existsSync(tmp), LONG_WAIT).toBe(false)
})
