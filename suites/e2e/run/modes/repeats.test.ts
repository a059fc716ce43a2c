import { expect, test } from 'vitest'
import { isomatrixJson, project } from '../../../support/cli.js'

const FS = "const fs = require('node:fs')\n"
const WORKLOADS = {
  'creates.cjs': `${FS}module.exports = (ctx) => {
    const folder = ctx.tmpDir + '/' + ctx.worker
    if (ctx.iteration === 0) fs.mkdirSync(folder, { recursive: true })
    else return fs.promises.mkdir(folder + '/db')
  }`,
  'sets-up-once.cjs': `${FS}let isReady = false
  module.exports = (ctx) => {
    if (!isReady) fs.writeFileSync(ctx.tmpDir + '/' + ctx.worker, '')
    isReady = true
    fs.readFileSync(ctx.tmpDir + '/' + ctx.worker)
  }`,
  'breaks.cjs': `let calls = 0
  module.exports = () => {
    if (++calls > 2) throw new Error('The class already exists')
  }`,
}

test('handover lets a repeated call create its files again, or use those it has, and hides no other error', async () => {
  const args = ['run', ...Object.keys(WORKLOADS), '--mode', 'handover', '--workers', '2', '--iterations', '2']
  const { result } = await isomatrixJson([...args, '--no-compare'], { cwd: project(WORKLOADS) })
  expect(Object.fromEntries(result.cells.map(({ workload, outcome }) => [workload, outcome]))).toEqual({
    creates: 'passed',
    'sets-up-once': 'passed',
    breaks: 'failed',
  })
})
