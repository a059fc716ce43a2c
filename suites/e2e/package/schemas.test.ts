import { Ajv } from 'ajv'
import { parse } from 'jsonc-parser'
import { expect, test } from 'vitest'
import { referenceConfig } from '../../../harness/reference/matrix.js'
import { schemaOf } from '../../../scripts/schemas.mjs'
import { isomatrixJson, project } from '../../support/cli.js'
import { docExamples, docText } from '../../support/docs.js'

function errorsAgainst(schema) {
  const validate = new Ajv({ allowUnionTypes: true, formats: { regex: true } }).compile(schema)
  return (value) => (validate(value) ? [] : validate.errors)
}

test('real results fit the result schema, and altered ones do not', async () => {
  const errorsOf = errorsAgainst(schemaOf('result'))
  const cwd = project({
    'ok.mjs': 'export default (ctx) => ctx.metric("a.b", 1)',
    'throws.mjs': 'export default () => { throw new Error("no") }',
    'aborts.mjs': 'export default () => { process.kill(process.pid, "SIGABRT"); for (;;); }',
    'isomatrix.config.json': '{ "backends": { "here": {}, "gone": { "skip": "Install it." } } }',
  })
  const { result } = await isomatrixJson(['run', '*.mjs', '--mode=random', '--workers=2', '--no-compare'], { cwd })
  expect(new Set(result.cells.map(({ outcome }) => outcome))).toEqual(
    new Set(['passed', 'failed', 'crashed', 'skipped']),
  )
  expect(errorsOf(result)).toEqual([])
  expect(errorsOf({ ...result, cells: [{ ...result.cells[0], outcome: 'fine' }] })).not.toEqual([])
  expect(errorsOf({ ...result, ok: undefined })).not.toEqual([])
})

test('real configs fit the config schema, and the manual has each of its keys', () => {
  const schema = schemaOf('config')
  const errorsOf = errorsAgainst(schema)
  expect(errorsOf(referenceConfig())).toEqual([])
  expect(errorsOf(parse(docExamples('config')['quick.json']))).toEqual([])
  expect(errorsOf({ modes: ['thread'] })).not.toEqual([])
  expect(errorsOf({ worker: 1 })).not.toEqual([])
  const page = docText('config')
  expect(Object.keys(schema.properties).filter((key) => !page.includes(key))).toEqual([])
})
