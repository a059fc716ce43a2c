import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, onTestFinished, test } from 'vitest'
import { cluster, EXECUTORS, heldProject, outcomesOf, queued, until } from './support.js'

const ALL_PASSED = ['passed', 'passed', 'passed']

describe.each(EXECUTORS)('%s', (executor) => {
  // scancel gives a job time to report. The qdel of Slurm kills it outright.
  const cancelFromOutside = async () => execa(executor === 'pbs' ? 'qdel' : 'scancel', await queued())

  test('a job cancelled from outside is retried, without its finished cells and trials', async () => {
    const run = heldProject(executor, 4)
    const runner = run.start('--repeat=2')
    await run.held()
    await cancelFromOutside()
    await until(run.calls).toBe('aabbb')
    run.release()
    expect((await runner).exitCode).toBe(0)
    expect(run.calls()).toBe('aabbbcc')
    expect(run.result().cells.map(({ trials }) => trials.outcomes)).toEqual(Array(3).fill({ passed: 2 }))
    expect(run.result().notices).toContainEqual(expect.stringContaining('retry 1 of 2'))
  })

  test('the controller may restart during a run', async () => {
    const run = heldProject(executor)
    const runner = run.start()
    await run.held()
    await cluster('stop-controller')
    try {
      await until(run.events).toContain('Waiting for the scheduler to come back')
    } finally {
      await cluster('start-controller')
    }
    run.release()
    expect((await runner).exitCode).toBe(0)
    expect([run.calls(), outcomesOf(run.result())]).toEqual(['abc', ALL_PASSED])
    expect(run.events()).not.toContain('retry')
  })

  test("Ctrl-C cancels the run's jobs and no others, and --resume runs the rest", async () => {
    const { stdout: other } = await execa('sbatch', ['--parsable', '--output=/dev/null', '--wrap', 'sleep 300'])
    onTestFinished(() => execa('scancel', [other]).then(() => {}))
    const run = heldProject(executor)
    const runner = run.start()
    await run.held()
    runner.kill('SIGINT')
    expect((await runner).exitCode).toBe(130)
    expect([await queued(), outcomesOf(run.result())]).toEqual([[other], ['passed']])
    run.release()
    expect((await run.start('--resume')).exitCode).toBe(0)
    expect([run.calls(), outcomesOf(run.result())]).toEqual(['abbc', ALL_PASSED])
  })

  test('--resume cancels the jobs of a runner that was killed, and keeps what they finished', async () => {
    const run = heldProject(executor)
    const killed = run.start()
    await run.held()
    killed.kill('SIGKILL')
    await killed
    const [orphan] = await queued()
    run.release(3)
    await until(run.calls).toBe('abc')
    await until(run.unread).toContain('"trial-end","cell":"default/serial/b"')
    const resumed = run.start('--resume')
    await until(run.calls).toBe('abcc')
    expect(await queued()).toEqual([expect.not.stringMatching(`^${orphan}$`)])
    run.release()
    expect((await resumed).exitCode).toBe(0)
    expect([run.calls(), outcomesOf(run.result())]).toEqual(['abcc', ALL_PASSED])
  })
})

test('after the last retry, unfinished cells are harness-error', async () => {
  const run = heldProject('slurm')
  const runner = run.start('--batch-retries=1')
  await run.held()
  await execa('scancel', await queued())
  await until(run.calls).toBe('abb')
  await execa('scancel', await queued())
  expect((await runner).exitCode).toBe(4)
  expect([run.calls(), outcomesOf(run.result())]).toEqual(['abb', ['passed', 'harness-error', 'harness-error']])
  expect(run.result().cells[1].message).toMatch(/^Job \d+_0 .*Gave up after 1 retry\.$/)
})

test('a job that is cancelled before it starts is noticed', async () => {
  const run = heldProject('slurm')
  const runner = run.start('--batch-retries=0', '--executor-arg=--hold')
  await until(queued).toHaveLength(1)
  await execa('scancel', await queued())
  expect((await runner).exitCode).toBe(4)
  expect(run.result().cells[0].message).toContain('was cancelled, killed or lost (it wrote no log')
})

test('--max-failures cancels what is left', async () => {
  const run = heldProject('slurm', 1)
  writeFileSync(join(run.cwd, 'a.mjs'), 'export default () => { throw new Error("no") }')
  expect((await run.start('--max-failures=1')).exitCode).toBe(1)
  expect([await queued(), outcomesOf(run.result())]).toEqual([[], ['failed']])
})
