import { expect, test } from 'vitest'
import { COMMANDS } from '../../../harness/cli/commands.js'
import { createProgram } from '../../../harness/cli/program.js'
import { withShorterTimeout } from '../../../harness/packages/check/plan.js'
import { flagsPage, nameOf } from './flags-page.js'

function helpOf(name) {
  const command = createProgram(() => {}).commands.find((each) => each.name() === name)
  const lines = command.configureHelp({ helpWidth: 1000 }).helpInformation()
  return [...lines.matchAll(/^ {2}(--\S+(?: <\S+>)?) +(.*)$/gm)].map(([, flag, text]) => [flag, text])
}

function tableOf(name) {
  const section = flagsPage()
    .split(/^## /m)
    .find((text) => text.startsWith(`${name}\n`))
  const own = [...section.replaceAll('`', '').matchAll(/^\| (--\w.*) \| (.*) \|$/gm)].map(([, flag, text]) => [
    flag,
    text,
  ])
  const shared = /^As for .*/m.exec(section)?.[0].match(/--[a-z-]+/g) ?? []
  return [...own, ...shared.map((name) => tableOf('run').find(([flag]) => flag.split(' ')[0] === name))]
}

test('docs/commands.md is up to date; -u writes it again', async () => {
  await expect(flagsPage()).toMatchFileSnapshot('../../../docs/commands.md')
})

test.each(COMMANDS.map(nameOf))('the manual and --help say the same of %s', (name) => {
  expect(tableOf(name).sort()).toEqual(helpOf(name).sort())
})

test.each(['check', 'scan'])('%s --help gives the timeout that a quick workload gets', (name) => {
  const { timeoutMs } = withShorterTimeout({ mode: 'threads', workers: 4, limits: {} }, 1).limits
  expect(Object.fromEntries(helpOf(name))['--timeout <time>']).toContain(`default: ${timeoutMs / 1000}s`)
})
