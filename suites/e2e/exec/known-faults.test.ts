// What a file of known faults must not hide under `exec`.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrix, project } from '../../support/cli.js'
import { requireOf } from './guarded-heap.js'

const execIn =
  (cwd) =>
  async (flags, ...command) =>
    (await isomatrix(['exec', ...flags.split(' '), '--', ...command], { cwd })).exitCode

test('a known leak does not hide a smaller one in the same addon', async () => {
  const exec = execIn(
    project({
      'app.cjs': `const addon = ${requireOf('memory-faults')}
        for (let call = 0; call < 1000; call++) {
          addon.loseBlock()
          if (process.argv[2]) addon.loseReference({})
        }`,
    }),
  )
  await exec('--sanitizer heap --record known.json', 'node', 'app.cjs')
  const flags = '--sanitizer heap --expect known.json'
  expect([await exec(flags, 'node', 'app.cjs'), await exec(flags, 'node', 'app.cjs', 'more')]).toEqual([0, 1])
})

test("a known crash hides no exit code of the command's own, and a command that never ran forgets none", async () => {
  const cwd = project({ 'app.cjs': `${requireOf('faults')}.segfault()` })
  const [exec, known] = [execIn(cwd), () => readFileSync(join(cwd, 'known.json'), 'utf8')]
  await exec('--record known.json', 'node', 'app.cjs')
  const recorded = known()
  const exiting = (code) => exec('--expect known.json', 'sh', '-c', `node app.cjs; exit ${code}`)
  expect([await exiting('$?'), await exiting(130)]).toEqual([0, 130])
  expect([await exec('--record known.json', 'node', 'typo.cjs'), known()]).toEqual([1, recorded])
})
