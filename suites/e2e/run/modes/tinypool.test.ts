// A cell reaches into tinypool's private parts: see cell/workers/pooled.ts and cell/entries/pooled.ts.
import { ChildProcess } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { Tinypool } from 'tinypool'
import { expect, onTestFinished, test } from 'vitest'
import { project } from '../../../support/cli.js'

const manifest = (path) => JSON.parse(readFileSync(new URL(`../../../../${path}package.json`, import.meta.url), 'utf8'))

test('tinypool is pinned to the version that is installed', () => {
  expect(manifest('').devDependencies.tinypool).toBe(manifest('node_modules/tinypool/').version)
})

test.for([
  ['worker_threads', 'thread', Worker, 0],
  ['child_process', 'process', ChildProcess, 1],
])('a %s pool has the private parts that a cell uses', async ([runtime, field, type, listeners]) => {
  const task = `export default () => ({ hasState: '__tinypool_state__' in process, listeners: process.listenerCount('message') })`
  const filename = join(project({ 'task.mjs': task }), 'task.mjs')
  const pool = new Tinypool({ filename, runtime, minThreads: 1, maxThreads: 1, useAtomics: false })
  onTestFinished(() => pool.destroy())
  const [inner] = pool.threads
  expect(inner[field]).toBeInstanceOf(type)
  expect(inner[field].listenerCount('error')).toBeGreaterThan(0)
  expect(await pool.run({})).toEqual({ hasState: true, listeners })

  // Replacing `terminate` must be enough to keep the pool from stopping its worker.
  const terminate = inner.terminate.bind(inner)
  let stops = 0
  inner.terminate = () => {
    stops++
    return terminate()
  }
  await pool.destroy()
  expect(stops).toBe(1)
})
