import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isEsModule } from '../../../harness/trial/prepare/source.js'
import { project } from '../../support/cli.js'

test.for([
  ['export default () => 1', true],
  ['const a=()=>1;export{a as default}', true],
  ['\uFEFFimport "x"', true],
  ['module.exports = () => import("x")', false],
  ['/*\nimport x from "x"\n*/\nmodule.exports = () => 1', false],
  ['module.exports = () => `', false],
])('is %j an ES module? %s', async ([source, expected]) => {
  expect(await isEsModule(join(project({ 'workload.js': source }), 'workload.js'))).toBe(expected)
})
