// A child that its own JavaScript aborts is no fault, if the command passes.
import { expect, test } from 'vitest'
import { exec, FAULTS } from './support.js'

const child = (code, status) =>
  exec(['sh', '-c', `node -e "$CODE" 2>/dev/null; exit ${status}`], { env: { CODE: code } })

test.for(['process.abort()', "process.kill(process.pid, 'SIGABRT')"])('%s gets a line', async (code) => {
  const { exitCode, cell } = await child(`${FAULTS}; ${code}`, 0)
  expect([exitCode, cell.outcome, cell.stacks]).toEqual([0, 'passed', []])
  expect(cell.notices).toEqual([expect.stringContaining('aborted by its own JavaScript')])
})

test.for([
  ['in a command that fails', 'process.abort()', 3],
  ['by an addon', `${FAULTS}.abortNow()`, 0],
  ['by a failed check in Node', "new (process.binding('tcp_wrap').TCP)(99)", 0],
])('an abort %s is a fault', async ([, code, status]) => {
  const { exitCode, cell } = await child(code, status)
  expect([exitCode, cell.outcome, cell.signal]).toEqual([1, 'crashed', 'SIGABRT'])
})
