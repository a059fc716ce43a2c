// The causes of teardown in commands, which have no mode and get no contrast runs.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { projectOf } from '../e2e/check/teardown-cases.js'
import { isomatrixJson } from '../support/cli.js'

async function runScript(binary, script, flags = []) {
  const cwd = await projectOf({ binary, calls: null }, { strip: true })
  writeFileSync(
    join(cwd, 'main.cjs'),
    `const { Worker, isMainThread, parentPort } = require('node:worker_threads')\n${script}`,
  )
  // With its output hidden, a cause must come from the stacks, as under `exec`.
  const commands = { main: ['sh', '-c', 'exec node main.cjs 2>/dev/null'] }
  writeFileSync(join(cwd, 'isomatrix.config.json'), JSON.stringify({ commands }))
  return (await isomatrixJson(['run', '--timeout', '8s', ...flags], { cwd })).result.cells[0]
}

const ASAN = ['--sanitizer', 'address']
const STOPPED_IN_A_CALL = `if (isMainThread) {
  setInterval(() => { const worker = new Worker(__filename).on('message', () => worker.terminate()) }, 500)
} else {
  const { measure } = require('addon')
  parentPort.postMessage('calling')
  for (;;) measure(7)
}`
const AFTER_A_WORKER = `const { square } = require('addon')
if (isMainThread) new Worker(__filename).on('exit', () => square(7))`

test.for([
  ['held-open', 'held-open', "require('addon').setLogger(() => {})"],
  ['held-open', 'held-by-handle', "isMainThread ? new Worker(__filename) : require('addon')"],
  ['teardown-order', 'teardown-order', "new (require('addon').Database)().openCursor()"],
  ['throw-during-teardown', 'panic-during-teardown', STOPPED_IN_A_CALL],
  ['freed-shared-state', 'freed-shared-state-asan', AFTER_A_WORKER, ASAN],
  ['memory-error', 'heap-overflow-asan', "require('addon').dashes(5)", ASAN],
])('%s is named in a command that uses %s', async ([code, binary, script, flags]) => {
  const { cause, culprit, blame } = await runScript(binary, script, flags)
  expect(cause?.code).toBe(code)
  expect(culprit ? [culprit] : blame.suspects).toMatchObject([{ package: 'addon' }])
})

test("a command's own idle worker is named by its line, and no package is blamed", async () => {
  const script = "require('addon')\nisMainThread ? new Worker(__filename) : parentPort.on('message', () => {})"
  const { cause, culprit } = await runScript('held-open-fixed', script)
  expect(cause.evidence).toContain('1 worker started at main.cjs:3')
  expect(culprit).toBeNull()
})

test.for([
  ['a timer', "require('addon').setLogger(() => {})\nsetTimeout(() => {}, 5e4)"],
  ["a worker's timer", 'isMainThread ? new Worker(__filename) : setTimeout(() => {}, 5e4)'],
])('a command that still waits for %s is not held open', async ([, script]) => {
  expect(await runScript('held-open', script)).toMatchObject({ outcome: 'timed-out', cause: null })
})
