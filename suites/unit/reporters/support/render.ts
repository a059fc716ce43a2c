import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execaSync } from 'execa'
import { createReporters } from '../../../../harness/reporters/index.js'
import { project } from '../../../support/cli.js'
import { needProgram } from '../../../support/programs.js'

const SCHEMA = fileURLToPath(new URL('junit.xsd', import.meta.url))

/** What a reporter writes to its file for a result. */
export async function render(name, result) {
  const file = join(project(), 'report')
  for (const listener of await createReporters([`${name}=${file}`])) listener({ type: 'run-end', result })
  return readFileSync(file, 'utf8')
}

/** What xmllint says against a JUnit report: nothing if it is valid. */
export function junitErrors(xml) {
  const { failed, stderr, shortMessage } = execaSync(needProgram('xmllint'), ['--noout', '--schema', SCHEMA, '-'], {
    input: xml,
    reject: false,
  })
  return failed ? stderr || shortMessage : ''
}

export const xpath = (xml, query) => execaSync(needProgram('xmllint'), ['--xpath', query, '-'], { input: xml }).stdout

/** The lines of a log that GitHub's runner would try to obey. */
export const logCommands = (text) => text.split(/[\r\n]/).filter((line) => /^\s*::|##\[/.test(line))

export const HOSTILE = [
  '</pre></title></script><script>window.hacked=1</script><img src=x onerror="window.hacked=1">',
  `"' onmouseover="window.hacked=1" ]]> <![CDATA[ <!-- &amp; &#0;`,
  '::error::forged',
  '  ::stop-commands::x ##[error]forged %0A::error::forged\r::error::forged',
  '\x1b[2J\x1b]0;title\x07\x9b31m\b\x00\x7f\x85 \ud800 \ufffd \uffff \u202e \u2028',
  '```',
  '# forged | `tick` \\| **bold** _it_ [link](https://example.test) www.example.test @someone :tada: #1 $(touch x) ~~',
].join('\n')
