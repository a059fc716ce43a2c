// What someone sees first: the help, and `isomatrix` with no arguments.
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { COMMANDS } from '../../../harness/cli/commands.js'
import { suggestionFor } from '../../../harness/cli/suggest.js'
import { isomatrix, project } from '../../support/cli.js'

const commandsIn = (text) => text?.match(/(?<=npx isomatrix ).*/g) ?? null
const withTests = JSON.stringify({ scripts: { test: 'vitest run' } })

test.for([
  ['no project', {}, null],
  ['tests', { 'package.json': withTests }, ['exec -- npm test', 'exec --stress -- npm test', 'scan']],
  [
    'pnpm',
    { 'package.json': withTests, 'pnpm-lock.yaml': '' },
    ['exec -- pnpm test', 'exec --stress -- pnpm test', 'scan'],
  ],
  [
    'the script of npm init',
    { 'package.json': '{ "scripts": { "test": "echo \\"Error: no test specified\\" && exit 1" } }' },
    ['exec -- <your command>', 'scan'],
  ],
  ['an addon', { 'package.json': '{}', 'binding.gyp': '{}' }, ['check .', 'exec -- <your command>', 'scan']],
  [
    'an addon with tests',
    { 'package.json': withTests, 'binding.gyp': '{}' },
    ['check . -- npm test', 'exec -- npm test', 'exec --stress -- npm test', 'scan'],
  ],
  ['only a config', { 'isomatrix.config.json': '{}' }, ['run', 'exec -- <your command>']],
])('the suggestions for %s', ([, files, commands]) => {
  expect(commandsIn(suggestionFor(project(files)))).toEqual(commands)
})

test('with no arguments, in a subfolder of a project, it suggests and does not pass', async () => {
  const root = project({ 'package.json': withTests, 'src/a.js': '' })
  const { exitCode, stderr } = await isomatrix([], { cwd: join(root, 'src') })
  expect([exitCode, commandsIn(stderr)[0]]).toEqual([2, 'exec -- npm test'])
})

test('the help starts with what it is for, and with exec', async () => {
  const { stdout } = await isomatrix(['--help'])
  expect(stdout).toMatch(/^Finds the native addon.*npx isomatrix exec -- npm test.*Main commands:\n {2}exec /s)
})

test.for(COMMANDS.filter(({ mostUsed }) => mostUsed))(
  '$usage leads with its most used flags',
  async ({ usage, mostUsed }) => {
    const { stdout } = await isomatrix([usage.split(' ')[0], '--help'])
    const [first] = stdout.split('\n\n').filter((part) => /^ {2}--/m.test(part))
    expect([first.split('\n')[0], ...first.match(/(?<=^ {2})--[\w-]+/gm)]).toEqual(['Most used:', ...mostUsed])
  },
)
