import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createReporters } from '../../../harness/reporters/index.js'
import { project } from '../../support/cli.js'
import { junitErrors, render, xpath } from './support/render.js'
import { passed, runOf } from './support/results.js'

const RUN = runOf([passed('a/serial/w')])

test.each([
  [['xml'], /Unknown reporter "xml" in --reporter\. Reporters: pretty, json, junit, markdown, github, html/],
  [['constructor'], /Unknown reporter/],
  [['json='], /names no file/],
  [['json', 'pretty'], /both write to stdout.*pretty=FILE/],
  [['json=DIR/a', 'html=DIR/./a'], /both write to .*its own file/],
  [['json=DIR'], /is a folder/],
  [['json=DIR/file/a.json'], /file is not a folder/],
])('refuses %j before the run', async (specs, message) => {
  const folder = project({ file: 'kept' })
  const created = createReporters([`junit=${folder}/new/out.xml`, ...specs.map((spec) => spec.replace('DIR', folder))])
  await expect(created).rejects.toMatchObject({ exitCode: 2, message: expect.stringMatching(message) })
  expect(existsSync(join(folder, 'new'))).toBe(false)
})

test('makes the folders of a file, and takes a name in any case', async () => {
  const file = join(project(), 'new é/a=b.json')
  const [listener] = await createReporters([` JSON=${file}`])
  listener({ type: 'run-end', result: RUN })
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual(RUN)
})

test('a run that never ends does not leave the green report of an earlier one', async () => {
  const file = join(project({ 'out.xml': await render('junit', RUN) }), 'out.xml')
  const [listener] = await createReporters([`junit=${file}`])
  listener({ type: 'run-start', seed: 1, startedAt: RUN.startedAt, folder: null, cells: [{ id: 'a/serial/w' }] })
  const xml = readFileSync(file, 'utf8')
  expect(junitErrors(xml)).toBe('')
  expect(xpath(xml, 'string(//testcase[@name="a/serial/w"]/error/@type)')).toBe('unfinished')
})

test('a file that can no longer be written is a harness error that names it', async () => {
  const folder = join(project(), 'reports')
  const [listener] = await createReporters([`json=${folder}/a.json`])
  writeFileSync(folder, '')
  expect(() => listener({ type: 'run-end', result: RUN })).toThrow(
    expect.objectContaining({ exitCode: 4, message: expect.stringContaining('reports/a.json') }),
  )
})
