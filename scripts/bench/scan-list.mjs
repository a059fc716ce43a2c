// `scan --list` over a large install, beside `find`.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { interleave, time } from './support/figures.mjs'
import { succeed } from './support/launch.mjs'
import { folderWith, ISOMATRIX, ROOT } from './support/workspace.mjs'

/** @type {import('./support/figures.mjs').Section} */
export default async function scanList({ smoke }) {
  const count = smoke ? 100 : 2000
  const cwd = install(count)
  const { find, list } = await interleave(smoke ? 1 : 5, {
    find: async () => (await succeed(['find', 'node_modules', '-name', '*.node'], { cwd })).wallMs,
    list: async () => (await succeed([...ISOMATRIX, 'scan', '--list'], { cwd })).wallMs,
  })
  const measure = `\`scan --list\` over ${count} packages`
  return [{ measure, figure: time(list), target: `at most \`find\`, ${time(find)}, and 1 s`, met: list <= find + 1000 }]
}

/**
 * Each package has 3 dependencies, and 20 files in 4 folders. One in a hundred is an addon.
 * @param {number} count
 */
function install(count) {
  const root = folderWith({ 'package.json': '{ "name": "app", "dependencies": { "p0": "1" } }' })
  /** @param {string[]} names */
  const anyVersion = (names) => Object.fromEntries(names.map((name) => [name, '^1.0.0']))
  const devDependencies = anyVersion(Array.from({ length: 30 }, (_, index) => `development-tool-${index}`))
  for (let index = 0; index < count; index++) {
    const folder = join(root, `node_modules/p${index}`)
    for (const part of ['lib', 'lib/util', 'types', 'dist']) {
      mkdirSync(join(folder, part), { recursive: true })
      for (let file = 0; file < 5; file++) writeFileSync(join(folder, part, `${file}.js`), '')
    }
    const dependencies = anyVersion([1, 2, 3].map((step) => `p${(3 * index + step) % count}`))
    const manifest = { name: `p${index}`, version: '1.0.0', dependencies, devDependencies }
    writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest, null, 2))
    if (index % 100 === 0) copyFileSync(join(ROOT, 'fixtures/build/data-race.node'), join(folder, 'dist/a.node'))
  }
  return root
}
