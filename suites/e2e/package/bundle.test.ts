import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT } from '../../support/cli.js'

// Node takes three times as long to read a script that has one other character. esbuild escapes them in plain strings,
// but not in regular expressions and tagged templates.
test("the command line's bundle is all ASCII", () => {
  const lines = readFileSync(join(ROOT, 'dist/cli/main.cjs'), 'utf8').split('\n')
  expect(lines.filter((line) => /\P{ASCII}/u.test(line))).toEqual([])
})
