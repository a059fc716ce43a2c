// The manual is read in the installed package too, so each link must lead to something that is packed.
import { readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { marked } from 'marked'
import { globSync } from 'tinyglobby'
import { expect, test } from 'vitest'
import { ROOT } from '../../support/cli.js'

const read = (file) => readFileSync(join(ROOT, file), 'utf8')
const ALWAYS_PACKED = ['README.md', 'LICENSE', 'package.json']
const PACKED = globSync([...ALWAYS_PACKED, ...JSON.parse(read('package.json')).files], { cwd: ROOT })
const PAGES = new Map(
  PACKED.filter((file) => /^(README|CHANGELOG|docs\/.*)\.md$/.test(file)).map((file) => [file, parse(read(file))]),
)

function parse(text) {
  const page = { links: [], anchors: [] }
  marked.walkTokens(marked.lexer(text), (token) => {
    if (token.type === 'link' || token.type === 'image') page.links.push(token.href)
    if (token.type === 'heading') page.anchors.push(anchorOf(token.text))
  })
  return page
}

/** The anchor that GitHub gives a heading. */
function anchorOf(heading) {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-')
}

function leadsNowhere(from, link) {
  if (link.startsWith('https://')) return false
  const [path, anchor] = link.split('#')
  const file = path ? posix.join(posix.dirname(from), path) : from
  return !PACKED.includes(file) || (anchor !== undefined && !PAGES.get(file)?.anchors.includes(anchor))
}

test('every link leads to a packed file, and to a heading in it', () => {
  const links = [...PAGES].flatMap(([page, { links }]) => links.map((link) => [page, link]))
  expect(links.length).toBeGreaterThan(100)
  expect(links.filter(([page, link]) => leadsNowhere(page, link))).toEqual([])
})

test.for(['missing.md', 'check.md#no-such-heading', '#no-such-heading', '../harness/index.ts'])(
  'a link to %s would be caught',
  (link) => expect(leadsNowhere('docs/scan.md', link)).toBe(true),
)

test('the README lists every page', () => {
  const pages = [...PAGES.keys()].filter((page) => posix.dirname(page) === 'docs')
  expect(pages.filter((page) => !PAGES.get('README.md').links.includes(page))).toEqual([])
})
