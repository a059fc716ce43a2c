// Every command that the manual offers for pasting is one that isomatrix accepts. No cell runs.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createProgram } from '../../../harness/cli/program.js'
import { withDefaultReporter } from '../../../harness/cli/reported-run.js'
import { chooseReports, REPORTER_NAMES } from '../../../harness/reporters/index.js'
import { project, ROOT } from '../../support/cli.js'

const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs'), { recursive: true }).map((name) => `docs/${name}`)]
const REPORTERS = Object.fromEntries(REPORTER_NAMES.map((name) => [name, name]))

/** What follows `npx isomatrix` in a page's code blocks, with continued lines joined. */
function commandsIn(page) {
  const blocks = [...readFileSync(join(ROOT, page), 'utf8').matchAll(/^ *```.*?\n(.*?)^ *```$/gms)]
  return blocks.flatMap(([, text]) => {
    const joined = text.replace(/\\\n|\n +(?=--\w)/g, ' ').replace(/\$\{\{.*?\}\}/g, '1')
    return [...joined.matchAll(/npx isomatrix (.*?)(?: +(?:#|\||&&?|>)(?: .*)?)?$/gm)].map(([, line]) => line)
  })
}

async function accept(line, folder) {
  const words = line.match(/(?:"[^"]*"|'[^']*'|\S)+/g).map((word) => word.replace(/["']/g, ''))
  const program = createProgram(() => {})
  const reporters = []
  const inFolder = (spec) => spec.replace(/=(.+)/, (_, file) => `=${join(folder, encodeURIComponent(file))}`)
  for (const command of program.commands)
    command.action(() => {}).on('option:reporter', (spec) => reporters.push(inFolder(spec)))
  await program.parseAsync(words, { from: 'user' })
  chooseReports(withDefaultReporter(reporters), REPORTERS)
}

test('the flags of every command in the manual are accepted', async () => {
  const folder = project()
  const commands = PAGES.filter((page) => page.endsWith('.md')).flatMap((page) =>
    commandsIn(page).map((line) => ({ page, line })),
  )
  expect(commands.length).toBeGreaterThan(30)
  const refused = []
  for (const { page, line } of commands)
    await accept(line, folder).catch(({ message }) => refused.push(`${page}: ${line}: ${message}`))
  expect(refused).toEqual([])
})
