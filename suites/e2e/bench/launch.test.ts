import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { ROOT } from '../../support/cli.js'

/** Has the benchmark's launcher run a shell command, in a process of its own since it cleans up on exit. */
async function launch(script, options = {}, name = 'launch') {
  const source = `import { ${name} } from './scripts/bench/support/launch.mjs'
    console.log(JSON.stringify(await ${name}(['sh', '-c', process.argv[1]], ${JSON.stringify(options)})))`
  const { stdout } = await execa(process.execPath, ['--input-type=module', '-e', source, script], { cwd: ROOT })
  return JSON.parse(stdout)
}

test('an orphan in its own session is counted, has its CPU time counted, and is killed', async () => {
  const orphan = `while (process.cpuUsage().user < 200_000); console.log(String(process.pid)); setInterval(() => {}, 1000)`
  const run = await launch(`(setsid '${process.execPath}' -e '${orphan}' &) | head -n 1`)
  expect(run).toMatchObject({ exitCode: 0, hung: false, leftBehind: 1, stdout: expect.stringMatching(/^\d+\n$/) })
  expect(run.cpuMs).toBeGreaterThanOrEqual(200)
  expect(existsSync(`/proc/${run.stdout.trim()}`)).toBe(false)
})

test('a command that hangs is killed at its limit', async () => {
  expect(await launch('sleep 600; true', { limitMs: 100 })).toMatchObject({ hung: true, signal: 9 })
})

test('it notes when a text shows on stderr, and if it never does', async () => {
  expect((await launch('echo found >&2', { watchFor: 'found' })).seenMs).toBeTypeOf('number')
  expect((await launch('echo found', { watchFor: 'found' })).seenMs).toBeNull()
})

test('a command that fails gives no figure', async () => {
  await expect(launch('echo broken; exit 3', {}, 'succeed')).rejects.toThrow(/ended with code 3, signal 0:\nbroken/)
})

test('an unknown section is refused with the known ones', async () => {
  const run = await execa(process.execPath, [join(ROOT, 'scripts/bench/index.mjs'), 'speed'], { reject: false })
  expect(run).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Sections: overhead, threads') })
})
