// Finds the config that a test runner really reads, in the way that the runner does.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { upwardsFrom } from '../../host/paths.js'
import { folderHolding } from '../../installed/folders.js'
import { manifestOrEmpty } from '../../installed/manifest.js'
import type { RunnerStart, TestRunner } from '../../model/trial.js'

export interface ConfigFile {
  /** It may not exist yet. A package.json has the settings under the runner's name. */
  path: string
  /** The folder from which its patterns start. */
  root: string
  /** Set if the setting belongs in one of the projects that this file spells out. */
  inProject?: true
}

interface ConfigSearch {
  start: RunnerStart
  major: number
  /** The test file, as an absolute path. */
  testFile: string
  /** Whether each project of a monorepo has this setting for itself. */
  isPerProject: boolean
}

const scripts = (name: string): string[] => ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((type) => `${name}.${type}`)
const VITEST = [...scripts('vitest.config'), ...scripts('vite.config')]
const JEST = [...scripts('jest.config'), 'jest.config.json']
const MOCHA = ['cjs', 'js', 'mjs', 'yaml', 'yml', 'jsonc', 'json'].map((type) => `.mocharc.${type}`)
const AVA = ['js', 'cjs', 'mjs'].map((type) => `ava.config.${type}`)

const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === true
const firstIn = (folders: string[], names: string[]): string | undefined =>
  folders.flatMap((folder) => names.map((name) => join(folder, name))).find(isFile)
const keyIn = (folder: string, key: string): unknown => Object(manifestOrEmpty(folder))[key]
const textOf = (path: string): string => (isFile(path) ? readFileSync(path, 'utf8') : '')
const packageAround = (folder: string): string => folderHolding('package.json', folder) ?? folder

/** The folders around a test file that lie inside `root`, the nearest first. */
function foldersBelow(root: string, testFile: string): string[] {
  const above = upwardsFrom(dirname(testFile))
  return above.slice(0, Math.max(0, above.indexOf(root)))
}

function vitestConfig({ start, major, testFile, isPerProject }: ConfigSearch): ConfigFile {
  const root = resolve(start.folder, start.root ?? '.')
  const path = start.config ? resolve(root, start.config) : firstIn(upwardsFrom(root), VITEST)
  const workspace =
    major < 4 &&
    firstIn([dirname(path ?? join(root, 'config'))], [...scripts('vitest.workspace'), 'vitest.workspace.json'])
  const list = workspace || (path && /\b(projects|workspace)['"]?\s*:/.test(textOf(path)) && path)
  if (!list || !isPerProject) return { path: path ?? join(root, 'vitest.config.mjs'), root }
  return projectConfig(list, foldersBelow(root, testFile), (folder) => firstIn([folder], VITEST), 'vitest.config.mjs')
}

function jestConfig({ start, testFile, isPerProject }: ConfigSearch): ConfigFile {
  const configIn = (folder: string): string | undefined => {
    const key = keyIn(folder, 'jest')
    return (
      firstIn([folder], JEST) ??
      (typeof key === 'string' ? resolve(folder, key) : key ? join(folder, 'package.json') : undefined)
    )
  }
  const from = resolve(start.folder, start.config ?? '.')
  // The search ends at the first package.json, even one with no settings.
  const home = upwardsFrom(from).find((folder) => firstIn([folder], [...JEST, 'package.json'])) ?? start.folder
  const path = isFile(from) ? from : (configIn(home) ?? join(home, 'jest.config.json'))
  const root = isFile(from) ? start.folder : home
  const text = basename(path) === 'package.json' ? JSON.stringify(keyIn(dirname(path), 'jest')) : textOf(path)
  if (!isPerProject || !/\bprojects['"]?\s*:/.test(text)) return { path, root }
  return projectConfig(path, foldersBelow(root, testFile), configIn, 'jest.config.json')
}

/** A project takes nothing from the config that lists it. The list names folders, or spells each project out. */
function projectConfig(
  list: string,
  folders: string[],
  configIn: (folder: string) => string | undefined,
  newName: string,
): ConfigFile {
  const own = folders.map(configIn).find(Boolean)
  if (own) return { path: own, root: dirname(own) }
  const folder = folders.find((one) => existsSync(join(one, 'package.json')))
  const isSpeltOut = /(\bprojects['"]?\s*:|\bworkspace['"]?\s*:|defineWorkspace\(|export default)\s*\[\s*\{/.test(
    textOf(list),
  )
  return folder && !isSpeltOut
    ? { path: join(folder, newName), root: folder }
    : { path: list, root: dirname(list), inProject: true }
}

function mochaConfig({ start: { folder, config }, major }: ConfigSearch): ConfigFile {
  const above = upwardsFrom(folder)
  // Mocha 12 looks for each name all the way up, before it tries the next.
  const found =
    major >= 12
      ? MOCHA.map((name) => firstIn(above, [name])).find(Boolean)
      : firstIn(
          above,
          MOCHA.filter((name) => !name.endsWith('.mjs')),
        )
  const home = packageAround(folder)
  const otherwise = keyIn(home, 'mocha') ? join(home, 'package.json') : join(folder, '.mocharc.json')
  return { path: config ? resolve(folder, config) : (found ?? otherwise), root: folder }
}

function avaConfig({ start: { folder, config } }: ConfigSearch): ConfigFile {
  const root = packageAround(folder)
  const above = upwardsFrom(root)
  const repository = above.findIndex((one) => existsSync(join(one, '.git')))
  const found = keyIn(root, 'ava')
    ? join(root, 'package.json')
    : firstIn(above.slice(0, Math.max(0, repository) + 1), AVA)
  return { path: config ? resolve(folder, config) : (found ?? join(root, 'ava.config.mjs')), root }
}

const FINDERS: Partial<Record<TestRunner, (search: ConfigSearch) => ConfigFile>> = {
  vitest: vitestConfig,
  jest: jestConfig,
  mocha: mochaConfig,
  ava: avaConfig,
}

/** Undefined for a runner that has no config. */
export const configFileOf = (runner: TestRunner, search: ConfigSearch): ConfigFile | undefined =>
  FINDERS[runner]?.(search)
