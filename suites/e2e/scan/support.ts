import { copyFileSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fixture, isomatrix, isomatrixJson, project } from '../../support/cli.js'

export const binary = (name = 'data-race-fixed') => ({ copy: fixture(`build/${name}.node`) })
export const link = (target) => ({ link: target })

/** A project from text, bytes, `binary()`s, `link()`s and, for any other object, JSON. */
export function tree(files) {
  const root = realpathSync(project())
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name)
    mkdirSync(dirname(path), { recursive: true })
    if (typeof content === 'string' || content instanceof Uint8Array) writeFileSync(path, content)
    else if (content.copy) copyFileSync(content.copy, path)
    else if (content.link) symlinkSync(join(root, content.link), path)
    else writeFileSync(path, JSON.stringify(content))
  }
  return root
}

/** The files of a package whose entry is a fixture. */
export const addon = (folder, name, fixtureName, manifest = {}) => ({
  [`${folder}/package.json`]: { name, version: '1.0.0', main: 'a.node', ...manifest },
  [`${folder}/a.node`]: binary(fixtureName),
})

/** A project that depends on these packages, each named with its fixture. */
export function appWith(addons, files = {}) {
  const dependencies = Object.fromEntries(Object.keys(addons).map((name) => [name, '1']))
  const packages = Object.entries(addons).map(([name, built]) => addon(`node_modules/${name}`, name, built))
  return tree(Object.assign({ 'package.json': { name: 'app', dependencies } }, ...packages, files))
}

const inProject = (cwd) => ({ cwd, env: { ISOMATRIX_CACHE: join(cwd, '.cache') } })
export const scan = (cwd, args = []) => isomatrix(['scan', ...args], inProject(cwd))
export const scanJson = (cwd, args = []) => isomatrixJson(['scan', ...args], inProject(cwd))

/** By package and use: the condition of its faults, or else its verdict. */
export const answers = ({ scan }) =>
  Object.fromEntries(
    scan.map(({ target, uses }) => [
      target,
      Object.fromEntries(uses.map((use) => [use.id, use.condition ?? use.verdict])),
    ]),
  )
