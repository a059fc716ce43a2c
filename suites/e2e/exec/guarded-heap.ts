import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fixture, project } from '../../support/cli.js'
import { exec } from './support.js'

export const requireOf = (addon) => `require(${JSON.stringify(fixture(`build/${addon}.node`))})`

/** Runs a command under the guarded heap, in a folder or in a new project with these files. */
export async function execGuarded(command, where) {
  const cwd = typeof where === 'string' ? where : project(where)
  const flags = ['--sanitizer', 'heap', '--reporter', 'pretty', '--reporter', 'json=report.json']
  const ran = await exec(command, { cwd, flags, env: { VITEST: '' } })
  return { ...ran, findings: JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')).findings }
}
