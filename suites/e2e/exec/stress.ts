import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isomatrix } from '../../support/cli.js'

export const vitestIn = (pool) => ['node', 'node_modules/vitest/vitest.mjs', 'run', '--globals', `--pool=${pool}`]
export const JEST = ['node', 'node_modules/jest/bin/jest.js', '--transform={}', '--no-cache', '--runInBand']

/** Runs the built `exec --stress`, and adds its JSON report's `findings` and `seed`. */
export async function execStressed(cwd, command, flags = []) {
  const file = join(cwd, 'report.json')
  const args = ['exec', '--stress', ...flags, '--reporter', `json=${file}`, '--', ...command]
  const run = await isomatrix(args, { cwd, env: { VITEST: '' } })
  const { findings, seed } = JSON.parse(readFileSync(file, 'utf8'))
  return { ...run, findings, seed }
}
