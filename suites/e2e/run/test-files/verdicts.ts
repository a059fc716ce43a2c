import { parse } from 'node:path'
import { expect } from 'vitest'
import { isomatrixJson, project } from '../../../support/cli.js'
import { MOCHA_CONFIG, sourcesOf } from './cases.js'
import { verdictsOf, withMocha } from './support.js'

async function run(files, flags) {
  const cwd = withMocha(project({ ...MOCHA_CONFIG, ...files }))
  return (await isomatrixJson(['run', ...Object.keys(files), ...flags], { cwd })).result
}

/** Gives the cells that were skipped. */
export async function expectHealthy(files, flags) {
  const result = await run(files, flags)
  expect(Object.entries(verdictsOf(result)).filter(([, verdict]) => !/^(passed|skipped)/.test(verdict))).toEqual([])
  expect(result.ok).toBe(true)
  return result.cells.filter(({ outcome }) => outcome === 'skipped').map(({ id }) => id)
}

export async function expectFaulty(cases, mode, flags = []) {
  const result = await run(sourcesOf(cases), ['--mode', mode, '--workers=1', '--no-compare', ...flags])
  const expected = Object.entries(cases).map(([name, [, verdict]]) => [
    `default/${mode}/${parse(name).name}`,
    expect.stringMatching(verdict),
  ])
  expect(verdictsOf(result)).toEqual(Object.fromEntries(expected))
}
