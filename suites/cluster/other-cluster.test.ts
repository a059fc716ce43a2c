import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { project } from '../support/cli.js'
import { heldProject, outcomesOf, queued, until } from './support.js'

/** Slurm as a host of another cluster sees it. That cluster has no controller, so only --clusters gets an answer. */
function fromAnotherCluster() {
  const config = readFileSync(process.env.SLURM_CONF as string, 'utf8')
  // The node's daemon holds this port, and answers no question about jobs.
  const [, nodePort] = /^SlurmdPort=(\d+)/m.exec(config) ?? []
  const other = config
    .replace(/^ClusterName=.*/m, 'ClusterName=other')
    .replace(/^SlurmctldPort=.*/m, `SlurmctldPort=${nodePort}`)
  return { SLURM_CONF: join(project({ 'slurm.conf': other }), 'slurm.conf') }
}

const CLUSTERS = '--executor-arg=--clusters=isomatrix'

test('jobs sent with --clusters are followed there, and cancelled there by --resume and by Ctrl-C', async () => {
  const run = heldProject('slurm', 2, fromAnotherCluster())
  const killed = run.start(CLUSTERS)
  await run.held()
  expect(run.events()).toMatch(/Submitted job \d+_0@isomatrix/)
  killed.kill('SIGKILL')
  await killed
  const [orphan] = await queued()

  const resumed = run.start(CLUSTERS, '--resume')
  await until(run.calls).toBe('abb')
  expect(await queued()).toEqual([expect.not.stringMatching(`^${orphan}$`)])
  resumed.kill('SIGINT')
  expect([(await resumed).exitCode, await queued()]).toEqual([130, []])

  run.release()
  expect((await run.start(CLUSTERS, '--resume')).exitCode).toBe(0)
  expect([run.calls(), outcomesOf(run.result())]).toEqual(['abbbc', ['passed', 'passed', 'passed']])
  expect(run.events()).not.toMatch(/retry|Waiting for the scheduler/)
})
