import { readdirSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { shippedFor } from '../../../harness/packages/shipped/shipped.js'
import { SHIPPED_VERSIONS, workloadFileOf } from '../../../harness/packages/shipped/table.js'
import { fixture, project } from '../../support/cli.js'
import { checkJson } from './support.js'

const SERIAL = ['--mode', 'serial', '--repeat', '1', '--workers', '1', '--iterations', '1']
const CRASH = 'process.abort()'

/** A project with a stand-in for bcrypt, whose `hash` has this body. */
const withBcrypt = (body, { name = 'bcrypt', version = '6.0.0', files = {} } = {}) =>
  project({
    [`node_modules/${name}/package.json`]: JSON.stringify({ name: 'bcrypt', version }),
    [`node_modules/${name}/index.js`]: `exports.hash = () => { ${body} }`,
    ...files,
  })

test('the table, the built files and the manual agree', () => {
  const names = Object.keys(SHIPPED_VERSIONS)
  expect(names.length).toBeGreaterThanOrEqual(25)
  expect(readdirSync(fixture('../dist/workloads')).sort()).toEqual(names.map(workloadFileOf).sort())
  const rows = readFileSync(fixture('../docs/scan.md'), 'utf8').matchAll(/`([^`\s]+)@(>=.+?)`/g)
  expect(Object.fromEntries([...rows].map(([, name, range]) => [name, range]))).toEqual(SHIPPED_VERSIONS)
})

test('a workload is offered only for the versions that it states', () => {
  expect(shippedFor('bcrypt', '6.0.0').file).toMatch(/bcrypt\.cjs$/)
  expect(shippedFor('bcrypt', '99.0.0')).toEqual({ file: null, misfit: expect.stringContaining('not 99.0.0') })
  expect(shippedFor('constructor', '1.0.0')).toEqual({ file: null, misfit: null })
})

test('with no workload, the shipped one calls the very copy that is checked', async () => {
  const cwd = withBcrypt('return 1', { name: 'alias', files: { 'node_modules/bcrypt/index.js': CRASH } })
  const { result, cells } = await checkJson(cwd, ['alias', ...SERIAL])
  expect(cells['default/serial/shipped'].outcome).toBe('passed')
  expect(result.check.callsTested).toBe(true)
  expect(result.notices.join()).toContain('built-in calls')
})

test('one that throws on a version that it supports is a fault', async () => {
  const { exitCode, result } = await checkJson(withBcrypt("throw new Error('corrupt')"), ['bcrypt', ...SERIAL])
  expect(exitCode).toBe(1)
  expect([...new Set(result.check.uses.map(({ verdict }) => verdict))]).toEqual(['faults'])
  expect(result.check.findings).toMatchObject([{ cause: { remedy: expect.stringContaining('maintainer') } }])
})

test('a crash is a fault, also with a file of known faults that was recorded without it', async () => {
  const cwd = withBcrypt(CRASH, { files: { 'known.json': '{ "target": "bcrypt", "faults": [] }' } })
  const { exitCode, result } = await checkJson(cwd, ['bcrypt', ...SERIAL])
  expect(exitCode).toBe(1)
  expect(result.check.versionsArguments).toEqual(['bcrypt', '--versions', '>=6.0.0'])
  expect((await checkJson(cwd, ['bcrypt', '--expect', 'known.json', ...SERIAL])).exitCode).toBe(1)
})
